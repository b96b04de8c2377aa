"""A network on the kernels, and checked calls that run it."""

import ctypes
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from ceptron.base.activations import Activation
from ceptron.base.blocks import Block
from ceptron.base.integers import round_up
from ceptron.base.limits import count_parameters
from ceptron.base.losses import LOSSES, EngineLoss, Loss
from ceptron.kernels.layout import (
    ACTIVATION_CODES,
    ASSIST,
    DISMISSED,
    GRADIENT,
    LOSS,
    LOSS_CODES,
    OUTPUTS,
    ROW_GRADIENTS,
    RULE_CODES,
    TRAIN,
    pointer_to,
)
from ceptron.kernels.library import entry
from ceptron.kernels.optimiser import CHUNK, EMBEDDING_UNITS, Optimiser, Pairs, Section
from ceptron.kernels.processor import LANES
from ceptron.kernels.workspace import Workspace
from ceptron.parallel.threads import assistants

# Work is counted in parameters x rows.
WORK_PER_CALL = 5e8  # about 50 ms, after which Python can see Ctrl-C or a deadline
WORK_PER_PART = 1e6  # of a chunk; with less, passing data between cores costs what a thread saves
WORK_PER_THREAD = 2e7  # of a call, to repay starting one
ROW_OVERHEAD = 2000  # the work that a row costs in even the smallest network

LEAST_EPSILON = 1e-30  # Adam would otherwise move a padded weight by 0 / 0


class Means(NamedTuple):
    """The weighted means per row of one pass."""

    loss: float
    penalty: float  # of hints, and of the weights in training


def shuffled(rows: np.ndarray, key: int) -> np.ndarray:
    order = np.array(rows, np.int64)
    entry("shuffle", 3)(pointer_to(order), len(order), key)
    return order


