"""Whatever the user passes as X or y, as a numeric matrix or as a list of columns."""

import sys
from datetime import date, time
from typing import Any

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, listing
from ceptron.data.text import spell

Values = np.ndarray | pl.Series  # one column: an array of numbers, or a series of anything


def is_sparse(data: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data)


def as_frame(data: Any) -> Any:
    """`data` as a narwhals frame, or None if it is no dataframe."""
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


def as_matrix(data: Any) -> Any:
    """A 2-D array or a CSR matrix."""
    if is_sparse(data):
        matrix = data.tocsr()
    else:
        try:
            matrix = as_array(data)
        except ValueError:
            raise CeptronError(
                "The rows of X differ in length. Give every row one value per column."
            ) from None
    if matrix.dtype.kind == "c":
        raise CeptronError(
            "Complex data not supported. Pass the real and imaginary parts as separate columns."
        )
    if matrix.ndim != 2:
        raise CeptronError(
            f"Expected 2D array, got {matrix.ndim}D array instead: X needs one row per example. "
            "Reshape your data "
            "with X.reshape(-1, 1) if it is a single feature, or X.reshape(1, -1) if it is a "
            "single row."
        )
    return matrix


def as_array(data: Any) -> np.ndarray:
    if isinstance(data, np.ma.MaskedArray) and data.dtype.kind in "biuf":
        return np.ma.filled(data.astype(float), np.nan)
    array = np.asarray(data)
    # NumPy would spell the numbers and blanks of a mixed list as text.
    return (
        np.array(data, dtype=object)
        if array.dtype.kind == "U" and isinstance(data, list | tuple)
        else array
    )


def is_blank(value: Any) -> bool:
    """None, NaN, NaT and pandas' NA, whose comparisons are not booleans."""
    return value is None or not isinstance(same := value == value, bool | np.bool_) or not same


def from_array(array: np.ndarray) -> Values:
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind == "c":
        return as_matrix(array)
    if array.dtype.kind in "mM":
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))
    cells = [None if is_blank(cell) else cell for cell in array.tolist()]
    kinds = {type(cell) for cell in cells if cell is not None}
    if all(issubclass(kind, int | float | np.number | np.bool_) for kind in kinds):
        return np.array(cells, dtype=float)
    if len(kinds) == 1 and issubclass(kinds.pop(), date | time):
        return pl.Series(cells)
    return pl.Series(
        [None if c is None else c.decode() if isinstance(c, bytes) else str(c) for c in cells],
        dtype=pl.String,
    )


def from_frame(frame: Any, name: Any) -> Values:
    import narwhals as nw

    series = frame.get_column(name)
    if frame.implementation.is_polars():
        return series.to_native()
    if series.dtype == nw.Datetime and series.dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if series.dtype in (nw.Categorical, nw.Enum):
        return spell(pl.Series(from_array(np.array(series.to_list(), dtype=object)))).cast(
            pl.Categorical
        )
    return from_array(np.asarray(series.to_numpy()))
