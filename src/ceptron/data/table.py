"""A table of cells, served in blocks of rows so that no second copy of it is ever made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ceptron.base import limits
from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.base.remedies import remedy
from ceptron.data.columns import conform_columns, learn_columns
from ceptron.data.matching import find_features
from ceptron.data.resampling import resampled_channels
from ceptron.data.row_errors import row_error
from ceptron.data.schema import UNSEEN, Schema
from ceptron.data.sources import Columns, Numbers, Tabular, is_sparse
from ceptron.data.text import Text

BLOCK_CELLS = 1 << 18  # bounds the memory of a block: 2 MB of float64
COPIED_CELLS = 10_000_000  # bounds the memory of a copy, which is quicker to pick rows from
FOLD = 16  # rows that are laid side by side, since NumPy is slow down a narrow table


@dataclass(frozen=True, eq=False)
class Origins:
    """Where each row of features comes from."""

    names: tuple[str, ...]  # of the recordings
    lengths: np.ndarray  # their readings
    samples: np.ndarray  # for each row, a position among those
    ends: np.ndarray  # for each row, the position of its last reading in its recording

    def means(self, values: np.ndarray) -> np.ndarray:
        """Average a value for each row into one for each recording."""
        firsts = np.flatnonzero(np.diff(self.samples, prepend=-1))
        return (np.add.reduceat(values, firsts, dtype=float).T / np.bincount(self.samples)).T

    def targets(self, y: np.ndarray, windows: bool) -> np.ndarray:
        """Give each row its target: that of its recording, or of its window's last reading."""
        if len(y) == len(self.names):
            return y[self.samples]
        if windows and len(y) == self.lengths.sum():
            return y[(np.cumsum(self.lengths) - self.lengths)[self.samples] + self.ends]
        raise CeptronError(
            f"Found input variables with inconsistent numbers of samples: X has "
            f"{len(self.names):,} recordings and y has {len(y):,} targets. Give one for each."
        )


