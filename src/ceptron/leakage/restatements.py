"""The search for columns from which a target follows, alone or together.

Each function takes shuffled rows: `x` is rows x columns with NaN for a blank, and `y` has no blank.
"""

from typing import Literal, NamedTuple

import numpy as np

# Shares of the target's variance that a column may leave unexplained.
NEAR = 0.02  # noise of a seventh of its deviation
NEAR_SUM = 0.005  # less for several columns, which have more freedom to fit
EXACT = 1e-7  # above what float32 and seven printed digits leave
SLIPS = 0.04  # of the rows, which may have been typed or corrected by hand
ROWS_PER_LEVEL = 4  # with fewer, the levels of a column could match classes by chance
LEAST_SIDE = 5  # rows on each side of a border, by which its gap is measured
# Times the usual spacing, about a border and across it. A cut through one population gives 1, and
# seldom passes either limit.
TROUGH, WIDE_GAP = 3.0, 9.0
TOUCHING = 0.02  # of the distance between the quartiles; classes that lie apart leave more
ORDERED_VALUES = 100  # so many are not in perfect order by chance, however good a sensor is
MOST_ALONE, MOST_PARTS = 16, 12  # more columns than these are an instrument, or a model

Way = Literal["alone", "blank", "together"]


class Restatement(NamedTuple):
    """Some columns, by position, and how closely they give the target."""

    columns: tuple[int, ...]
    way: Way = "alone"
    miss: float = 0.0  # the share of the variance that is left, or 0 if that is only rounding
    cut: bool = False  # the target's values are ranges of the column
    weighted: bool = False  # the columns need factors or powers, as the inputs of a model do


def ranks(values: np.ndarray) -> np.ndarray:
    """Rank the values, equal ones alike, about a mean of 0."""
    ordered = np.sort(values)
    both = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
    return both / len(values) - 1


def unit_columns(x: np.ndarray) -> np.ndarray:
    """Give each column a mean of 0 and a length of 1, or all zeros. A blank becomes 0."""
    known = ~np.isnan(x)
    x = np.where(known, x, 0)
    x = x / np.abs(x).max(axis=0).clip(1e-300)  # so that no square overflows
    x = (x - x.sum(axis=0) / known.sum(axis=0).clip(1)) * known
    lengths = np.sqrt(np.square(x).sum(axis=0))
    return x / np.where(lengths > 1e-12, lengths, np.inf)


def by_blanks(x: np.ndarray, y: np.ndarray, classes: bool) -> list[Restatement]:
    """Find the columns that are blank for some classes, or for one end of a number, and only so."""
    blank, found = np.isnan(x), []
    counts = blank.sum(axis=0)
    rarer = np.minimum(counts, len(y) - counts)
    if not len(some := np.flatnonzero(rarer >= LEAST_SIDE)):
        return []
    if classes:
        members = (y == np.unique(y)[:, None]).astype(float)
        within = members @ blank[:, some]
        wrong = np.minimum(within, members.sum(axis=1)[:, None] - within).sum(axis=0)
        return [Restatement((at,), "blank") for at in some[wrong <= SLIPS * rarer[some]].tolist()]
    for at in some.tolist():
        without, known = y[blank[:, at]], y[~blank[:, at]]
        if without.max() < known.min() or known.max() < without.min():
            found.append(Restatement((at,), "blank"))
    return found


