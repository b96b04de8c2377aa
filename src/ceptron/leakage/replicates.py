"""Replicates: repeated measurements of one specimen, which no column names."""

from dataclasses import replace

import numpy as np

from ceptron.base.levels import level_means
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.leakage import near_copies
from ceptron.leakage.duplicates import DUPLICATES, with_duplicates_joined
from ceptron.leakage.leak import Leak, on_all_rows, split_anew, with_groups
from ceptron.leakage.likeness import (
    are_measured,
    distinct_rows,
    least_steps,
    likeness_within,
    numbers_of,
    originals,
    targets_of,
)
from ceptron.leakage.near_copies import Neighbours

LEAST_ROWS = 24  # with fewer, chance makes as many tight sets
LEAST_COLUMNS = 3  # in fewer, the rows of a design coincide, and a network remembers little
LEAST_SETS = 10  # fewer are the standards of a calibration, or the clusters of a population
WHOLE_CLASS = 0.7  # of its rows, so that two specimens of unequal size still count as two
# Shares of the rows that lie in sets. From the first on, memory can flatter by a quarter. From the
# second on, the table was measured in replicate, whether or not that flatters.
SOME, MOST = 0.2, 0.8
COPIED = 0.65  # different rows for each row, below which a table was measured in replicate too
CHANCE = 2.0  # over the root of the rows, which the first must be passed by
ALIKE = 0.35  # the intraclass correlation of inputs, where rows share a laboratory's value
NEAR_VALUES = 6  # of the target, that are compared with one another
LEVEL_ROWS = 2000  # bounds the time of that comparison
THINNING, THINNED_ROWS = 6, 70  # one row in so many shows larger sets, if that leaves so many
NEARLY_ALL = 0.85  # of those must lie in sets, since classes and clusters are large too
ACROSS = 0.4  # of the rows, in another group than the first of their set; pairs give up to a half
OTHER_CELLS = 5  # most of which must agree with the first
FIRST_ROWS = 200_000  # bounds the time and the memory, where there are no repeats


def with_replicates_held(data: Dataset) -> Dataset:
    """Group the repeats. They replace any groups that were found, if they reach across those."""
    if data.all_groups is None:
        return _grouped(data)
    if not data.grouped_by or data.spill:
        return data
    loose = replace(data.without_notices("split"), all_groups=None, all_units=None, group_column="")
    sets = _grouped(with_duplicates_joined(loose))
    if sets.all_groups is None:
        return data
    parted = np.mean(data.all_groups[originals(sets)] != data.groups)
    return sets if parted > ACROSS else data


def _grouped(data: Dataset) -> Dataset:
    rows = distinct_rows(data)
    sets = _near_copies(data, rows) if len(rows) >= LEAST_ROWS else None
    if sets is None and len(rows) >= THINNING * THINNED_ROWS:
        sets = _large_sets(data, rows)
    which = "near copies"
    if sets is None and len(rows) <= COPIED * len(data.rows):
        sets, which = np.arange(len(rows)), "copies"
    if sets is None:
        sets, which = _equal_targets(data, rows), "like rows with one target"
    if sets is None:
        return data
    sets = on_all_rows(data.take(rows), sets)[originals(data)]  # a duplicate follows its original
    sizes = np.bincount(sets)
    n_sets, n_rows = int(np.count_nonzero(sizes > 1)), int(sizes[sizes > 1].sum())
    if n_sets < LEAST_SETS or _are_classes(data, sets):
        return data
    data = data.without_notices(DUPLICATES.code)
    text = (
        f"{n_rows:,} of {len(sets):,} {data.kind.row_noun}s are in {n_sets:,} sets of {which}, as "
        "repeats of a specimen are, so each set was held out whole."
    )
    return split_anew(with_groups(data, sets, f"set of {which}"), text, sets=n_sets)


REPLICATES = Leak("replicates", "repeats of a specimen", with_replicates_held, LEAST_ROWS, True)


def _are_classes(data: Dataset, sets: np.ndarray) -> bool:
    """Tell whether many sets are about all of their class, which could then not be learned."""
    if data.labels.task != "classification":
        return False
    classes = np.unique(data.y, return_inverse=True)[1]
    _, parts, sizes = np.unique(
        sets * (classes.max() + 1) + classes, return_inverse=True, return_counts=True
    )
    return bool(np.mean(sizes[parts] > WHOLE_CLASS * np.bincount(classes)[classes]) > SOME)


