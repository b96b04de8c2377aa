"""Choosing among sizes and settings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from ceptron.base.checks import check_choice, check_real
from ceptron.base.errors import CeptronError
from ceptron.estimators.base import MLP
from ceptron.evaluation.judge import judged
from ceptron.model.record import Score
from ceptron.parallel.cluster import sharing
from ceptron.selection.crossing import standard_error
from ceptron.selection.study import Study, quietly, spell_size
from ceptron.training.health import Diverged

SIZES = ((), 2, 4, 8, 16, 32, 64, 128)


@dataclass(frozen=True, eq=False)
class Selection:
    error_name: str
    candidates: list[dict[str, Any]]
    errors: np.ndarray  # CV(M) of each; infinite if it diverged. The winner's is optimistic
    standard_errors: np.ndarray
    weights: np.ndarray
    best: int
    rule: str
    score: Score  # the winner's, on test rows that took no part in the choice
    test_rows: np.ndarray
    model: Any  # the winner, fitted on every row

    @property
    def best_params(self) -> dict[str, Any]:
        return self.candidates[self.best]

    @property
    def names(self) -> list[str]:
        return [
            ", ".join(
                spell_size(v) if k == "hidden_layer_sizes" else f"{k}={v}"
                for k, v in candidate.items()
            )
            for candidate in self.candidates
        ]

    def __repr__(self) -> str:
        width = max(map(len, [*self.names, "candidate"]))
        lines = [f"  {'candidate':<{width}}  {'weights':>9}  validation {self.error_name}"]
        for at, name in enumerate(self.names):
            error = (
                f"{self.errors[at]:.4g} ± {self.standard_errors[at]:.2g}"
                if self.errors[at] < np.inf
                else "diverged"
            )
            chosen = f"  <- chosen by {self.rule.replace('_', ' ')}" * (at == self.best)
            lines.append(f"  {name:<{width}}  {self.weights[at]:>9,}  {error}{chosen}")
        return "\n".join([*lines, str(self.score)])

    def plot(self, ax: Any = None) -> Any:
        from ceptron.plots import charts

        return charts.lines(
            ax, self.names, {"": self.errors}, "candidate", self.error_name, self.standard_errors
        )


@sharing()
def select_model(
    model: Any,
    X: Any,
    y: Any,
    candidates: Any = SIZES,
    *,
    rule: str = "least_error",
    cv: Any = 5,
    test_fraction: float = 0.2,
    groups: Any = None,
    times: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> Selection:
    """Set test rows aside, choose by cross-validation on the rest, and score the winner once on the
    test rows.

    `candidates` is a list of hidden layer sizes, a list of dictionaries of settings, or a grid: a
    dictionary from settings to lists of values. `rule` is "least_error", or "parsimony": the fewest
    weights within one standard error.
    """
    check_choice("rule", rule, ("least_error", "parsimony"))
    check_real("test_fraction", test_fraction, below=1, zero=False)
    if not isinstance(model, MLP):
        raise CeptronError(
            "select_model chooses among ceptron's estimators. For others, use GridSearchCV."
        )
    listed = ParameterGrid(candidates) if isinstance(candidates, Mapping) else candidates
    settings = [
        dict(one) if isinstance(one, Mapping) else {"hidden_layer_sizes": one} for one in listed
    ]
    if not settings:
        raise CeptronError("There are no candidates to choose from. List some sizes or settings.")
    models = [clone(model).set_params(**one) for one in settings]
    study = Study.of(model, X, y, sample_weight, groups, times, random_state)
    [(training, test)] = study.folds(float(test_fraction))
    folds = study.folds(cv, training)
    if rule == "parsimony" and len(folds) < 2:
        raise CeptronError(
            "Parsimony needs a standard error, and so at least two folds. Set cv to a whole number."
        )

    def one(candidate: MLP, fitted: np.ndarray, held: np.ndarray) -> tuple[float, int]:
        try:
            trained = study.fit(candidate, fitted)
        except Diverged:
            return np.inf, 0
        weights = sum(member.network.n_parameters for member in trained._model.members)
        return study.error(study.estimate(trained, held), held), weights

    results = np.array(
        quietly([partial(one, candidate, *fold) for candidate in models for fold in folds], n_jobs)
    )
    each, weights = results.reshape(len(models), len(folds), 2).transpose(2, 0, 1)
    errors, spreads = each.mean(axis=1), standard_error(np.nan_to_num(each, posinf=0))
    weights, best = weights.max(axis=1).astype(np.int64), int(errors.argmin())
    if rule == "parsimony":
        close = np.flatnonzero(errors <= errors[best] + spreads[best]).tolist()
        best = min(close, key=lambda at: (weights[at], errors[at]))

    def tested() -> np.ndarray:
        return study.estimate(study.fit(models[best], training), test)

    last_fits: list[Any] = [tested, partial(study.fit, models[best], study.data.rows)]
    estimated, winner = quietly(last_fits, n_jobs)
    score = study.score(estimated, test, "test rows that took no part in the choice")
    scored = judged(winner._model, study.data.take(test), estimated, score.method)
    # An ensemble keeps its own coverage, which rests on more rows.
    winner._fitted = replace(scored, conformal=winner._model.conformal or scored.conformal)
    return Selection(
        study.error_name, settings, errors, spreads, weights, best, rule, score, test, winner
    )
