"""Training data that is larger than memory: a sample to hold, and all of it in a temporary file."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError, Notice, count
from ceptron.data.labels import refuse_unseen
from ceptron.data.profile import Profile
from ceptron.data.streams import Sample, renumbered
from ceptron.data.table import conform_table
from ceptron.data.text import Text
from ceptron.evaluation.scoring import labelled
from ceptron.training.data import Data, check_complete, read_times, read_weights
from ceptron.training.spill import Spill, SpillFile

MOST_ROUNDING = 1e-4  # of a column's spread; beyond it, the file holds float64
CHANGED = (
    "The table changed between two readings. "
    "Let whatever writes it finish, or give its query a fixed order."
)


def with_spill(data: Data, sample: Sample, pieces: Iterable[tuple[Any, ...]]) -> Data:
    """`data` is the `sample`, and `pieces` are the arguments of `fit` for all the rows, in
    order.
    """
    file, places, first, blank = (
        SpillFile(_record_type(data)),
        np.full(len(sample.numbers), -1),
        0,
        0,
    )
    for X, y, weights, groups, times in pieces:
        with renumbered(range(first, first + len(X))):
            table, values = conform_table(X, data.table.schema, []), data.labels.read(y)
            refuse_unseen(data.labels, values, y)
            records, use = np.empty(table.n_rows, file.dtype), labelled(values)
            records["values"], blank = values, blank + int((~use).sum())
            for span in table.spans():
                with np.errstate(over="ignore"):  # the encoders hold an infinity at their limit
                    records["cells"][span] = table.cells(span)
            if weights is not None:
                records["weight"] = read_weights(weights, table.n_rows)
                use &= records["weight"] > 0
            if groups is not None:
                words = Text.of(groups).to_series().str.to_lowercase()
                check_complete("groups", words.is_null().to_numpy())
                records["group"] = words.hash().to_numpy()
            if times is not None:
                records["time"] = read_times(times, table.n_rows)
        own = slice(*np.searchsorted(sample.numbers, [first, first + table.n_rows]))
        rows = sample.numbers[own] - first
        if not np.array_equal(values[rows], data.values[own], equal_nan=True):
            raise CeptronError(CHANGED)
        places[own] = np.where(use[rows], file.count + np.cumsum(use)[rows] - 1, -1)
        file.append(records if use.all() else records[use])
        first += table.n_rows
    if first != sample.total:
        raise CeptronError(CHANGED)
    notices = [notice for notice in data.notices if notice.kind != "blank targets"]
    notices += [
        Notice("blank targets", f"Left out {count(blank, 'row')} with a blank target.")
    ] * bool(blank)
    return replace(
        data,
        spill=Spill(file, places),
        rows=data.rows[places[data.rows] >= 0],
        notices=tuple(notices),
    )


def _record_type(data: Data) -> np.dtype:
    profile = Profile(data.table, data.rows[:: 1 + len(data.rows) // 5000], None)
    lower, middle, upper = profile.quartiles
    size = np.abs(profile.extremes).max(axis=0)
    spread = np.where(upper > lower, upper - lower, np.ptp(profile.extremes, axis=0))
    blurred = (spread > 0) & (
        (2.0**-24 * np.abs(middle) > MOST_ROUNDING * spread) | (size > 1e30) | (size < 1e-30)
    )
    precise = blurred.any() or len(data.table.schema.positions("date"))
    fields = [
        ("cells", "f8" if precise else "f4", (len(size),)),
        ("values", "f8", data.values.shape[1:]),
    ]
    given = (
        ("weight", "f8", data.weights),
        ("group", "u8", data.groups),
        ("time", "f8", data.times),
    )
    return np.dtype(fields + [(name, kind, ()) for name, kind, array in given if array is not None])
