"""The numbers of a table's rows, summed up for the check of its closing rows."""

from collections.abc import Sequence
from contextlib import suppress
from math import nan

import numpy as np
import polars as pl

from ceptron.data.numbers import mark_shown, plainly
from ceptron.io.layout.rows import Row

# These bound the work, however large the table.
EDGE_COLUMNS = 8  # that are followed at each side of it
KEPT_ROWS = 2000  # that are held as they are; a longer table has no known median
TAIL_ROWS = 300  # that are read with care, and show what a sample looks like


def followed(width: int) -> list[int]:
    """List the columns whose arithmetic is checked."""
    return [at for at in range(width) if at < EDGE_COLUMNS or at >= width - EDGE_COLUMNS]


def numbers_of(rows: Sequence[Row], width: int) -> np.ndarray:
    """Read rows as numbers, with NaN for any other cell. "3.1 ± 0.2" is 3.1."""
    found = np.empty((len(rows), width))
    for at in range(width):
        cells = [row[at].strip() for row in rows]
        with suppress(ValueError):  # plain numbers, which are the most
            found[:, at] = list(map(float, cells))
            continue
        marks = {mark_shown(cell) for cell in cells if "," in cell or "." in cell[-3:]}
        comma = "," in marks or ("." not in marks and "," in "".join(cells))
        found[:, at] = [_number(cell, comma) for cell in cells]
    return np.where(np.isfinite(found), found, nan)


def _number(cell: str, comma: bool) -> float:
    if cell and not cell[0].isalpha():
        with suppress(ValueError):
            return float(cell.replace(",", ".") if comma else cell)
        with suppress(ValueError):
            return float(plainly(cell.partition("±")[0].strip(), "," if comma else "."))
    return nan


def _moments(values: np.ndarray) -> np.ndarray:
    """Give each column's count, mean, sum of squared deviations, least and greatest value."""
    known = values == values
    n = np.count_nonzero(known, axis=0)
    where = known.all() or known  # which is several times quicker without blanks
    mean = values.sum(axis=0, where=where) / np.maximum(n, 1)
    ends = (own.reduce(values, axis=0, initial=nan) for own in (np.fmin, np.fmax))
    return np.array([n, mean, np.square(values - mean).sum(axis=0, where=where), *ends])


def _pooled(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Combine the moments of two parts (Chan, Golub and LeVeque, 1979)."""
    n, step = a[0] + b[0], b[1] - a[1]
    share = b[0] / np.maximum(n, 1)
    squares = a[2] + b[2] + step**2 * a[0] * share
    return np.array([n, a[1] + step * share, squares, np.fmin(a[3], b[3]), np.fmax(a[4], b[4])])


class Tally:
    """The numbers of the rows that have passed, in bounded memory."""

    def __init__(self, width: int) -> None:
        self.columns = followed(width)
        self.kept = np.empty((0, len(self.columns)))
        self.moments: np.ndarray | None = None  # in place of those, once they are too many

    @property
    def started(self) -> bool:
        return self.moments is not None or len(self.kept) > 0

    def add(self, rows: pl.DataFrame | Sequence[Row]) -> None:
        """Count more rows. Only plain numbers count, with either decimal mark."""
        if not len(rows):
            return
        if isinstance(rows, pl.DataFrame):
            columns = [rows.to_series(at) for at in self.columns]
        else:
            columns = [pl.Series([row[at] for row in rows], dtype=pl.String) for at in self.columns]
        if self.moments is None and len(self.kept) + len(rows) <= KEPT_ROWS:
            self.kept = np.vstack([self.kept, np.column_stack(list(map(_plain, columns)))])
            return
        with np.errstate(all="ignore"):
            more = np.column_stack([_moments(_plain(column)) for column in columns])
            before = _moments(self.kept) if self.moments is None else self.moments
            self.moments, self.kept = _pooled(before, more), self.kept[:0]


def _plain(column: pl.Series) -> np.ndarray:
    if column.dtype == pl.String:
        if not any(cell and cell.strip(" +-.,")[:1].isdigit() for cell in column[:TAIL_ROWS]):
            return np.full(len(column), nan)
        plain = column.cast(pl.Float64, strict=False)
        if plain.null_count() > column.null_count():
            plain = column.str.strip_chars(" %").str.replace(",", ".", literal=True)
        column = plain
    return column.cast(pl.Float64, strict=False).to_numpy()


class Summary:
    """The statistics of each column above each of some rising `ends`, along the first axis."""

    def __init__(self, values: np.ndarray, ends: np.ndarray, earlier: Tally) -> None:
        values, stops = np.vstack([earlier.kept, values]), np.add(ends, len(earlier.kept))
        above = np.arange(stops[0], stops[-1])[:, None, None] < stops[:, None]
        rest = np.where(above, values[stops[0] : stops[-1], None], nan)
        moments = _moments(values[: stops[0], None])
        if earlier.moments is not None:
            moments = _pooled(earlier.moments[:, None], moments)
        self.n, self.mean, squares, self.least, self.most = _pooled(moments, _moments(rest))
        self.variance, self.population = squares / (self.n - 1), squares / self.n
        self.sd = np.sqrt(self.variance)
        self.median = np.full(self.n.shape, nan)
        for at, n in enumerate(self.n.astype(int)) if earlier.moments is None else ():
            ranked, columns = np.sort(values[: stops[at]], axis=0), np.arange(len(n))
            self.median[at] = (ranked[(n - 1) // 2, columns] + ranked[n // 2, columns]) / 2


def last_digit(values: np.ndarray) -> np.ndarray:
    """Find the place of each number's last digit, such as 0.01, and 1 for a whole number."""
    flat = values.ravel()
    places = np.clip(np.floor(np.log10(np.abs(flat))), -290, 290) - np.arange(12)[:, None]
    units = np.minimum(10**places, 1)
    whole = np.abs(flat / units - np.round(flat / units)) <= 1e-14 * np.abs(flat / units)
    whole[-1] = True  # later digits depend on the order of a sum
    return np.where(flat == 0, 1, units[whole.argmax(axis=0), np.arange(len(flat))]).reshape(
        values.shape
    )