@dataclass(frozen=True)
class Table:
    """The cells of some rows, as their schema defines them."""

    schema: Schema
    n_rows: int
    source: Tabular  # a numeric array, a CSR matrix, or a list with the cells of each column
    as_measured: "Table | None" = None  # before the schema's transfer, if it has one
    origins: Origins | None = None  # if the rows are features of recordings

    @classmethod
    def of(cls, cells: np.ndarray, schema: Schema | None = None) -> "Table":
        return cls(schema or Schema.numbered(cells.shape[1]), len(cells), cells)

    @property
    def sparse(self) -> bool:
        return is_sparse(self.source)

    def cells(self, rows: slice | np.ndarray) -> np.ndarray:
        """Return rows x columns, in float32 or float64. It may be a view of the user's data."""
        if isinstance(self.source, list):
            columns = [np.asarray(column[rows]) for column in self.source]
            single = all(column.dtype == np.float32 for column in columns)
            return np.array(columns, np.float32 if single else float).T
        block = self.source[rows].toarray() if self.sparse else self.source[rows]
        return block if block.dtype in (np.float32, np.float64) else block.astype(float)

    def of_columns(self, rows: np.ndarray, positions: Sequence[int] | np.ndarray) -> np.ndarray:
        """Return these rows of some columns in float64, without a copy of the other columns."""
        if isinstance(self.source, list):
            columns = [np.asarray(self.source[at][rows]) for at in positions]
            return np.array(columns, float).reshape(len(columns), len(rows)).T
        if self.sparse:
            return self.source[rows][:, positions].toarray().astype(float)
        return self.source[np.ix_(rows, np.asarray(positions, np.int64))].astype(float)

    @cached_property
    def extremes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each column's least and greatest cell, or NaN if it has a blank."""
        if isinstance(self.source, list) and self.n_rows > 1000:
            ends = [(column.min(), column.max()) for column in map(np.asarray, self.source)]
            return tuple(np.array(ends, float).T)
        width = len(self.schema.columns)
        low, high = np.full(width, np.inf), np.full(width, -np.inf)
        for span in self.spans():
            cells = self.cells(span)
            fold = FOLD if cells.flags.c_contiguous and len(cells) % FOLD == 0 else 1
            wide = cells.reshape(-1, fold * width)
            low = np.minimum(low, wide.min(axis=0).reshape(fold, width).min(axis=0))
            high = np.maximum(high, wide.max(axis=0).reshape(fold, width).max(axis=0))
        return low, high

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.extremes).all())

    def spell_rows(self, rows: np.ndarray, first_row: int = 0) -> str:
        """Name rows at the start of a sentence: by their numbers from 1, or their recordings."""
        if self.origins is None:
            return (
                f"Row{'s' if len(rows) > 1 else ''} {listing((first_row + 1 + rows).tolist(), 4)}"
            )
        first, *others = dict.fromkeys(self.origins.names[at] for at in self.origins.samples[rows])
        return (
            "In "
            + ", ".join([first, *others[:2]])
            + (f" and {len(others) - 2:,} more" if others[2:] else "")
        )

    def by_recording(self, values: np.ndarray) -> np.ndarray:
        """Average each recording's windows. Any other rows stay as they are."""
        return self.origins.means(values) if self.origins else values

    def spans(self, count: int | None = None, width: int = 0) -> Iterator[slice]:
        """Cover `count` rows with slices of a modest size, even at `width` columns."""
        size = max(1, BLOCK_CELLS // max(width, len(self.schema.columns)) // FOLD) * FOLD
        count = self.n_rows if count is None else count
        return (slice(first, min(first + size, count)) for first in range(0, count, size))


def learn_table(data: Tabular, notices: list[Notice]) -> Table:
    """Infer what each column of `data` is."""
    given = Columns(data)
    n_rows, width = given.source.shape
    if not n_rows or not width:
        raise CeptronError(
            f"The table is empty: found {n_rows} sample(s) and {width} feature(s) "
            f"(shape=({n_rows}, {width})) while a minimum of 1 is required. "
            "Give at least one row and one column besides the target."
        )
    limits.enforce(width, limits.COLUMNS, "columns", "Select or combine columns first.")
    if given.numeric:
        return _checked(Table(Schema.numbered(width), n_rows, given.source))
    names = given.names or Schema.numbered(width).names
    columns, cells, dialect = learn_columns(names, list(map(given.column, range(width))), notices)
    keys = () if given.names else tuple(given.keys)
    return _of_columns(Schema(tuple(columns), given.names is not None, dialect, keys=keys), cells)


def conform_table(
    data: Tabular, schema: Schema, notices: list[Notice], reader: str = "the model"
) -> Table:
    """Read `data` as the training table was read."""
    return transferred(_conformed(data, schema, notices, reader))


def transferred(table: Table) -> Table:
    """Map a table to what the instrument that trained the model would have measured."""
    transfer = table.schema.transfer
    if transfer is None:
        return table
    cells = np.empty((table.n_rows, len(table.schema.columns)))
    for span in table.spans():
        cells[span] = table.cells(span)
        cells[span, transfer.columns] = transfer(cells[span, transfer.columns])
    return Table(table.schema, table.n_rows, cells, table, table.origins)


def _conformed(data: Tabular, schema: Schema, notices: list[Notice], reader: str) -> Table:
    given = Columns(data)
    n_rows = given.source.shape[0]
    resampled = resampled_channels(given, schema, notices)
    positions = find_features(schema, given, notices, resampled, reader)
    if given.numeric and schema.takes_array_as_given:
        return _checked(Table(schema, n_rows, given.source))
    found = {
        own: resampled[own] if own in resampled else given.values(at, column.categories)
        for own, (column, at) in enumerate(zip(schema.columns, positions, strict=True))
        if not column.unused and (at != UNSEEN or own in resampled)
    }
    missing = schema.missing
    values = [
        one.without(missing.words) if isinstance(one, Text) else one for one in found.values()
    ]
    read = iter(
        conform_columns([schema.columns[at] for at in found], values, notices, schema.dialect)
    )
    cells: list[Numbers] = []
    for at, column in enumerate(schema.columns):
        if at not in found:
            cells.append(np.full(n_rows, np.nan if column.unused else schema.constants[at]))
            continue
        own = next(read)
        if missing.applies_to(column) and (blank := missing.among(np.asarray(own))).any():
            own = np.where(blank, np.nan, own)
        cells.append(own)
    return _of_columns(schema, cells)


def _of_columns(schema: Schema, columns: list[Numbers]) -> Table:
    """Make a table, as arrays where that takes no large copy: NumPy picks rows far more quickly."""
    n_rows = len(columns[0])
    small = n_rows * len(columns) <= COPIED_CELLS
    for at, column in enumerate(columns):
        if isinstance(column, pl.Series):
            needs_copy = column.n_chunks() > 1 or column.has_nulls()
            columns[at] = column if needs_copy and not small else column.to_numpy()
    return _checked(Table(schema, n_rows, columns))


def _checked(table: Table) -> Table:
    suspect = np.isinf(table.source.data).any() if table.sparse else not table.finite
    if suspect:
        for span in table.spans():
            infinite = np.isinf(table.cells(span))
            if infinite.any():
                row, column = np.argwhere(infinite)[0]
                name = table.schema.names[column]
                fault = f"of column {name!r} is infinite (inf), or was too large to be written."
                advice = remedy(
                    "Correct the value, leave the cell blank, or read the file with {missing}.",
                    missing=[str(table.cells(span)[row, column])],
                )
                raise row_error(span.start + row, fault, advice, column=name)
    return table