class Engine:
    """Forward pass, backward pass and update of one network. Not to be shared between threads.

    Parameters come and go as one flat vector: for each layer, its weights by rows and then its
    biases; last, the increments of any embedding.

    Parameters
    ----------
    sizes : sequence of int
        The units of each layer, from the input (after any embedding) to the output.
    activations : sequence of str
        One for each layer after the input.
    loss : str
        One of `base.losses.LOSSES`, or "injected".
    loss_parameter : float, optional
        The loss's own number, such as Huber's threshold. By default, its definition's.
    coding : (float, float)
        The targets of the wrong classes and of the right one, where a block has class numbers.
    chunk : int
        The most rows to propagate together.
    edge_counts : sequence of int
        The number of bin edges of each of the first inputs, which are embedded.
    embedding_units : int
        The values that each embedded input becomes.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        activations: Sequence[Activation],
        loss: EngineLoss = "squared_error",
        *,
        loss_parameter: float | None = None,
        coding: tuple[float, float] = (0.0, 1.0),
        chunk: int = CHUNK,
        edge_counts: Sequence[int] = (),
        embedding_units: int = 0,
    ) -> None:
        if len(activations) != len(sizes) - 1 or len(sizes) < 2 or min(sizes) < 1:
            raise ValueError(
                "A network needs at least one layer, and units and an activation for each."
            )
        definition = Loss() if loss == "injected" else LOSSES[loss]
        if activations[-1] not in definition.outputs:
            raise ValueError(f"The loss {loss} is not defined on {activations[-1]} outputs.")
        if edge_counts:
            most_units = min(EMBEDDING_UNITS, sizes[0] // len(edge_counts))
            if min(edge_counts) < 2 or not 0 < embedding_units <= most_units:
                raise ValueError("The embedding does not fit the network's inputs.")
        self.sizes = tuple(map(int, sizes))
        self.n_parameters = count_parameters(self.sizes) + sum(edge_counts) * embedding_units

        chunk = round_up(min(chunk, CHUNK), LANES)
        worthwhile_parts = int(self.n_parameters * chunk / WORK_PER_PART)
        self._most_parts = max(1, min(worthwhile_parts, chunk // LANES))
        rows_per_call = int(WORK_PER_CALL / (self.n_parameters + ROW_OVERHEAD)) + 1
        self._rows_per_call = round_up(rows_per_call, chunk)
        self._block: Block | None = None
        self._order: np.ndarray | None = None

        self._space = Workspace(self.sizes, chunk, edge_counts, embedding_units, self._most_parts)
        for layer, name in zip(self._space.layers[1:], activations, strict=True):
            layer.activation = ACTIVATION_CODES[name]
        self._plan = plan = self._space.plan
        self._kernel = partial(entry("sweep", 4), ctypes.addressof(plan))
        plan.columns = sizes[0] - len(edge_counts) * (embedding_units - 1)
        plan.loss = LOSS_CODES[loss]
        plan.loss_parameter = definition.parameter if loss_parameter is None else loss_parameter
        plan.off, plan.on = coding

    def read(self, section: Section = Section.PARAMETERS) -> np.ndarray:
        """Copy one section into a flat vector."""
        return self._space.sections[section].take(self._space.slots)

    def write(self, values: np.ndarray, section: Section = Section.PARAMETERS) -> None:
        """Replace one section by a flat vector."""
        self._space.sections[section][self._space.slots] = values

    @property
    def step(self) -> int:
        """How many steps the optimiser has taken."""
        return self._plan.step

    @step.setter
    def step(self, step: int) -> None:
        self._plan.step = max(step, 0)

    def configure(self, optimiser: Optimiser) -> None:
        """Set how `train` steps. The moments and the step count stay."""
        schedule = np.ascontiguousarray(optimiser.schedule, np.float32).reshape(-1, 2)
        if min(optimiser.batch, optimiser.steps, len(schedule)) < 1:
            raise ValueError("An optimiser needs a batch size, a step count and a schedule.")
        self._schedule = schedule  # the plan's pointers keep nothing alive
        plan = self._plan
        for name in ("rate", "batch", "momentum", "beta2", "alpha", "decay", "dropout", "summed"):
            setattr(plan, name, getattr(optimiser, name))
        plan.rule = RULE_CODES[optimiser.rule]
        plan.epsilon = max(optimiser.epsilon, LEAST_EPSILON)
        plan.schedule = pointer_to(schedule)
        plan.schedule_rows = len(schedule)
        plan.steps = optimiser.steps
        plan.first_step = optimiser.first_step
        plan.seed = optimiser.seed << 31  # the low bits count the dropout masks
        layers = self._space.layers[1:]
        for layer, rate in zip(layers, optimiser.layer_rates or [1.0] * len(layers), strict=True):
            layer.rate = rate
        self._space.embedding.rate = optimiser.embedding_rate

    def hint(self, pairs: Pairs) -> None:
        """Follow each chunk of a gradient's rows with a chunk of these pairs, from now on."""
        plan = self._plan
        x = np.ascontiguousarray(pairs.x, np.float32)
        terms = np.ascontiguousarray(pairs.terms, np.float32)
        if x.shape[1:] != (2, plan.columns) or terms.shape != (len(x), self.sizes[-1], 3):
            raise ValueError("The pairs do not fit the network's inputs and outputs.")
        self._pairs = Pairs(x, terms)
        plan.n_pairs = len(x)
        plan.pair_x = pointer_to(x)
        plan.pair_terms = pointer_to(terms)

    def train(
        self, blocks: Iterable[Block], key: int | None, expired: Callable[[], bool] = lambda: False
    ) -> Means:
        """Make one pass of steps, in an order shuffled by `key`, and end early once `expired()`."""
        if not self._plan.batch:
            raise ValueError("Configure an optimiser before training.")
        self._clear_totals()
        for number, (block, following) in enumerate(pairwise(chain(blocks, [None]))):
            assert block is not None
            order = block.rows if key is None else shuffled(block.rows, key + (number << 48))
            self._bind(block, TRAIN, order)
            for first in range(0, len(order), self._rows_per_call):
                late = (number > 0 or first > 0) and expired()
                last = following is None and first + self._rows_per_call >= len(order)
                self._sweep(first, TRAIN, closing=late or last)
                if late:
                    return self._means()
        return self._means()

    def epochs_per_call(self, n_rows: int) -> int:
        """Count the epochs of so many rows that take no longer than one call may."""
        return self._rows_per_call // n_rows if self._most_parts == 1 else 0

    def train_epochs(self, block: Block, key: int, count: int, watched: Block | None) -> np.ndarray:
        """Do as `train` and `loss` would for keys that count up, without returning to Python.

        Short epochs would otherwise spend their time waiting for its lock. The result is epochs x
        the loss, the penalty and the loss of the watched rows.
        """
        if not self._plan.batch:
            raise ValueError("Configure an optimiser before training.")
        listed, plan, kinds = [], self._plan, set()
        for one in filter(None, (watched, block)):
            self._bind(one, LOSS, one.rows)
            kinds.add(plan.labelled)
            listed.append(
                np.array([plan.x, plan.targets, plan.sample_weight, plan.order, plan.n_rows])
            )
        if len(kinds) > 1:
            raise ValueError("The watched rows have another kind of target.")
        order, figures = np.empty_like(block.rows), np.zeros((count, 3))
        blocks = pointer_to(listed[-1]), pointer_to(listed[0] if watched else None)
        plan.parts, self._block, self._order = 1, None, None
        run = entry("train_epochs", 7)
        run(ctypes.addressof(plan), *blocks, pointer_to(order), key, count, pointer_to(figures))
        return figures

    def loss(self, blocks: Iterable[Block]) -> float:
        """Compute the weighted mean loss per row."""
        self._run(blocks, LOSS)
        return self._means().loss

    def gradient(self, blocks: Iterable[Block]) -> tuple[float, np.ndarray]:
        """Compute the weighted mean loss plus any hints' penalty, and its gradient in float64."""
        self._run(blocks, GRADIENT)
        gradient = np.divide(self.read(Section.GRADIENT), self._plan.weight_sum, dtype=np.float64)
        return sum(self._means()), gradient

    def outputs(self, block: Block, layer: int = -1) -> np.ndarray:
        """Compute rows x units: a hidden layer's outputs, from 0, or the last one's logits."""
        number = range(1, len(self.sizes))[layer]
        self._plan.result_layer = number
        return self._collect(block, OUTPUTS, self.sizes[number])

    def row_gradients(self, block: Block) -> np.ndarray:
        """Compute rows x parameters: the gradient of each row's own weighted loss."""
        if self._plan.n_embedded:
            raise ValueError("Row gradients do not cover an embedding.")
        return self._collect(block, ROW_GRADIENTS, self.n_parameters)

    def _collect(self, block: Block, goal: int, width: int) -> np.ndarray:
        results = np.empty((len(block.rows), width), np.float32)
        self._plan.results = pointer_to(results)
        self._run([block], goal)
        return results

    def _run(self, blocks: Iterable[Block], goal: int) -> None:
        if goal != OUTPUTS:  # those may be asked for between the blocks of an epoch
            self._clear_totals()
        for block in blocks:
            self._bind(block, goal, block.rows)
            for first in range(0, len(block.rows), self._rows_per_call):
                self._sweep(first, goal, closing=False)

    def _sweep(self, first: int, goal: int, closing: bool) -> None:
        """Run one call's worth of the bound rows, with the help of any free threads."""
        space, sweep = self._space, self._kernel
        end = min(first + self._rows_per_call, self._plan.n_rows)
        threads = min(self._most_parts, int((end - first) * self.n_parameters / WORK_PER_THREAD))
        if threads <= 1:
            self._plan.parts = 1
            sweep(end, goal, closing)
            return
        space.queue[:] = 0
        assist = partial(sweep, 0, ASSIST, False)
        dismiss = partial(space.queue.put, DISMISSED, 1)
        with assistants(threads - 1, assist, dismiss) as count:
            self._plan.parts = 1 + count
            sweep(end, goal, closing)

    def _clear_totals(self) -> None:
        plan = self._plan
        plan.pending_rows = plan.next_pair = 0
        plan.pending_weight_sum = plan.weight_sum = plan.loss_sum = plan.penalty_sum = 0.0

    def _means(self) -> Means:
        weight_sum = self._plan.weight_sum or np.nan
        return Means(self._plan.loss_sum / weight_sum, self._plan.penalty_sum / weight_sum)

    def _bind(self, block: Block, goal: int, order: np.ndarray) -> None:
        """Point the plan at a block, whose rows it will take in this order."""
        plan = self._plan
        targets = block.targets
        if targets is None and goal != OUTPUTS:
            raise ValueError("A loss needs targets.")
        if order is not self._order:
            self._order = order
            plan.order = pointer_to(order)
            plan.n_rows = len(order)
        plan.done = 0
        if block is self._block:
            return
        targets_fit = targets is None or targets.shape[1:] in ((), self.sizes[-1:])
        if block.x.shape[1] != plan.columns or not targets_fit:
            raise ValueError("The block does not fit the network's inputs and outputs.")
        self._block = block
        plan.x = pointer_to(block.x)
        plan.targets = pointer_to(targets)
        plan.sample_weight = pointer_to(block.weights)
        plan.labelled = targets is not None and targets.ndim == 1
        plan.target_columns = 1 if plan.labelled else self.sizes[-1]
