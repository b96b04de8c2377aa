"""Keeping the copies of a row on one side of every split."""

from dataclasses import replace

import numpy as np

from ceptron.base.errors import Notice
from ceptron.data.dataset import Dataset
from ceptron.data.repeats import copy_sets
from ceptron.data.table import Table

MANY = 0.1  # of the rows; fewer copies are only named in the score's method


def with_copies(data: Dataset, table: Table | None = None) -> Dataset:
    """`table` has the inputs, if `data` does not."""
    firsts = copy_sets(table or data.table, data.rows)
    if firsts is None:
        return data
    groups = data.groups
    units = firsts if groups is None else _joined(groups, firsts)
    if units is groups:
        return data
    all_units = np.zeros(data.table.n_rows, np.int64)
    all_units[data.rows] = units
    return replace(data, all_units=all_units, notices=(*data.notices, *_notices(data, firsts)))


def _joined(groups: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Groups that share a row become one, unless that chains most of them, as idle readings do."""
    if (groups == groups[firsts]).all():
        return groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    names, codes = np.unique(groups, return_inverse=True)
    links = coo_array((np.ones(len(codes)), (codes, codes[firsts])), (len(names), len(names)))
    n_joined, joined = connected_components(links, directed=False)
    return joined[codes] if n_joined >= np.clip(len(names) / 2, 2, 10) else groups


def _notices(data: Dataset, firsts: np.ndarray) -> list[Notice]:
    """Of sets that agree in their targets too. The others are repeated trials."""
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
    return [Notice("copies", text)]
