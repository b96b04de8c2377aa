"""What rows that a model did not fit say about it: its score, its coverage, and whether it beats
guessing.
"""

from dataclasses import replace

import numpy as np

from ceptron.base.errors import Notice
from ceptron.data.profile import Profile, evenly
from ceptron.evaluation import scoring
from ceptron.evaluation.conformal import calibrate_coverage
from ceptron.model.mahalanobis import repeat_share
from ceptron.model.model import HeldOut, Model
from ceptron.model.predict import estimates
from ceptron.training.data import Data, informed

CONVINCING = 2.0  # standard errors
FEW_ROWS_PER_COLUMN = 2
KEPT_ROWS, KEPT_CELLS = 3000, 60_000
TRAINING_SAMPLE = 400


def examined(model: Model, data: Data) -> Model:
    """With what a later report needs to know of the training rows, which it will not have."""
    some, grouped = data.take(evenly(data.rows, TRAINING_SAMPLE)), data.groups is not None
    estimated = estimates(model, data.table, some.rows)
    error = scoring.mean_error(
        data.labels.task, estimated, some.used(data.values), some.used(data.weights)
    )
    # Repeats flatter only a validated score, so a bare fit need not look for them.
    search = model.record.score is not None and not grouped
    repeats = repeat_share(Profile(data.table, data.rows[:20_000], None).sample) if search else 0.0
    return replace(
        model, record=replace(model.record, training_error=error, grouped=grouped, repeats=repeats)
    )


def validated(
    model: Model, held: Data, estimated: np.ndarray, linear: np.ndarray | None, method: str
) -> Model:
    """`estimated` and `linear` are predictions of the rows `held.rows`, by this kind of model and
    by a linear one.
    """
    task, (values, weights, groups) = (
        held.labels.task,
        map(held.used, (held.values, held.weights, held.groups)),
    )
    model = informed(model, held)
    score = scoring.score(model.target, estimated, values, method, weights, groups)
    if linear is not None:
        score = replace(
            score, linear=scoring.score(model.target, linear, values, method, weights).value
        )

    notices = list(model.record.notices)
    losses = scoring.row_errors if task == "numbers" else scoring.row_log_losses
    gains = losses(task, np.broadcast_to(model.target.guess, estimated.shape), values) - losses(
        task, estimated, values
    )
    gain, error = scoring.mean_and_error(
        gains, np.ones(len(gains)) if weights is None else weights, groups
    )
    by_answers = score.high < score.guess if task == "numbers" else score.low > score.guess
    if gain <= CONVINCING * error and not by_answers:
        text = (
            "On rows that it did not fit, the model does no better than guessing, within the "
            "margin of chance. Do not rely on it: add rows, or columns that bear on the target."
        )
        notices.append(Notice("no better than guessing", text))
    rows, columns = model.record.rows, len(model.schema.columns)
    if rows < columns / FEW_ROWS_PER_COLUMN:
        text = (
            f"{rows:,} rows are few for {columns:,} columns, unless the columns are strongly "
            "related, as spectra are."
        )
        notices.append(Notice("few rows", text))
    kept = evenly(
        np.arange(len(values)), int(np.clip(KEPT_CELLS // estimated.shape[1], 100, KEPT_ROWS))
    )
    sample = HeldOut(
        estimated[kept].astype(float if task == "numbers" else np.float32), values[kept]
    )
    record = replace(model.record, score=score, held_out=sample, notices=tuple(notices))
    return replace(model, conformal=calibrate_coverage(task, estimated, values), record=record)
