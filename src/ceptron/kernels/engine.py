"""A network laid out for the kernels: its buffers, and checked calls that run on them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from ceptron.base.blocks import Block
from ceptron.base.units import ACTIVATIONS, LOSSES
from ceptron.kernels import layout
from ceptron.kernels.compiler import LANES
from ceptron.kernels.sweeps import LINE, shuffle, sweep

CHUNK = 256  # rows at most; a larger batch adds up the gradients of its chunks, which stay in cache
WORK_PER_CALL = 5e8  # weights x rows. About 50 ms, after which Python can see Ctrl-C or a deadline
GUARD = LINE  # unused floats on both sides of every buffer, where tests look for stray writes
WEIGHTS, GRADIENT, FIRST_MOMENTS, SECOND_MOMENTS = range(4)


@dataclass(frozen=True)
class Optimiser:
    """How a step follows from a batch's gradient."""

    rule: str  # "adam", "momentum" or "nesterov"
    rate: float
    batch: int
    momentum: float = 0.0  # Adam's β₁
    beta2: float = 0.999
    epsilon: float = 1e-8
    alpha: float = 0.0  # adds α/2 · Σ w² to each batch's summed loss
    decay: float = 0.0  # shrinks the weights by rate · decay at each step
    dropout: float = 0.0
    summed: bool = False
    layer_rates: Sequence[float] = ()
    # Rows of multiples of (rate, decay and dropout), spread over `steps` from `first_step`. The last one then holds.
    schedule: np.ndarray = field(default_factory=lambda: np.ones((1, 2)))
    steps: int = 1
    first_step: int = 0
    seed: int = 0


def _round_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit


def _stride(width: int) -> int:
    """Long rows take an odd number of cache lines, or else a column would crowd into a few cache sets."""
    return width if width <= 2 * LINE else (_round_up(width, LINE) // LINE | 1) * LINE


def _position(array: np.ndarray | None) -> int:
    return 0 if array is None else array.__array_interface__["data"][0] // 4


class Engine:
    """Forward pass, backward pass and update of one network. Not to be shared between threads.

    Parameters come and go as one flat vector: for each layer, its weights by rows and then its biases.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        activations: Sequence[str],
        loss: str = "squared_error",
        *,
        coding: tuple[float, float] = (0.0, 1.0),
        chunk: int = CHUNK,
    ) -> None:
        if len(activations) != len(sizes) - 1 or len(sizes) < 2 or min(sizes) < 1:
            raise ValueError("A network needs at least one layer, and units and an activation for each.")
        if loss in LOSSES and activations[-1] not in LOSSES[loss]:
            raise ValueError(f"The loss {loss} is not defined on {activations[-1]} outputs.")
        self.sizes = tuple(int(size) for size in sizes)
        self.n_parameters = sum((inputs + 1) * units for inputs, units in pairwise(self.sizes))
        self._plans, self._layers = np.zeros(1, layout.PLAN), np.zeros(len(sizes), layout.LAYER)
        self._plan = plan = self._plans[0]
        self._layers["units"] = self.sizes
        self._layers["width"] = [_round_up(units, LANES) for units in self.sizes]
        self._layers["stride"] = [_stride(width) for width in self._layers["width"]]
        self._layers["activation"][1:] = [ACTIVATIONS.index(name) for name in activations]
        plan["loss"], plan["chunk"] = layout.LOSS_NAMES.index(loss), _round_up(min(chunk, CHUNK), LANES)
        plan["off"], plan["on"] = coding
        self._allocate()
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
        # A weight and its moments must not sit a whole number of pages apart, or their loads and stores collide.
        plan["section"] = section = _round_up(end, 1024) + 17 * LINE
        self._buffers = [(at + n * section, size) for n in range(4) for at, size in self._buffers]
        end = 4 * section
        for n, layer in enumerate(layers):
            for name in ("outputs", "deltas", "slopes") if n else ("outputs",):
                layer[name] = reserve(chunk * layer["stride"])
            if n > 1:
                layer["flipped"] = reserve(layer["width"] * layers[n - 1]["stride"])
        plan["zeros"] = reserve(layers["width"].max())
        plan["chunk_targets"], plan["chunk_weights"] = reserve(self.sizes[-1] * chunk), reserve(chunk)
        plan["scratch"] = reserve(3 * layers[-1]["width"] * LANES)

        memory = np.zeros(end + LINE, np.float32)
        self._memory = memory[-_position(memory) % LINE :][:end]
        self._origin = _position(self._memory)
        for name in ("biases", "weights", "flipped", "outputs", "slopes", "deltas"):
            layers[name] += self._origin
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
        return np.concatenate(parts)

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
        self._batch = optimiser.batch

    def train(
        self, blocks: Iterable[Block], key: int | None, expired: Callable[[], bool] = bool
    ) -> tuple[float, float]:
        """One pass of steps, in an order shuffled by `key`. Returns the mean loss and the mean L2 penalty.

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
                sweep(self._plans, self._layers, order[first:last], layout.TRAIN, closing)
                if late:
                    return self._means()
            block, count = following, count + 1
        return self._means()

    def loss(self, blocks: Iterable[Block]) -> float:
        """The weighted mean loss per row."""
        self._run(blocks, layout.LOSS)
        return self._means()[0]

    def gradient(self, blocks: Iterable[Block]) -> tuple[float, np.ndarray]:
        """The weighted mean loss per row, and its gradient in float64."""
        self._run(blocks, layout.GRADIENT)
        return self._means()[0], np.divide(self.read(GRADIENT), self._plan["weight_sum"], dtype=np.float64)

    def outputs(self, block: Block, layer: int = -1) -> np.ndarray:
        """A hidden layer's outputs, or the last layer's scores before its activation. Layers count from 0."""
        number = range(1, len(self.sizes))[layer]
        results = np.empty((len(block.rows), self.sizes[number]), np.float32)
        self._bind(block, layout.OUTPUTS)
        self._plan["result_layer"] = number
        for first in range(0, len(results), self._rows_per_call):
            self._plan["results"] = _position(results) + first * results.shape[1]
            sweep(self._plans, self._layers, block.rows[first : first + self._rows_per_call], layout.OUTPUTS, False)
        return results

    def _run(self, blocks: Iterable[Block], task: int) -> None:
        self._reset()
        for block in blocks:
            self._bind(block, task)
            for first in range(0, len(block.rows), self._rows_per_call):
                sweep(self._plans, self._layers, block.rows[first : first + self._rows_per_call], task, False)

    def _reset(self) -> None:
        plan = self._plan
        plan["pending"] = plan["pending_weight"] = plan["loss_sum"] = plan["penalty_sum"] = plan["weight_sum"] = 0

    def _means(self) -> tuple[float, float]:
        weight = float(self._plan["weight_sum"]) or np.nan
        return float(self._plan["loss_sum"]) / weight, float(self._plan["penalty_sum"]) / weight

    def _bind(self, block: Block, task: int) -> None:
        plan, targets = self._plan, block.targets
        if targets is None and task != layout.OUTPUTS:
            raise ValueError("A loss needs targets.")
        if block is self._block:
            return
        if block.x.shape[1] != self.sizes[0] or (
            targets is not None and targets.shape[1:] not in ((), self.sizes[-1:])
        ):
            raise ValueError("The block does not fit the network's inputs and outputs.")
        self._block = block  # also keeps its arrays alive
        plan["x"], plan["targets"], plan["row_weights"] = map(_position, (block.x, targets, block.weights))
        plan["labelled"] = labelled = targets is not None and targets.ndim == 1
        plan["target_columns"] = 0 if targets is None else 1 if labelled else self.sizes[-1]
