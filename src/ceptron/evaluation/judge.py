"""What rows say about a model: its score, its coverage, and whether it beats the dummy baseline."""

from dataclasses import replace

import numpy as np

from ceptron.base.errors import Notice
from ceptron.data.dataset import Dataset, RawRows, conform_dataset
from ceptron.data.profile import evenly
from ceptron.data.repeats import repeat_share
from ceptron.evaluation.conformal import calibrate_coverage
from ceptron.evaluation.metrics import metric_of
from ceptron.evaluation.scoring import mean_and_error, score
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.model.record import HeldOut, Score
from ceptron.model.target import Target

CONVINCING = 2.0  # standard errors
FEW_ROWS_PER_COLUMN = 2
KEPT_ROWS, KEPT_CELLS = 3000, 60_000
TRAINING_SAMPLE = 400


def judging_dataset(model: Model, raw: RawRows, reader: str = "the model") -> Dataset:
    """Labelled rows on which to judge `model`."""
    data = conform_dataset(raw, model.schema, model.labels, reader, new_classes=True)
    unusual = model.reference.check(data.table) if model.reference else []
    return replace(data, notices=(*data.notices, *unusual))


def with_baseline(model: Model, data: Dataset) -> Model:
    return replace(model, target=model.target.with_baseline(data.y, data.sample_weight))


def judged(
    model: Model,
    held: Dataset,
    estimates: np.ndarray,
    method: str,
    linear: np.ndarray | None = None,
) -> Model:
    """With the score and the coverage of `estimates`, made for `held` without fitting it."""
    model = with_baseline(model, held)
    result = score(model.target, held, estimates, method, linear)
    notices = list(model.record.notices)
    if not _beats_baseline(model.target, held, estimates, result):
        text = (
            "On rows that it did not fit, the model does no better than guessing, within the "
            "margin of chance. Do not rely on it: add rows, or columns that bear on the target."
        )
        notices.append(Notice("no better than guessing", text))
    n_rows, n_columns = model.record.n_rows, len(model.schema.columns)
    if n_rows < (n_columns - len(model.schema.channels)) / FEW_ROWS_PER_COLUMN:
        text = (
            f"{n_rows:,} rows are few for {n_columns:,} columns, unless the columns are strongly "
            "related, as spectra are."
        )
        notices.append(Notice("few rows", text))

    task, y = held.labels.task, held.y
    kept = evenly(np.arange(len(y)), int(np.clip(KEPT_CELLS // estimates.shape[1], 100, KEPT_ROWS)))
    sample = HeldOut(estimates[kept].astype(float if task == "regression" else np.float32), y[kept])
    model = replace(model, conformal=calibrate_coverage(task, estimates, y))
    return model.with_record(score=result, held_out=sample, notices=tuple(notices))


def _beats_baseline(target: Target, held: Dataset, estimates: np.ndarray, result: Score) -> bool:
    if max(result.from_error(result.low), result.from_error(result.high)) < result.guess_error:
        return True
    losses, y = metric_of(target).row_losses, held.y
    dummy = np.broadcast_to(target.baseline, estimates.shape)
    gain, error = mean_and_error(losses(dummy, y) - losses(estimates, y), held)
    # A model that was shrunk almost to the baseline has a tiny gain, and a tinier standard error.
    rows_gained = gain * len(y) / max(losses(dummy, y).mean(), 1e-300)
    return gain > CONVINCING * error and rows_gained > CONVINCING**2


def examined(model: Model, data: Dataset) -> Model:
    """With what a later report needs to know of the training rows, which it will not have."""
    some = data.take(evenly(data.rows, TRAINING_SAMPLE))
    estimates = predict.estimates(model, data.table, some.rows)
    error = metric_of(model.target).mean_error(estimates, some.y, some.sample_weight)
    grouped = data.all_groups is not None
    # Repeats flatter only a validated score, so a bare fit need not look for them.
    repeats = 0.0 if grouped or model.record.score is None else repeat_share(data.table, data.rows)
    return model.with_record(training_error=error, grouped=grouped, repeat_share=repeats)
