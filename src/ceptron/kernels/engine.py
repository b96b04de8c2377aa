"""A network on the kernels, and checked calls that run it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from ceptron.base.activations import ACTIVATIONS, Activation
from ceptron.base.blocks import Block
from ceptron.base.limits import count_parameters
from ceptron.base.losses import LOSSES
from ceptron.kernels import layout
from ceptron.kernels.board import DISMISSED
from ceptron.kernels.compiler import LANES
from ceptron.kernels.optimiser import CHUNK, EMBEDDING_UNITS, GRADIENT, WEIGHTS, Optimiser, Pairs
from ceptron.kernels.sweeps import shuffle, sweep
from ceptron.kernels.workspace import Workspace, position, round_up
from ceptron.parallel.threads import assistants

# Work is counted in weights x rows.
WORK_PER_CALL = 5e8  # about 50 ms, after which Python can see Ctrl-C or a deadline
WORK_PER_PART = 1e6  # of a chunk; with less, passing data between cores costs what a thread saves
WORK_PER_THREAD = 2e7  # of a call, to repay starting one


class Engine:
    """Forward pass, backward pass and update of one network. Not to be shared between threads.

    Parameters come and go as one flat vector: for each layer, its weights by rows and then its
    biases; last, the increments of any curves. `knots` has the number of rows of each curve's
    table.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        activations: Sequence[Activation],
        loss: str = "squared_error",
        *,
        coding: tuple[float, float] = (0.0, 1.0),
        chunk: int = CHUNK,
        knots: Sequence[int] = (),
        curve_units: int = 0,
    ) -> None:
        if len(activations) != len(sizes) - 1 or len(sizes) < 2 or min(sizes) < 1:
            raise ValueError(
                "A network needs at least one layer, and units and an activation for each."
            )
        if loss in LOSSES and activations[-1] not in LOSSES[loss].outputs:
            raise ValueError(f"The loss {loss} is not defined on {activations[-1]} outputs.")
        if knots and not (
            min(knots) >= 2 and 0 < curve_units <= min(EMBEDDING_UNITS, sizes[0] // len(knots))
        ):
            raise ValueError("The curves do not fit the network's inputs.")
        self.columns = sizes[0] - len(knots) * (curve_units - 1)
        self.sizes = tuple(int(size) for size in sizes)
        self.n_parameters = count_parameters(self.sizes) + sum(knots) * curve_units
        chunk = round_up(min(chunk, CHUNK), LANES)
        self._most_parts = max(
            1, min(int(self.n_parameters * chunk / WORK_PER_PART), chunk // LANES)
        )
        self._space = space = Workspace(self.sizes, chunk, knots, curve_units, self._most_parts)
        self._plan = plan = space.plans[0]
        self._progress = space.plans.view(np.int64)[-layout.PROGRESS_FIELDS :]
        space.records["activation"][1:-1] = [list(ACTIVATIONS).index(name) for name in activations]
        plan["loss"], plan["columns"], (plan["off"], plan["on"]) = (
            layout.LOSS_NAMES.index(loss),
            self.columns,
            coding,
        )
        self._rows_per_call = round_up(int(WORK_PER_CALL / (self.n_parameters + 2000)) + 1, chunk)
        self._block: Block | None = None
        self._batch = 0

    def read(self, section: int = WEIGHTS) -> np.ndarray:
        return self._space.sections[section].take(self._space.slots)

    def write(self, values: np.ndarray, section: int = WEIGHTS) -> None:
        self._space.sections[section][self._space.slots] = values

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
        for name in (
            "rate",
            "batch",
            "momentum",
            "beta2",
            "alpha",
            "decay",
            "dropout",
            "summed",
            "steps",
        ):
            plan[name] = getattr(optimiser, name)
        plan["epsilon"] = max(
            optimiser.epsilon, 1e-30
        )  # a padded weight would otherwise move by 0 / 0
        plan["rule"] = ("adam", "momentum", "nesterov").index(optimiser.rule)
        plan["schedule"], plan["knots"] = position(self._schedule), len(self._schedule)
        plan["seed"], plan["first_step"] = optimiser.seed << 31, optimiser.first_step
        rates, self._batch = self._space.records["rate"], optimiser.batch
        rates[1:-1], rates[-1] = optimiser.layer_rates or 1.0, optimiser.curve_rate

    def hint(self, pairs: Pairs) -> None:
        """From now on, each chunk of a gradient's rows is followed by a chunk of these pairs."""
        x, terms = self._pairs = [
            np.ascontiguousarray(part, np.float32) for part in (pairs.x, pairs.terms)
        ]
        if x.shape[1:] != (2, self.columns) or terms.shape != (len(x), self.sizes[-1], 3):
            raise ValueError("The pairs do not fit the network's inputs and outputs.")
        self._plan["pairs"], self._plan["pair_x"], self._plan["pair_terms"] = (
            len(x),
            position(x),
            position(terms),
        )

    def train(
        self, blocks: Iterable[Block], key: int | None, expired: Callable[[], bool] = bool
    ) -> tuple[float, float]:
        """One pass of steps, in an order shuffled by `key`.

        Returns the mean loss and the mean penalty.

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
            self._bind(block, layout.TRAIN, order)
            for first in range(0, len(order), self._rows_per_call):
                late = first + count > 0 and expired()
                ends = following is None and first + self._rows_per_call >= len(order)
                self._sweep(first, layout.TRAIN, late or ends)
                if late:
                    return self._means()
            block, count = following, count + 1
        return self._means()

    def loss(self, blocks: Iterable[Block]) -> float:
        """The weighted mean loss per row."""
        self._run(blocks, layout.LOSS)
        return self._means()[0]

    def gradient(self, blocks: Iterable[Block]) -> tuple[float, np.ndarray]:
        """The weighted mean loss per row, with the penalty of any hints, and its gradient in
        float64.
        """
        self._run(blocks, layout.GRADIENT)
        return sum(self._means()), np.divide(
            self.read(GRADIENT), self._plan["weight_sum"], dtype=np.float64
        )

    def outputs(self, block: Block, layer: int = -1) -> np.ndarray:
        """A hidden layer's outputs, or the last layer's scores before its activation.

        Layers count from 0.
        """
        number = range(1, len(self.sizes))[layer]
        self._plan["result_layer"] = number
        return self._collect(block, layout.OUTPUTS, self.sizes[number])

    def row_gradients(self, block: Block) -> np.ndarray:
        """Rows x parameters: the gradient of each row's own weighted loss."""
        if self._plan["curves"]:
            raise ValueError("Row gradients do not cover curves.")
        return self._collect(block, layout.ROW_GRADIENTS, self.n_parameters)

    def _collect(self, block: Block, task: int, width: int) -> np.ndarray:
        results = np.empty((len(block.rows), width), np.float32)
        self._plan["results"] = position(results)
        self._run([block], task)
        return results

    def _run(self, blocks: Iterable[Block], task: int) -> None:
        if task != layout.OUTPUTS:  # those may be asked for between the blocks of an epoch
            self._reset()
        for block in blocks:
            self._bind(block, task, block.rows)
            for first in range(0, len(block.rows), self._rows_per_call):
                self._sweep(first, task, False)

    def _sweep(self, first: int, task: int, closing: bool) -> None:
        """One call's worth of the bound rows, with the help of any free threads."""
        space, end = self._space, min(first + self._rows_per_call, len(self._order))
        wanted = min(self._most_parts, int((end - first) * self.n_parameters / WORK_PER_THREAD)) - 1
        if wanted < 1:
            self._plan["parts"] = 1
            sweep(space.plans, space.records, end, task, closing)
            return
        space.board[:] = 0
        assist = partial(sweep, space.plans, space.records, 0, layout.ASSIST, False)
        with assistants(wanted, assist, partial(space.board.put, DISMISSED, 1)) as count:
            self._plan["parts"] = 1 + count
            sweep(space.plans, space.records, end, task, closing)

    def _reset(self) -> None:
        self._progress[:] = 0

    def _means(self) -> tuple[float, float]:
        weight = float(self._plan["weight_sum"]) or np.nan
        return float(self._plan["loss_sum"]) / weight, float(self._plan["penalty_sum"]) / weight

    def _bind(self, block: Block, task: int, order: np.ndarray) -> None:
        plan, targets = self._plan, block.targets
        if targets is None and task != layout.OUTPUTS:
            raise ValueError("A loss needs targets.")
        self._order = order
        plan["order"], plan["count"], plan["done"] = position(order), len(order), 0
        if block is self._block:
            return
        if block.x.shape[1] != self.columns or (
            targets is not None and targets.shape[1:] not in ((), self.sizes[-1:])
        ):
            raise ValueError("The block does not fit the network's inputs and outputs.")
        self._block = block  # also keeps its arrays alive
        plan["x"], plan["targets"], plan["row_weights"] = map(
            position, (block.x, targets, block.weights)
        )
        plan["labelled"] = labelled = targets is not None and targets.ndim == 1
        plan["target_columns"] = 0 if targets is None else 1 if labelled else self.sizes[-1]
