"""Choosing among sizes and settings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias, get_args

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from ceptron.base.checks import check_choice, check_real
from ceptron.base.errors import CeptronError
from ceptron.base.remedies import remedy
from ceptron.data.dataset import RawRows
from ceptron.data.sources import Tabular
from ceptron.estimators.base import MLP
from ceptron.evaluation import splits
from ceptron.evaluation.judge import judged
from ceptron.evaluation.splits import Split
from ceptron.model.record import Score
from ceptron.parallel.cluster import sharing
from ceptron.plots import Axes, charts
from ceptron.plots.display import Displayed
from ceptron.selection.running import run_fits
from ceptron.selection.study import (
    Folding,
    LayerSizes,
    Study,
    judging_loss,
    spell_size,
    standard_error,
)
from ceptron.training.arguments import Argument
from ceptron.training.cross_fitting import FoldFit
from ceptron.training.health import Diverged

SIZES: tuple[LayerSizes, ...] = ((), 2, 4, 8, 16, 32, 64, 128)  # doubling, from linear

Rule = Literal["least_error", "parsimony"]
Candidates: TypeAlias = (
    Iterable[LayerSizes | Mapping[str, Argument]] | Mapping[str, Sequence[Argument]]
)


@dataclass(frozen=True, eq=False)
class Selection(Displayed):
    """The result of `select_model`.

    Attributes
    ----------
    error_name : str
        Such as "error rate" or "RMSE".
    candidates : list of dict
        The settings that were tried.
    errors, standard_errors : ndarray of shape (n_candidates,)
        CV(M) of each, infinite if it diverged. The winner's is optimistic.
    weights : ndarray of shape (n_candidates,)
        How many each has.
    best : int
        The winner's position.
    rule : str
        By which it won.
    score : Score
        The winner's, on test rows that took no part in the choice.
    test_rows : ndarray
        Their numbers.
    model : estimator
        The winner, fitted on every row.
    """

    error_name: str
    candidates: list[dict[str, Argument]]
    errors: np.ndarray
    standard_errors: np.ndarray
    weights: np.ndarray
    best: int
    rule: Rule
    score: Score
    test_rows: np.ndarray
    model: MLP

    @property
    def best_params(self) -> dict[str, Argument]:
        """The winner's settings."""
        return self.candidates[self.best]

    @property
    def names(self) -> list[str]:
        """A short description of each candidate."""
        return [", ".join(map(_spell_setting, one, one.values())) for one in self.candidates]

    def __repr__(self) -> str:
        width = max(map(len, [*self.names, "candidate"]))
        lines = [f"  {'candidate':<{width}}  {'weights':>9}  validation {self.error_name}"]
        for at, name in enumerate(self.names):
            outcome = "diverged"
            if self.errors[at] < np.inf:
                outcome = f"{self.errors[at]:.4g} ± {self.standard_errors[at]:.2g}"
            if at == self.best:
                outcome += f"  <- chosen by {self.rule.replace('_', ' ')}"
            lines.append(f"  {name:<{width}}  {self.weights[at]:>9,}  {outcome}")
        return "\n".join([*lines, str(self.score)])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each candidate's error on the matplotlib axes `ax`, or on new ones."""
        return charts.lines(
            ax, self.names, {"": self.errors}, "candidate", self.error_name, self.standard_errors
        )


@sharing()
def select_model(
    model: MLP,
    X: Tabular,
    y: Tabular,
    candidates: Candidates = SIZES,
    *,
    rule: Rule = "least_error",
    cv: Folding = 5,
    test_fraction: float = 0.2,
    groups: Tabular = None,
    times: Tabular = None,
    sample_weight: Tabular = None,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> Selection:
    """Set test rows aside, choose by cross-validation on the rest, and test the winner once.

    Parameters
    ----------
    model : MLPClassifier or MLPRegressor
        It has the settings that the candidates share.
    X, y
        The rows and their targets, as for `fit`.
    candidates : list or dict, default=((), 2, 4, 8, 16, 32, 64, 128)
        A list of hidden layer sizes, a list of dictionaries of settings, or a grid: a dictionary
        from settings to lists of values.
    rule : {"least_error", "parsimony"}, default="least_error"
        Parsimony takes the fewest weights within one standard error of the least.
    test_fraction : float, default=0.2
        The share of rows that is set aside.
    cv, groups, times, sample_weight, n_jobs, random_state
        As for `cross_validate`.

    Returns
    -------
    Selection

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984), "Classification and Regression Trees", for the
    one-standard-error rule.
    """
    check_choice("rule", rule, get_args(Rule))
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

    if len(set(map(judging_loss, models))) > 1:
        raise CeptronError(
            "The candidates predict different statistics of y, so their errors cannot be "
            "compared. Select for one at a time."
        )

    study = Study.of(models[0], RawRows(X, y, sample_weight, groups, times), random_state, cv)
    [(training, test)] = study.folds(float(test_fraction))
    folds = study.folds(cv, training)
    if rule == "parsimony" and len(folds) < 2:
        statement = "Parsimony needs a standard error, and so at least two folds."
        raise CeptronError(statement, remedy("Set {cv} to a whole number."), "too few folds")

    # Cross-validate every candidate.
    results = study.cross_fit([partial(_sized, study, one) for one in models], folds, n_jobs)
    fold_errors = np.array([study.fold_errors(one) for one in results])
    errors, spreads = fold_errors.mean(axis=1), standard_error(np.nan_to_num(fold_errors, posinf=0))
    weights, best = np.array([max(one.kept, default=0) for one in results]), int(errors.argmin())
    if rule == "parsimony":
        close = np.flatnonzero(errors <= errors[best] + spreads[best]).tolist()
        best = min(close, key=lambda at: (weights[at], errors[at]))

    # Test the winner, and fit it on every row.
    tested, winner = run_fits(
        [partial(study.fit, models[best], rows) for rows in (training, study.data.rows)], n_jobs
    )
    [estimates] = run_fits([partial(study.estimate, tested, test)], n_jobs)
    method = "test rows that took no part in the choice" + splits.manner(study.data)
    told = winner._model.with_notices(*study.data.notices)
    told = told.with_record(checked=told.record.checked or study.data.checked)
    scored = judged(told, study.data.take(test), estimates, method)
    # An ensemble keeps its own coverage, which rests on more rows.
    winner._fitted = replace(scored, conformal=winner._model.conformal or scored.conformal)
    result = errors, spreads, weights, best, rule, winner.validation_, test, winner
    return Selection(study.error_name, settings, *result)


def _sized(study: Study, candidate: MLP, k: int, fold: Split) -> FoldFit[int] | None:
    """Fit on one fold, and keep the number of weights. One that diverges has no fit."""
    try:
        trained, estimates = study.fit_fold(candidate, fold)
    except Diverged:
        return None
    return FoldFit(trained._model.n_parameters, estimates)


def _spell_setting(name: str, value: Argument) -> str:
    return spell_size(value) if name == "hidden_layer_sizes" else f"{name}={value}"
