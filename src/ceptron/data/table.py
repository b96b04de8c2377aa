"""A table of cells, served in blocks of rows so that no second copy of it is ever made."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ceptron.base import limits
from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError, Notice, listing, suggestion
from ceptron.data.columns import describe, locate, to_cells
from ceptron.data.schema import UNSEEN, Schema
from ceptron.data.sources import (
    Cells,
    Values,
    as_frame,
    as_matrix,
    from_array,
    from_frame,
    from_series,
    is_sparse,
)

BLOCK_CELLS = 1 << 18
COPIED_CELLS = 10_000_000
FOLD = 16  # rows

RowIndex = slice | np.ndarray


@dataclass(frozen=True)
class Table:
    schema: Schema
    n_rows: int
    source: Any  # a numeric array, a CSR matrix, or a list with the cells of each column

    @classmethod
    def of(cls, cells: np.ndarray, schema: Schema | None = None) -> "Table":
        return cls(schema or Schema.numbered(cells.shape[1]), len(cells), cells)

    @property
    def sparse(self) -> bool:
        return is_sparse(self.source)

    def cells(self, rows: RowIndex) -> np.ndarray:
        """Rows x columns, in float32 or float64. It may be a view of the user's data."""
        if isinstance(self.source, list):
            parts = [column[rows] for column in self.source]
            arrays = [part if isinstance(part, np.ndarray) else part.to_numpy() for part in parts]
            return np.array(
                arrays, np.float32 if all(one.dtype == np.float32 for one in arrays) else float
            ).T
        block = self.source[rows].toarray() if self.sparse else self.source[rows]
        return block if block.dtype in (np.float32, np.float64) else block.astype(float)

    @cached_property
    def extremes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each column's least and greatest cell, or NaN if it has a blank.

        Most checks need no more than this.
        """
        width = len(self.schema.columns)
        if isinstance(self.source, list) and self.n_rows > 1000:
            columns = (np.asarray(column) for column in self.source)
            return tuple(np.array([(column.min(), column.max()) for column in columns], float).T)
        low, high = np.full(width, np.inf), np.full(width, -np.inf)
        for span in self.spans():
            cells = self.cells(span)
            fold = FOLD if cells.flags.c_contiguous and len(cells) % FOLD == 0 else 1
            wide = cells.reshape(-1, fold * width)  # NumPy is slow down a narrow table
            low = np.minimum(low, wide.min(axis=0).reshape(fold, width).min(axis=0))
            high = np.maximum(high, wide.max(axis=0).reshape(fold, width).max(axis=0))
        return low, high

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.extremes).all())

    def spans(self, count: int | None = None, width: int = 0) -> Iterator[slice]:
        """Slices that cover `count` rows in blocks of a modest size, even at `width` values
        a row.
        """
        size = max(1, BLOCK_CELLS // max(width, len(self.schema.columns)) // FOLD) * FOLD
        count = self.n_rows if count is None else count
        return (slice(first, min(first + size, count)) for first in range(0, count, size))


def learn_table(data: Any, notices: list[Notice]) -> Table:
    """Decide what each column of `data` is."""
    matrix, names, n_rows, width, fetch = _open(data)
    if not n_rows or not width:
        raise CeptronError(
            f"The table is empty: found {n_rows} sample(s) and {width} feature(s) "
            f"(shape=({n_rows}, {width})) while a minimum of 1 is required. "
            "Give at least one row and one column besides the target."
        )
    limits.enforce(width, limits.COLUMNS, "columns", "Select or combine columns first.")
    if matrix is not None:
        return _checked(Table(Schema.numbered(width), n_rows, matrix))
    columns, cells = [], []
    for position, name in enumerate(names or Schema.numbered(width).names):
        values = from_series(fetch(position))
        columns.append(describe(name, values, notices))
        cells.append(to_cells(columns[-1], values, notices))
    return _checked(
        Table(Schema(tuple(columns), named=names is not None), n_rows, _as_arrays(cells))
    )


def conform_table(
    data: Any, schema: Schema, notices: list[Notice], reader: str = "the model"
) -> Table:
    """Read `data` as the training table was read."""
    matrix, names, n_rows, width, fetch = _open(data)
    if names is not None and schema.named:
        positions = find_features(schema, names)
    elif width == len(schema.columns):
        positions = list(range(width))
    else:
        raise CeptronError(
            f"X has {width} features, but {reader} is expecting {len(schema.columns)} features as "
            "input. Pass the same columns as in training, in the same order."
        )
    if matrix is not None and schema.all_numbers:
        return _checked(Table(schema, n_rows, matrix))
    cells = [
        to_cells(column, fetch(at), notices)
        for column, at in zip(schema.columns, positions, strict=True)
    ]
    return _checked(Table(schema, n_rows, _as_arrays(cells)))


def find_features(schema: Schema, names: list[str]) -> list[int]:
    positions = locate(schema.names, names)
    exact = set(schema.names)
    absent = [
        wanted
        for wanted, at in zip(schema.names, positions, strict=True)
        if at == UNSEEN
        or (names[at] != wanted and names[at] in exact)  # 'T' is not 't' when the model has both
    ]
    if absent:
        hint = suggestion(absent[0], (name for name in names if name not in exact))
        raise CeptronError(
            f"The model needs columns that the table lacks: {listing(absent)}.{hint} Add or "
            "rename them."
        )
    return positions


def _open(data: Any) -> tuple[Any, list[str] | None, int, int, Callable[[int], Values]]:
    """(the matrix if it is all numbers, the column names if there are any, rows, columns, a column
    by position)
    """
    if (frame := as_frame(data)) is not None:
        labels = frame.columns
        names = (
            [str(label) for label in labels]
            if any(isinstance(label, str) for label in labels)
            else None
        )
        return (
            None,
            names,
            len(frame),
            len(labels),
            lambda position: from_frame(frame, labels[position]),
        )
    matrix = as_matrix(data)
    n_rows, width = matrix.shape
    return (
        matrix if matrix.dtype.kind in "biuf" else None,
        None,
        n_rows,
        width,
        partial(_matrix_column, matrix),
    )


def _as_arrays(columns: list[Cells]) -> list[Cells]:
    """NumPy picks rows far more quickly than polars.

    In a large table, only what needs no copy is converted.
    """
    small = len(columns) * len(columns[0]) <= COPIED_CELLS
    return [
        one
        if isinstance(one, np.ndarray)
        or not (small or (one.n_chunks() == 1 and not one.has_nulls()))
        else one.to_numpy()
        for one in columns
    ]


def _matrix_column(matrix: Any, position: int) -> Values:
    return from_array(
        matrix[:, [position]].toarray()[:, 0] if is_sparse(matrix) else matrix[:, position]
    )


def _checked(table: Table) -> Table:
    if not np.isinf(table.source.data).any() if table.sparse else table.finite:
        return table
    for span in table.spans():
        infinite = np.isinf(table.cells(span))
        if infinite.any():
            row, column = np.argwhere(infinite)[0]
            raise CeptronError(
                f"Row {span.start + row + 1} of column {table.schema.names[column]!r} is infinite "
                "(inf). Correct the value, or leave the cell blank."
            )
    return table
