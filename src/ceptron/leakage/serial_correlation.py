"""Serial correlation: a held-out row's neighbours in time were fitted, and are like it.

See Roberts and others (2017), "Cross-Validation Strategies for Data with Temporal, Spatial,
Hierarchical, or Phylogenetic Structure".
"""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.evaluation import splits
from ceptron.leakage.leak import Leak, on_all_rows, split_anew, with_groups
from ceptron.leakage.likeness import (
    MOST_COLUMNS,
    are_measured,
    distinct_rows,
    level_means,
    numbers_of,
    originals,
    residuals,
    targets_of,
    whitening,
)
from ceptron.leakage.orders import Order, are_bunched, are_sorted, as_set, orders_of
from ceptron.leakage.probe import Probe

LEAST_ROWS = 40  # with fewer, chance alone gives a correlation of a half
LEAST_GROUPS = 100  # fewer are all needed for the score, unless a date shows their order
STRETCH = 16  # neighbouring rows, which a sample keeps together
TEST_ROWS, PROBE_ROWS = 1600, (320, 720)  # bound the time; the probe gets a quarter of the table
SURE, HINT = 3.1, 1.3  # standard errors, which chance passes once in 1,000 tries, and once in 10
PIECES = 8  # of the order, that each get their own mean or trend
MOST_TRENDS = 50  # along a sorted target, which the inputs may follow in any curve
ALIKE = 0.3  # the least serial correlation that matters
SHORT_MEMORY = 0.55  # a serial correlation that has faded after a few rows
FLATTERING = 1.25  # a ratio of squared errors, so 12% in the RMSE
NEGLIGIBLE = 0.02  # of the target's variance
LEAST_BLOCKS = 20  # so that the score's interval is of some use
FOLDS = 3  # of the probe

Held = Literal["later", "blocks"]


def with_later_rows_held(data: Dataset) -> Dataset:
    """Split by the first order that the rows depend on, and in which random folds would flatter."""
    rows = distinct_rows(data)
    if len(rows) < LEAST_ROWS:
        return data
    for order in orders_of(data):
        in_order = rows
        if order.clock is not None:  # ties are broken at random, since the file may be sorted
            ties = np.random.default_rng(0).random(len(rows))
            in_order = rows[np.lexsort((ties, on_all_rows(data, order.times)[rows]))]
        if held := _held_for(data, order, in_order):
            stricter = _split_by(data, order, in_order, held)
            if _flatters(data, stricter, in_order):
                return stricter
    return data


SERIAL_CORRELATION = Leak(
    "serial correlation", "order in time", with_later_rows_held, LEAST_ROWS, of_split=True
)


