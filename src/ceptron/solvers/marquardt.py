"""Levenberg-Marquardt."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ceptron.base.activations import ACTIVATIONS, Activation
from ceptron.base.blocks import Block
from ceptron.base.checks import check_real
from ceptron.base.errors import CeptronError
from ceptron.base.limits import SECOND_ORDER_WEIGHTS, count_parameters
from ceptron.base.losses import LossName
from ceptron.base.remedies import remedy
from ceptron.data.labels import Labels
from ceptron.model.engines import engine_for
from ceptron.model.model import StopReason
from ceptron.solvers.base import Arrays, Defaults, Epoch, Expired, OutputLayer, Problem, Run, Solver

JACOBIAN_CELLS = 1 << 20  # held at a time, whatever the number of rows: 8 MB
LEAST_PIECE_ROWS = 64  # even so, since each piece costs a pass over JᵀJ
LEAST_DAMPING = 1e-12  # from which a few failures can raise it again
MOST_DAMPING = 1e10  # at which no step downhill is left


class Residuals(NamedTuple):
    """Some rows' residuals at one output: r = roots · (wanted − output)."""

    output: int
    block: Block  # its injected gradient is `roots` at that output, which gives the rows of J
    roots: np.ndarray  # √sample_weight, or 0 where nothing was measured
    wanted: np.ndarray


