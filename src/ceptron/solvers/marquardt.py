"""Levenberg-Marquardt, and the Bayesian regularisation that builds on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ceptron.base import limits
from ceptron.base.activations import ACTIVATIONS, Activation
from ceptron.base.blocks import Block
from ceptron.base.checks import check_flag, check_real
from ceptron.base.errors import CeptronError
from ceptron.base.limits import count_parameters
from ceptron.base.losses import LossName
from ceptron.data.labels import Labels
from ceptron.model.engines import engine_for
from ceptron.model.model import StopReason
from ceptron.solvers.base import Epoch, Problem, Run, Solver

JACOBIAN_CELLS = 1 << 20  # held at a time, whatever the number of rows
LEAST_DAMPING, MOST_DAMPING = 1e-12, 1e10


class MarquardtRun(Run):
    """Minimises ½ Σ r² + ½ Σ ridge · w² by solving (JᵀJ + ridge + μI) Δ = Jᵀr − ridge · w."""

    def __init__(self, problem: Problem, damping: float) -> None:
        super().__init__(problem)
        self.engine = engine_for(problem.network, problem.target)
        self.differentiator = engine_for(problem.network, loss="injected")
        self.parameters = problem.network.flat().astype(float)
        self.ridge = problem.alpha * problem.penalised
        self.damping = float(problem.state.arrays.get("damping", [damping])[0])
        self.loss = self.engine.loss(problem.rows.blocks())
        small = (
            problem.rows.count
            * (problem.network.sizes[0] + problem.target.width)
            * problem.target.width
        )
        self._kept = list(self._pieces()) if small <= JACOBIAN_CELLS else None

    def _pieces(self) -> Iterator[tuple[int, Block, np.ndarray, np.ndarray]]:
        """(an output, rows whose injected gradient is √weight at that output, that √weight, the
        output's targets)
        """
        target = self.problem.target
        for block in self.problem.rows.blocks():
            for piece in block.pieces(max(64, JACOBIAN_CELLS // len(self.parameters))):
                x, wanted = piece.x[piece.rows], piece.wanted(target.width, target.coding)
                for k in range(target.width):
                    roots = np.sqrt(piece.row_weights()) * ~np.isnan(wanted[:, k])
                    yield (
                        k,
                        Block.of(x, np.outer(roots, np.arange(target.width) == k)),
                        roots,
                        np.nan_to_num(wanted[:, k]),
                    )

    def normal_equations(self, expired: Callable[[], bool]) -> tuple[np.ndarray, np.ndarray] | None:
        """JᵀJ and Jᵀr, summed in float64 over pieces of rows. None if time ran out."""
        size, activate = len(self.parameters), ACTIVATIONS[self.problem.target.activation]
        curvature, descent = np.zeros((size, size)), np.zeros(size)
        self.differentiator.write(self.parameters)
        for count, (k, block, roots, wanted) in enumerate(self._kept or self._pieces()):
            if count and expired():
                return None
            if k == 0:
                outputs = activate(self.differentiator.outputs(block).astype(float))
            jacobian = self.differentiator.row_gradients(block).astype(float)
            curvature += jacobian.T @ jacobian
            descent += (roots * (wanted - outputs[:, k])) @ jacobian
        return curvature, descent

    def penalty(self, parameters: np.ndarray) -> float:
        return 0.5 * float((self.ridge * parameters) @ parameters) / self.problem.weight

    def step(self, curvature: np.ndarray, descent: np.ndarray) -> StopReason | None:
        """Raise the damping μ until a step goes downhill, then lower it as far as the quadratic
        model was right.
        """
        from scipy.linalg.lapack import dposv

        descent = descent - self.ridge * self.parameters
        if np.abs(descent).max() <= self.problem.tol * self.problem.weight:
            return "small_gradient"
        before, growth = self.loss + self.penalty(self.parameters), 2.0
        while self.damping < MOST_DAMPING:
            damped = curvature.copy()
            damped.ravel()[:: len(damped) + 1] += self.ridge + self.damping
            _, change, failed = dposv(damped.T, descent, overwrite_a=True)
            if not failed:
                self.engine.write(trial := self.parameters + change)
                loss = self.engine.loss(self.problem.rows.blocks())
                if (gain := before - loss - self.penalty(trial)) > 0:
                    promised = (
                        0.5
                        * float(change @ (descent + self.damping * change))
                        / self.problem.weight
                    )
                    factor = max(
                        1 / 3, 1 - (2 * min(gain / promised, 1) - 1) ** 3
                    )  # Nielsen's rule
                    self.parameters, self.loss, self.damping = (
                        trial,
                        loss,
                        max(self.damping * factor, LEAST_DAMPING),
                    )
                    return None
            self.damping, growth = self.damping * growth, growth * 2
        self.engine.write(self.parameters)
        return "no_improvement"

    def advance(self, epoch: int, expired: Callable[[], bool]) -> Epoch:
        stop: StopReason | None = "no_improvement" if self.damping >= MOST_DAMPING else None
        if not stop and (equations := self.normal_equations(expired)):
            stop = self.step(*equations)
        return Epoch(self.loss, self.penalty(self.parameters), stop)

    def gradient_norm(self) -> float:
        gradient = self.engine.gradient(self.problem.rows.blocks())[1]
        return float(np.linalg.norm(gradient + self.ridge * self.parameters / self.problem.weight))

    def memory(self) -> dict[str, np.ndarray]:
        return {"damping": np.array([self.damping])} if self.damping < MOST_DAMPING else {}

    def snapshot(self) -> dict[str, np.ndarray]:
        return {
            "parameters": self.parameters,
            "ridge": self.ridge,
            "numbers": np.array([self.damping, self.loss]),
        }

    def restore(self, snapshot: dict[str, np.ndarray]) -> None:
        self.parameters, self.ridge = snapshot["parameters"], snapshot["ridge"]
        self.damping, self.loss = snapshot["numbers"].tolist()


class BayesRun(MarquardtRun):
    """Minimises β · E_data + Σ α_g · E_g over groups g of parameters, with E = ½ Σ squares, so
    ridge = α / β.

    With A = β JᵀJ + diag(α), a group determines γ_g = W_g − α_g · Tr_g(A⁻¹) parameters. The
    evidence is greatest at α_g = γ_g / 2E_g and β = (N − γ) / 2E_data, which are set anew before
    each step.
    """

    # Epochs at the first ridge: an untrained network would pass all of the signal off as noise.
    SETTLING = 15
    FIRST_RIDGE = 0.01

    def __init__(self, problem: Problem, damping: float, per_input: bool) -> None:
        super().__init__(problem, damping)
        inputs, units = problem.network.sizes[:2]
        self.groups = np.minimum(np.arange(len(self.parameters)) // units, inputs) * per_input
        self.decays, self.precision = np.full(self.groups[-1] + 1, self.FIRST_RIDGE), 1.0
        if len(problem.state.arrays.get("decays", ())) == len(self.decays):
            self.decays, (self.precision,) = (
                problem.state.arrays["decays"],
                problem.state.arrays["precision"],
            )
        self.ridge = self.decays[self.groups] / self.precision
        self.measurements = sum(float(roots @ roots) for _, _, roots, _ in self._pieces())
        self.figures = {"effective_parameters": np.nan, "log_evidence": np.nan}

    def _re_estimate(self, curvature: np.ndarray, settled: bool) -> None:
        from scipy.linalg.lapack import dpotrf, dtrtri

        # The floor is the rounding of JᵀJ, below which the matrix might not be positive definite.
        ridge = np.maximum(self.ridge, 1e-12 * np.trace(curvature))
        factor = dpotrf(curvature + np.diag(ridge))[0]
        determined = np.bincount(
            self.groups, 1 - ridge * np.square(dtrtri(factor)[0]).sum(axis=1)
        ).clip(1e-9)
        squares = max(2 * self.loss * self.problem.weight, 1e-14)
        misfit = self.precision * (squares + float(self.ridge @ self.parameters**2))
        volume = 2 * np.log(np.diag(factor)).sum() - np.log(ridge).sum()
        evidence = 0.5 * (
            self.measurements * np.log(self.precision / (2 * np.pi)) - misfit - volume
        )
        self.figures = {
            "effective_parameters": float(determined.sum()),
            "log_evidence": float(evidence),
        }
        if settled:
            self.precision = max(self.measurements - determined.sum(), 1e-3) / squares
            self.decays = (
                determined / np.bincount(self.groups, self.parameters**2).clip(1e-30)
            ).clip(1e-8, 1e8)
            self.ridge = self.decays[self.groups] / self.precision

    def advance(self, epoch: int, expired: Callable[[], bool]) -> Epoch:
        stop, earlier = None, self.figures["effective_parameters"]
        if np.isfinite(self.loss) and (equations := self.normal_equations(expired)):
            self._re_estimate(equations[0], epoch >= self.SETTLING)
            self.damping = min(
                self.damping, 1e3
            )  # the objective has moved, so an earlier dead end may be open
            stop = self.step(*equations)
        steady = (
            epoch > self.SETTLING and abs(self.figures["effective_parameters"] - earlier) < 1e-3
        )
        return Epoch(
            self.loss, self.penalty(self.parameters), stop if steady else None, self.figures
        )

    def memory(self) -> dict[str, np.ndarray]:
        return super().memory() | {"decays": self.decays, "precision": np.array([self.precision])}

    def snapshot(self) -> dict[str, np.ndarray]:
        return (
            super().snapshot() | self.memory() | {"figures": np.array(list(self.figures.values()))}
        )

    def restore(self, snapshot: dict[str, np.ndarray]) -> None:
        super().restore(snapshot)
        self.decays, (self.precision,) = snapshot["decays"], snapshot["precision"]
        self.figures = dict(zip(self.figures, snapshot["figures"].tolist(), strict=True))


@dataclass(kw_only=True)
class LevenbergMarquardt(Solver):
    """Solves (JᵀJ + μI) Δ = Jᵀr at each epoch, and adapts μ from its first value, `damping`.

    Squared error only.

    It converges in few epochs and to high precision, but needs W² memory and N · W² work for W
    weights.
    """

    damping: float = 1e-2

    _name: ClassVar = "lm"
    _defaults: ClassVar[dict[str, Any]] = {
        "hidden_layer_sizes": (10,),
        "activation": "tanh",
        "alpha": 0.0,
        "tol": 1e-6,
    }

    def _check(self) -> None:
        super()._check()
        check_real("damping", self.damping, below=MOST_DAMPING, zero=False)

    def _output_layer(
        self, labels: Labels, activation: Activation | None, loss: LossName | None, bounded: bool
    ) -> tuple[Activation | None, LossName | None]:
        return activation, self._only("loss", loss, "squared_error")

    def _admit(self, sizes: tuple[int, ...]) -> None:
        if (weights := count_parameters(sizes)) > limits.SECOND_ORDER_WEIGHTS:
            raise CeptronError(
                f"solver={self._name!r} needs a matrix of {weights:,} x {weights:,} for this "
                f"network, and its limit is {limits.SECOND_ORDER_WEIGHTS:,} weights. "
                "Use solver='lbfgs', or fewer hidden units or inputs."
            )

    def _start(self, problem: Problem) -> Run:
        return MarquardtRun(problem, self.damping)


@dataclass(kw_only=True)
class Bayes(LevenbergMarquardt):
    """Bayesian regularisation (MacKay; Foresee and Hagan): Levenberg-Marquardt that infers its own
    weight decay.

    It needs no validation rows, which suits very small tables. With `per_input` each input has its
    own decay, which switches off the irrelevant ones.
    """

    per_input: bool = False

    _name: ClassVar = "bayes"
    _defaults: ClassVar[dict[str, Any]] = {
        "hidden_layer_sizes": (10,),
        "activation": "tanh",
        "tol": 1e-5,
        "max_iter": 300,
    }

    def _check(self) -> None:
        super()._check()
        check_flag("per_input", self.per_input)

    def _start(self, problem: Problem) -> Run:
        return BayesRun(problem, self.damping, self.per_input)