def by_codes(x: np.ndarray, y: np.ndarray, words: np.ndarray, n_units: int) -> list[Restatement]:
    """Find the columns with a class for each level. `words` marks those of categories."""
    _, y, sizes = np.unique(y, return_inverse=True, return_counts=True)
    most = min(n_units, len(y)) / ROWS_PER_LEVEL
    if len(sizes) > most or len(y) - sizes.max() < LEAST_SIDE:
        return []
    order = np.argsort(x, axis=0)
    ordered, along = np.take_along_axis(x, order, axis=0), y[order]
    same = ordered[1:] == ordered[:-1]
    n_pairs, levels = same.sum(axis=0), 1 + (ordered[1:] > ordered[:-1]).sum(axis=0)
    # Rows of one level are compared in pairs, so that each slip spoils two.
    chance = 1 - np.square(sizes / len(y)).sum()
    pure = (same & (along[1:] != along[:-1])).sum(axis=0) <= 2 * SLIPS * chance * n_pairs
    # A measurement has many levels, and they keep to their classes if those lie well apart.
    few = (levels <= most) & (words | (levels <= 2 * len(sizes)))
    whole = pure & few & (levels > 1) & (n_pairs >= len(y) / 2)
    found = [
        Restatement((at,))
        for at in np.flatnonzero(whole).tolist()
        if np.ptp(y[~np.isnan(x[:, at])])  # or else only its blanks tell
    ]
    return found or _by_indicators(x, y, np.flatnonzero(levels == 2))


def _by_indicators(x: np.ndarray, y: np.ndarray, binary: np.ndarray) -> list[Restatement]:
    """Find columns that each mark one class, if they leave at most one class unmarked."""
    if len(binary) < max(y.max(), 2):
        return []
    marks = unit_columns(x[:, binary]).T @ unit_columns(np.eye(y.max() + 1)[y])
    exact = np.abs(marks) > 1 - EXACT
    if exact.any(axis=0).sum() < y.max():
        return []
    return [Restatement(tuple(binary[exact.any(axis=1)]), "together")]


def by_order(x: np.ndarray, y: np.ndarray, classes: bool) -> list[Restatement]:
    """Find the columns whose order fixes the target: its other units, its score or its bins."""
    order = np.argsort(x, axis=0)
    ordered = np.take_along_axis(x, order, axis=0)
    known = ~np.isnan(ordered[1:])
    n_steps = known.sum(axis=0)
    if classes:
        sizes = np.bincount(y.astype(np.int64))
        changes = ((y[order[1:]] != y[order[:-1]]) & known).sum(axis=0)
        rough = (changes - np.count_nonzero(sizes) + 1) / n_steps.clip(1)
        signs = rough <= SLIPS * (1 - np.square(sizes / len(y)).sum())
    else:
        placed = ranks(y)
        steps = (np.square(np.diff(placed[order], axis=0)) * known).sum(axis=0)
        rough = steps / (2 * placed.var() * n_steps.clip(1))
        along = x[np.argsort(y)]
        n_borders = (ordered[1:] > ordered[:-1]).sum(axis=0)
        changes = ((along[1:] > along[:-1]) | (along[1:] < along[:-1])).sum(axis=0)
        binned = (changes <= n_borders) & (n_borders < len(y) / ROWS_PER_LEVEL) & (n_borders > 0)
        signs = (rough < 10 * NEAR) | binned  # skewed values may be closer than their ranks
    signs &= n_steps >= len(y) / 2
    likeliest = np.flatnonzero(signs)[np.argsort(rough[signs])][:MOST_ALONE]
    found = []
    for at in likeliest:
        rows = order[: n_steps[at] + 1, at]
        values, target = x[rows, at], y[rows]
        if values[0] < values[-1] and target.min() < target.max():
            found.append((_as_score if classes else _as_number)(at, values, target))
    return list(filter(None, found))


def _as_score(at: int, values: np.ndarray, y: np.ndarray) -> Restatement | None:
    """Measure how rising `values` part the classes: by cuts, or as codes with noise."""
    _, y, sizes = np.unique(y, return_inverse=True, return_counts=True)
    if len(y) - sizes.max() < LEAST_SIDE:
        return None
    if _is_cut(values, y):
        return Restatement((at,), cut=True)
    unit = unit_columns(values)
    miss = 1 - (np.square(np.bincount(y, unit)) / sizes).sum()
    return Restatement((at,), miss=max(float(miss), EXACT))


