"""Slipped decimal points: the only rows that are wrong on their face, and so may be left out.

A slip has one value that is off by a power of ten. Its other values are ordinary, with the point
put back the model expects it, and no other row agrees with it.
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
CHANCE = 0.1  # below which slips lie too close together to be unrelated


def find_slips(model: Model, fitted: Dataset, rows: np.ndarray, odd: np.ndarray) -> np.ndarray:
    """Those of `rows`, which the model did not fit. `odd` are other rows that it misses."""
    cells, y = fitted.table.cells(rows).astype(float), fitted.all_y[rows]
    low, high = Profile(fitted.table, fitted.rows).extremes
    slack = SLACK * (high - low)
    outside = (cells < low - slack) | (cells > high + slack)

    slips = np.zeros(len(rows), bool)
    for at in np.flatnonzero(outside.sum(axis=1) == 1):
        column = outside[at].argmax()
        mended = np.tile(cells[at], (len(POWERS), 1))
        mended[:, column] *= POWERS
        inside = np.abs(mended[:, column] - (low / 2 + high / 2)[column]) <= 1.5 * slack[column]
        expected = _expects(model, predict.estimates(model, Table.of(mended, model.schema)), y[at])
        slips[at] = (inside & expected).any() and outside[:, column].sum() == 1
    if model.labels.task == "regression":
        ordinary = ~outside.any(axis=1)
        slips[ordinary] = _target_slips(model, fitted, rows[ordinary], np.union1d(rows, odd))
    return rows[slips]


def _reach(model: Model) -> np.ndarray:
    """The largest ordinary miss of each number."""
    held = model.record.held_out
    assert held is not None
    misses = model.target.transformed(held.estimates) - model.target.transformed(held.y)
    return DEVIATIONS * np.sqrt(model.labels.means(np.square(misses), None))


def _expects(model: Model, estimates: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each row of `estimates` or of `y`."""
    if model.labels.task == "classification":
        return estimates.argmax(axis=1) == y
    reach = _reach(model) if model.labels.task == "regression" else 0.5
    misses = np.abs(model.target.transformed(y) - model.target.transformed(estimates))
    return ~(misses > reach).any(axis=1)


def _target_slips(model: Model, fitted: Dataset, rows: np.ndarray, odd: np.ndarray) -> np.ndarray:
    """Which of `rows` are; `odd` includes them."""
    target, reach, y = model.target, _reach(model), fitted.all_y[odd]
    estimates = predict.estimates(model, fitted.table, odd)
    misses = np.nan_to_num(target.transformed(y) - target.transformed(estimates))
    outputs, slips = (np.abs(misses) / reach.clip(1e-300)).argmax(axis=1), np.zeros(len(odd), bool)
    for at in np.searchsorted(odd, rows):
        output = outputs[at]
        mended = np.tile(y[at], (len(POWERS), 1))
        mended[:, output] *= POWERS
        # Where zero is as likely a value as any, some power of ten would mend every row.
        telling = any(target.logarithmic[output : output + 1])
        telling |= abs(estimates[at, output]) > reach[output]
        slips[at] = telling and _expects(model, estimates[at : at + 1], mended).any()

    alone = slips.copy()
    for at in np.flatnonzero(slips):
        own, others = misses[at, outputs[at]], misses[:, outputs[at]]
        alike = others * np.sign(own) >= AGREEING * abs(own)
        alone[at] = slips[alike].all() and not _lie_together(fitted, odd[alike])
    return alone[np.searchsorted(odd, rows)]


def _lie_together(fitted: Dataset, rows: np.ndarray) -> bool:
    """Whether they span so few rows of some column that it must be their cause.

    m rows at random lie within a share s of a column about m · sᵐ⁻¹ of the time.
    """
    own, sample = fitted.table.cells(rows), Profile(fitted.table, fitted.rows).sample
    between = ((own.min(axis=0) <= sample) & (sample <= own.max(axis=0))).sum(axis=0)
    shares = ((between + len(rows) - 1) / len(sample))[~np.isnan(own).any(axis=0)]
    return len(rows) * shares.min(initial=1) ** (len(rows) - 1) * own.shape[1] < CHANCE
