"""A network laid out for the kernels: its buffers, and checked calls that run on them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from ceptron.base.blocks import Block
from ceptron.base.units import ACTIVATIONS, LOSSES
from ceptron.kernels import layout
from ceptron.kernels.compiler import LANES
from ceptron.kernels.optimiser import CHUNK, CURVE_UNITS, GRADIENT, WEIGHTS, Optimiser, Pairs
from ceptron.kernels.sweeps import LINE, shuffle, sweep

WORK_PER_CALL = 5e8  # weights x rows. About 50 ms, after which Python can see Ctrl-C or a deadline
GUARD = LINE  # unused floats on both sides of every buffer, where tests look for stray writes


def _round_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit


def _stride(width: int) -> int:
    """Long rows take an odd number of cache lines, or else a column would crowd into a few cache sets."""
    return width if width <= 2 * LINE else (_round_up(width, LINE) // LINE | 1) * LINE


def _position(array: np.ndarray | None) -> int:
    return 0 if array is None else array.__array_interface__["data"][0] // 4


class Engine:
    """Forward pass, backward pass and update of one network. Not to be shared between threads.

    Parameters come and go as one flat vector: for each layer, its weights by rows and then its biases;
    last, the increments of any curves. `knots` has the number of rows of each curve's table.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        activations: Sequence[str],
        loss: str = "squared_error",
        *,
        coding: tuple[float, float] = (0.0, 1.0),
        chunk: int = CHUNK,
        knots: Sequence[int] = (),
        curve_units: int = 0,
    ) -> None:
        if len(activations) != len(sizes) - 1 or len(sizes) < 2 or min(sizes) < 1:
            raise ValueError("A network needs at least one layer, and units and an activation for each.")
        if loss in LOSSES and activations[-1] not in LOSSES[loss]:
            raise ValueError(f"The loss {loss} is not defined on {activations[-1]} outputs.")
        if knots and not (min(knots) >= 2 and 0 < curve_units <= min(CURVE_UNITS, sizes[0] // len(knots))):
            raise ValueError("The curves do not fit the network's inputs.")
        self.columns = sizes[0] - len(knots) * (curve_units - 1)
        self.sizes = tuple(int(size) for size in sizes)
        self.n_parameters = (
            sum((inputs + 1) * units for inputs, units in pairwise(self.sizes)) + sum(knots) * curve_units
        )
        self._plans, self._records = np.zeros(1, layout.PLAN), np.zeros(len(sizes) + 1, layout.LAYER)
        self._layers, self._curves = self._records[:-1], self._records[-1]
        self._plan = plan = self._plans[0]
        self._progress = self._plans.view(np.int64)[-layout.PROGRESS_FIELDS :]
        self._layers["units"] = self.sizes
        self._layers["width"] = [_round_up(units, LANES) for units in self.sizes]
        self._layers["stride"] = [_stride(width) for width in self._layers["width"]]
        self._layers["activation"][1:] = [ACTIVATIONS.index(name) for name in activations]
        plan["loss"], plan["chunk"] = layout.LOSS_NAMES.index(loss), _round_up(min(chunk, CHUNK), LANES)
        plan["off"], plan["on"] = coding
        plan["columns"], plan["curves"], plan["curve_rows"] = self.columns, len(knots), sum(knots)
        self._curves["units"], self._curves["width"], self._curves["stride"] = curve_units, LANES, LANES
        self._allocate()
        self._first_rows = np.cumsum([0, *knots], dtype=np.float32)
        self._curves["outputs"] = _position(self._first_rows)
        self._rows_per_call = _round_up(int(WORK_PER_CALL / (self.n_parameters + 2000)) + 1, int(plan["chunk"]))
        self._block: Block | None = None
        self._batch = 0

    def _allocate(self) -> None:
        """Place every buffer in one zeroed, cache-aligned array: the four parameter sections, then the rest."""
        plan, layers, chunk = self._plan, self._layers, int(self._plan["chunk"])
        self._buffers: list[tuple[int, int]] = []
        end = GUARD

        def reserve(size: int) -> int:
            nonlocal end
            self._buffers.append((end, int(size)))
            end += _round_up(int(size), LINE) + GUARD
            return self._buffers[-1][0]

        for below, layer in pairwise(layers):
            layer["biases"] = reserve((1 + below["width"]) * layer["stride"])
            layer["weights"] = layer["biases"] + layer["stride"]
        curves, table = self._curves, (1 + plan["curve_rows"]) * LANES
        curves["biases"] = reserve(table)  # never used, but `update` takes the curves for a layer
        curves["weights"] = curves["biases"] + LANES
        # A weight and its moments must not sit a whole number of pages apart, or their loads and stores collide.
        plan["section"] = section = _round_up(end, 1024) + 17 * LINE
        self._buffers = [(at + n * section, size) for n in range(4) for at, size in self._buffers]
        end = 4 * section
        for n, layer in enumerate(layers):
            for name in ("outputs", "deltas", "slopes")[: 3 if n else 2 if plan["curves"] else 1]:
                layer[name] = reserve(chunk * layer["stride"] + LANES)  # a curve's vector may overhang the last row
            if n > 1 or (n and plan["curves"]):
                layer["flipped"] = reserve(layer["width"] * layers[n - 1]["stride"])
        curves["flipped"], curves["deltas"], curves["slopes"] = map(reserve, (table, table, chunk * plan["curves"]))
        plan["zeros"] = reserve(layers["width"].max())
        plan["chunk_targets"], plan["chunk_weights"] = reserve(self.sizes[-1] * chunk), reserve(chunk)
        plan["scratch"] = reserve(3 * layers[-1]["width"] * LANES)

        memory = np.zeros(end + LINE, np.float32)
        self._memory = memory[-_position(memory) % LINE :][:end]
        self._origin = _position(self._memory)
        for name in ("biases", "weights", "flipped", "outputs", "slopes", "deltas"):
            self._records[name] += self._origin
        for name in ("zeros", "chunk_targets", "chunk_weights", "scratch"):
            plan[name] += self._origin
        self._sections = self._memory[: 4 * section].reshape(4, section)

    @cached_property
    def _slots(self) -> np.ndarray:
        """Where each element of the flat parameter vector lies within a section."""
        parts = []
        for inputs, layer in zip(self.sizes, self._layers[1:], strict=False):
            starts = layer["biases"] - self._origin + layer["stride"] * np.roll(np.arange(inputs + 1), -1)
            parts.append((starts[:, None] + np.arange(layer["units"])).ravel())
        starts = self._curves["weights"] - self._origin + LANES * np.arange(self._plan["curve_rows"])
        return np.concatenate([*parts, (starts[:, None] + np.arange(self._curves["units"])).ravel()])

    def read(self, section: int = WEIGHTS) -> np.ndarray:
        return self._sections[section].take(self._slots)

    def write(self, values: np.ndarray, section: int = WEIGHTS) -> None:
        self._sections[section][self._slots] = values

    @property
    def step(self) -> int:
        return int(self._plan["step"])

    @step.setter
    def step(self, step: int) -> None:
        self._plan["step"] = max(step, 0)

    def configure(self, optimiser: Optimiser) -> None:
        plan = self._plan
        self._schedule = np.ascontiguousarray(optimiser.schedule, np.float32).reshape(-1, 2)
        if min(optimiser.batch, optimiser.steps, len(self._schedule)) < 1:
            raise ValueError("An optimiser needs a batch size, a step count and a schedule.")
        for name in ("rate", "batch", "momentum", "beta2", "alpha", "decay", "dropout", "summed", "steps"):
            plan[name] = getattr(optimiser, name)
        plan["epsilon"] = max(optimiser.epsilon, 1e-30)  # a padded weight would otherwise move by 0 / 0
        plan["rule"] = ("adam", "momentum", "nesterov").index(optimiser.rule)
        plan["schedule"], plan["knots"] = _position(self._schedule), len(self._schedule)
        plan["seed"], plan["first_step"] = optimiser.seed << 31, optimiser.first_step
        self._layers["rate"][1:] = optimiser.layer_rates or 1.0
        self._curves["rate"], self._batch = optimiser.curve_rate, optimiser.batch

    def hint(self, pairs: Pairs) -> None:
        """From now on, each chunk of a gradient's rows is followed by a chunk of these pairs."""
        x, terms = self._pairs = [np.ascontiguousarray(part, np.float32) for part in (pairs.x, pairs.terms)]
        if x.shape[1:] != (2, self.columns) or terms.shape != (len(x), self.sizes[-1], 3):
            raise ValueError("The pairs do not fit the network's inputs and outputs.")
        self._plan["pairs"], self._plan["pair_x"], self._plan["pair_terms"] = len(x), _position(x), _position(terms)

    def train(
        self, blocks: Iterable[Block], key: int | None, expired: Callable[[], bool] = bool
    ) -> tuple[float, float]:
        """One pass of steps, in an order shuffled by `key`. Returns the mean loss and the mean penalty.

        The pass ends early once `expired()` is true.
        """
        if not self._batch:
            raise ValueError("Configure an optimiser before training.")
        self._reset()
        remaining = iter(blocks)
        block, count = next(remaining, None), 0
        while block is not None:
            order, following = block.rows, next(remaining, None)
            if key is not None:
                order = order.copy()
                shuffle(order, key + (count << 48))
            self._bind(block, layout.TRAIN)
            for first in range(0, len(order), self._rows_per_call):
                last = first + self._rows_per_call
                late = first + count > 0 and expired()
                closing = late or (following is None and last >= len(order))
                sweep(self._plans, self._records, order[first:last], layout.TRAIN, closing)
                if late:
                    return self._means()
            block, count = following, count + 1
        return self._means()

    def loss(self, blocks: Iterable[Block]) -> float:
        """The weighted mean loss per row."""
        self._run(blocks, layout.LOSS)
        return self._means()[0]

    def gradient(self, blocks: Iterable[Block]) -> tuple[float, np.ndarray]:
        """The weighted mean loss per row, with the penalty of any hints, and its gradient in float64."""
        self._run(blocks, layout.GRADIENT)
        return sum(self._means()), np.divide(self.read(GRADIENT), self._plan["weight_sum"], dtype=np.float64)

    def outputs(self, block: Block, layer: int = -1) -> np.ndarray:
        """A hidden layer's outputs, or the last layer's scores before its activation. Layers count from 0."""
        number = range(1, len(self.sizes))[layer]
        self._plan["result_layer"] = number
        return self._collect(block, layout.OUTPUTS, self.sizes[number])

    def row_gradients(self, block: Block) -> np.ndarray:
        """Rows x parameters: the gradient of each row's own weighted loss."""
        if self._plan["curves"]:
            raise ValueError("Row gradients do not cover curves.")
        self._reset()
        return self._collect(block, layout.ROW_GRADIENTS, self.n_parameters)

    def _collect(self, block: Block, task: int, width: int) -> np.ndarray:
        results = np.empty((len(block.rows), width), np.float32)
        self._bind(block, task)
        self._plan["results"] = _position(results)
        for first in range(0, len(results), self._rows_per_call):
            sweep(self._plans, self._records, block.rows[first : first + self._rows_per_call], task, False)
        return results

    def _run(self, blocks: Iterable[Block], task: int) -> None:
        self._reset()
        for block in blocks:
            self._bind(block, task)
            for first in range(0, len(block.rows), self._rows_per_call):
                sweep(self._plans, self._records, block.rows[first : first + self._rows_per_call], task, False)

    def _reset(self) -> None:
        self._progress[:] = 0

    def _means(self) -> tuple[float, float]:
        weight = float(self._plan["weight_sum"]) or np.nan
        return float(self._plan["loss_sum"]) / weight, float(self._plan["penalty_sum"]) / weight

    def _bind(self, block: Block, task: int) -> None:
        plan, targets = self._plan, block.targets
        if targets is None and task != layout.OUTPUTS:
            raise ValueError("A loss needs targets.")
        if block is self._block:
            return
        if block.x.shape[1] != self.columns or (targets is not None and targets.shape[1:] not in ((), self.sizes[-1:])):
            raise ValueError("The block does not fit the network's inputs and outputs.")
        self._block = block  # also keeps its arrays alive
        plan["x"], plan["targets"], plan["row_weights"] = map(_position, (block.x, targets, block.weights))
        plan["labelled"] = labelled = targets is not None and targets.ndim == 1
        plan["target_columns"] = 0 if targets is None else 1 if labelled else self.sizes[-1]
