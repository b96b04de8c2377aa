"""What a verdict rests on: predictions of rows that the model did not fit, and a few quick
experiments.
"""

from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.data.dataset import Dataset
from ceptron.data.profile import Profile, evenly
from ceptron.data.repeats import fingerprints, repeat_share
from ceptron.data.table import Table
from ceptron.diagnostics.shift import Drift, drift
from ceptron.evaluation import scoring
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.model.record import Score
from ceptron.training.arguments import make_settings
from ceptron.training.fit import fit_model

PROBE_ROWS, LEAST_PROBE_ROWS = 2500, 30
LEAK = 0.02  # of the disagreement between random rows


@dataclass(frozen=True, eq=False)
class Evidence:
    model: Model
    data: Dataset
    seen: bool  # the given rows are training rows
    honest: bool  # the score and estimates are of rows that were not fitted
    score: Score
    estimated: np.ndarray
    values: np.ndarray
    probe: Score | None  # of a small default model, cross-fitted on the given rows
    drift: Drift | None
    leak: str | None  # a column that gives the target away
    repeats: float


def gather(model: Model, data: Dataset) -> Evidence:
    record, seen = model.record, _are_training_rows(model, data)
    if seen and record.score and record.held_out:
        score, estimated, values = (
            record.score,
            record.held_out.estimates.astype(float),
            record.held_out.y,
        )
    else:
        estimated, values = predict.estimates(model, data.table, data.rows), data.y
        score = scoring.score(
            model.target,
            data,
            estimated,
            "rows that the model has fitted" if seen else "new rows",
        )
    known = data.rows[data.y >= 0] if data.all_y.ndim == 1 else data.rows
    sample = data.take(
        evenly(known, min(PROBE_ROWS, max(200, 1_000_000 // len(model.schema.columns))))
    )
    probe = _probe(sample)
    repeats = record.repeat_share
    if not record.grouped:
        repeats = max(repeats, repeat_share(data.table, data.rows))
    shift = None if seen or model.reference is None else drift(model, data)
    honest = not seen or score is record.score
    return Evidence(
        model,
        data,
        seen,
        honest,
        score,
        estimated,
        values,
        probe,
        shift,
        _leak(sample) if probe else None,
        repeats,
    )


def _are_training_rows(model: Model, data: Dataset) -> bool:
    if model.reference is None:
        return False
    stored, cells = model.reference.fingerprints, Profile(data.table, data.rows, None).sample
    if (
        len(np.unique(stored)) < len(stored) / 2
    ):  # so few distinct rows that any table would repeat them
        return len(data.rows) == model.record.n_rows
    prints, counts = np.unique(fingerprints(cells), return_counts=True)
    # Only a sample was stored, so even training rows match at just this rate.
    return bool(
        np.isin(prints[counts == 1], stored).sum()
        > 0.5 * len(stored) / model.record.n_rows * max((counts == 1).sum(), 1)
    )


def _probe(data: Dataset) -> Score | None:
    if len(data.rows) < LEAST_PROBE_ROWS:
        return None
    table = Table(data.table.schema, len(data.rows), data.table.cells(data.rows))
    groups = data.groups
    small = Dataset(table, data.labels, data.y, np.arange(table.n_rows), all_groups=groups)
    try:
        return fit_model(
            small, make_settings({"random_state": 0, "validation_fraction": 0.25, "n_members": 12})
        ).record.score
    except CeptronError:
        return None


def _leak(data: Dataset) -> str | None:
    """A column along which neighbouring rows all but agree on the target, while the other columns
    cannot tell it.
    """
    cells, values = data.table.cells(data.rows).astype(float), data.y
    values = values if values.ndim == 1 else values[:, 0]
    order = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(values)))
    if cells.shape[1] < 2 or len(order) < LEAST_PROBE_ROWS:
        return None

    def disagreement(ordered: np.ndarray) -> np.ndarray:
        steps = np.diff(ordered, axis=0)
        if data.labels.task == "regression":
            return np.square(steps).sum(axis=0)
        return np.maximum(
            (steps != 0).sum(axis=0) - (len(np.unique(values)) - 1), 0
        )  # classes must meet somewhere

    along = disagreement(values[order][np.argsort(cells[order], axis=0, kind="stable")])
    at = int(along.argmin())
    if along[at] >= LEAK * disagreement(values[order]):
        return None
    cells[:, at] = 0
    without = _probe(
        replace(
            data,
            table=Table(data.table.schema, len(cells), cells),
            all_y=data.y,
            rows=np.arange(len(cells)),
            all_groups=None,
            all_weights=None,
            all_times=None,
        )
    )
    return data.table.schema.names[at] if without and without.relative_error > 0.1 else None
