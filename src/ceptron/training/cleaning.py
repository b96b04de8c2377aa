"""Training without decimal errors, and naming the other rows that look wrong."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import compress

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.evaluation import suspects
from ceptron.evaluation.decimal_errors import find_decimal_errors
from ceptron.evaluation.unusual import with_reference
from ceptron.model.model import Model
from ceptron.outliers.suspect import Suspect
from ceptron.outliers.univariate import univariate_outliers
from ceptron.training.callbacks import Callbacks
from ceptron.training.ensemble.effort import EFFORTS
from ceptron.training.ensemble.recordings import leading_columns
from ceptron.training.settings import Settings

LEAST_CLASS_ROWS = 5  # a smaller class cannot spare one


def train_cleaned(
    train: Callable[[Dataset, Callbacks], Model],
    data: Dataset,
    settings: Settings,
    callbacks: Callbacks,
) -> tuple[Model, Dataset]:
    """Train without decimal errors, and fit the checks. Return the model and its rows."""
    # A named solver, or a loss of the user's choice, gets every row.
    as_told = settings.solver is not None or settings.loss not in (None, "squared_error")
    windows = any(data.kind.windowing)  # a fault is in several, and they are many
    outliers = univariate_outliers(data)
    if as_told or settings.keep_suspects or windows:
        model, out = train(data, callbacks), list[Suspect]()
    else:
        model, out = _without_decimal_errors(train, data, _influential(data, outliers), callbacks)

    left_out = data.take(_rows(data, out))
    data = data.without(left_out.rows)
    # A value far from the others that the model has come to expect is no fault.
    missed = {one.row for one in model.record.suspects or () if one.influential}
    borne_out = settings.solver is None and data.labels.task == "regression"
    outliers = [
        replace(one, influential=one.influential and (one.row in missed or not borne_out))
        for one in outliers
    ]
    spoiling = np.intersect1d(data.rows, _rows(data, _influential(data, outliers)))
    if len(spoiling):  # then the model's misses accuse sound rows
        model = model.with_record(suspects=())
    thorough = not EFFORTS[settings.effort].quick
    model = with_reference(model, data, thorough, leading_columns(model))
    searched = data.take(evenly(data.rows, suspects.SEARCHED_ROWS))
    found = [
        *out,
        *outliers,
        *(model.record.suspects or ()),
        *suspects.multivariate_outliers(model, searched),
    ]
    model = model.with_record(
        suspects=tuple(suspects.ranked(found, data.table.origins)[: suspects.MOST_KEPT])
    )
    return model.with_notices(*suspects.suspect_notices(model, left_out)), data


def _without_decimal_errors(
    train: Callable[[Dataset, Callbacks], Model],
    data: Dataset,
    suspected: list[Suspect],
    callbacks: Callbacks,
) -> tuple[Model, list[Suspect]]:
    """Leave the `suspected` rows out, and keep out those that the model then shows to be errors."""
    models: dict[frozenset[Suspect], Model] = {}

    def without(out: list[Suspect], share_of_time: float = 1.0) -> Model:
        if (key := frozenset(out)) not in models:
            own = callbacks.within(share_of_time * callbacks.seconds_left)
            models[key] = train(data.without(_rows(data, out)), own)
        return models[key]

    model = without(suspected, 0.5 if suspected else 1.0)
    # A target that is wrong but within the range shows only once there is a model.
    if callbacks.seconds_left == math.inf and (more := _influential(data, model.record.suspects)):
        suspected = suspected + more
        model = without(suspected)
    if not suspected:
        return model, []
    rows, odd = _rows(data, suspected), _rows(data, model.record.suspects or ())
    errors = np.isin(rows, find_decimal_errors(model, data.without(rows), rows, odd))
    out = list(compress(suspected, errors))
    return without(out), out


def _influential(data: Dataset, found: Iterable[Suspect] | None) -> list[Suspect]:
    """Mark as left out the influential suspects, unless their class cannot spare them."""
    marked = [replace(one, left_out=True) for one in found or () if one.influential]
    if data.labels.task != "classification":
        return marked
    sizes = np.bincount(data.y.astype(np.int64))[data.all_y[_rows(data, marked)].astype(np.int64)]
    return [one for one, size in zip(marked, sizes, strict=True) if size >= LEAST_CLASS_ROWS]


def _rows(data: Dataset, found: Iterable[Suspect]) -> np.ndarray:
    """Find the numbers of these suspects in the table of `data`."""
    positions = np.array([one.row for one in found], np.int64)
    return np.searchsorted(data.spill.sampled, positions) if data.spill else positions
