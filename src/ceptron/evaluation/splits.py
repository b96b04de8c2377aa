"""The one splitter. Groups, duplicates and ties in time stay on one side, and later rows validate.

None of scikit-learn's honours groups and times together, and the command would wait a second for
them to load.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.base.remedies import remedy
from ceptron.data.dataset import Dataset
from ceptron.model.record import SplitName

MANY_GROUPS = 400  # from which on they are assigned as rows are, if all are small
FORECASTS = 3  # folds, which share the later half of the rows
GAP_ROWS = 300  # a smaller table cannot spare the rows of a gap
SPELLS = 8  # of time; each should outlast a run of like errors


class Split(NamedTuple):
    """Row numbers, each in order."""

    fitted: np.ndarray
    held: np.ndarray


def independent_units(data: Dataset) -> dict[str, int]:
    """Count each kind of thing that a split must keep whole."""
    wholes = {"group": data.units, "time": data.times}
    counts = {noun: len(np.unique(own)) for noun, own in wholes.items() if own is not None}
    return {"sample": len(data.rows)} | counts


def folds(
    data: Dataset, count: int, seed: int, most: int | None = None, history: float = 0.5
) -> list[Split]:
    """Make `count` stratified splits, or as many as the rows allow, but only the first `most`.

    With times they chain forward: each trains on all that came before it, and the first on the
    share `history` of the rows.
    """
    units = _most_parts(data)
    if data.all_times is not None:
        return _by_time(data, data.all_times[data.rows], np.linspace(history, 1, count + 1)[:-1])
    count = min(count, units)
    parts = _assign(data, np.ones(count), seed)
    return [Split(data.rows[parts != k], data.rows[parts == k]) for k in range(count)[:most]]


def forecasts(data: Dataset) -> list[Split]:
    """Make the folds that score a model on later rows: each leaves a gap, of its own length.

    A model serves for long after its last row, and drift grows with that distance.
    """
    _most_parts(data)
    assert data.all_times is not None
    if len(data.rows) < GAP_ROWS or data.kind.memory:  # a log has the gap of its window
        return folds(data, FORECASTS, seed=0)
    starts = np.arange(FORECASTS - 1, 2 * FORECASTS) / (2 * FORECASTS)
    chain = _by_time(data, data.all_times[data.rows], starts)
    return [Split(before.fitted, own.held) for before, own in pairwise(chain)] or chain


def folds_of(data: Dataset, share: float, seed: int, most: int) -> list[Split]:
    """Make splits that each hold out this share, and no row twice. Some may never be held out."""
    count = int(1.001 / share)
    rest = 1 - count * share
    if rest < 0.001 or count >= _most_parts(data):
        return folds(data, count, seed, most)
    parts = _assign(data, np.append(np.full(count, share), rest), seed)
    return [Split(data.rows[parts != k], data.rows[parts == k]) for k in range(count)[:most]]


def hold_out(data: Dataset, fraction: float, seed: int) -> Split:
    """Make one split, which holds out this fraction of the rows."""
    _most_parts(data)
    if data.all_times is not None:
        return _by_time(data, data.all_times[data.rows], np.array([1 - fraction]))[0]
    held = _assign(data, np.array([1 - fraction, fraction]), seed) == 1
    return Split(data.rows[~held], data.rows[held])


def spells(times: np.ndarray) -> np.ndarray:
    """Number the rows by a few stretches of time, each with about as many."""
    spell = np.searchsorted(np.sort(times), times) * SPELLS // len(times)
    return np.unique(spell, return_inverse=True)[1]


def split_name(data: Dataset) -> SplitName:
    if data.all_times is not None:
        return "time"
    return "random" if data.all_groups is None else "groups"


def manner(data: Dataset, later: str = ", on later rows") -> str:
    """Word how the splits were made, to end a description of them."""
    phrases = {
        later + (data.ordered_by and f" by {data.ordered_by}"): data.all_times,
        f", by {data.grouped_by or data.group_noun}": data.all_groups,
        ", copies kept together": data.all_units,
    }
    return "".join(phrase for phrase, given in phrases.items() if given is not None)


def telling(data: Dataset, split: Split) -> np.ndarray:
    """Give the held-out rows that tell members apart. None can know a class that it never saw."""
    if data.labels.task != "classification":
        return split.held
    return split.held[np.isin(data.all_y[split.held], data.all_y[split.fitted])]


def has_few_groups(data: Dataset) -> bool:
    """Tell whether a score needs every group, since a part would leave a class with hardly any."""
    groups = data.groups
    if groups is None:
        return False
    if data.labels.task == "classification":
        pairs = np.unique(groups * len(data.labels.classes) + data.y.astype(np.int64))
        if np.unique(pairs % len(data.labels.classes), return_counts=True)[1].min() < 20:
            return True
    return len(np.unique(groups)) < MANY_GROUPS


def _most_parts(data: Dataset) -> int:
    units = independent_units(data)
    for noun in units:
        if units[noun] == 1:
            what = data.group_noun if noun == "group" else noun
            raise CeptronError(
                f"With just 1 {what}, no rows can be held out for validation. Add more {what}s."
            )
    return min(units.values())


def _assign(data: Dataset, shares: np.ndarray, seed: int) -> np.ndarray:
    """Assign each row to a fold. Each class is spread by the folds' shares, and none is empty."""
    rng, groups = np.random.default_rng([seed, 1]), data.units
    stratified = data.labels.task == "classification" and (data.y >= 0).all()
    strata = data.y.astype(np.int64) if stratified else np.zeros(len(data.rows), np.int64)
    if groups is None:
        return _assign_by_turns(strata, rng.permutation(len(strata)), shares)
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = rng.permutation(len(sizes))
    order = order[np.argsort(-np.log2(sizes[order]).round(), kind="stable")]
    few = len(sizes) < MANY_GROUPS or sizes.max() > len(groups) / 50
    if few and data.all_groups is not None:  # sets of duplicates are always small
        return _assign_groups(groups, strata, order, shares)
    rarest_last = np.argsort(-np.bincount(strata)[strata], kind="stable")
    of_group = np.empty(len(sizes), np.int64)
    of_group[groups[rarest_last]] = strata[rarest_last]
    return _assign_by_turns(of_group, order, shares)[groups]


