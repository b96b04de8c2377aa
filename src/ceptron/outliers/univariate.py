"""Univariate outliers: values far from all the others in their column. No model is needed."""

import numpy as np

from ceptron.base.errors import figure
from ceptron.base.quantiles import IQR_PER_DEVIATION, quantiles
from ceptron.data.dataset import Dataset
from ceptron.data.profile import Profile, evenly
from ceptron.outliers.suspect import Suspect

LEAST_ROWS, SAMPLE_ROWS = 15, 2000  # fewer show no tail; more would hardly move a fence
MOST_SHARE = 0.02  # of the rows; any more are part of the distribution
ROBUST_ROWS = 1000  # from here on, an outlying input costs a classifier no more than its own row
GAP, LIGHT_TAIL = 2.2, 12  # as ratios: to the next value, and of that one to the median


def most_faults(n_rows: int) -> int:
    """Bound how many of so many rows can be faults, and not part of the distribution."""
    return max(1, round(MOST_SHARE * n_rows), min(n_rows // 25, 3))


def isolated(sizes: np.ndarray) -> np.ndarray:
    """Tell which few of these positive values stand above a wide gap, beyond a light tail."""
    if len(sizes) < LEAST_ROWS:
        return np.zeros(len(sizes), bool)
    top = np.sort(sizes)[::-1][: most_faults(len(sizes)) + 1]
    gaps = (top[:-1] > GAP * top[1:]) & (top[1:] <= LIGHT_TAIL * np.median(sizes))
    return sizes > top[1:][gaps].min(initial=np.inf)


def univariate_outliers(data: Dataset) -> list[Suspect]:
    """Find the rows with a value far from all others in its column or target.

    Such a target is influential, and so is an input that outweighs the rest of its column. A row
    that is extreme in both may well be true, as a strong standard is.
    """
    if len(data.rows) < LEAST_ROWS:
        return []
    table, columns = data.table, data.kind.level_columns
    profile = Profile(table, data.rows)
    sample = table.cells(evenly(profile.sample_rows, SAMPLE_ROWS))[:, columns]
    fences = _Fences(sample, np.array(profile.extremes)[:, columns])
    cells = np.empty((len(data.rows), len(fences.columns)))
    for span in table.spans(len(data.rows)) if cells.size else ():
        cells[span] = table.cells(data.rows[span])[:, columns[fences.columns]]
    inputs = fences.outliers(cells, [table.schema.names[at] for at in columns])

    targets = {}
    if data.labels.task == "regression":
        y = data.y
        fences = _Fences(y, np.array([np.fmin.reduce(y), np.fmax.reduce(y)]))
        targets = fences.outliers(y[:, fences.columns], list(data.labels.names))

    few = len(inputs | targets) <= most_faults(len(data.rows))
    sensitive = data.labels.task == "regression" or len(data.rows) < ROBUST_ROWS
    suspects = []
    for at, (deviations, reason) in (inputs | targets).items():
        influential = (
            at not in inputs if at in targets else sensitive and deviations**2 > len(data.rows)
        )
        row = int(data.positions(data.rows[at : at + 1])[0])
        suspects.append(
            Suspect(row, 1 + float(np.log2(deviations)), reason, bool(few and influential))
        )
    return suspects


class _Fences:
    """Bounds far beyond the inner values, for each column that has light tails and passes them."""

    def __init__(self, sample: np.ndarray, extremes: np.ndarray) -> None:
        outer = (most_faults(len(sample)) + 0.5) / len(sample)
        levels = np.array([outer, 0.25, 0.5, 0.75, 1 - outer])
        low, lower, median, upper, high = quantiles(sample, None, levels)
        with np.errstate(over="ignore", invalid="ignore"):
            reach = np.maximum(2 * (high - low), 8 * np.array([lower - low, high - upper]))
            passed = (extremes[0] < low - reach[0]) | (extremes[1] > high + reach[1])
            self.columns = np.flatnonzero(
                passed & (upper > lower) & (high - low < 6 * (upper - lower))
            )
        self._terms = np.array([low, high, *reach, median, upper - lower]).T[self.columns]

    def outliers(self, values: np.ndarray, names: list[str]) -> dict[int, tuple[float, str]]:
        """Map each outlying row of `values` to its deviations from the median, and to words."""
        found: dict[int, tuple[float, str]] = {}
        for column, x, terms in zip(self.columns, values.T, self._terms, strict=True):
            low, high, below, above, median, spread = terms
            with np.errstate(over="ignore"):
                excess = np.maximum((low - x) / below, (x - high) / above)
                deviations = np.minimum(np.abs(x - median) / spread * IQR_PER_DEVIATION, 1e100)
            if ((excess > 0.4) & (excess <= 1)).any():  # a long tail, and no gap
                continue
            for at in np.flatnonzero(excess > 1).tolist():
                reason = (
                    f"{names[column]!r} is {figure(x[at])}, where nearly all rows have "
                    f"{figure(low)} to {figure(high)}"
                )
                found[at] = max(found.get(at, (0, "")), (float(deviations[at]), reason))
        return found