def _held_for(data: Dataset, order: Order, rows: np.ndarray) -> Held | None:
    """Tell what to hold out, if the rows depend on this order, in which they stand."""
    some, dated = _stretches(rows, TEST_ROWS), bool(order.calendar)
    x, y = numbers_of(data, some, but=order.calendar), targets_of(data, some)
    components = x @ whitening(x)
    misses = residuals(y, components)
    evidence, sure = _dependence(misses), _sure(y.shape[1])
    # A hint in the residuals is enough, where the inputs surely follow the order.
    lag_one = _serial_correlations(components)
    if evidence < (HINT if lag_one.sum() > SURE * math.sqrt(len(lag_one) / len(x)) else sure):
        return None

    # A table that is merely sorted has such residuals too, but no other column follows its order.
    classes = data.labels.task == "classification"
    if classes:
        in_runs = np.square(np.diff(y, axis=0)).mean() < np.square(y).mean() / 2
        few_runs = in_runs and not dated and len(rows) < splits.GAP_ROWS
        by_target = few_runs or are_bunched(data.all_y[some])
    else:
        by_target = in_runs = not dated and bool(are_sorted(data.all_y[some]).any())
    categories = evenly(data.table.schema.positions("category"), MOST_COLUMNS)
    x = as_set(x)
    columns = np.hstack([x, data.table.of_columns(some, categories)])
    keys = are_sorted(columns) & (not dated)
    if keys.any() and evidence < sure:
        return None
    if data.all_groups is not None and (by_target or (len(rows) < LEAST_GROUPS and not dated)):
        return None
    # Folds on later rows learn too little of a small table, where blocks would be as honest.
    brief = not dated and len(rows) < splits.GAP_ROWS and _forgets_soon(misses)
    held: Held = "blocks" if brief and data.all_groups is None else "later"
    if not (by_target or in_runs or keys.any()):
        return held
    sorting = keys[: x.shape[1]]
    free = residuals(x[:, ~sorting & are_measured(x)], np.hstack([x[:, sorting], y * in_runs]))
    # Each machine that the table is sorted by may have offsets of its own.
    levels = np.nan_to_num(columns[:, keys & ~are_measured(columns)])
    runs = np.append(0, np.diff(levels, axis=0).any(axis=1).cumsum())
    free -= level_means(free, runs)[runs]
    n_trends = MOST_TRENDS if by_target and not classes else PIECES * (by_target or keys.any())
    n_alike = _n_alike(free, _strata(data, some), int(n_trends))
    if by_target:  # two columns that follow each class are a drawn curve, such as a spiral
        return "blocks" if n_alike > 2 else None
    return held if n_alike else None


def _split_by(data: Dataset, order: Order, rows: np.ndarray, held: Held) -> Dataset:
    noun = data.kind.row_noun
    name = None if order.clock is None else data.table.schema.names[order.clock]
    near = f"{noun.capitalize()}s that are near in {name!r}" if name else f"Neighbouring {noun}s"
    text = f"{near} are alike, which can flatter a random split, so "
    if held == "blocks":
        data = with_groups(data, _blocks(data, rows), f"block of neighbouring {noun}s")
        return split_anew(data, text + "blocks of them were held out whole.")
    ordered_by = repr(name) if name else f"the order of the {noun}s"
    data = replace(data, all_times=on_all_rows(data, order.times), ordered_by=ordered_by)
    return split_anew(data, text + f"later {noun}s were held out.")


def _strata(data: Dataset, rows: np.ndarray) -> np.ndarray:
    return data.all_y[rows] if data.labels.task == "classification" else np.zeros(len(rows))


