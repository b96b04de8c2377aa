"""Whatever the user passes as X or y, as a numeric matrix or as columns."""

import sys
from collections.abc import Container
from datetime import date, time, timedelta
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, listing
from ceptron.data.axis import find_axis
from ceptron.data.numbers import unambiguous
from ceptron.data.text import BLANK_WORDS, TEXT_TYPES, Text

# A table or a column from any library: an array, a list, a sparse matrix, a data frame, a series.
Tabular: TypeAlias = Any
Numbers = np.ndarray | pl.Series  # one column
Values = np.ndarray | pl.Series | Text  # one column: an array of numbers, or anything else


def is_sparse(data: Tabular) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data)


def as_frame(data: Tabular) -> Tabular:
    """Wrap a data frame of any library for narwhals. Anything else gives None."""
    if isinstance(data, np.ndarray | list | tuple):
        return None
    import narwhals as nw

    try:
        frame = nw.from_native(data, pass_through=True)
    except nw.exceptions.DuplicateError:
        names = list(getattr(data, "column_names", data.columns))
        repeated = sorted({str(name) for name in names if names.count(name) > 1})
        raise CeptronError(
            f"Column names must be unique, but {listing(repeated)} repeat. Rename them."
        ) from None
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    return frame if isinstance(frame, nw.DataFrame) else None


def as_matrix(data: Tabular) -> Tabular:
    """Turn `data` into a 2-D array or a CSR matrix."""
    try:
        matrix = data.tocsr() if is_sparse(data) else as_array(data)
    except ValueError:
        raise CeptronError(
            "The rows of X differ in length. Give every row one value per column."
        ) from None
    _refuse_complex(matrix)
    if matrix.ndim != 2:
        raise CeptronError(
            f"Expected 2D array, got {matrix.ndim}D array instead: X needs one row per example. "
            "Reshape your data with X.reshape(-1, 1) if it is a single feature, "
            "or X.reshape(1, -1) if it is a single row."
        )
    return matrix


def as_array(data: Tabular) -> np.ndarray:
    if isinstance(data, np.ma.MaskedArray) and data.dtype.kind in "biuf":
        return np.ma.filled(data.astype(float), np.nan)
    array = np.asarray(data)
    if array.dtype.kind == "U" and isinstance(data, list | tuple):
        return np.array(data, dtype=object)  # NumPy has spelled its numbers and blanks as text
    return array


def is_blank(value: object) -> bool:
    """Tell whether a value is None, NaN, NaT or pandas' NA, whose comparisons are not booleans."""
    same = value == value
    return value is None or not isinstance(same, bool | np.bool_) or not same


def from_array(array: np.ndarray) -> np.ndarray | pl.Series:
    """Turn one column into a series, unless it holds only numbers."""
    _refuse_complex(array)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind in "mM":
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))
    cells = [cell if type(cell) is str or not is_blank(cell) else None for cell in array.tolist()]
    kinds = set(map(type, cells)) - {type(None)}
    if all(issubclass(kind, int | float | np.number | np.bool_) for kind in kinds):
        return np.array(cells, dtype=float)
    if kinds == {str} or (len(kinds) == 1 and issubclass(kinds.pop(), date | time | timedelta)):
        return pl.Series(cells)
    words = [
        cell
        if cell is None
        else unambiguous(str(cell))
        if isinstance(cell, Real)
        else as_word(cell)
        for cell in cells
    ]
    return pl.Series(words, dtype=pl.String)


def as_word(cell: object) -> str:
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def from_series(values: Values, categories: Container[str] | None = None) -> Values:
    """Turn a series of text into `Text`, and leave any other column as it is.

    "NA" and the like are blanks, unless they are among a model's `categories` or an Enum's.
    """
    if isinstance(values, pl.Series) and values.dtype in TEXT_TYPES:
        if categories is None and isinstance(values.dtype, pl.Enum):
            categories = set(values.dtype.categories) - {""}
        return Text.of(values, categories or ())
    return values


class Columns:
    """The user's X, one column at a time."""

    def __init__(self, data: Tabular) -> None:
        # polars needs no adapter, which would add a tenth to the start of a small prediction.
        is_polars = isinstance(data, pl.DataFrame)
        self.frame = data if is_polars else as_frame(data)
        self.source = as_matrix(data) if self.frame is None else self.frame
        self.numeric = self.frame is None and self.source.dtype.kind in "biuf"  # a plain matrix
        self._labels = [] if self.frame is None else self.frame.columns
        self.keys = list(map(str, self._labels))  # whatever their type
        self.worded = any(isinstance(label, str) for label in self._labels)
        self.names = self.keys if self.worded or _are_an_axis(self._labels) else None

    def __getitem__(self, at: int) -> Values:
        return self.values(at)

    def values(self, at: int, categories: Container[str] | None = None) -> Values:
        """Return a column, with any text as `Text`. Its `categories` are never blanks."""
        return from_series(self.column(at), categories)

    def column(self, at: int) -> np.ndarray | pl.Series:
        """Return a column as it is: an array of numbers, or a series of anything else."""
        if self.frame is not None:
            column = self.frame.get_column(self._labels[at])
            return column if isinstance(column, pl.Series) else _from_narwhals(column)
        if is_sparse(self.source):
            return self.source[:, [at]].toarray()[:, 0]
        return from_array(self.source[:, at])


def _are_an_axis(labels: list[object]) -> bool:
    """Tell whether numbers name their columns, as wavelengths do, and do not just count them."""
    if not all(isinstance(label, Real) for label in labels):
        return False
    axis = find_axis([str(label) for label in np.sort(np.array(labels))])
    return bool(axis and axis.measured)


def _from_narwhals(series: Tabular) -> np.ndarray | pl.Series:
    import narwhals as nw

    if series.implementation.is_polars():
        return series.to_native()
    if str(getattr(series.to_native(), "dtype", "")).startswith("period["):  # of pandas
        return from_array(series.to_native().dt.start_time.to_numpy())
    if series.dtype == nw.Datetime and series.dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if series.dtype in (nw.Categorical, nw.Enum):
        cells = from_array(np.array(series.to_list(), dtype=object))
        return Text.of(pl.Series(cells), BLANK_WORDS).to_series(categorical=True)
    return from_array(np.asarray(series.to_numpy()))


def _refuse_complex(array: np.ndarray) -> None:
    if array.dtype.kind == "c":
        raise CeptronError(
            "Complex data not supported. Pass the real and imaginary parts as separate columns."
        )