class MarquardtRun(Run):
    """A run that minimises ½ Σ r² + ½ Σ ridge · w², by (JᵀJ + ridge + μI) Δ = Jᵀr − ridge · w."""

    def __init__(self, problem: Problem, damping: float) -> None:
        super().__init__(problem)
        network = problem.network
        self.differentiator = engine_for(network, loss="injected")
        self.parameters = network.flat().astype(float)
        self.ridge = problem.alpha * network.penalised()
        self.damping = float(problem.state.arrays.get("damping", [damping])[0])
        self.loss = self.engine.loss(problem.rows.blocks())
        outputs = problem.target.width
        cells = problem.rows.count * (network.sizes[0] + outputs) * outputs
        self._kept = list(self._residuals()) if cells <= JACOBIAN_CELLS else None

    def _residuals(self) -> Iterator[Residuals]:
        """Yield each piece of the rows, at each output in turn."""
        target = self.problem.target
        piece_rows = max(LEAST_PIECE_ROWS, JACOBIAN_CELLS // len(self.parameters))
        for block in self.problem.rows.blocks():
            for piece in block.pieces(piece_rows):
                x = piece.x[piece.rows]
                for output, wanted in enumerate(piece.wanted(target.width, target.coding).T):
                    roots = np.sqrt(piece.row_weights()) * ~np.isnan(wanted)
                    injected = np.outer(roots, np.arange(target.width) == output)
                    yield Residuals(output, Block.of(x, injected), roots, np.nan_to_num(wanted))

    def normal_equations(self, expired: Expired) -> tuple[np.ndarray, np.ndarray] | None:
        """Sum JᵀJ and Jᵀr in float64 over pieces of rows, or return None if time runs out."""
        size = len(self.parameters)
        curvature = np.zeros((size, size))
        descent = np.zeros(size)
        activate = ACTIVATIONS[self.problem.target.activation]
        self.differentiator.write(self.parameters)
        for number, (output, block, roots, wanted) in enumerate(self._kept or self._residuals()):
            if number and expired():
                return None
            if output == 0:
                outputs = activate(self.differentiator.outputs(block).astype(float))
            jacobian = self.differentiator.row_gradients(block).astype(float)
            curvature += jacobian.T @ jacobian
            descent += (roots * (wanted - outputs[:, output])) @ jacobian
        return curvature, descent

    def penalty(self, parameters: np.ndarray) -> float:
        """Compute the weight decay's part of the objective, per row."""
        return 0.5 * float((self.ridge * parameters) @ parameters) / self.problem.weight_sum

    def _penalty_gradient(self) -> np.ndarray:
        return self.ridge * self.parameters / self.problem.weight_sum

    def step(self, curvature: np.ndarray, descent: np.ndarray) -> StopReason | None:
        """Raise μ until a step goes downhill, then lower it as far as the linear model held."""
        from scipy.linalg.lapack import dposv

        weight_sum = self.problem.weight_sum
        descent = descent - self.ridge * self.parameters
        if np.abs(descent).max() <= self.problem.tol * weight_sum:
            return "small_gradient"
        before = self.loss + self.penalty(self.parameters)
        growth = 2.0
        while self.damping < MOST_DAMPING:
            damped = curvature.copy()
            damped.flat[:: len(damped) + 1] += self.ridge + self.damping  # the diagonal
            _, change, failed = dposv(damped.T, descent, overwrite_a=True)
            if not failed:
                trial = self.parameters + change
                self.engine.write(trial)
                loss = self.engine.loss(self.problem.rows.blocks())
                gain = before - loss - self.penalty(trial)
                if gain > 0:
                    promised = 0.5 * float(change @ (descent + self.damping * change)) / weight_sum
                    gain_ratio = min(gain / promised, 1)
                    factor = max(1 / 3, 1 - (2 * gain_ratio - 1) ** 3)  # Nielsen's rule
                    self.damping = max(self.damping * factor, LEAST_DAMPING)
                    self.parameters = trial
                    self.loss = loss
                    return None
            self.damping *= growth
            growth *= 2
        self.engine.write(self.parameters)
        return "no_improvement"

    def advance(self, epoch: int, expired: Expired) -> Epoch:
        stop: StopReason | None = "no_improvement"
        if self.damping < MOST_DAMPING:
            equations = self.normal_equations(expired)
            stop = self.step(*equations) if equations else None
        return Epoch(self.loss, self.penalty(self.parameters), stop)

    def memory(self) -> Arrays:
        return {"damping": np.array([self.damping])} if self.damping < MOST_DAMPING else {}

    def snapshot(self) -> Arrays:
        numbers = np.array([self.damping, self.loss])
        return {"parameters": self.parameters, "ridge": self.ridge, "numbers": numbers}

    def restore(self, snapshot: Arrays) -> None:
        self.parameters = snapshot["parameters"]
        self.ridge = snapshot["ridge"]
        self.damping, self.loss = snapshot["numbers"].tolist()


@dataclass(kw_only=True)
class LevenbergMarquardt(Solver):
    """Damped Gauss-Newton steps on the squared error, for a precise fit of a small network.

    With r the residuals and J the outputs' derivatives in the parameters, each epoch solves::

        (JᵀJ + μI) Δ = Jᵀr

    The damping μ rises until Δ goes downhill, and falls when the step gains what it promised. It
    converges in few epochs, but N rows and W parameters take W² memory and N · W² work for each.

    Parameters
    ----------
    damping : float, default=0.01
        The first value of μ, the damping of the Levenberg-Marquardt steps.

    References
    ----------
    Marquardt (1963), "An algorithm for least-squares estimation of nonlinear parameters", Journal
    of the Society for Industrial and Applied Mathematics 11.

    Hagan and Menhaj (1994), "Training feedforward networks with the Marquardt algorithm", IEEE
    Transactions on Neural Networks 5.

    Nielsen (1999), "Damping parameter in Marquardt's method", Technical University of Denmark.
    """

    damping: float = 1e-2

    _name = "lm"
    _defaults: ClassVar[Defaults] = {
        "hidden_layer_sizes": (10,),
        "activation": "tanh",
        "alpha": 0.0,
        "tol": 1e-6,
    }

    def _check(self) -> None:
        super()._check()
        check_real("damping", self.damping, below=MOST_DAMPING, zero=False)

    def _output_layer(
        self, labels: Labels, activation: Activation | None, loss: LossName | None
    ) -> OutputLayer:
        return activation, self._only("loss", loss, "squared_error")

    def _admit(self, sizes: tuple[int, ...]) -> None:
        count = count_parameters(sizes)
        if count > SECOND_ORDER_WEIGHTS:
            raise CeptronError(
                f"The solver {self._name!r} needs a matrix of {count:,} x {count:,} for this "
                f"network, and its limit is {SECOND_ORDER_WEIGHTS:,} weights.",
                remedy("Use {solver}, or fewer hidden units or inputs.", solver="lbfgs"),
                "past a limit",
                count=count,
                limit=SECOND_ORDER_WEIGHTS,
            )

    def _start(self, problem: Problem) -> Run:
        return MarquardtRun(problem, self.damping)
