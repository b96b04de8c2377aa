"""Copying a table that comes in pieces to a temporary file."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.data.dataset import Dataset, RawRows, blank_target_notices, labelled
from ceptron.data.labels import refuse_unseen
from ceptron.data.per_row import check_complete, read_times, read_weights
from ceptron.data.profile import Profile
from ceptron.data.spill import Spill
from ceptron.data.streams import Sample, renumbered
from ceptron.data.table import conform_table
from ceptron.data.text import Text

MOST_ROUNDING = 1e-4  # of a column's spread; beyond it, the file holds float64
CHANGED = (
    "The table changed between two readings. Let whatever writes it finish, or give its query a "
    "fixed order."
)


def with_spill(data: Dataset, sample: Sample, pieces: Iterable[RawRows]) -> Dataset:
    """Write all the rows, which `pieces` has in order, to a file behind the sample `data`."""
    spill = Spill(_record_type(data), sample.numbers)
    first = n_blank = 0
    for piece in pieces:
        with renumbered(first):
            records = _records(piece, data, spill.dtype)
        in_use = labelled(records["y"])
        n_blank += int((~in_use).sum())
        if "weight" in spill.fields:
            in_use &= records["weight"] > 0

        sampled = slice(*np.searchsorted(sample.numbers, [first, first + len(records)]))
        rows = sample.numbers[sampled] - first
        if not np.array_equal(records["y"][rows], data.all_y[sampled], equal_nan=True):
            raise CeptronError(CHANGED)
        places = spill.n_rows + np.cumsum(in_use)[rows] - 1
        spill.places[sampled] = np.where(in_use[rows], places, -1)
        spill.append(records if in_use.all() else records[in_use])
        first += len(records)
    if first != sample.total:
        raise CeptronError(CHANGED)
    notices = [notice for notice in data.notices if notice.code != "blank targets"]
    notices += blank_target_notices(n_blank)
    rows = data.rows[spill.places[data.rows] >= 0]
    return replace(data, spill=spill, rows=rows, notices=tuple(notices))


def _records(piece: RawRows, data: Dataset, dtype: np.dtype) -> np.ndarray:
    table, y = conform_table(piece.X, data.table.schema, []), data.labels.read(piece.y)
    refuse_unseen(data.labels, y, piece.y)
    records = np.empty(table.n_rows, dtype)
    records["y"] = y
    with np.errstate(over="ignore"):  # the encoders hold an infinity at their limit
        for span in table.spans():
            records["cells"][span] = table.cells(span)
    if piece.sample_weight is not None:
        records["weight"] = read_weights(piece.sample_weight, table.n_rows)
    if piece.groups is not None:
        words = Text.of(piece.groups).to_series().str.to_lowercase()
        check_complete("groups", words.is_null().to_numpy())
        records["group"] = words.hash().to_numpy()
    if piece.times is not None:
        records["time"] = read_times(piece.times, table.n_rows)
    return records


def _record_type(data: Dataset) -> np.dtype:
    """Lay out a row on disk, in float32 unless that would blur a column."""
    profile = Profile(data.table, data.rows[:: 1 + len(data.rows) // 5000])
    lower, median, upper = profile.quartiles
    size = np.abs(profile.extremes).max(axis=0)
    spread = np.where(upper > lower, upper - lower, np.ptp(profile.extremes, axis=0))
    blurred = (2.0**-24 * np.abs(median) > MOST_ROUNDING * spread) | (size > 1e30) | (size < 1e-30)
    precise = blurred[spread > 0].any() or len(data.table.schema.positions("date"))
    layout = [("cells", "f8" if precise else "f4", (len(size),)), ("y", "f8", data.all_y.shape[1:])]
    for name, dtype, given in (
        ("weight", "f8", data.all_weights),
        ("group", "u8", data.all_groups),
        ("time", "f8", data.all_times),
    ):
        if given is not None:
            layout.append((name, dtype, ()))
    return np.dtype(layout)
