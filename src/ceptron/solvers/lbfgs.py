"""Full-batch descent with a line search: L-BFGS."""

from collections import deque
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ceptron.base.checks import check_whole
from ceptron.solvers.base import Arrays, Defaults, Epoch, Expired, Problem, Run, Solver

# The constants of the two Wolfe conditions, as Liu and Nocedal set them.
SUFFICIENT_DECREASE = 1e-4
CURVATURE = 0.9
TRIALS = 25  # in one line search; so many halvings take a step below the resolution of float32
LEAST_NORM = 1e-30  # stands for a zero gradient's in a division


class Point(NamedTuple):
    """The objective at some parameters."""

    parameters: np.ndarray
    loss: float
    penalty: float
    gradient: np.ndarray

    @property
    def value(self) -> float:
        return self.loss + self.penalty

    @classmethod
    def from_row(cls, row: np.ndarray) -> "Point":
        """Rebuild a point from `np.hstack(point)`."""
        head, tail = np.split(row, 2)
        return cls(head[:-1].copy(), float(head[-1]), float(tail[0]), tail[1:].copy())


class Correction(NamedTuple):
    """What one step showed of the curvature."""

    step: np.ndarray  # s
    change: np.ndarray  # y, of the gradient
    inverse: float  # ρ = 1 / (s · y)


class DescentRun(Run):
    """A run of L-BFGS, with one line search in each epoch. SciPy's cannot pause between them."""

    def __init__(self, problem: Problem, memory: int) -> None:
        super().__init__(problem)
        if problem.hints:  # drawn once, since a line search needs an objective that holds still
            self.engine.hint(problem.hints(problem.state.seed))
        self.corrections = deque[Correction](maxlen=memory)
        self.point: Point | None = None
        self.scale = problem.rate  # the inverse curvature along the last step; 0 if unknown
        self.stalled = False

    def evaluate(self, parameters: np.ndarray) -> Point:
        """Move the engine to these parameters, and measure the objective there."""
        self.engine.write(parameters)
        loss, gradient = self.engine.gradient(self.problem.rows.blocks())
        decay = self.problem.decays * parameters
        return Point(parameters, loss, 0.5 * float(decay @ parameters), gradient + decay)

    def advance(self, epoch: int, expired: Expired) -> Epoch:
        # A trial step may overflow, and is then shortened.
        with np.errstate(over="ignore", invalid="ignore"):
            here = self.point or self.evaluate(self.problem.network.flat().astype(float))
            there = None if self.stalled else self._search(here, expired)
            if there is None and not self.stalled:  # the remembered curvature may be stale
                self.corrections.clear()
                self.scale = 0.0
                there = self._search(here, expired)
        if there is None:
            self.point = here
            self.stalled = True
            self.engine.write(here.parameters)
            return Epoch(here.loss, here.penalty, None if expired() else "no_improvement")

        step = self._step(here, there)
        change = there.gradient - here.gradient
        curvature = float(step @ change)
        if curvature > 0:
            self.corrections.append(Correction(step, change, 1 / curvature))
            self.scale = curvature / float(change @ self._precondition(change))
        self.point = there
        converged = np.abs(there.gradient).max() <= self.problem.tol
        return Epoch(there.loss, there.penalty, "small_gradient" if converged else None)

    def gradient_norm(self) -> float:
        assert self.point is not None
        return float(np.linalg.norm(self.point.gradient))

    def snapshot(self) -> Arrays:
        assert self.point is not None
        return {
            "point": np.hstack(self.point),
            "pairs": np.array([np.hstack(correction) for correction in self.corrections]),
            "flags": np.array([self.scale, self.stalled], float),
        }

    def restore(self, snapshot: Arrays) -> None:
        self.point = Point.from_row(snapshot["point"])
        self.scale, self.stalled = snapshot["flags"].tolist()
        for row in snapshot["pairs"]:
            step, change = np.split(row[:-1], 2)
            self.corrections.append(Correction(step.copy(), change.copy(), float(row[-1])))

    def _step(self, here: Point, there: Point) -> np.ndarray:
        return there.parameters - here.parameters

    def _precondition(self, vector: np.ndarray) -> np.ndarray:
        return vector

    def _direction(self, gradient: np.ndarray) -> np.ndarray:
        """Compute −H · gradient by the two-loop recursion. H estimates the inverse Hessian."""
        direction = -gradient
        shares = []
        for step, change, inverse in reversed(self.corrections):
            shares.append(inverse * step.dot(direction))
            direction -= shares[-1] * change
        direction = self._precondition(direction)
        direction *= self.scale or 1 / max(float(np.linalg.norm(direction)), LEAST_NORM)
        for step, change, inverse in self.corrections:
            direction += (shares.pop() - inverse * change.dot(direction)) * step
        return direction

    def _search(self, here: Point, expired: Expired) -> Point | None:
        """Move the engine to a point that meets the weak Wolfe conditions, or to the best one seen.

        With φ the objective along the direction, those conditions are::

            φ(length) < φ(0) + SUFFICIENT_DECREASE · length · φ′(0)
            φ′(length) ≥ CURVATURE · φ′(0)
        """
        direction = self._direction(here.gradient)
        slope = float(direction @ here.gradient)
        if not slope < 0:
            return None
        best = None
        overshot = False
        length = 1.0
        for _ in range(TRIALS):
            trial = self.evaluate(here.parameters + length * direction)
            rise = trial.value - here.value
            if not rise < SUFFICIENT_DECREASE * length * slope:
                if best is not None:
                    break
                overshot = True
                length = _shortened(length, slope, rise)
            elif direction @ trial.gradient < CURVATURE * slope and not overshot:
                best = trial
                length *= 3
            else:
                return trial
            if expired():
                break
        if best is not None:
            self.engine.write(best.parameters)
        return best


def _shortened(length: float, slope: float, rise: float) -> float:
    """Find the minimum of the parabola through what is known, kept well inside the failed step."""
    minimum = -slope * length**2 / (2 * (rise - slope * length)) if np.isfinite(rise) else 0.0
    return min(max(minimum, 0.1 * length), 0.5 * length)


@dataclass(kw_only=True)
class LBFGS(Solver):
    """Limited-memory BFGS: a quasi-Newton method on all the rows at once, with no rate to tune.

    Each epoch takes one step::

        w ← w − length · H · gradient

    H estimates the inverse Hessian from the last steps and their changes of the gradient. A line
    search finds a length that meets the weak Wolfe conditions. As in scikit-learn, the fit has
    converged when no component of the gradient exceeds the estimator's `tol`.

    Parameters
    ----------
    memory : int, default=10
        How many steps H is built from, up to 1,000.

    References
    ----------
    Liu and Nocedal (1989), "On the limited memory BFGS method for large scale optimization",
    Mathematical Programming 45.
    """

    memory: int = 10

    _name = "lbfgs"
    _defaults: ClassVar[Defaults] = {"alpha": 1e-4, "hints": ()}

    def _check(self) -> None:
        super()._check()
        check_whole("memory", self.memory, most=1000)

    def _start(self, problem: Problem) -> Run:
        return DescentRun(problem, self.memory)