def _assign_by_turns(strata: np.ndarray, order: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Assign rows to the folds by turns, in this `order` and one class after another."""
    order = order[np.argsort(strata[order], kind="stable")]
    parts = np.empty(len(strata), np.int64)
    if not np.ptp(shares):
        parts[order] = np.arange(len(order)) % len(shares)
        return parts
    class_sizes = np.bincount(strata)[strata]
    parts[order] = np.diff(np.floor(np.arange(len(order) + 1) * shares[1] + 0.5))
    parts[class_sizes == 1] = 0  # a class's only row is needed for training
    if parts.min() == parts.max():
        parts[order[class_sizes[order].argmax()]] ^= 1
    return parts


def _assign_groups(
    groups: np.ndarray, strata: np.ndarray, order: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Assign each group, in this `order`, to the fold furthest below its share of its classes."""
    sizes = np.bincount(groups)
    strata_of_group = np.split(strata[np.argsort(groups)], np.cumsum(sizes)[:-1])
    class_sizes = np.bincount(strata).clip(1)
    filled, totals = np.zeros((len(class_sizes), len(shares))), np.zeros(len(shares))
    parts = np.empty(len(sizes), np.int64)
    for placed, group in enumerate(order):
        counts = np.bincount(strata_of_group[group], minlength=len(class_sizes))
        emphasis = counts / class_sizes  # within a mixed group, a rare class matters most
        own = emphasis / emphasis.sum() @ (filled + counts[:, None] / 2)
        load = (own + totals / 4 / len(filled)) / shares
        if len(order) - placed <= np.count_nonzero(totals == 0):  # the empty parts need the rest
            load = totals
        parts[group] = part = load.argmin()
        filled[:, part] += counts
        totals[part] += sizes[group]
    return parts[groups]


def _by_time(data: Dataset, times: np.ndarray, starts: np.ndarray) -> list[Split]:
    """Cut nearest to the shares `starts`. A group that straddles a cut loses its later rows."""
    arrivals, groups = times, data.units
    if groups is not None:
        first = np.full(groups.max() + 1, np.inf)
        np.minimum.at(first, groups, times)
        arrivals = first[groups]
    ticks, counts = np.unique(arrivals, return_counts=True)
    if len(ticks) < 2:
        raise CeptronError(
            "Every group starts at the same time, so no later group is left to validate on. Give "
            "groups to judge the model on new groups, or times to judge it on later rows, but "
            "not both."
        )
    before = np.cumsum(counts)[:-1] / len(times)
    cuts = [*np.unique([ticks[1 + np.abs(before - start).argmin()] for start in starts]), np.inf]
    gap = data.kind.memory  # so that no held-out row shares a reading with a fitted one
    found = [
        Split(data.rows[times < cut - gap], data.rows[(arrivals >= cut) & (arrivals < end)])
        for cut, end in pairwise(cuts)
    ]
    if not len(found[-1].fitted):
        raise CeptronError(
            f"The log is too short to hold out later rows, after a gap of {gap:,}.",
            remedy("Add rows, or choose a smaller {window}.", window=...),
            "short log",
        )
    return [one for one in found if len(one.fitted)]
