"""What the solvers that step after each batch have in common. The kernels take the steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, get_args

import numpy as np

from ceptron.base.activations import ACTIVATIONS
from ceptron.base.blocks import Block
from ceptron.base.checks import check_choice, check_flag, check_real, refuse
from ceptron.base.errors import CeptronError
from ceptron.base.integers import ceil_div
from ceptron.base.remedies import remedy
from ceptron.kernels.optimiser import Optimiser, Section
from ceptron.preprocessing.rows import EncodedRows, StoredRows
from ceptron.solvers.base import Arrays, Defaults, Epoch, Expired, Problem, Run, Solver
from ceptron.solvers.emphasis import Emphasis, alternating, difficult

Schedule = Literal["constant", "cosine"]
WARM_UP = 0.05  # of a cosine schedule, over which the rate rises while the moments are still poor
SCHEDULE_ROWS = 1000  # at most; the rate then moves by 2% of its peak or less from row to row


def cosine_schedule(steps: int) -> np.ndarray:
    """Make an `Optimiser.schedule`: a short warm-up, then half a cosine down to zero.

    See Loshchilov and Hutter (2017), "SGDR: Stochastic Gradient Descent with Warm Restarts".
    """
    count = min(steps, SCHEDULE_ROWS)
    progress = (np.arange(count) + 0.5) / count
    rates = np.minimum(progress / WARM_UP, (1 + np.cos(np.pi * progress)) / 2)
    return np.column_stack([rates, np.ones(count)])


class StochasticRun(Run):
    """A run whose epoch is one pass of the engine's optimiser over the rows."""

    def __init__(self, problem: Problem, solver: "Stochastic", optimiser: Optimiser) -> None:
        super().__init__(problem, optimiser.batch)
        self.solver = solver
        self.engine.configure(optimiser)
        self.engine.step = problem.state.step
        # The names include the rule, so that no rule continues from the moments of another.
        self.moments = {f"{optimiser.rule} first_moments": Section.FIRST_MOMENTS}
        if optimiser.rule == "adam":
            self.moments["adam second_moments"] = Section.SECOND_MOMENTS
        if all(name in problem.state.arrays for name in self.moments):
            self.restore(problem.state.arrays)

    def advance(self, epoch: int, expired: Expired) -> Epoch:
        problem = self.problem
        key = (problem.state.seed << 24) + epoch
        if problem.hints:
            self.engine.hint(problem.hints(key))
        shuffle_key = key if self.solver.shuffle else None
        blocks = problem.rows.blocks(shuffle_key)
        if self.solver.emphasis is None:
            return Epoch(*self.engine.train(blocks, shuffle_key, expired))
        rng = np.random.default_rng(key)
        emphasised = (self._emphasise(block, rng) for block in blocks)
        penalty = self.engine.train(emphasised, None, expired).penalty
        # The rows presented are no fair sample, so measure the loss afresh.
        return Epoch(self.engine.loss(problem.rows.blocks()), penalty)

    def advance_several(self, epoch: int, most: int, watched: EncodedRows | None) -> list[Epoch]:
        problem, rows = self.problem, self.problem.rows
        count = min(most, self.engine.epochs_per_call(rows.count))
        plain = self.solver.shuffle and not (self.solver.emphasis or problem.hints)
        if not (
            plain
            and count
            and isinstance(rows, StoredRows)
            and isinstance(watched, StoredRows | None)
        ):
            return []
        key, held = (problem.state.seed << 24) + epoch, watched.block if watched else None
        return [
            Epoch(loss, penalty, figures={"validation_loss": other} if held else None)
            for loss, penalty, other in self.engine.train_epochs(
                rows.block, key, count, held
            ).tolist()
        ]

    def _emphasise(self, block: Block, rng: np.random.Generator) -> Block:
        target = self.problem.target
        wanted = block.wanted(target.width, target.coding)
        if self.solver.emphasis == "alternating":
            classes = wanted[:, 0] if target.single else wanted.argmax(axis=1)
            order, repeats = alternating(classes, rng)
        else:
            outputs = ACTIVATIONS[target.activation](self.engine.outputs(block).astype(float))
            order, repeats = difficult(np.nansum(np.square(outputs - wanted), axis=1), rng)
        sample_weight = np.zeros(len(block.x))
        sample_weight[block.rows] = block.row_weights() / (repeats if self.solver.reweight else 1)
        return Block.of(block.x, block.targets, sample_weight, block.rows[order])

    def memory(self) -> Arrays:
        return {name: self.engine.read(section) for name, section in self.moments.items()}

    def restore(self, snapshot: Arrays) -> None:
        for name, section in self.moments.items():
            self.engine.write(snapshot[name], section)


