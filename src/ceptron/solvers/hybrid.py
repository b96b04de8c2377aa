"""Linear outputs solved in closed form, and hidden weights moved downhill."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from ceptron.base.checks import check_choice, check_flag
from ceptron.base.errors import CeptronError
from ceptron.features.labels import Labels
from ceptron.solvers.base import Problem, Run, Solver
from ceptron.solvers.lbfgs import DescentRun, Point
from ceptron.solvers.least_squares import solve_output_layer

PIECE_ROWS = 2048  # factorised at a time, which keeps them in cache


class HybridRun(DescentRun):
    """Descent on the reduced error: the error as a function of the hidden weights, with the best output layer.

    At that output layer, the ordinary back-propagated gradient is the reduced error's exact gradient.
    """

    def __init__(self, problem: Problem, memory: int) -> None:
        super().__init__(problem, memory)
        sizes = problem.network.sizes
        self.output_layer = slice(-(sizes[-2] + 1) * sizes[-1], None)

    def evaluate(self, parameters: np.ndarray) -> Point:
        problem, target = self.problem, self.problem.target
        self.engine.write(parameters)
        pieces = (
            (
                self.engine.outputs(piece, -2) if len(problem.network.weights) > 1 else piece.x[piece.rows],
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


@dataclass(kw_only=True)
class Hybrid(Solver):
    """Each epoch solves the linear output layer by the pseudo-inverse, and takes one step on the hidden weights.

    `method` is "steepest" (steepest descent) or "lbfgs", each with a line search whose first trial is
    `learning_rate_init`, if that is set. With `equalise_classes` the targets are 1/√N_k in place of 1, which stops the
    hidden layer from favouring large classes.
    """

    method: str = "steepest"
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
        check_flag("equalise_classes", self.equalise_classes)
        if self.target_margin:
            raise CeptronError("target_margin keeps outputs from saturating, and the hybrid solver's cannot. Drop it.")

    def _output_layer(self, labels: Labels, activation: str | None, loss: str | None, bounded: bool) -> tuple[str, str]:
        if bounded:
            raise CeptronError("solver='hybrid' has linear outputs, so it cannot honour bounds. Use solver='lm'.")
        if self.equalise_classes and labels.task != "classes":
            raise CeptronError("equalise_classes needs a single class target. Leave it out.")
        return self._only("output_activation", activation, "identity"), self._only("loss", loss, "squared_error")

    def _equalises_classes(self) -> bool:
        return self.equalise_classes

    def _start(self, problem: Problem) -> Run:
        if self.equalise_classes:  # such targets shrink the error by about N / C, and the tolerance must follow
            problem = replace(problem, tol=problem.tol * problem.target.width / problem.weight)
        return HybridRun(problem, memory=10 if self.method == "lbfgs" else 0)
