"""Recognising rows that are copies, or near copies, of one another."""

import numpy as np

from ceptron.base.blending import row_keys
from ceptron.data.profile import Profile, evenly
from ceptron.data.table import Table

NEIGHBOURS = 30
JUMP = 3.0  # from one neighbour's distance to the next, at the edge of a cluster
MOST_ROWS = 20_000
LEAST_DISTINCT, CHANCE_ROWS = 10, 1000
COMMON = 0.05  # a row that makes up this much of a table is no copy, but a common case


def fingerprints(cells: np.ndarray) -> np.ndarray:
    """A hash of each row in float32. A row of few digits can be rebuilt from it."""
    with np.errstate(over="ignore"):
        floats = np.where(np.isnan(cells), 0.123, cells + 0.0).astype(np.float32)
    factors = np.cumprod(np.full(cells.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    return (floats.view(np.uint32).astype(np.uint64) @ factors).view(np.int64)


def copy_sets(table: Table, rows: np.ndarray) -> np.ndarray | None:
    """For each of `rows`, the position of the first with the same cells; or None without copies.

    Rows that are equal by nature, as in a few columns of a few levels, are no copies: new rows will
    repeat them too.
    """
    keys = np.concatenate([row_keys(table.cells(rows[span])) for span in table.spans(len(rows))])
    if np.diff(np.sort(keys)).all():
        return None
    _, firsts, sets, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    copied = (sizes > 1) & (sizes <= max(COMMON * len(rows), 5))
    if len(sizes) < LEAST_DISTINCT or not copied.any():
        return None
    some = evenly(np.sort(firsts), min(CHANCE_ROWS, max(200_000 // len(table.schema.columns), 100)))
    taken = np.minimum(len(sizes) * _chances(table.cells(rows[some])), 1)
    if np.median(taken) > 0.5 or (sizes[copied] - 1).sum() <= 2 * len(sizes) * taken.mean():
        return None
    return np.where(copied[sets], firsts[sets], np.arange(len(rows)))


def _chances(distinct: np.ndarray) -> np.ndarray:
    """That a new row equals each of these, if its columns were drawn one by one."""
    chances = np.ones(len(distinct))
    for column in distinct.T.astype(float):
        values, at, counts = np.unique(column, return_inverse=True, return_counts=True)
        steps = np.diff(values[~np.isnan(values)] / 2)
        on_grid = steps.min() / (steps.sum() + steps.min()) if steps.any() else 0
        chances *= np.maximum((counts[at] - 1) / (len(distinct) - 1), on_grid)
    return chances


def repeat_share(table: Table, rows: np.ndarray, all_columns: bool = False) -> float:
    """The share of rows in a tight cluster of a few, well apart from others, as repeats are.

    Unless `all_columns` count, they may differ in those of a few levels, such as a condition.
    """
    cells = Profile(table, rows[:MOST_ROWS]).sample
    ordered = np.sort(cells[:: max(1, len(cells) // 500)], axis=0)
    levels = (np.diff(ordered, axis=0) > 0).sum(axis=0)
    # Columns of a few levels make equal rows by chance.
    continuous = levels >= min(20, len(cells) // 10)
    if continuous.sum() < 2 or len(cells) < 30:
        return 0.0
    x = cells[:, levels > 0 if all_columns else continuous][:, :200]
    x = x / np.nanmax(np.abs(x), axis=0)  # so that no square overflows
    x = np.nan_to_num((x - np.nanmean(x, axis=0)) / (np.nanstd(x, axis=0) + 1e-300))
    probes = np.linspace(0, len(x) - 1, min(len(x), 100)).astype(int)
    norms = np.square(x).sum(axis=1)
    squares = norms[probes, None] + norms - 2 * x[probes] @ x.T
    kept = min(NEIGHBOURS, len(x) // 8) + 1  # each row is its own nearest
    nearest = np.sort(np.partition(squares, kept, axis=1)[:, :kept], axis=1)
    distances = np.sqrt(nearest[:, 1:].clip(1e-9))
    jumps = distances[:, 1:] / distances[:, :-1]
    return float(np.mean(jumps.max(axis=1) > JUMP))
