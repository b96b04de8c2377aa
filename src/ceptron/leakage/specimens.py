"""A column that names specimens: its rows are repeats, and new rows will have other names."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ceptron.base.levels import level_means
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.leakage.leak import Leak, split_anew, with_groups
from ceptron.leakage.likeness import (
    intraclass_correlation,
    likeness_within,
    numbers_of,
    residuals,
    targets_of,
    whitening,
)
from ceptron.leakage.sample_numbers import QUANTITY_NAME, in_words


def _called(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)\W*({words})[\W_]*(id|no|nr|num|number|name|code|key|label|#)?\W*")


SPECIMEN_NAME = _called("specimen|sample|subject|patient|participant|id")
# These are as often a few kinds, so they name specimens only if they have many values.
BATCH_NAME = _called("animal|batch|donor|individual|lot|person|probe|recording|run|session|trial")
SITE_NAME = _called("city|country|instrument|line|machine|operator|region|shop|site|station|store")
MOST_ROWS, ENDS = 2000, 6  # bound the time for each column, and the columns of whole numbers
LEAST_LEVELS = 5  # so that each fold can hold one out
MANY_LEVELS = 12  # fewer are sites, machines or materials, unless the name says otherwise
MOST_CODES = 2  # if more columns of numbers seem to be names, they are exact measurements
# With fewer repeats of a row, a column only names the rows. With more, a category that nothing else
# shows to be a specimen is as likely to recur in new rows.
LEAST_REPEATS, FEW_REPEATS = 0.3, 10
# Intraclass correlations of the target: where a level fixes it but for noise, and exactly.
FIXED, EXACT = 0.8, 0.99
# And of the inputs: where a level's rows have something in common, and where they are one thing.
RELATED, ALIKE = 0.1, 0.7
EXPLAINED = 0.1  # of the target's variance within levels, beyond what chance explains


class Specimens(NamedTuple):
    position: int
    name: str
    n_levels: int
    certain: bool  # or else it may be a category that new rows will have too


def specimen_column(data: Dataset) -> Specimens | None:
    """Find the column that names specimens. Of several it is the coarsest, as a patient's is."""
    if len(data.rows) < 2 * LEAST_LEVELS or data.table.origins or data.table.sparse:
        return None
    rows, found = evenly(data.rows, MOST_ROWS), []
    y = targets_of(data, rows)
    for at, cells in _candidates(data, rows):
        known = ~np.isnan(cells)
        levels = np.unique(cells[known], return_inverse=True)[1]
        if known.mean() < 0.5:
            continue
        if (certain := _verdict(data, at, rows[known], y[known], levels)) is not None:
            n_levels = int(_levels(data, at).max()) + 1
            found.append(Specimens(at, data.table.schema.names[at], n_levels, certain))
    codes = [one for one in found if one.position not in data.all_codes]
    if len(codes) > MOST_CODES:
        found = [one for one in found if one not in codes or _is_named(one.name, one.n_levels)]
    return max(found, key=lambda one: (one.certain, -one.n_levels), default=None)


def with_specimens_held(data: Dataset) -> Dataset:
    found = specimen_column(data) if data.all_groups is None else None
    if found is None or sum(not one.unused for one in data.table.schema.columns) < 2:
        return data
    data = with_groups(data, _levels(data, found.position), repr(found.name))
    data = replace(data, group_column=found.name).without_columns([found.position])
    return split_anew(data, specimen_statement(found.name, found.n_levels), column=found.name)


def specimen_statement(name: str, n_levels: int) -> str:
    return (
        f"{name!r} names {n_levels:,} specimens with repeats, so each was held out whole, and that "
        "column is no input."
    )


SPECIMENS = Leak(
    "specimens",
    "a column that names specimens",
    with_specimens_held,
    of_split=True,
    of_columns=True,
)


