"""Decimal errors: the only rows that are wrong on their face, and so may be left out.

Such a row has one value that is off by a power of ten. Its other values are ordinary, with the
point put back the model expects it, and no other row agrees with it.
"""

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import Profile
from ceptron.data.table import Table
from ceptron.model import predict
from ceptron.model.model import Model

POWERS = 10.0 ** np.array([-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6])
DEVIATIONS = 3.5  # of the held-out misses, within which the model expects a value
SLACK = 0.5  # of a column's range, by which an ordinary value may pass it
AGREEING = 0.25  # of a row's miss; another one so large, and in the same direction, bears it out
CHANCE = 0.1  # below which errors lie too close together to be unrelated


def find_decimal_errors(
    model: Model, fitted: Dataset, rows: np.ndarray, odd: np.ndarray
) -> np.ndarray:
    """Pick the decimal errors among `rows`, which were not fitted. The model also misses `odd`."""
    cells, y = fitted.table.cells(rows).astype(float), fitted.all_y[rows]
    low, high = Profile(fitted.table, fitted.rows).extremes
    slack = SLACK * (high - low)
    outside = (cells < low - slack) | (cells > high + slack)

    errors = np.zeros(len(rows), bool)
    for at in np.flatnonzero(outside.sum(axis=1) == 1):
        column = outside[at].argmax()
        mended = np.tile(cells[at], (len(POWERS), 1))
        mended[:, column] *= POWERS
        inside = np.abs(mended[:, column] - (low / 2 + high / 2)[column]) <= 1.5 * slack[column]
        expected = _expects(model, predict.estimates(model, Table.of(mended, model.schema)), y[at])
        errors[at] = (inside & expected).any() and outside[:, column].sum() == 1
    if model.labels.task == "regression":
        ordinary = ~outside.any(axis=1)
        errors[ordinary] = _in_targets(model, fitted, rows[ordinary], np.union1d(rows, odd))
    return rows[errors]


def _reach(model: Model) -> np.ndarray:
    """Estimate the largest ordinary miss of each number."""
    held = model.record.held_out
    assert held is not None
    misses = model.target.transformed(held.estimates) - model.target.transformed(held.y)
    return DEVIATIONS * np.sqrt(model.labels.means(np.square(misses), None))


def _expects(model: Model, estimates: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Tell whether the estimates agree with the targets. Either may have just one row."""
    if model.labels.task == "classification":
        return estimates.argmax(axis=1) == y
    reach = _reach(model) if model.labels.task == "regression" else 0.5
    misses = np.abs(model.target.transformed(y) - model.target.transformed(estimates))
    return ~(misses > reach).any(axis=1)


def _in_targets(model: Model, fitted: Dataset, rows: np.ndarray, odd: np.ndarray) -> np.ndarray:
    """Tell which of `rows` have a decimal error in their target. `odd` includes them."""
    target, reach, y = model.target, _reach(model), fitted.all_y[odd]
    estimates = predict.estimates(model, fitted.table, odd)
    misses = np.nan_to_num(target.transformed(y) - target.transformed(estimates))
    outputs, errors = (np.abs(misses) / reach.clip(1e-300)).argmax(axis=1), np.zeros(len(odd), bool)
    for at in np.searchsorted(odd, rows):
        output = outputs[at]
        mended = np.tile(y[at], (len(POWERS), 1))
        mended[:, output] *= POWERS
        # Where zero is as likely a value as any, some power of ten would mend every row.
        telling = any(target.logarithmic[output : output + 1])
        telling |= abs(estimates[at, output]) > reach[output]
        errors[at] = telling and _expects(model, estimates[at : at + 1], mended).any()

    alone = errors.copy()
    for at in np.flatnonzero(errors):
        own, others = misses[at, outputs[at]], misses[:, outputs[at]]
        alike = others * np.sign(own) >= AGREEING * abs(own)
        alone[at] = errors[alike].all() and not _lie_together(fitted, odd[alike])
    return alone[np.searchsorted(odd, rows)]


def _lie_together(fitted: Dataset, rows: np.ndarray) -> bool:
    """Tell whether the rows span so little of some column that it must be their cause.

    m rows at random lie within a share s of a column about m · sᵐ⁻¹ of the time.
    """
    own, sample = fitted.table.cells(rows), Profile(fitted.table, fitted.rows).sample
    between = ((own.min(axis=0) <= sample) & (sample <= own.max(axis=0))).sum(axis=0)
    shares = ((between + len(rows) - 1) / len(sample))[~np.isnan(own).any(axis=0)]
    return len(rows) * shares.min(initial=1) ** (len(rows) - 1) * own.shape[1] < CHANCE
