"""Linear outputs solved in closed form, and hidden weights moved downhill."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from ceptron.base.activations import Activation
from ceptron.base.blocks import Block
from ceptron.base.checks import check_choice, check_flag
from ceptron.base.errors import CeptronError
from ceptron.base.losses import LossName
from ceptron.data.labels import Labels
from ceptron.preprocessing.whiten import eigenpairs
from ceptron.solvers.base import Problem, Run, Solver
from ceptron.solvers.lbfgs import TRIALS, DescentRun, Point
from ceptron.solvers.least_squares import solve_output_layer

PIECE_ROWS = 2048  # factorised at a time, which keeps them in cache
GROWTH, SHRINK, WINDOW = 3, 4, 8
METRIC_ROWS = 1000
DAMPING = (
    0.01  # of an input's mean square: directions weaker than this are not magnified any further
)


def _inverse_moments(sample: Block) -> tuple[np.ndarray, np.ndarray]:
    """(A, c) such that (M + DAMPING · I)⁻¹ = I / DAMPING + A · diag(c) · Aᵀ, for the second moments
    M of [x 1].
    """
    x = (
        np.column_stack([sample.x[sample.rows], np.ones(len(sample.rows))])
        * np.sqrt(sample.row_weights())[:, None]
    )
    variances, axes = eigenpairs(x / np.sqrt(np.square(x).sum() / x.shape[1]))
    return axes, (1 / (variances + DAMPING) - 1 / DAMPING)[:, None]


class HybridRun(DescentRun):
    """Descent on the reduced error: the error as a function of the hidden weights, with the best
    output layer.

    At that output layer, the ordinary back-propagated gradient is the reduced error's exact
    gradient.
    """

    def __init__(self, problem: Problem, memory: int, decorrelate: bool) -> None:
        super().__init__(problem, memory)
        sizes = problem.network.sizes
        self.output_layer = slice(-(sizes[-2] + 1) * sizes[-1], None)
        self.metric = (
            _inverse_moments(problem.rows.sample(METRIC_ROWS))
            if decorrelate and len(sizes) > 2
            else None
        )

    def _precondition(self, vector: np.ndarray) -> np.ndarray:
        """The first layer moves as it would on decorrelated inputs."""
        if self.metric is None:
            return vector
        (axes, corrections), first = (
            self.metric,
            len(self.metric[0]) * self.problem.network.sizes[1],
        )
        layer = vector[:first].reshape(len(axes), -1)
        return np.concatenate(
            [(layer / DAMPING + axes @ (corrections * (axes.T @ layer))).ravel(), vector[first:]]
        )

    def evaluate(self, parameters: np.ndarray) -> Point:
        problem, target = self.problem, self.problem.target
        self.engine.write(parameters)
        pieces = (
            (
                self.engine.outputs(piece, -2)
                if len(problem.network.weights) > 1
                else piece.x[piece.rows],
                piece.wanted(target.width, target.coding),
                piece.row_weights(),
            )
            for block in problem.rows.blocks()
            for piece in block.pieces(PIECE_ROWS)
        )
        parameters[self.output_layer] = solve_output_layer(pieces, problem.alpha).ravel()
        point = super().evaluate(parameters)
        point.gradient[self.output_layer] = 0
        return point

    def _step(self, here: Point, there: Point) -> np.ndarray:
        step = super()._step(here, there)
        step[self.output_layer] = 0
        return step


class SteepestRun(HybridRun):
    """Takes long steps, which need only beat the worst of the last few errors.

    An epoch ends at a new best.

    Steps to the minimum along each line would zigzag down the reduced error's narrow valleys,
    several times slower.
    """

    def __init__(self, problem: Problem, decorrelate: bool) -> None:
        super().__init__(problem, 0, decorrelate)
        self.longest = problem.rate or np.inf
        self.recent: deque[Point] = deque(maxlen=WINDOW)

    def snapshot(self) -> dict[str, np.ndarray]:
        recent = np.array([np.hstack(point) for point in self.recent])
        return super().snapshot() | {"recent": recent, "longest": np.array([self.longest])}

    def restore(self, snapshot: dict[str, np.ndarray]) -> None:
        super().restore(snapshot)
        self.recent.extend(map(Point.from_row, snapshot["recent"]))
        self.longest = float(snapshot["longest"][0])

    def _search(self, here: Point, expired: Callable[[], bool]) -> Point | None:
        self.recent = self.recent or deque([here], WINDOW)
        for _ in range(4 * TRIALS):
            latest, ceiling = self.recent[-1], max(point.value for point in self.recent)
            direction = -self._precondition(latest.gradient)
            slope = float(direction @ latest.gradient)
            length = min(
                self.longest, 0.5 * latest.value / max(-slope, 1e-300)
            )  # Polyak's step, to half the error
            trial = self.evaluate(latest.parameters + length * direction)
            if trial.value < ceiling + 0.05 * length * slope:
                self.recent.append(trial)
                self.longest = GROWTH * length
            else:
                self.longest = length / SHRINK
            if trial.value < here.value:
                return trial
            if expired():
                break
        return None


@dataclass(kw_only=True)
class Hybrid(Solver):
    """Each epoch solves the linear output layer by the pseudo-inverse, and takes one step on the
    hidden weights.

    `method` is "steepest" (steepest descent) or "lbfgs". Each finds its own step length, starting
    from `learning_rate_init` if that is set. With `decorrelate`, steepness is measured as if the
    inputs were whitened, which correlated sensors need. With `equalise_classes` the targets are
    1/√N_k in place of 1, which stops the hidden layer from favouring large classes.
    """

    method: str = "steepest"
    decorrelate: bool = True
    equalise_classes: bool = False

    _name: ClassVar = "hybrid"
    _defaults: ClassVar[dict[str, Any]] = {
        "hidden_layer_sizes": (10,),
        "activation": "logistic",
        "alpha": 0.0,
        "learning_rate_init": None,
        "tol": 1e-5,
    }

    def _check(self) -> None:
        super()._check()
        check_choice("method", self.method, ("steepest", "lbfgs"))
        check_flag("decorrelate", self.decorrelate)
        check_flag("equalise_classes", self.equalise_classes)
        if self.target_margin:
            raise CeptronError(
                "target_margin keeps outputs from saturating, and the hybrid solver's cannot. "
                "Drop it."
            )

    def _output_layer(
        self, labels: Labels, activation: Activation | None, loss: LossName | None, bounded: bool
    ) -> tuple[Activation | None, LossName | None]:
        if bounded:
            raise CeptronError(
                "solver='hybrid' has linear outputs, so it cannot honour bounds. Use solver='lm'."
            )
        if self.equalise_classes and labels.task != "classification":
            raise CeptronError("equalise_classes needs a single class target. Leave it out.")
        return self._only("output_activation", activation, "identity"), self._only(
            "loss", loss, "squared_error"
        )

    def _bound(self, inputs: int, units: int) -> float:
        # Nearly linear units would need huge output weights, which makes the reduced error's
        # valleys narrow.
        return (self.init_scale or 3.0) / inputs**0.5

    def _equalises_classes(self) -> bool:
        return self.equalise_classes

    def _start(self, problem: Problem) -> Run:
        if (
            self.equalise_classes
        ):  # such targets shrink the error by about N / C, and the tolerance must follow
            problem = replace(problem, tol=problem.tol * problem.target.width / problem.weight)
        return (
            HybridRun(problem, 10, self.decorrelate)
            if self.method == "lbfgs"
            else SteepestRun(problem, self.decorrelate)
        )
