"""One zeroed, cache-aligned array that holds every buffer of a network, and the records that
describe them.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.kernels import layout
from ceptron.kernels.board import BOARD_SIZE, YIELD_ADDRESS
from ceptron.kernels.compiler import LANES
from ceptron.kernels.layout import LINE

GUARD = LINE  # unused floats on both sides of every buffer, where tests look for stray writes


def round_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit


def position(array: np.ndarray | None) -> int:
    return 0 if array is None else array.ctypes.data // 4


def _stride(width: int) -> int:
    """Long rows take an odd number of cache lines, or else a column would crowd into a few cache
    sets.
    """
    return width if width <= 2 * LINE else (round_up(width, LINE) // LINE | 1) * LINE


def _is_narrow(below: dict[str, int], layer: dict[str, int]) -> bool:
    """Whether the forward pass and the gradient take fewer multiply-adds along the inputs than
    along the units.
    """
    fours, adding_lanes = round_up(layer["units"], 4), 2.5 * LANES
    along_inputs = fours * (below["width"] + adding_lanes) + max(layer["units"], 4) * below["width"]
    return layer["units"] < 16 and along_inputs < 1.9 * below["units"] * layer["width"]


class Workspace:
    """The four sections of parameters come first: weights, gradient, and two moments."""

    def __init__(
        self, sizes: Sequence[int], chunk: int, knots: Sequence[int], curve_units: int, parts: int
    ) -> None:
        curved, self.curve_rows = len(knots) * curve_units, sum(knots)
        layers = [{"units": units, "width": round_up(units, LANES)} for units in sizes]
        for layer in layers:
            layer["stride"], layer["reached"] = _stride(layer["width"]), layer["width"]
        # The last curve's vector must not hang over into the next row, which may be another
        # thread's.
        layers[0]["stride"] = _stride(
            max(layers[0]["width"], round_up(curved + LANES - curve_units, LANES))
        )
        layers[0]["reached"] = round_up(curved, LANES)
        curves = {"units": curve_units, "width": LANES, "stride": LANES}
        plan = {
            "chunk": chunk,
            "curves": len(knots),
            "curve_rows": self.curve_rows,
            "yield_core": YIELD_ADDRESS or 0,
        }

        self.buffers: list[tuple[int, int]] = []
        self._end, table = GUARD, (1 + self.curve_rows) * LANES
        placed = []

        def reserve(record: dict[str, int], name: str, size: int) -> None:
            record[name] = self._end
            placed.append((record, name))
            self.buffers.append((self._end, size))
            self._end += round_up(size, LINE) + GUARD

        for below, layer in pairwise(layers):
            layer["narrow"] = below["stride"] * _is_narrow(below, layer)
            size = round_up(layer["units"], 4) * layer["narrow"] or below["width"] * layer["stride"]
            reserve(layer, "biases", layer["stride"] + size)
        reserve(curves, "biases", table)  # the first row is never used
        self._starts = [
            (record["biases"], record["stride"], record.get("narrow"))
            for record in (*layers[1:], curves)
        ]
        # A weight and its moments must not sit a whole number of pages apart, or their loads and
        # stores collide.
        plan["section"] = section = round_up(self._end, 1024) + 17 * LINE
        self.buffers = [(at + n * section, size) for n in range(4) for at, size in self.buffers]
        self._end = 4 * section
        for n, layer in enumerate(layers):
            for name in ("outputs", "deltas", "slopes")[: 3 if n else 2 if curved else 1]:
                reserve(layer, name, chunk * layer["stride"])
            if n:
                if layers[n - 1]["reached"] and not layer["narrow"]:
                    reserve(layer, "flipped", layer["width"] * layers[n - 1]["stride"])
                reserve(layer, "squares", round_up(layers[n - 1]["width"] // LANES, LANES))
        for name, size in (
            ("flipped", table),
            ("deltas", table),
            ("slopes", chunk * len(knots)),
            ("outputs", len(knots) + 1),
        ):
            reserve(curves, name, size)
        shared = {
            "zeros": max(layer["width"] for layer in layers),
            "chunk_targets": sizes[-1] * chunk,
        }
        shared |= {"chunk_weights": chunk, "chunk_losses": chunk, "board": BOARD_SIZE}
        for name, size in (shared | {"scratch": parts * 3 * layers[-1]["width"] * LANES}).items():
            reserve(plan, name, size)

        memory = np.zeros(self._end + LINE, np.float32)
        self.memory = memory[-position(memory) % LINE :][: self._end]
        self.sections = self.memory[: 4 * section].reshape(4, section)
        self.board = self.memory[plan["board"] :][:BOARD_SIZE].view(np.int32)
        self.memory[curves["outputs"] :][: len(knots) + 1] = np.cumsum([0, *knots])
        origin = position(self.memory)
        for record, name in placed:
            record[name] += origin
        for record in (*layers[1:], curves):
            record["weights"] = record["biases"] + record["stride"]
            if record.get("narrow"):
                record["flipped"] = record["weights"]
        self.plans, self.records = (
            _records([plan], layout.PLAN),
            _records([*layers, curves], layout.LAYER),
        )
        self._shapes = [*pairwise(sizes), (self.curve_rows, curve_units)]

    @cached_property
    def slots(self) -> np.ndarray:
        """Where each element of the flat parameter vector lies within a section."""
        parts = []
        for n, ((at, stride, narrow), (inputs, units)) in enumerate(
            zip(self._starts, self._shapes, strict=True), 1
        ):
            down, along = (1, narrow) if narrow else (stride, 1)
            parts.append(
                np.add.outer(
                    at + stride + down * np.arange(inputs), along * np.arange(units)
                ).ravel()
            )
            parts.append(
                np.arange(at, at + units * (n < len(self._shapes)))
            )  # the biases, which curves lack
        return np.concatenate(parts)


def _records(fields: list[dict[str, int]], dtype: np.dtype) -> np.ndarray:
    return np.array(
        [tuple(one.get(name, 0) for name in dtype.names or ()) for one in fields], dtype
    )
