"""What rows that a model did not fit say about it: its score, its coverage, and whether it beats guessing."""

from dataclasses import replace

import numpy as np

from ceptron.base.errors import Notice
from ceptron.inference import scoring
from ceptron.inference.conformal import calibrate_coverage
from ceptron.model.model import Model
from ceptron.training.data import Data

CONVINCING = 2.0  # standard errors
FEW_ROWS_PER_COLUMN = 2


def validated(model: Model, held: Data, estimated: np.ndarray, linear: np.ndarray | None, method: str) -> Model:
    """`estimated` and `linear` are predictions of the rows `held.rows`, by this kind of model and by a linear one."""
    task, values = model.target.labels.task, held.values[held.rows]
    weights, groups = (None if array is None else array[held.rows] for array in (held.weights, held.groups))
    score = scoring.score(model.target, estimated, values, method, weights, groups)
    if linear is not None:
        score = replace(score, linear=scoring.score(model.target, linear, values, method, weights).value)

    notices = list(model.record.notices)
    losses = scoring.row_errors if task == "numbers" else scoring.row_log_losses
    gains = losses(task, np.broadcast_to(model.target.guess, estimated.shape), values) - losses(task, estimated, values)
    gain, error = scoring.mean_and_error(gains, np.ones(len(gains)) if weights is None else weights, groups)
    by_answers = score.high < score.guess if task == "numbers" else score.low > score.guess
    if gain <= CONVINCING * error and not by_answers:
        text = (
            "On rows that it did not fit, the model does no better than guessing, within the margin of chance. "
            "Do not rely on it: add rows, or columns that bear on the target."
        )
        notices.append(Notice("no better than guessing", text))
    rows, columns = model.record.rows, len(model.schema.columns)
    if rows < columns / FEW_ROWS_PER_COLUMN:
        text = (
            f"{rows:,} rows are few for {columns:,} columns, unless the columns are strongly related, as spectra are."
        )
        notices.append(Notice("few rows", text))
    record = replace(model.record, score=score, notices=tuple(notices))
    return replace(model, conformal=calibrate_coverage(task, estimated, values), record=record)