def _as_number(at: int, values: np.ndarray, y: np.ndarray) -> Restatement | None:
    """Measure how closely rising `values` follow a number."""
    placed = ranks(values), ranks(y)
    sign = np.sign(placed[0] @ placed[1])
    apart = np.abs(placed[0] - sign * placed[1])
    sound = apart <= np.sort(apart)[int((1 - SLIPS / 2) * len(y)) - 1]
    pairs = [placed, (values, y)]
    if values[0] > 0:
        pairs.append((np.log(values), y))
    if y.min() > 0:
        pairs.append((values, np.log(y)))
    in_order, *in_value = (
        1 - float(unit_columns(one[sound]) @ unit_columns(other[sound])) ** 2
        for one, other in pairs
    )
    along = sign * y[np.lexsort((sign * y, values))]
    if (along[1:] >= along[:-1]).all():  # one is a monotone function of the other, but for ties
        by_y = np.argsort(y)
        n_values = min(len(np.unique(values)), len(np.unique(y)))
        if n_values >= ORDERED_VALUES or _is_cut(y[by_y], values[by_y]):
            return Restatement((at,))
        if min(in_value) >= EXACT and _is_cut(values, y):
            return Restatement((at,), cut=True)
    if min(in_value) < EXACT:
        return Restatement((at,))
    miss = max(min(in_order, *in_value), EXACT)
    return Restatement((at,), miss=miss) if miss < NEAR else None


