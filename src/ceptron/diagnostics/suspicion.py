"""Which rows to look at again."""

from dataclasses import dataclass

import numpy as np

from ceptron.base.errors import count
from ceptron.data.dataset import Dataset, RawRows
from ceptron.data.sources import Tabular
from ceptron.diagnostics.subjects import Subject, model_of
from ceptron.evaluation.judge import judging_dataset
from ceptron.evaluation.splits import independent_units
from ceptron.evaluation.suspects import find_suspects, naming
from ceptron.leakage import without_leaks
from ceptron.leakage.training_rows import look_up_rows
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.outliers.suspect import Suspect
from ceptron.outliers.univariate import univariate_outliers
from ceptron.parallel.threads import working
from ceptron.plots import Axes, charts
from ceptron.plots.display import Displayed
from ceptron.training.arguments import make_settings
from ceptron.training.ensemble.fit import cross_fitted

LEAST_UNITS = 8  # fewer are too few to cross-fit


@dataclass(frozen=True, eq=False)
class Suspects(Displayed):
    """What `suspects` returns.

    Attributes
    ----------
    rows : ndarray of int
        The positions, from 0, of the rows that look wrong, worst first.
    scores : ndarray
        How wrong each looks. 1 is the threshold.
    reasons : list of str
        Why, in words.
    """

    rows: np.ndarray
    scores: np.ndarray
    reasons: list[str]

    def __repr__(self) -> str:
        if not len(self.rows):
            return "No row looks wrong."
        worst = naming(map(Suspect, self.rows.tolist(), self.scores, self.reasons))
        head = f"{count(len(self.rows), 'row')} to look at again. The worst, counting from 1:"
        return "\n  ".join([head, *worst])

    def _has_picture(self) -> bool:
        return bool(len(self.rows))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the highest scores on `ax`, or on new axes, and return the axes."""
        scores = {f"row {row + 1}": own for row, own in zip(self.rows, self.scores, strict=True)}
        return charts.bars(ax, scores, "how wrong it looks", 1.0)


def suspects(model: Subject, X: Tabular, y: Tabular, *, groups: Tabular = None) -> Suspects:
    """Find the rows whose target or inputs look wrong, such as a slipped decimal or a wrong label.

    A model remembers its training rows, errors and all. So those are judged by default models that
    each leave some out, which takes one to three times as long as a default fit. A hard row looks
    like a wrong one, so check each before you change it.

    Parameters
    ----------
    model : MLPClassifier or MLPRegressor
        A fitted estimator.
    X : table of shape (n_rows, n_columns)
        Usually the training rows. Other rows are judged by the model itself.
    y : array of shape (n_rows,) or (n_rows, n_targets)
        Their targets.
    groups : array of shape (n_rows,), optional
        As for `fit`. With them, a specimen's repeats cannot vouch for one another.

    Returns
    -------
    Suspects

    References
    ----------
    Brodley and Friedl (1999), "Identifying Mislabeled Training Data".
    """
    model = model_of(model)
    data = judging_dataset(model, RawRows(X, y, groups=groups))
    found = suspects_among(model, data, look_up_rows(model, data).old if model.reference else data)
    return Suspects(
        np.array([one.row for one in found], np.int64),
        np.array([one.score for one in found]),
        [one.reason for one in found],
    )


def suspects_among(model: Model, data: Dataset, old: Dataset) -> list[Suspect]:
    """Find the suspects, with cross-fitted estimates for the `old` rows, which the model fitted."""
    estimates = predict.estimates(model, data.table, data.rows)
    if len(old.rows):
        known = old.take(old.rows[old.y >= 0]) if old.y.ndim == 1 else old
        spoiling = [one.row for one in univariate_outliers(data) if one.influential]
        sound = without_leaks(known.without(np.array(spoiling)))
        if min(independent_units(sound).values()) >= LEAST_UNITS:
            settings = make_settings({"random_state": model.record.seed})
            with working(None):
                held, unbiased = cross_fitted(sound, settings)
            estimates[np.searchsorted(data.rows, held.rows)] = unbiased
    return find_suspects(model, data, estimates)
