"""Solvers that step after each batch, on the mean gradient of its rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ceptron.base.activations import ACTIVATIONS
from ceptron.base.blocks import Block
from ceptron.base.checks import check_choice, check_flag, check_real
from ceptron.base.errors import CeptronError
from ceptron.kernels.optimiser import FIRST_MOMENTS, SECOND_MOMENTS, Optimiser
from ceptron.model.engines import engine_for
from ceptron.solvers.base import Epoch, Problem, Run, Solver
from ceptron.solvers.emphasis import EMPHASES, alternating, difficult

MOMENTS = {"first_moments": FIRST_MOMENTS, "second_moments": SECOND_MOMENTS}
WARM_UP = 0.05  # the share of a cosine schedule over which the rate rises


def cosine_schedule(steps: int) -> np.ndarray:
    """A short warm-up, then half a cosine down to zero."""
    knots = min(steps, 1000)
    progress = (np.arange(knots) + 0.5) / knots
    return np.column_stack(
        [np.minimum(progress / WARM_UP, (1 + np.cos(np.pi * progress)) / 2), np.ones(knots)]
    )


class StochasticRun(Run):
    def __init__(self, problem: Problem, solver: "Stochastic", optimiser: Optimiser) -> None:
        super().__init__(problem)
        self.solver = solver
        self.engine = engine_for(problem.network, problem.target, optimiser.batch)
        self.engine.configure(optimiser)
        self.engine.step = problem.state.step
        self.moments = {f"{optimiser.rule} {name}": section for name, section in MOMENTS.items()}
        if optimiser.rule != "adam":
            self.moments.popitem()
        if all(name in problem.state.arrays for name in self.moments):
            self.restore(problem.state.arrays)

    def restore(self, snapshot: dict[str, np.ndarray]) -> None:
        for name, section in self.moments.items():
            self.engine.write(snapshot[name], section)

    def advance(self, epoch: int, expired: Callable[[], bool]) -> Epoch:
        key = (self.problem.state.seed << 24) + epoch
        if self.problem.hints:
            self.engine.hint(self.problem.hints(key))
        shuffling = key if self.solver.shuffle else None
        blocks = self.problem.rows.blocks(shuffling)
        if self.solver.emphasis is None:
            return Epoch(*self.engine.train(blocks, shuffling, expired))
        rng = np.random.default_rng(key)
        _, penalty = self.engine.train(
            (self._emphasise(block, rng) for block in blocks), None, expired
        )
        return Epoch(
            self.engine.loss(self.problem.rows.blocks()), penalty
        )  # the rows presented are no fair sample

    def _emphasise(self, block: Block, rng: np.random.Generator) -> Block:
        target = self.problem.target
        wanted = block.wanted(target.width, target.coding)
        if self.solver.emphasis == "alternating":
            order, expected = alternating(
                wanted[:, 0] if target.single else wanted.argmax(axis=1), rng
            )
        else:
            outputs = ACTIVATIONS[target.activation](self.engine.outputs(block).astype(float))
            order, expected = difficult(np.nansum(np.square(outputs - wanted), axis=1), rng)
        weights = np.zeros(len(block.x))
        weights[block.rows] = block.row_weights() / (expected if self.solver.reweight else 1)
        return Block.of(block.x, block.targets, weights, block.rows[order])

    def memory(self) -> dict[str, np.ndarray]:
        return {name: self.engine.read(section) for name, section in self.moments.items()}


@dataclass(kw_only=True)
class Stochastic(Solver):
    shuffle: bool = True
    schedule: str = "constant"
    emphasis: str | None = None
    reweight: bool = False
    layer_rates: Sequence[float] | None = None

    _incremental: ClassVar = True
    _defaults: ClassVar[dict[str, Any]] = {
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
        check_choice("schedule", self.schedule, ("constant", "cosine"))
        if self.emphasis is not None:
            check_choice("emphasis", self.emphasis, EMPHASES)
            if not self.shuffle:
                raise CeptronError(
                    "emphasis draws its own order of the rows, so it needs shuffle=True."
                )
        elif self.reweight:
            raise CeptronError(
                "reweight undoes an emphasis, and none is set. Set both, or neither."
            )
        if self.layer_rates is not None:
            for rate in np.array(self.layer_rates, object).ravel():
                check_real("Each of layer_rates", rate)

    def _optimiser(self, problem: Problem, rule: str, **settings: Any) -> Optimiser:
        batch, layers = min(problem.batch_size, problem.rows.count), len(problem.network.weights)
        if self.emphasis == "alternating" and problem.target.labels.task != "classification":
            raise CeptronError(
                "emphasis='alternating' needs a single class target. Use 'difficult'."
            )
        if self.layer_rates is not None:
            if np.shape(self.layer_rates) != (layers,):
                raise CeptronError(
                    f"layer_rates needs {layers} multiples of the rate, one per layer from the "
                    "input up."
                )
            settings["layer_rates"] = tuple(self.layer_rates)
        if self.schedule == "cosine":  # a continued run starts a new cycle
            steps = problem.max_iter * -(-problem.rows.count // batch)
            settings |= {
                "schedule": cosine_schedule(steps),
                "steps": steps,
                "first_step": problem.state.step,
            }
        settings |= {"alpha": problem.alpha, "dropout": problem.dropout, "seed": problem.state.seed}
        return Optimiser(rule, problem.rate, batch, **settings)


@dataclass(kw_only=True)
class Adam(Stochastic):
    """Adam: each weight moves by rate · m / (√v + epsilon), where m and v are running means of its
    gradient and of the gradient's square.

    `schedule` is "constant", or "cosine" for a warm-up and a decay to zero over `max_iter` epochs.
    """

    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8

    _name: ClassVar = "adam"
    _defaults: ClassVar = Stochastic._defaults | {"learning_rate_init": 0.001}

    def _check(self) -> None:
        super()._check()
        check_real("beta_1", self.beta_1, below=1)
        check_real("beta_2", self.beta_2, below=1)
        check_real("epsilon", self.epsilon, zero=False)

    def _bound(self, inputs: int, units: int) -> float:
        # Adam's steps do not shrink with the signal, so a wide layer sheds a smaller random start
        # sooner.
        shrink = 1 if self.init_scale else np.clip(8 / min(inputs, units), 1 / 4, 1) ** 0.5
        return super()._bound(inputs, units) * shrink

    def _start(self, problem: Problem) -> Run:
        optimiser = self._optimiser(
            problem, "adam", momentum=self.beta_1, beta2=self.beta_2, epsilon=self.epsilon
        )
        return StochasticRun(problem, self, optimiser)


@dataclass(kw_only=True)
class SGD(Stochastic):
    """Stochastic gradient descent: velocity = momentum · velocity − rate · gradient, added to the
    weights.

    With `nesterov`, the step looks one velocity ahead.
    """

    momentum: float = 0.9
    nesterov: bool = True

    _name: ClassVar = "sgd"
    _defaults: ClassVar = Stochastic._defaults | {"learning_rate_init": 0.01}

    def _check(self) -> None:
        super()._check()
        check_real("momentum", self.momentum, below=1)
        check_flag("nesterov", self.nesterov)

    def _start(self, problem: Problem) -> Run:
        rule = "nesterov" if self.nesterov else "momentum"
        return StochasticRun(problem, self, self._optimiser(problem, rule, momentum=self.momentum))
