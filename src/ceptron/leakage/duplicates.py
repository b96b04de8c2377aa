"""Duplicates: rows with the very same inputs, which must stay on one side of every split."""

from dataclasses import replace

import numpy as np

from ceptron.base.blending import row_keys
from ceptron.base.errors import Notice
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.data.table import Table
from ceptron.leakage.leak import Leak, on_all_rows
from ceptron.leakage.likeness import connected

MANY = 0.1  # of the rows; fewer duplicates are only named in the score's method
COMMON = 0.05  # a row that makes up this much of a table is no duplicate, but a common case
LEAST_DISTINCT = 10  # fewer different rows are the levels of a design
CHANCE_ROWS = 1000  # bounds the time spent on how often rows are equal by chance


def with_duplicates_joined(data: Dataset) -> Dataset:
    firsts = first_duplicates(data.table, data.rows)
    if firsts is None:
        return data
    known = data.units
    units = firsts if known is None else _joined(known, firsts)
    if units is known:
        return data
    return replace(data, all_units=on_all_rows(data, units)).with_notices(*_notices(data, firsts))


DUPLICATES = Leak("duplicates", "exact copies of rows", with_duplicates_joined)


def first_duplicates(table: Table, rows: np.ndarray) -> np.ndarray | None:
    """Find for each of `rows` the position of the first with the same cells; None if all differ.

    Rows that are equal by nature, as in a few columns of a few levels, are no duplicates: new rows
    will repeat them too.
    """
    keys = np.concatenate([row_keys(table.cells(rows[span])) for span in table.spans(len(rows))])
    if np.diff(np.sort(keys)).all():
        return None
    _, firsts, sets, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    copied = (sizes > 1) & (sizes <= max(COMMON * len(rows), 5))
    if len(sizes) < LEAST_DISTINCT or not copied.any():
        return None
    some = evenly(np.sort(firsts), min(CHANCE_ROWS, max(200_000 // len(table.schema.columns), 100)))
    taken = np.minimum(len(sizes) * _chances(table.cells(rows[some])), 1)
    if np.median(taken) > 0.5 or (sizes[copied] - 1).sum() <= 2 * len(sizes) * taken.mean():
        return None
    return np.where(copied[sets], firsts[sets], np.arange(len(rows)))


def _chances(distinct: np.ndarray) -> np.ndarray:
    """Estimate the chance that a new row equals each of these, if its columns are independent."""
    chances = np.ones(len(distinct))
    for column in distinct.T.astype(float):
        values, at, counts = np.unique(column, return_inverse=True, return_counts=True)
        steps = np.diff(values[~np.isnan(values)] / 2)
        on_grid = steps.min() / (steps.sum() + steps.min()) if steps.any() else 0
        chances *= np.maximum((counts[at] - 1) / (len(distinct) - 1), on_grid)
    return chances


def _joined(groups: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Join groups that share a row, unless that chains most of them, as idle readings do."""
    if (groups == groups[firsts]).all():
        return groups
    names, codes = np.unique(groups, return_inverse=True)
    joined = connected(np.array([codes, codes[firsts]]), len(names))
    return joined[codes] if joined.max() + 1 >= np.clip(len(names) / 2, 2, 10) else groups


def _notices(data: Dataset, firsts: np.ndarray) -> list[Notice]:
    """Tell of many duplicates that agree in their targets too. The others are repeated trials."""
    y = np.nan_to_num(data.y).reshape(len(firsts), -1)
    mixed = np.isin(firsts, firsts[(y != y[firsts]).any(axis=1)])
    n_copies = np.count_nonzero((firsts != np.arange(len(firsts))) & ~mixed)
    if n_copies < MANY * len(firsts):
        return []
    text = (
        f"{n_copies:,} of {len(firsts):,} rows are copies of another row. Copies were kept on one "
        "side of every split and count once in the interval, so the score is that of new rows. If "
        "they are a mistake, remove them."
    )
    return [Notice(DUPLICATES.code, text, facts={"count": int(n_copies)})]
