"""A column that names specimens: its rows are repeats, and new rows will have other names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.leakage.leak import Leak, split_anew, with_groups
from ceptron.leakage.likeness import intraclass_correlation, level_means, numbers_of, targets_of

_CODE = r"(id|no|nr|num|number|name|code|key|label|#)"
_SPECIMEN = r"specimen|sample|subject|patient|participant|person|individual|donor|animal|probe"
SPECIMEN_NAME = re.compile(rf"(?i)\W*(({_SPECIMEN})[\W_]*{_CODE}?|id)\W*")
BATCH_NAME = re.compile(rf"(?i)\W*(batch|lot|run|trial|session|recording)[\W_]*{_CODE}?\W*")
MOST_ROWS = 4000  # bounds the time for each column
LEAST_LEVELS = 5  # so that each fold can hold one out
MANY_LEVELS = 12  # fewer are sites, machines or materials, unless the name says otherwise
FEW_REPEATS = 10  # rows of a level; a category with more is as likely to recur in new rows
# Intraclass correlations: of a target that belongs to the level; and of the inputs, where the rows
# of a level have something in common, and where they are the same thing measured again.
FIXED, RELATED, ALIKE = 0.8, 0.15, 0.5


class Specimens(NamedTuple):
    position: int
    name: str
    n_levels: int
    certain: bool  # or else it may be a category that new rows will have too


def specimen_column(data: Dataset) -> Specimens | None:
    """Find the column that names specimens. Of several it is the coarsest, as a patient's is."""
    if len(data.rows) < 2 * LEAST_LEVELS or data.table.origins or data.table.sparse:
        return None
    rows = evenly(data.rows, MOST_ROWS)
    found = []
    for at, cells in _candidates(data, rows):
        known = ~np.isnan(cells)
        levels = np.unique(cells[known], return_inverse=True)[1]
        if known.mean() > 0.5 and (certain := _verdict(data, at, rows[known], levels)) is not None:
            n_levels = int(_levels(data, at).max()) + 1
            found.append(Specimens(at, data.table.schema.names[at], n_levels, certain))
    return max(found, key=lambda one: (one.certain, -one.n_levels), default=None)


def with_specimens_held(data: Dataset) -> Dataset:
    found = specimen_column(data) if data.all_groups is None else None
    if found is None or sum(not one.unused for one in data.table.schema.columns) < 2:
        return data
    data = with_groups(data, _levels(data, found.position), repr(found.name))
    data = data.without_columns([found.position])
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
    schema = data.table.schema
    first = data.table.cells(rows[:: 1 + len(rows) // 50])
    whole = (np.nan_to_num(first) % 1 == 0).all(axis=0)
    positions = [at for at in schema.positions("number") if whole[at]]
    cells = data.table.cells(rows) if positions else first
    for at in positions:
        own, name = cells[:, at], schema.names[at]
        values = np.unique(own[~np.isnan(own)])
        if len(values) >= LEAST_LEVELS and name not in data.kept:
            n_levels = len(values) * len(data.rows) / len(rows)  # at most
            if _is_named(name, len(values)) or values[-1] < values[0] + 2 * n_levels:
                yield int(at), own
    for at, codes in data.all_codes.items():
        if schema.names[at] not in data.kept:
            yield at, codes[rows]


def _is_named(name: str, n_levels: int) -> bool:
    return bool(
        SPECIMEN_NAME.fullmatch(name) or (n_levels >= MANY_LEVELS and BATCH_NAME.fullmatch(name))
    )


def _verdict(data: Dataset, at: int, rows: np.ndarray, levels: np.ndarray) -> bool | None:
    """Tell whether the levels surely are specimens, or only may be. It is None if they are not."""
    n_levels, sizes = int(levels.max()) + 1, np.bincount(levels)
    # A row's expected number of repeats, in the whole table.
    repeats = (sizes @ (sizes - 1)) / len(rows) * len(data.rows) / min(len(data.rows), MOST_ROWS)
    if n_levels < LEAST_LEVELS or repeats < 0.3 or sizes.max() > len(rows) / 2:
        return None
    named = _is_named(data.table.schema.names[at], n_levels)
    if named and n_levels >= MANY_LEVELS:
        return True
    y = targets_of(data, rows)
    fixed = intraclass_correlation(y, levels) >= FIXED
    small = n_levels >= max(MANY_LEVELS, repeats)
    if not (named or fixed or (small and at in data.all_codes)):
        return None
    x = numbers_of(data, rows, but=at)
    x -= y @ np.linalg.lstsq(y, x, rcond=1e-6)[0]  # rows of one class are alike anyway
    likeness = intraclass_correlation(x, levels)
    if named:
        return True if fixed or likeness >= RELATED else None
    if data.all_y.ndim == 1 and n_levels < 2 * y.shape[1]:
        return None  # holding out a level would take its class away
    if at not in data.all_codes and not (small and _is_rough(level_means(y, levels))):
        return None
    if n_levels < MANY_LEVELS:
        return False if likeness >= ALIKE and data.all_y.ndim == 1 else None
    if likeness >= (RELATED if fixed and small else ALIKE):
        return True
    return False if fixed and repeats <= FEW_REPEATS else None


def _is_rough(means: np.ndarray) -> bool:
    """Tell whether neighbouring codes are as unlike as any two, which no quantity's values are."""
    return bool(np.square(np.diff(means, axis=0)).mean() > means.var(axis=0).mean())


def _levels(data: Dataset, at: int) -> np.ndarray:
    """Number the specimens of the rows in use. A row without a name stands alone."""
    if at in data.all_codes:
        cells = data.all_codes[at][data.rows]
    else:
        spans = data.table.spans(len(data.rows))
        cells = np.concatenate([data.table.cells(data.rows[span])[:, at] for span in spans])
    return np.unique(cells, return_inverse=True, equal_nan=False)[1]
