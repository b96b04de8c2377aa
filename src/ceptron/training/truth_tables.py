"""Tables that list a function's cases, such as XOR's four rows.

Such rows are the whole job, and no sample of it. A row that is held out is often the very opposite
of what the others suggest, so validation would choose a model that gets the table wrong.
"""

import math
from dataclasses import replace

import numpy as np

from ceptron.base.errors import Notice
from ceptron.base.remedies import remedy
from ceptron.data.dataset import Dataset
from ceptron.model import predict
from ceptron.model.model import Model

MOST_LEVELS = 4  # of an input or a number; more are a measurement
MOST_CASES, MOST_ROWS = 256, 2000  # beyond these, held-out rows are guide enough
LEAST_SHARE = 0.6  # of all cases, as the ten digits are of four bits
NEAR = 0.1  # of a number's range; well within half the step between four even levels


def is_truth_table(data: Dataset) -> bool:
    """Tell whether the rows hold most combinations of a few levels, each with one answer."""
    if data.n_rows > MOST_ROWS or len(data.table.schema.columns) > math.log2(MOST_CASES):
        return False
    # A few standards along a line are no table of cases, though each has a value of its own.
    most_values = min(MOST_LEVELS, data.n_rows - 1) if len(data.table.schema.columns) > 1 else 0
    if data.labels.task == "regression" and max(len(np.unique(y)) for y in data.y.T) > most_values:
        return False
    cells = data.table.cells(data.rows)
    levels = [len(np.unique(own)) for own in cells.T]
    n_cases = math.prod(levels)
    if max(levels) > MOST_LEVELS or not 1 < n_cases <= MOST_CASES:
        return False
    rows = np.column_stack([cells, data.y])
    n_listed = len(np.unique(cells, axis=0))
    deterministic = len(np.unique(rows, axis=0)) == n_listed
    return n_listed >= LEAST_SHARE * n_cases and deterministic and not np.isnan(rows).any()


def with_truth_table_notices(model: Model, data: Dataset) -> Model:
    """Judge the model by the table itself, since held-out rows can accuse nothing here."""
    answers, y = predict.estimates(model, data.table, data.rows), data.y
    if y.ndim == 1:
        wrong = answers.argmax(axis=1) != y
    elif data.labels.task == "multilabel":
        wrong = (np.abs(answers - y) > 0.5).any(axis=1)
    else:
        ranges = np.ptp(y, axis=0)
        wrong = (np.abs(answers - y) > NEAR * ranges)[:, ranges > 0].any(axis=1)
    moot = ("no better than guessing", "too few to tell", "unlearned targets")
    notices = [one for one in model.record.notices if one.code not in moot]
    if wrong.any():
        text = (
            f"Training is stuck: the model gets {wrong.sum():,} of the {len(y):,} rows of this "
            "truth table wrong."
        )
        advice = remedy(
            "Try other starting weights ({random_state}, or {n_init}), more hidden units or more "
            "epochs."
        )
        notices.append(Notice("stuck", text, advice, {"rows": int(wrong.sum())}))
    elif model.record.score and len(notices) < len(model.record.notices):
        text = (
            "The rows are a truth table, and the model gets every one of them right. The score "
            "tells only how well it would guess a case that was missing."
        )
        notices.append(Notice("truth table", text))
        # What a line makes of the other cases is luck: on XOR it can even be right every time.
        model = model.with_record(score=replace(model.record.score, linear=None))
    suspects = None if model.record.suspects is None else ()
    return model.with_record(notices=tuple(notices), suspects=suspects)
