"""The splits made inside a fit.

Each keeps a group, or a tie in time, on one side, and validates on later rows.

These are not scikit-learn's splitters, because none of those honours groups and times together, and
because the command would wait a second for them to load.
"""

from itertools import pairwise

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.training.data import Data

Split = tuple[np.ndarray, np.ndarray]  # the rows to fit and the rows held out, each in order


def independent_units(data: Data) -> int:
    """How many parts the rows can be split into."""
    return min(
        [
            len(data.rows),
            *(len(np.unique(data.used(a))) for a in (data.groups, data.times) if a is not None),
        ]
    )


def folds(data: Data, count: int, seed: int, most: int | None = None) -> list[Split]:
    """`count` splits, or as many as the rows, groups or times allow.

    Only the first `most` are made.
    """
    _require_two(data)
    if data.times is not None:
        # Forward chaining over the later half: each fold trains on all that came before it.
        return _by_time(data, np.linspace(0.5, 1, count + 1)[:-1])
    count = min(count, independent_units(data))
    fold = _deal(data, np.ones(count), seed)
    return [(data.rows[fold != k], data.rows[fold == k]) for k in range(count)[:most]]


def hold_out(data: Data, fraction: float, seed: int) -> Split:
    _require_two(data)
    if data.times is not None:
        return _by_time(data, np.array([1 - fraction]))[0]
    held = _deal(data, np.array([1 - fraction, fraction]), seed) == 1
    return data.rows[~held], data.rows[held]


def _require_two(data: Data) -> None:
    for name, array in (
        ("sample", data.rows),
        ("group", data.used(data.groups)),
        ("time", data.used(data.times)),
    ):
        if array is not None and array.min() == array.max():
            raise CeptronError(
                f"With just 1 {name}, no rows can be held out for validation. Add more {name}s."
            )


def _deal(data: Data, shares: np.ndarray, seed: int) -> np.ndarray:
    """A part for each row in use, with every class spread over the parts by their shares.

    No part is empty.
    """
    rng = np.random.default_rng([seed, 1])
    strata = (
        data.used(data.values).astype(np.int64)
        if data.labels.task == "classes"
        else np.zeros(len(data.rows), int)
    )
    if data.groups is None:
        order = rng.permutation(len(strata))
        order = order[np.argsort(strata[order], kind="stable")]
        parts = np.empty(len(strata), np.int64)
        if np.ptp(shares):
            parts[order] = np.diff(np.floor(np.arange(len(order) + 1) * shares[1] + 0.5))
            parts[np.bincount(strata)[strata] == 1] = 0  # a class's only row is needed for training
            if parts.min() == parts.max():
                parts[order[np.bincount(strata)[strata[order]].argmax()]] ^= 1
        else:
            parts[order] = np.arange(len(order)) % len(shares)
        return parts

    # Largest group first, each to the part that is furthest below its share of that group's class.
    _, first, groups, sizes = np.unique(data.used(data.groups), True, True, True)
    order = rng.permutation(len(sizes))
    order = order[np.argsort(-np.log2(sizes[order]).round(), kind="stable")]
    filled, totals = np.zeros((strata.max() + 1, len(shares))), np.zeros(len(shares))
    parts = np.empty(len(sizes), np.int64)
    for placed, group in enumerate(order):
        stratum, size = strata[first[group]], sizes[group]
        load = (filled[stratum] + size / 2 + totals / 4 / len(filled)) / shares
        if len(order) - placed <= np.count_nonzero(totals == 0):
            load = totals
        parts[group] = part = load.argmin()
        filled[stratum, part] += size
        totals[part] += size
    return parts[groups]


def _by_time(data: Data, starts: np.ndarray) -> list[Split]:
    """Cut nearest to the shares `starts` of the rows.

    A group that straddles a cut loses its later rows.
    """
    times = arrivals = data.used(data.times)
    if data.groups is not None:
        first = np.full(data.groups.max() + 1, np.inf)
        np.minimum.at(first, data.used(data.groups), times)
        arrivals = first[data.used(data.groups)]
    ticks, counts = np.unique(arrivals, return_counts=True)
    if len(ticks) < 2:
        raise CeptronError(
            "Every group starts at the same time, so no later group is left to validate on. "
            "Give groups to judge the "
            "model on new groups, or times to judge it on later rows, but not both."
        )
    before = np.cumsum(counts)[:-1] / len(times)
    cuts = [*np.unique([ticks[1 + np.abs(before - start).argmin()] for start in starts]), np.inf]
    return [
        (data.rows[times < cut], data.rows[(arrivals >= cut) & (arrivals < end)])
        for cut, end in pairwise(cuts)
    ]


def manner(data: Data) -> str:
    """How the splits were made, to end a description of them."""
    return ", by group" * (data.groups is not None) + ", on later rows" * (data.times is not None)