def _stretches(rows: np.ndarray, most: int) -> np.ndarray:
    """Pick about `most` of the rows, in short stretches from first to last."""
    if len(rows) <= most:
        return rows
    starts = np.linspace(0, len(rows) - STRETCH, most // STRETCH).astype(np.int64)
    return rows[(starts[:, None] + np.arange(STRETCH)).ravel()]


def _serial_correlations(x: np.ndarray, least_variance: float = 1e-12) -> np.ndarray:
    return (x[1:] * x[:-1]).mean(axis=0) / np.square(x).mean(axis=0).clip(least_variance)


def _sure(tries: int) -> float:
    return SURE + math.log(max(tries, 1)) / SURE


def _dependence(misses: np.ndarray) -> float:
    """Count the standard errors by which residuals are like their neighbours, or drift slowly."""
    n = len(misses)
    spreads = np.sqrt(np.square(misses).mean(axis=0)).clip(1e-6)
    misses = (misses / spreads).clip(-2.5, 2.5)  # so that two wild rows decide nothing
    misses -= misses.mean(axis=0)
    means = level_means(misses, np.arange(n) * PIECES // n)
    ratios = np.square(means).sum(axis=0) * n / PIECES / (PIECES - 1)
    ninth = 2 / 9 / (PIECES - 1)  # the cube root of a chi-square is nearly normal
    slow = (np.cbrt(ratios) - 1 + ninth) / math.sqrt(ninth)
    return float(max(_serial_correlations(misses).max() * math.sqrt(n), slow.max()))


def _forgets_soon(misses: np.ndarray) -> bool:
    """Tell whether only the next few rows are alike, and less so than those of a log."""
    n, variance = len(misses), np.square(misses).mean() + 1e-300
    near, *far = (
        (misses[lag:] * misses[:-lag]).mean() / variance for lag in (1, *range(n // 20, n // 6))
    )
    return bool(near < SHORT_MEMORY and np.mean(far) < near / 3)


def _n_alike(x: np.ndarray, strata: np.ndarray, n_trends: int) -> int:
    """Count the columns, or the components, in which neighbours of one class are alike.

    First, up to `n_trends` pieces of each class each lose their straight line.
    """
    order = np.argsort(strata, kind="stable")
    _, firsts, codes, sizes = np.unique(strata[order], True, True, True)
    n_pieces = np.clip(sizes // (2 * STRETCH), 1, n_trends or 1)[codes]
    places = (np.arange(len(x)) - firsts[codes] + 0.5) / sizes[codes] * n_pieces
    pieces = np.unique(codes * MOST_TRENDS + places.astype(np.int64), return_inverse=True)[1]
    ramp = places[:, None] - level_means(places[:, None], pieces)[pieces]
    least, counts = max(ALIKE, _sure(x.shape[1]) / math.sqrt(len(x))), []
    for view in (x[order], x[order] @ whitening(x)):
        rest = view - level_means(view, pieces)[pieces]
        if n_trends:
            slopes = level_means(rest * ramp, pieces) / level_means(ramp**2, pieces).clip(1e-9)
            rest -= slopes[pieces] * ramp
        # Where the trend leaves next to nothing of a column, what is left is the trend's own bend.
        counts.append(np.count_nonzero(_serial_correlations(rest.clip(-2.5, 2.5), 0.03) > least))
    return int(max(counts))


def _blocks(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """Cut each class into blocks of these ordered rows, where neighbours differ the most."""
    x = numbers_of(data, rows)
    x = x @ whitening(x)
    strata = _strata(data, rows)
    kinds, blocks = np.unique(strata), np.zeros(data.table.n_rows, np.int64)
    count = max(LEAST_BLOCKS // len(kinds), 5)
    for number, kind in enumerate(kinds):
        own = np.flatnonzero(strata == kind)
        steps = np.square(np.diff(x[own], axis=0)).sum(axis=1)
        middles = np.array_split(np.arange(len(steps)), 2 * count)[1:-1]
        around = map(np.append, middles[::2], middles[1::2])
        cuts = [1 + near[steps[near].argmax()] for near in around if len(near)]
        blocks[rows[own]] = number * count + np.searchsorted(cuts, np.arange(len(own)), "right")
    return blocks[originals(data)]


def _flatters(data: Dataset, stricter: Dataset, rows: np.ndarray) -> bool:
    """Compare a quick model's errors under the two splits.

    A network is better at following a drift, so what later misses have in common counts too.
    """
    some = np.sort(_stretches(rows, int(np.clip(len(rows) // 4, *PROBE_ROWS))))
    data, stricter = data.take(some), stricter.take(some)
    if min(splits.independent_units(stricter).values()) < 2:
        return False
    timed, probe = stricter.all_times is not None, Probe(data)
    folds = splits.forecasts(stricter) if timed else splits.folds(stricter, FOLDS, 0)
    usual, strict = probe.misses(splits.folds(data, FOLDS, 0)), probe.misses(folds)
    if np.square(strict).mean() > FLATTERING * np.square(usual).mean() + NEGLIGIBLE:
        return True
    if not timed or np.square(strict).mean() < NEGLIGIBLE:
        return False
    places = np.zeros(data.table.n_rows, np.int64)
    places[rows] = np.arange(len(rows))
    strict = strict[np.argsort(places[np.concatenate([fold.held for fold in folds])])]
    return bool((strict[1:] * strict[:-1]).mean() > (1 - 1 / FLATTERING) * np.square(strict).mean())
