"""A column that names specimens: its rows are repeats, and new rows will have other names."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.leakage.leak import Leak, split_anew, with_groups
from ceptron.leakage.likeness import (
    intraclass_correlation,
    level_means,
    likeness_within,
    numbers_of,
    targets_of,
)

_CODE = r"(id|no|nr|num|number|name|code|key|label|#)"
_SPECIMEN = r"specimen|sample|subject|patient|participant|person|individual|donor|animal|probe"
SPECIMEN_NAME = re.compile(rf"(?i)\W*(({_SPECIMEN})[\W_]*{_CODE}?|id)\W*")
BATCH_NAME = re.compile(rf"(?i)\W*(batch|lot|run|trial|session|recording)[\W_]*{_CODE}?\W*")
_SITE = "site|machine|instrument|operator|line|plant|station|store|shop|city|region|country"
SITE_NAME = re.compile(rf"(?i)\W*({_SITE})[\W_]*{_CODE}?\W*")  # new rows will have the same ones
MOST_ROWS, ENDS = 2000, 6  # bound the time for each column, and the columns of whole numbers
LEAST_LEVELS = 5  # so that each fold can hold one out
MANY_LEVELS = 12  # fewer are sites, machines or materials, unless the name says otherwise
# With fewer repeats of a row, a column only names the rows. With more, a category that nothing else
# shows to be a specimen is as likely to recur in new rows.
LEAST_REPEATS, FEW_REPEATS = 0.3, 10
# Intraclass correlations of the target: where a level tells of it, and where a level fixes it.
TELLING, FIXED = 0.3, 0.8
# And of the inputs: where a level's rows have something in common, and where they are one thing.
RELATED, ALIKE = 0.1, 0.5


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
    """Yield the categories, and the whole numbers that are named or spaced as codes are."""
    schema, numbers = data.table.schema, data.table.schema.positions("number")
    first = np.nan_to_num(data.table.of_columns(rows[:: 1 + len(rows) // 8], numbers))
    whole = numbers[(first % 1 == 0).all(axis=0)]
    # So many are counts or pixels, among which a name would stand at either end.
    whole = whole if len(whole) <= 2 * ENDS else np.append(whole[:ENDS], whole[-ENDS:])
    for at, cells in zip(whole.tolist(), data.table.of_columns(rows, whole).T, strict=True):
        values, name = np.unique(cells[~np.isnan(cells)]), schema.names[at]
        if len(values) >= LEAST_LEVELS and name not in data.kept and not (values % 1).any():
            most_levels = len(values) * len(data.rows) / len(rows)
            if _is_named(name, len(values)) or values[-1] < values[0] + 2 * most_levels:
                yield at, cells
    for at, codes in data.all_codes.items():
        stays = schema.names[at] in data.kept or SITE_NAME.fullmatch(schema.names[at])
        if not stays and np.fmax.reduce(codes) >= LEAST_LEVELS - 1:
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

    def likeness() -> float:
        x = numbers_of(data, rows, but=[at])
        # A column that never changes within a level is a property of it, as a site's altitude is.
        measured = np.abs(x - level_means(x, levels)[levels]).max(axis=0) > 1e-6
        return likeness_within(x[:, measured], y, levels)

    if _is_named(data.table.schema.names[at], n_levels):
        if n_levels >= MANY_LEVELS:
            return True
        return max(intraclass_correlation(y, levels), likeness()) >= RELATED or None
    classes, small = data.labels.task == "classification", n_levels >= max(MANY_LEVELS, repeats)
    if classes and n_levels < 2 * y.shape[1]:  # holding out a level would take its class away
        return None
    if not small and not (classes and at in data.all_codes):
        return None
    shared = intraclass_correlation(y, levels)  # of the target
    # Neighbouring values of a quantity have like targets, and neighbouring codes do not.
    is_number = at not in data.all_codes
    if is_number and (shared < TELLING or intraclass_correlation(y, levels // 4) > 0.6 * shared):
        return None
    fixed = shared >= FIXED
    if not small:  # each has many rows, as a site has, but only one class
        return n_levels >= MANY_LEVELS if fixed and likeness() >= ALIKE else None
    of_inputs = likeness()
    if of_inputs >= (RELATED if fixed else ALIKE):
        return True
    may_be = fixed or (shared >= TELLING and of_inputs >= RELATED)
    return False if may_be and repeats <= FEW_REPEATS else None


def _levels(data: Dataset, at: int) -> np.ndarray:
    """Number the specimens of the rows in use. A row without a name stands alone."""
    codes = data.all_codes.get(at)
    cells = data.table.of_columns(data.rows, [at])[:, 0] if codes is None else codes[data.rows]
    return np.unique(cells, return_inverse=True, equal_nan=False)[1]
