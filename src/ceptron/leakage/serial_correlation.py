"""Serial correlation: a held-out row's neighbours in time were fitted, and are like it.

See Roberts and others (2017), "Cross-Validation Strategies for Data with Temporal, Spatial,
Hierarchical, or Phylogenetic Structure".
"""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from ceptron.base.levels import level_means
from ceptron.data.dataset import BLOCK, Dataset
from ceptron.data.profile import evenly
from ceptron.evaluation import splits
from ceptron.leakage.dependence import (
    PIECES,
    SURE,
    count_alike,
    dependence,
    forgets_soon,
    serial_correlations,
    stretches,
    sure_of,
)
from ceptron.leakage.leak import Leak, on_all_rows, split_anew, with_groups
from ceptron.leakage.likeness import (
    MOST_COLUMNS,
    are_measured,
    distinct_rows,
    numbers_of,
    originals,
    residuals,
    targets_of,
    whitening,
)
from ceptron.leakage.orders import Order, are_bunched, are_sorted, as_set, orders_of
from ceptron.leakage.probe import flatters

LEAST_ROWS = 40  # with fewer, chance alone gives a correlation of a half
LEAST_GROUPS = 100  # fewer are all needed for the score, unless a date shows their order
TEST_ROWS = 1600  # bounds the time
HINT = 1.3  # standard errors, which chance passes once in 10 tries
MOST_TRENDS = 50  # along a sorted target, which the inputs may follow in any curve
LEAST_BLOCKS = 20  # so that the score's interval is of some use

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
            if flatters(data, stricter, in_order):
                return stricter
    return data


SERIAL_CORRELATION = Leak(
    "serial correlation", "order in time", with_later_rows_held, LEAST_ROWS, of_split=True
)


def _held_for(data: Dataset, order: Order, rows: np.ndarray) -> Held | None:
    """Tell what to hold out, if the rows depend on this order, in which they stand."""
    some, dated = stretches(rows, TEST_ROWS), bool(order.calendar)
    x, y = numbers_of(data, some, but=order.calendar), targets_of(data, some)
    components = x @ whitening(x)
    misses = residuals(y, components)
    evidence, sure = dependence(misses), sure_of(y.shape[1])
    # A hint in the residuals is enough, where the inputs surely follow the order.
    lag_one = serial_correlations(components)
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
    brief = not dated and len(rows) < splits.GAP_ROWS and forgets_soon(misses)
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
    n_alike = count_alike(free, _strata(data, some), int(n_trends))
    if by_target:  # two columns that follow each class are a drawn curve, such as a spiral
        return "blocks" if n_alike > 2 else None
    return held if n_alike else None


def _split_by(data: Dataset, order: Order, rows: np.ndarray, held: Held) -> Dataset:
    noun = data.kind.row_noun
    name = None if order.clock is None else data.table.schema.names[order.clock]
    near = f"{noun.capitalize()}s that are near in {name!r}" if name else f"Neighbouring {noun}s"
    text = f"{near} are alike, which can flatter a random split, so "
    if held == "blocks":
        data = with_groups(data, _blocks(data, rows), f"{BLOCK} {noun}s")
        return split_anew(data, text + "blocks of them were held out whole.")
    ordered_by = repr(name) if name else f"the order of the {noun}s"
    data = replace(data, all_times=on_all_rows(data, order.times), ordered_by=ordered_by)
    return split_anew(data, text + f"later {noun}s were held out.")


def _strata(data: Dataset, rows: np.ndarray) -> np.ndarray:
    return data.all_y[rows] if data.labels.task == "classification" else np.zeros(len(rows))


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