def _is_cut(values: np.ndarray, levels: np.ndarray) -> bool:
    """Tell whether the levels are ranges of the rising `values`, with no gaps between them."""
    borders = np.flatnonzero(levels[1:] != levels[:-1]) + 1
    if len(borders) >= min(len(np.unique(levels)), len(values) / 2):
        return False
    if (values[borders] == values[borders - 1]).any():
        return False
    distinct = np.unique(values / 2)  # so that no difference overflows
    borders = np.searchsorted(distinct, values[borders] / 2)
    side, gaps = min(LEAST_SIDE, len(distinct) // 4), np.diff(distinct)
    ends = np.concatenate([[0], borders, [len(distinct)]])
    narrow, touching = [], TOUCHING * (distinct[-1 - len(gaps) // 4] - distinct[len(gaps) // 4])
    for start, border, stop in zip(ends, borders, ends[2:], strict=False):
        usual = [
            np.median(own)
            for own in (gaps[start : border - 1], gaps[border : stop - 1])
            if len(own)
        ]
        if usual:
            about = gaps[max(border - side - 1, 0) : border + side]
            trough = about.mean() * np.log(2) > TROUGH * max(usual)  # log 2: a median to a mean
            beside = (about.sum() - gaps[border - 1]) / max(len(about) - 1, 1)
            gap = gaps[border - 1]
            narrow.append(gap < touching or (not trough and gap < WIDE_GAP * beside))
    return 2 * sum(narrow) > len(narrow)


def by_arithmetic(x: np.ndarray, y: np.ndarray) -> Restatement | None:
    """Find columns whose sum, difference, product or ratio is the target."""
    found = _by_sum(x, y, False)
    if found is None and (y > 0).mean() > 0.5:
        positive = y > 0
        logs = np.log(np.where(x > 0, x, np.nan))
        return _by_sum(logs[positive], np.log(y[positive]), True)
    return found


def _by_sum(x: np.ndarray, y: np.ndarray, logs: bool) -> Restatement | None:
    """Fit the target by least squares, and if that is all but exact, keep the columns it needs."""
    blank, columns = np.isnan(x), np.arange(x.shape[1])
    if blank.any():  # the fullest columns, as long as they leave half of the rows whole
        columns = np.argsort(blank.sum(axis=0), kind="stable")
        spoiled = np.logical_or.accumulate(blank[:, columns], axis=1).sum(axis=0)
        columns = columns[spoiled <= len(y) / 2]
        whole = ~blank[:, columns].any(axis=1)
        x, y = x[whole], y[whole]
    if len(columns) < 2 or len(y) < 4 * LEAST_SIDE:
        return None
    unit = unit_columns(np.column_stack([x[:, columns], y]))
    if len(columns) > len(y) / 3:  # more would fit anything
        likeliest = np.argsort(-np.abs(unit[:, -1] @ unit[:, :-1]))[: len(y) // 3]
        columns, unit = columns[likeliest], unit[:, [*likeliest, -1]]
    misses = np.abs(_fit(unit)[2])
    if misses @ misses > 100 * NEAR_SUM or not unit[:, -1].any():  # too much for a few slips
        return None
    sound = misses <= 2 * np.sort(misses)[int((1 - SLIPS) * len(y))]
    x, y = x[sound], y[sound]
    if y.min() == y.max():
        return None
    columns = columns[_needed(unit_columns(np.column_stack([x[:, columns], y])))]
    return _as_sum(columns, x[:, columns], y, logs) if 1 < len(columns) <= MOST_PARTS else None


def _fit(unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit the last column. Return the inverse of the Gram matrix, the weights and the misses."""
    x, y = unit[:, :-1], unit[:, -1]
    inverse = np.linalg.inv(x.T @ x + EXACT / 100 * np.eye(x.shape[1]))
    weights = inverse @ (y @ x)
    return inverse, weights, y - x @ weights


def _needed(unit: np.ndarray) -> np.ndarray:
    """Drop one column after another, for as long as the fit of the last stays as good."""
    inverse, weights, misses = _fit(unit)
    miss = misses @ misses * len(unit) / (len(unit) - len(weights))
    kept = np.full(len(weights), miss < NEAR_SUM)
    while kept.any():
        costs = np.where(kept, np.square(weights) / inverse.diagonal().clip(1e-300), np.inf)
        at = costs.argmin()
        if costs[at] > 25 * miss / len(unit) + EXACT:  # five standard errors
            break
        along = inverse[at] / inverse[at, at]
        weights, inverse = weights - along * weights[at], inverse - np.outer(along, inverse[at])
        kept[at] = False
    return kept


def _as_sum(columns: np.ndarray, x: np.ndarray, y: np.ndarray, logs: bool) -> Restatement | None:
    """Tell a plain sum, which may be rounded or a little off, from a formula with factors."""
    both = np.column_stack([x, y])
    unit, sizes = unit_columns(both), np.abs(both).max(axis=0)
    _, weights, misses = _fit(unit)
    miss, lengths = float(misses @ misses), (unit * (both / sizes)).sum(axis=0)
    factors = np.log(np.abs(weights).clip(1e-300) / lengths[:-1]) - np.log(sizes[:-1])
    if logs:
        powers = np.exp(factors) * lengths[-1] * sizes[-1]
        plain = bool((np.abs(powers - powers.round().clip(1, 3)) < 0.03).all())
    else:
        plain = bool(np.ptp(factors) < 0.03)
    values = np.exp(both) if logs else both
    steps = np.array([_step(own) for own in values.T])
    if logs:  # where a step counts for more in a small value
        steps = np.sqrt(np.square(steps / values).mean(axis=0))
    steps = steps / sizes / lengths
    # Rounding to a step has a variance of a twelfth of its square; twice that allows for chance.
    rounding = np.square(np.append(weights * plain, 1) * steps).sum() * len(y) / 6
    exact = miss < max(EXACT, min(rounding, NEAR_SUM if plain else NEAR_SUM / 50))
    if not exact and not plain:
        return None
    return Restatement(tuple(sorted(columns)), "together", 0 if exact else miss, weighted=not plain)


def _step(values: np.ndarray) -> float:
    """Find the power of ten to which the values were rounded, or 0 if they have seven digits."""
    steps = 10 ** (np.floor(np.log10(np.abs(values).max())) - np.arange(6))
    counts = values[:, None] / steps.clip(1e-300)
    whole = (np.abs(counts - counts.round()) < 0.02).all(axis=0)
    return float(steps[whole].max(initial=0))
