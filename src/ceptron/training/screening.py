"""Training without the few rows that would spoil the model, and naming those that look wrong."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.evaluation import suspects
from ceptron.evaluation.strays import stray_rows
from ceptron.evaluation.unusual import with_reference
from ceptron.model.model import Model
from ceptron.model.record import Suspect
from ceptron.training.ensemble.effort import EFFORTS
from ceptron.training.ensemble.recordings import leading_columns
from ceptron.training.settings import Settings

LEAST_CLASS_ROWS = 5  # a smaller class cannot spare one


def train_screened(
    train: Callable[[Dataset], Model], data: Dataset, settings: Settings
) -> tuple[Model, Dataset]:
    """The model and its rows. A named solver, or a loss of the user's choice, gets every row."""
    as_told = settings.solver is not None or settings.loss not in (None, "squared_error")
    windows = data.table.schema.row_noun == "window"  # a fault is in several, and they are many
    may_leave_out = not as_told and not settings.keep_suspects and not windows

    strays = stray_rows(data)
    out = _gross(data, strays) if may_leave_out else []
    model = train(data.without(_rows(data, out)))
    # A target that is wrong but within the range shows only once there is a model.
    if may_leave_out and not settings.time_limit and (more := _gross(data, model.record.suspects)):
        out += more
        model = train(data.without(_rows(data, out)))

    left_out = data.take(_rows(data, out))
    data = data.without(left_out.rows)
    spoiling = np.intersect1d(data.rows, _rows(data, _gross(data, strays)))
    if len(spoiling):  # then the model's misses accuse sound rows
        model = model.with_record(suspects=())
    thorough = not EFFORTS[settings.effort].quick
    model = with_reference(model, data.without(spoiling), thorough, leading_columns(model))
    searched = data.take(evenly(data.rows, suspects.SEARCHED_ROWS))
    found = [
        *out,
        *strays,
        *(model.record.suspects or ()),
        *suspects.input_suspects(model, searched),
    ]
    model = model.with_record(
        suspects=tuple(suspects.ranked(found, data.table.origins)[: suspects.MOST_KEPT])
    )
    notices = (*model.record.notices, *suspects.gross_notices(model, left_out))
    return model.with_record(notices=notices), data


def _gross(data: Dataset, found: Iterable[Suspect] | None) -> list[Suspect]:
    gross = [replace(one, left_out=True) for one in found or () if one.gross]
    if data.labels.task != "classification":
        return gross
    sizes = np.bincount(data.y.astype(np.int64))[data.all_y[_rows(data, gross)].astype(np.int64)]
    return [one for one, size in zip(gross, sizes, strict=True) if size >= LEAST_CLASS_ROWS]


def _rows(data: Dataset, found: list[Suspect]) -> np.ndarray:
    """Their numbers in the table of `data`."""
    positions = np.array([one.row for one in found], np.int64)
    return np.searchsorted(data.spill.sampled, positions) if data.spill else positions