def _candidates(data: Dataset, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the categories, and the whole numbers that are not called a quantity."""
    schema, numbers = data.table.schema, data.table.schema.positions("number")
    first = np.nan_to_num(data.table.of_columns(rows[:: 1 + len(rows) // 8], numbers))
    whole = numbers[(first % 1 == 0).all(axis=0)]
    # So many are counts or pixels, among which a name would stand at either end.
    whole = whole if len(whole) <= 2 * ENDS else np.append(whole[:ENDS], whole[-ENDS:])

    def stays(at: int) -> bool:
        return schema.names[at] in data.kept or bool(SITE_NAME.fullmatch(schema.names[at]))

    for at, cells in zip(whole.tolist(), data.table.of_columns(rows, whole).T, strict=True):
        quantity = QUANTITY_NAME.search(in_words(schema.names[at])) or (cells % 1 > 0).any()
        if not stays(at) and not quantity:
            yield at, cells
    for at, codes in data.all_codes.items():
        if not stays(at) and np.fmax.reduce(codes) >= LEAST_LEVELS - 1:
            yield at, codes[rows]


def _is_named(name: str, n_levels: int) -> bool:
    return bool(
        SPECIMEN_NAME.fullmatch(name) or (n_levels >= MANY_LEVELS and BATCH_NAME.fullmatch(name))
    )


def _verdict(
    data: Dataset, at: int, rows: np.ndarray, y: np.ndarray, levels: np.ndarray
) -> bool | None:
    """Tell whether the levels surely are specimens, or only may be. It is None if they are not."""
    n_levels, sizes = int(levels.max()) + 1, np.bincount(levels)
    # The other rows of a row's level, in the whole table.
    repeats = int(sizes @ (sizes - 1)) / len(rows) * max(len(data.rows) / MOST_ROWS, 1)
    if n_levels < LEAST_LEVELS or repeats < LEAST_REPEATS or sizes.max() > len(rows) / 2:
        return None
    named = _is_named(data.table.schema.names[at], n_levels)
    if named and n_levels >= MANY_LEVELS:
        return True
    classes, is_number = data.labels.task == "classification", at not in data.all_codes
    few, small = n_levels < MANY_LEVELS, n_levels >= repeats
    # Holding a level out must not take its class away.
    if not named and (n_levels < 2 * y.shape[1] * classes or (few and (is_number or not classes))):
        return None
    shared = intraclass_correlation(y, levels)
    if not named and shared < (EXACT if few or not small else FIXED if is_number else RELATED):
        return None
    # Neighbouring values of a quantity have like targets, and neighbouring codes do not.
    if not named and is_number and intraclass_correlation(y, levels // 4) > 0.6 * shared:
        return None

    x = numbers_of(data, rows, but=[at])
    x_within, y_within = (own - level_means(own, levels)[levels] for own in (x, y))
    measured = (np.abs(x_within) > 1e-6).mean(axis=0) > 0.2  # not a site's altitude, say
    alike = likeness_within(x[:, measured], y, levels)
    if named:
        return max(shared, alike) >= RELATED or None
    if shared < EXACT and _explains(x_within[:, measured], y_within, len(rows) - n_levels):
        return None
    if alike >= (RELATED if shared >= FIXED and not few else ALIKE):
        return not few
    return False if shared >= EXACT and repeats <= FEW_REPEATS and not is_number else None


def _explains(x: np.ndarray, y: np.ndarray, n_free: int) -> bool:
    """Tell whether the target follows the inputs within a level, as that of mere repeats cannot."""
    components = (x @ whitening(x))[:, -max(n_free // 4, 1) :]
    width, left = components.shape[1], np.square(residuals(y, components)).sum()
    by_chance = (width + 3 * math.sqrt(2 * width)) / n_free
    return bool(1 - left / np.square(y).sum() > by_chance + EXPLAINED)


def _levels(data: Dataset, at: int) -> np.ndarray:
    """Number the specimens of the rows in use. A row without a name stands alone."""
    codes = data.all_codes.get(at)
    cells = data.column(at) if codes is None else codes[data.rows]
    return np.unique(cells, return_inverse=True, equal_nan=False)[1]
