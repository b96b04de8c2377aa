"""Full-batch descent with a line search: L-BFGS."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ceptron.base.checks import check_whole
from ceptron.model.engines import engine_for
from ceptron.solvers.base import Epoch, Problem, Run, Solver

SUFFICIENT_DECREASE, CURVATURE, TRIALS = 1e-4, 0.9, 25


class Point(NamedTuple):
    parameters: np.ndarray
    loss: float
    penalty: float
    gradient: np.ndarray

    @property
    def value(self) -> float:
        return self.loss + self.penalty

    @classmethod
    def from_row(cls, row: np.ndarray) -> "Point":
        """The inverse of `np.hstack(point)`."""
        size = len(row) // 2 - 1
        return cls(
            row[:size].copy(), float(row[size]), float(row[size + 1]), row[size + 2 :].copy()
        )


class DescentRun(Run):
    """One line search per epoch.

    SciPy's L-BFGS cannot pause between iterations, so the two loops are here.
    """

    def __init__(self, problem: Problem, memory: int) -> None:
        super().__init__(problem)
        self.engine = engine_for(problem.network, problem.target)
        if problem.hints:  # drawn once, since a line search needs an objective that holds still
            self.engine.hint(problem.hints(problem.state.seed))
        self.pairs = deque[tuple[np.ndarray, np.ndarray, float]](
            maxlen=memory
        )  # step, change, 1 / (step·change)
        self.point: Point | None = None
        self.scale: float | None = problem.rate or None  # the inverse curvature along the last step
        self.stalled = False

    def evaluate(self, parameters: np.ndarray) -> Point:
        self.engine.write(parameters)
        loss, gradient = self.engine.gradient(self.problem.rows.blocks())
        pull = self.problem.decays * parameters
        return Point(parameters, loss, 0.5 * float(pull @ parameters), gradient + pull)

    def advance(self, epoch: int, expired: Callable[[], bool]) -> Epoch:
        with np.errstate(
            over="ignore", invalid="ignore"
        ):  # a trial step may overflow, and is then shortened
            here = self.point or self.evaluate(self.problem.network.flat().astype(float))
            there = None if self.stalled else self._search(here, expired)
            if (
                there is None and not self.stalled
            ):  # the remembered curvature may be stale, so try once without it
                self.pairs.clear()
                self.scale = None
                there = self._search(here, expired)
        if there is None:
            self.point, self.stalled = here, True
            self.engine.write(here.parameters)
            return Epoch(here.loss, here.penalty, None if expired() else "no_improvement")
        step, change = self._step(here, there), there.gradient - here.gradient
        if (curvature := float(step @ change)) > 0:
            self.pairs.append((step, change, 1 / curvature))
            self.scale = curvature / float(change @ self._precondition(change))
        self.point = there
        flat = np.abs(there.gradient).max() <= self.problem.tol
        return Epoch(there.loss, there.penalty, "small_gradient" if flat else None)

    def gradient_norm(self) -> float:
        assert self.point is not None
        return float(np.linalg.norm(self.point.gradient))

    def snapshot(self) -> dict[str, np.ndarray]:
        assert self.point is not None
        pairs, flags = (
            np.array([np.hstack(pair) for pair in self.pairs]),
            np.array([self.scale or 0.0, self.stalled]),
        )
        return {"point": np.hstack(self.point), "pairs": pairs, "flags": flags}

    def restore(self, snapshot: dict[str, np.ndarray]) -> None:
        self.point, (scale, stalled) = Point.from_row(snapshot["point"]), snapshot["flags"].tolist()
        self.scale, self.stalled, size = scale or None, bool(stalled), len(self.point.parameters)
        self.pairs.extend(
            (row[:size].copy(), row[size:-1].copy(), float(row[-1])) for row in snapshot["pairs"]
        )

    def _step(self, here: Point, there: Point) -> np.ndarray:
        return there.parameters - here.parameters

    def _precondition(self, vector: np.ndarray) -> np.ndarray:
        return vector

    def _direction(self, gradient: np.ndarray) -> np.ndarray:
        direction, shares = -gradient, []
        for step, change, inverse in reversed(self.pairs):
            shares.append(inverse * step.dot(direction))
            direction -= shares[-1] * change
        direction = self._precondition(direction)
        direction *= self.scale or 1 / max(float(np.linalg.norm(direction)), 1e-30)
        for step, change, inverse in self.pairs:
            direction += (shares.pop() - inverse * change.dot(direction)) * step
        return direction

    def _search(self, here: Point, expired: Callable[[], bool]) -> Point | None:
        """A point that meets the weak Wolfe conditions, or else the best one seen.

        The engine is left on it.
        """
        direction = self._direction(here.gradient)
        slope = float(direction @ here.gradient)
        best, high, length = None, np.inf, 1.0
        for _ in range(TRIALS if slope < 0 else 0):
            trial = self.evaluate(here.parameters + length * direction)
            rise = trial.value - here.value
            if not rise < SUFFICIENT_DECREASE * length * slope:
                if best is not None:
                    break
                # The minimum of the parabola through what is known, kept well inside the bracket.
                guess = (
                    -slope * length**2 / (2 * (rise - slope * length)) if np.isfinite(rise) else 0.0
                )
                high, length = length, min(max(guess, 0.1 * length), 0.5 * length)
            elif direction @ trial.gradient < CURVATURE * slope and high == np.inf:
                best, length = trial, 3 * length
            else:
                return trial
            if expired():
                break
        if best is not None:
            self.engine.write(best.parameters)
        return best


@dataclass(kw_only=True)
class LBFGS(Solver):
    """Limited-memory BFGS on all the rows at once.

    It estimates the curvature from the last `memory` steps.

    As in scikit-learn, it has converged when no component of the gradient exceeds `tol`.
    """

    memory: int = 10

    _name: ClassVar = "lbfgs"
    _defaults: ClassVar[dict[str, Any]] = {"alpha": 1e-4, "hints": ()}

    def _check(self) -> None:
        super()._check()
        check_whole("memory", self.memory, most=1000)

    def _start(self, problem: Problem) -> Run:
        return DescentRun(problem, self.memory)
