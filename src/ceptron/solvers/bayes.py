"""Bayesian regularisation: Levenberg-Marquardt that infers its own weight decay."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ceptron.base.checks import check_flag
from ceptron.solvers.base import Arrays, Defaults, Epoch, Expired, Problem, Run
from ceptron.solvers.marquardt import LevenbergMarquardt, MarquardtRun

FIRST_DECAY = 0.01  # weak beside β = 1, so that the first epochs fit the signal
SETTLING_EPOCHS = 15  # at that decay: an untrained network would pass all the signal off as noise
STEADY = 1e-3  # a change in the effective parameters so small that the run may stop
REOPENED_DAMPING = 1e3  # at most, once the objective has moved: an earlier dead end may be open

# Limits that keep the estimates finite.
CURVATURE_ROUNDING = 1e-12  # of Tr(JᵀJ); with a smaller ridge, A might not be positive definite
LEAST_DETERMINED = 1e-9
LEAST_FREEDOM = 1e-3
LEAST_ERROR = 1e-14
LEAST_SQUARES = 1e-30
DECAY_RANGE = (1e-8, 1e8)


class BayesRun(MarquardtRun):
    """A run that sets α (`decays`), β (`precision`) and so ridge = α / β anew before each step."""

    def __init__(self, problem: Problem, damping: float, per_input: bool) -> None:
        super().__init__(problem, damping)
        self.groups = np.zeros(len(self.parameters), int)  # whose decay each parameter has
        if per_input:  # one group for each row of the first weights, and one for all the rest
            inputs, units = problem.network.sizes[:2]
            self.groups = np.minimum(np.arange(len(self.parameters)) // units, inputs)
        self.decays = np.full(self.groups[-1] + 1, FIRST_DECAY)
        self.precision = 1.0
        if len(problem.state.arrays.get("decays", ())) == len(self.decays):
            self._recall(problem.state.arrays)
        self.ridge = self.decays[self.groups] / self.precision
        self.measurements = sum(float(part.roots @ part.roots) for part in self._residuals())
        self.figures = {"effective_parameters": np.nan, "log_evidence": np.nan}

    def _re_estimate(self, curvature: np.ndarray, settled: bool) -> None:
        """Measure γ and the evidence. Once settled, move α and β to where that is greatest."""
        from scipy.linalg.lapack import dpotrf, dtrtri

        ridge = np.maximum(self.ridge, CURVATURE_ROUNDING * np.trace(curvature))
        cholesky, _ = dpotrf(curvature + np.diag(ridge))  # of A / β
        inverse_cholesky, _ = dtrtri(cholesky)
        inverse_diagonal = np.square(inverse_cholesky).sum(axis=1)
        determined = np.bincount(self.groups, 1 - ridge * inverse_diagonal).clip(LEAST_DETERMINED)
        effective = float(determined.sum())

        error = max(2 * self.loss * self.problem.weight_sum, LEAST_ERROR)  # 2 E_data
        misfit = self.precision * (error + float(self.ridge @ self.parameters**2))
        log_volume = 2 * np.log(np.diag(cholesky)).sum() - np.log(ridge).sum()
        log_norm = self.measurements * np.log(self.precision / (2 * np.pi))
        log_evidence = float(0.5 * (log_norm - misfit - log_volume))
        self.figures = {"effective_parameters": effective, "log_evidence": log_evidence}
        if settled:
            squares = np.bincount(self.groups, self.parameters**2).clip(LEAST_SQUARES)  # 2 E_g
            self.decays = (determined / squares).clip(*DECAY_RANGE)
            self.precision = max(self.measurements - effective, LEAST_FREEDOM) / error
            self.ridge = self.decays[self.groups] / self.precision

    def advance(self, epoch: int, expired: Expired) -> Epoch:
        stop = None
        earlier = self.figures["effective_parameters"]
        equations = self.normal_equations(expired) if np.isfinite(self.loss) else None
        if equations:
            curvature, descent = equations
            self._re_estimate(curvature, epoch >= SETTLING_EPOCHS)
            self.damping = min(self.damping, REOPENED_DAMPING)
            stop = self.step(curvature, descent)
        change = abs(self.figures["effective_parameters"] - earlier)
        steady = epoch > SETTLING_EPOCHS and change < STEADY
        penalty = self.penalty(self.parameters)
        return Epoch(self.loss, penalty, stop if steady else None, self.figures)

    def memory(self) -> Arrays:
        return super().memory() | {"decays": self.decays, "precision": np.array([self.precision])}

    def _recall(self, memory: Arrays) -> None:
        self.decays = memory["decays"]
        self.precision = memory["precision"].item()

    def snapshot(self) -> Arrays:
        figures = np.array(list(self.figures.values()))
        return super().snapshot() | self.memory() | {"figures": figures}

    def restore(self, snapshot: Arrays) -> None:
        super().restore(snapshot)
        self._recall(snapshot)
        self.figures = dict(zip(self.figures, snapshot["figures"].tolist(), strict=True))


@dataclass(kw_only=True)
class Bayes(LevenbergMarquardt):
    """Levenberg-Marquardt that infers its own weight decay, and so needs no validation rows.

    It minimises β · E_data + Σ α_g · E_g over groups g of W_g parameters, where each E is half a
    sum of squares. Before each step, α and β move to where the evidence is greatest::

        A = β · JᵀJ + diag(α)
        γ_g = W_g − α_g · Tr_g(A⁻¹)
        α_g = γ_g / 2E_g,   β = (N − Σ γ_g) / 2E_data

    γ counts the parameters that the N measurements determine. The estimator reports its sum as
    `effective_parameters_`. This suits very small, noisy tables.

    Parameters
    ----------
    per_input : bool, default=False
        Give each input's weights a decay of their own, which switches off irrelevant inputs
        (automatic relevance determination). The estimator reports them as `input_decays_`.

    References
    ----------
    MacKay (1992), "A practical Bayesian framework for backpropagation networks", Neural
    Computation 4.

    Foresee and Hagan (1997), "Gauss-Newton approximation to Bayesian learning", International
    Conference on Neural Networks.
    """

    per_input: bool = False

    _name = "bayes"
    _defaults: ClassVar[Defaults] = {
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
