"""Solvers that step after each batch, on the mean gradient of its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ceptron.base.checks import check_choice, check_flag, check_real
from ceptron.inference.engines import engine_for
from ceptron.kernels.engine import FIRST_MOMENTS, SECOND_MOMENTS, Optimiser
from ceptron.solvers.base import Epoch, Problem, Run, Solver

MOMENTS = {"first_moments": FIRST_MOMENTS, "second_moments": SECOND_MOMENTS}
WARM_UP = 0.05  # the share of a cosine schedule over which the rate rises


def cosine_schedule(steps: int) -> np.ndarray:
    """A short warm-up, then half a cosine down to zero."""
    knots = min(steps, 1000)
    progress = (np.arange(knots) + 0.5) / knots
    return np.column_stack([np.minimum(progress / WARM_UP, (1 + np.cos(np.pi * progress)) / 2), np.ones(knots)])


class StochasticRun(Run):
    def __init__(self, problem: Problem, optimiser: Optimiser, shuffle: bool = True) -> None:
        super().__init__(problem)
        self.optimiser, self.shuffle = optimiser, shuffle
        self.engine = engine_for(problem.network, problem.target, optimiser.batch)
        self.engine.configure(optimiser)
        self.moments = [f"{optimiser.rule} {name}" for name in MOMENTS][: 2 if optimiser.rule == "adam" else 1]
        self.engine.step = problem.state.step
        if all(name in problem.state.arrays for name in self.moments):
            for name, section in zip(self.moments, MOMENTS.values(), strict=False):
                self.engine.write(problem.state.arrays[name], section)

    def key(self, epoch: int) -> int | None:
        return (self.problem.state.seed << 24) + epoch if self.shuffle else None

    def advance(self, epoch: int, expired: Callable[[], bool]) -> Epoch:
        key = self.key(epoch)
        return Epoch(*self.engine.train(self.problem.rows.blocks(key), key, expired))

    def memory(self) -> dict[str, np.ndarray]:
        return {name: self.engine.read(section) for name, section in zip(self.moments, MOMENTS.values(), strict=False)}


@dataclass(kw_only=True)
class Stochastic(Solver):
    shuffle: bool = True
    schedule: str = "constant"

    _incremental: ClassVar = True
    _defaults: ClassVar[dict[str, Any]] = {"alpha": 1e-4, "batch_size": 200, "learning_rate_init": 1e-3, "dropout": 0.0}

    def _check(self) -> None:
        super()._check()
        check_flag("shuffle", self.shuffle)
        check_choice("schedule", self.schedule, ("constant", "cosine"))

    def _optimiser(self, problem: Problem, rule: str, **settings: Any) -> Optimiser:
        batch = min(problem.batch_size, problem.rows.count)
        if self.schedule == "cosine":  # a continued run starts a new cycle
            steps = problem.max_iter * -(-problem.rows.count // batch)
            settings |= {"schedule": cosine_schedule(steps), "steps": steps, "first_step": problem.state.step}
        settings |= {"alpha": problem.alpha, "dropout": problem.dropout, "seed": problem.state.seed}
        return Optimiser(rule, problem.rate, batch, **settings)


@dataclass(kw_only=True)
class Adam(Stochastic):
    """Adam: each weight moves by rate · m / (√v + epsilon), where m and v are running means of its gradient and of
    the gradient's square.

    `schedule` is "constant", or "cosine" for a warm-up and a decay to zero over `max_iter` epochs.
    """

    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8

    _name: ClassVar = "adam"

    def _check(self) -> None:
        super()._check()
        check_real("beta_1", self.beta_1, below=1)
        check_real("beta_2", self.beta_2, below=1)
        check_real("epsilon", self.epsilon, zero=False)

    def _bound(self, inputs: int, units: int) -> float:
        # Adam's steps do not shrink with the signal, so a wide layer sheds a smaller random start sooner.
        return super()._bound(inputs, units) * np.clip(8 / min(inputs, units), 1 / 4, 1) ** 0.5

    def _start(self, problem: Problem) -> Run:
        optimiser = self._optimiser(problem, "adam", momentum=self.beta_1, beta2=self.beta_2, epsilon=self.epsilon)
        return StochasticRun(problem, optimiser, self.shuffle)


@dataclass(kw_only=True)
class SGD(Stochastic):
    """Stochastic gradient descent: velocity = momentum · velocity − rate · gradient, added to the weights.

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
        return StochasticRun(problem, self._optimiser(problem, rule, momentum=self.momentum), self.shuffle)