def _large_sets(data: Dataset, rows: np.ndarray) -> np.ndarray | None:
    """Find sets that are too large to see among a row's neighbours, in a part of the rows."""
    drawn = np.random.default_rng(0).permutation(len(rows))[
        : min(len(rows), FIRST_ROWS) // THINNING
    ]
    sets = _near_copies(data, rows[drawn], NEARLY_ALL)
    if sets is None:
        return None
    from scipy.spatial import KDTree

    x = numbers_of(data, rows)
    x = x[:, are_measured(x)]
    return sets[KDTree(x[drawn]).query(x)[1]]


def _near_copies(data: Dataset, rows: np.ndarray, least: float = 0) -> np.ndarray | None:
    """Number the rows by their tight sets, if a few cells show such, with at least that share."""
    if len(rows) > FIRST_ROWS and _near_copies(data, rows[:FIRST_ROWS]) is None:
        return None
    x = numbers_of(data, rows)
    x = x[:, are_measured(x)]
    if x.shape[1] < LEAST_COLUMNS:
        return None
    prints = x @ np.sqrt(np.arange(2, x.shape[1] + 2))  # equal only for equal rows
    # On a grid most distances tie, and every other would seem to follow a gap.
    x += least_steps(x) * np.random.default_rng(0).random(x.shape, np.float32)
    x, first, found = near_copies.first_look(x, learn=not least)

    def shows_repeats(cell: np.ndarray, found: Neighbours) -> bool:
        if found.share < max(least, SOME + CHANCE / np.sqrt(len(cell))):
            return False
        if (least or found.share < MOST) and not found.one_scatter:
            return False
        return _rewards_memory(found, targets_of(data, rows[cell]), prints[cell])

    if not shows_repeats(first, found):
        return None
    # One corner of a large table may be unlike the rest.
    others = (next(near_copies.cells_in(x, seed)) for seed in range(1, 1 + OTHER_CELLS))
    votes = (shows_repeats(cell, near_copies.neighbours_in(x[cell])) for cell in others)
    if len(first) < len(x) and sum(votes) <= OTHER_CELLS / 2:
        return None
    return near_copies.tight_sets(x, found)


def _rewards_memory(found: Neighbours, y: np.ndarray, prints: np.ndarray) -> bool:
    """Tell whether a twin gives the target away, as the nearest stranger does not.

    In a designed experiment, twins have the very same numbers and differ in a condition. They are
    repeats only if that leaves the target alone.
    """
    rows = np.flatnonzero(found.n_twins)
    own, rank = np.nonzero(np.arange(found.nearest.shape[1]) < found.n_twins[:, None])
    of_twins = np.square(y[own] - y[found.nearest[own, rank]]).mean()
    of_strangers = np.square(y[rows] - y[found.nearest[rows, found.n_twins[rows]]]).mean()
    matters = found.share >= MOST or of_strangers > 0.3 * np.square(y).mean()
    designed = np.isclose(prints[rows], prints[found.nearest[rows, 0]], 0, 1e-9).mean() > 0.5
    return bool(matters and of_twins <= of_strangers / (20 if designed else 2))


def _equal_targets(data: Dataset, rows: np.ndarray) -> np.ndarray | None:
    """Number the rows by their target, if it is a specimen's and stands beside each repeat."""
    if data.labels.task != "regression":
        return None
    y = np.nan_to_num(data.all_y[rows])
    sets = np.unique(y @ np.sqrt(np.arange(1, y.shape[1] + 1)), return_inverse=True)[1]
    sizes = np.bincount(sets)
    if np.mean(sizes[sets] > 1) < 1 / 2 or sizes[sets].mean() > len(sizes):
        return None
    picked = np.isin(sets, evenly(np.arange(len(sizes)), LEVEL_ROWS * len(sizes) // len(rows) + 1))
    some, levels = rows[picked], np.unique(sets[picked], return_inverse=True)[1]
    x = numbers_of(data, some)
    x = x[:, are_measured(x)]
    near = levels // NEAR_VALUES
    x -= level_means(x, near)[near]  # rows of nearly the same target may be just as alike
    convincing = ALIKE + 1 / np.sqrt(max(len(some) - levels.max() - 1, 1))
    if x.shape[1] < LEAST_COLUMNS:
        return None
    return sets if likeness_within(x, targets_of(data, some), levels) > convincing else None