@dataclass(kw_only=True)
class Stochastic(Solver):
    """The settings of every solver that steps after each batch.

    Parameters
    ----------
    shuffle : bool, default=True
        Present the rows in a new random order in each epoch.
    schedule : {"constant", "cosine"}, default="constant"
        With "cosine", the rate warms up and then falls to zero over `max_iter` epochs.
    emphasis : {"difficult", "alternating"}, optional
        Present rows with large errors more often, or let the classes take turns. Either shifts the
        class priors.
    reweight : bool, default=False
        Weight emphasised rows down by how often they are presented, which restores the priors.
    layer_rates : sequence of float, optional
        A multiple of the learning rate for each layer, from the input up.
    """

    shuffle: bool = True
    schedule: Schedule = "constant"
    emphasis: Emphasis | None = None
    reweight: bool = False
    layer_rates: Sequence[float] | None = None

    _incremental = True
    _defaults: ClassVar[Defaults] = {
        "alpha": 1e-4,
        "batch_size": 200,
        "learning_rate_init": None,
        "dropout": 0.0,
        "n_iter_no_change": 10,
        "hints": (),
    }

    def _check(self) -> None:
        super()._check()
        check_flag("shuffle", self.shuffle)
        check_flag("reweight", self.reweight)
        check_choice("schedule", self.schedule, get_args(Schedule))
        if self.emphasis is not None:
            check_choice("emphasis", self.emphasis, get_args(Emphasis))
            if not self.shuffle:
                rule = "{emphasis} draws its own order of the rows, so it needs {shuffle}."
                raise CeptronError(remedy(rule, shuffle=True), code="bad setting")
        elif self.reweight:
            rule = "{reweight} undoes an {emphasis}, and none is set. Set both, or neither."
            raise CeptronError(remedy(rule), code="bad setting")
        if self.layer_rates is not None:
            for rate in np.array(self.layer_rates, object).ravel():
                check_real("Each of {layer_rates}", rate)

    def _start(self, problem: Problem) -> Run:
        if self.emphasis == "alternating" and problem.target.labels.task != "classification":
            text = "Classes can take turns only with a single class target."
            raise CeptronError(text, remedy("Use {emphasis}.", emphasis="difficult"), "bad setting")
        layers = len(problem.network.weights)
        if self.layer_rates is not None and np.shape(self.layer_rates) != (layers,):
            allowed = f"{layers} multiples of the rate, one per layer from the input up"
            refuse("layer_rates", self.layer_rates, allowed)
        return StochasticRun(problem, self, self._optimiser(problem))

    def _optimiser(self, problem: Problem) -> Optimiser:
        """Describe plain gradient descent on this problem. Each subclass puts in its own rule."""
        batch = min(problem.batch_size, problem.rows.count)
        optimiser = Optimiser(
            "momentum",
            problem.rate,
            batch,
            alpha=problem.alpha,
            dropout=problem.dropout,
            layer_rates=() if self.layer_rates is None else tuple(self.layer_rates),
            first_step=problem.state.step,  # a continued run starts its schedule anew
            seed=problem.state.seed,
        )
        if self.schedule == "constant":
            return optimiser
        steps = problem.max_iter * ceil_div(problem.rows.count, batch)
        return replace(optimiser, schedule=cosine_schedule(steps), steps=steps)
