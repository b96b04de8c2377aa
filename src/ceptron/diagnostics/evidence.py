"""What a verdict rests on: estimates for rows that were not fitted, and a few quick experiments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.errors import CeptronError, Notice
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.data.table import Table
from ceptron.diagnostics.shift import Drift, drift
from ceptron.diagnostics.subjects import first_target, with_columns
from ceptron.diagnostics.suspicion import suspects_among
from ceptron.evaluation import scoring
from ceptron.evaluation.metrics import metric_of
from ceptron.evaluation.validation_report import named_suspects, unfitted, with_samples
from ceptron.leakage.training_rows import look_up_rows
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.model.record import Score
from ceptron.model.target import Target
from ceptron.outliers.suspect import Suspect
from ceptron.training.arguments import make_settings
from ceptron.training.fit import fit_model

# The probe is a small default model, whose size and rows are bounded so that a report is quick.
PROBE = {"random_state": 0, "validation_fraction": 0.25, "n_members": 12}
MOST_PROBE_ROWS, PROBE_CELLS = 2500, 1_000_000
LEAST_PROBE_ROWS = 30  # the score of fewer would decide nothing
LEAK = 0.02  # of the target's disagreement between random rows: less is all but none


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that is known of a model on some labelled rows, for its verdict and its report."""

    model: Model
    data: Dataset  # the new rows, if there are any
    given_estimates: np.ndarray  # the model's own, for those rows
    seen: bool  # the given rows are training rows
    score: Score
    training_score: Score | None  # of any training rows among those that were given
    lookup_notices: Sequence[Notice]  # of how those were told from the new ones
    estimates: np.ndarray  # for those rows; or for held-out ones, if those trained the model
    y: np.ndarray  # the targets of those estimates
    probe: Score | None  # of a small default model, cross-fitted on the given rows
    drift: Drift | None  # only if some column has drifted
    leak: str | None  # a column that gives the target away
    suspects: Sequence[Suspect]  # among the given rows

    @property
    def out_of_sample(self) -> bool:
        """Whether the score and the estimates are of rows that the model did not fit."""
        return not self.seen or self.score is self.model.record.score


def gather(model: Model, data: Dataset) -> Evidence:
    """Score a model on some labelled rows, and run the quick experiments on them."""
    record, parts = model.record, look_up_rows(model, data)
    data, seen = parts.judged, parts.seen
    given = predict.estimates(model, data.table, data.rows)
    rows = unfitted(model, data, given, seen)
    if record.score and rows is record.held_out:
        score = record.score
    else:
        method = "rows that the model has fitted" if seen else "new rows"
        score = scoring.score(model.target, data, given, method)

    sample = _probe_sample(data)
    probe = _probe(sample, model.target)
    summarised = model.reference and model.reference.n_summarised
    shift = drift(model, data) if summarised and not seen else None
    if seen and record.suspects is None:  # its own estimates would remember the errors
        suspects = with_samples(suspects_among(model, data, data), data)
    else:
        suspects = named_suspects(model, data, given, seen)
    return Evidence(
        model,
        data,
        given,
        seen,
        score,
        training_score=parts.training_score(model),
        lookup_notices=parts.notices,
        estimates=rows.estimates.astype(float),
        y=rows.y,
        probe=probe,
        drift=shift if shift and shift.drifted else None,
        leak=_leak(sample, model.target) if probe else None,
        suspects=suspects,
    )


def _probe_sample(data: Dataset) -> Dataset:
    """Take some rows of known classes, as a table of their own."""
    schema = data.table.schema
    known = data.rows[data.y >= 0] if data.y.ndim == 1 else data.rows
    most = np.clip(PROBE_CELLS // len(schema.columns), 200, MOST_PROBE_ROWS)
    data = data.take(evenly(known, most))
    table = Table.of(data.table.cells(data.rows), schema)
    return Dataset(table, data.labels, data.y, np.arange(table.n_rows), all_groups=data.groups)


def _probe(sample: Dataset, target: Target) -> Score | None:
    """Score a small default model on the sample, in the metric of the `target`."""
    if len(sample.rows) < LEAST_PROBE_ROWS:
        return None
    settings = make_settings(PROBE)
    if target.statistic:  # or else its score would not compare
        settings = replace(settings, loss=target.loss, level=target.level)
    try:
        record = fit_model(sample, settings).record
    except CeptronError:
        return None
    own, held = record.score, record.held_out
    if own is None or held is None or target.labels.task != "regression":
        return own
    # The probe has chosen its scales by these rows, and is to be scored on the model's.
    rows = replace(sample, all_y=held.y, rows=np.arange(len(held.y)), all_groups=None)
    alike = target.spreads is None and own.metric == metric_of(target).name
    return own if alike else scoring.score(target, rows, held.estimates, own.method, held.linear)


def _leak(sample: Dataset, target: Target) -> str | None:
    """Find a column whose order all but fixes the target, which the other columns cannot tell."""
    schema = sample.table.schema
    cells = sample.table.cells(sample.rows)
    y = first_target(sample.y)
    order = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(y)))
    if len(schema.columns) < 2 or len(order) < LEAST_PROBE_ROWS:
        return None

    def disagreement(ordered: np.ndarray) -> np.ndarray:
        steps = np.diff(ordered, axis=0)
        if sample.labels.task == "regression":
            return np.square(steps).sum(axis=0)
        borders = len(np.unique(y)) - 1  # classes must meet somewhere
        return np.maximum(np.count_nonzero(steps, axis=0) - borders, 0)

    along_columns = disagreement(y[order][np.argsort(cells[order], axis=0, kind="stable")])
    suspect = along_columns.argmin()
    if along_columns[suspect] >= LEAK * disagreement(y[order]):
        return None
    blinded = Table.of(with_columns(cells, suspect, 0), schema)
    without = _probe(replace(sample, table=blinded, all_groups=None), target)
    return schema.names[suspect] if without and without.relative_error > 0.1 else None
