"""The orders in which a table's rows may have come, and what else a table may be sorted by."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ceptron.base.levels import level_means
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.data.recordings.clock import NAMES_TIME

STAMP = re.compile(r"(?i)time.?stamp|date.?time|(^|[\W_])(date|epoch|unix)($|[\W_])")
CALENDAR = re.compile(r"(?i)(^|[\W_])(week|month|quarter|year|yr)($|[\W_])")
PARTS = [re.compile(rf"(?i)(^|[\W_])({part})($|[\W_])") for part in ("year|yr", "month", "day")]
PERIOD = re.compile(r"(19|20)\d\d[-/ ]?(\d\d|W\d\d|Q[1-4])")  # whose spelling sorts as it does
FIRST_ROWS = 8  # enough to see how a column is written
WIDE_GAP = 0.03  # of a column's range, between two of up to a dozen settings
SORTED_ROWS = 2000  # bounds the time of the look at a calendar's columns
MOST_BLANK = 0.25  # of a clock; with more, it dates only some kind of row
MOST_CLOCKS = 3  # bounds the time of the search
LEAST_TICKS = 4  # of a date, so that there are later ones to hold out
LEAST_NUMBERS = 20  # of a number that is named like a time; fewer are the levels of a design
ONE_WAY = 0.9  # of a column's steps, in a table that is sorted by it, whole or in parts


class Order(NamedTuple):
    times: np.ndarray  # of the rows in use
    clock: int | None = None  # the column that has them, unless they are the rows' places
    calendar: Sequence[int] = ()  # the columns that show this order to be one in time


def orders_of(data: Dataset) -> Iterator[Order]:
    """Yield the order of each column that tells the time, and then that of the rows."""
    schema, names = data.table.schema, data.table.schema.names
    named = []
    # With hardly another column, a table is a curve along its time, and no log.
    if schema.named and len(names) > 2 and not data.table.origins:
        named = [at for at in schema.positions("number", "category") if not names[at][:1].isdigit()]
    for order in islice(_clocks(data, named), MOST_CLOCKS):
        ticks = np.unique(order.times[~np.isnan(order.times)])
        if len(ticks) >= LEAST_TICKS and np.isnan(order.times).mean() < MOST_BLANK:
            yield order._replace(times=np.nan_to_num(order.times, nan=ticks[0]))  # never held out
    parts = [at for at in named if CALENDAR.search(names[at])]
    cells = data.table.of_columns(evenly(data.rows, SORTED_ROWS), parts)
    yield Order(data.rows.astype(float), None, parts if are_sorted(cells).any() else ())


def _clocks(data: Dataset, named: list[int]) -> Iterator[Order]:
    """Yield the dates, and the `named` columns that hold a time in another form."""
    schema, names = data.table.schema, data.table.schema.names

    for at in schema.positions("date").tolist():
        if schema.columns[at].date_order != "time":
            yield Order(data.column(at), at, [at])
    numbers = [at for at in named if schema.columns[at].kind == "number"]
    year, month, day = ([at for at in numbers if part.search(names[at])][:1] for part in PARTS)
    if year and month:
        parts = [*year, *month, *day]
        times = data.table.of_columns(data.rows, parts) @ [372, 31, 1][: len(parts)]
        yield Order(times, year[0], parts)
    first = data.table.of_columns(evenly(data.rows, FIRST_ROWS), numbers)
    packed = (first % 100 <= 31) & (first % 10_000 < 1300) & (first > 1.9e7) & (first < 2.1e7)
    for at, own, are_packed in zip(numbers, first.T, packed.all(axis=0), strict=True):
        name = names[at]
        if are_packed or STAMP.search(name) or (NAMES_TIME.fullmatch(name) and own.min() > 1e9):
            yield Order(data.column(at), at, [at])  # such as 20240131, or seconds since 1970
        elif NAMES_TIME.fullmatch(name) or CALENDAR.search(name) or PARTS[-1].fullmatch(name):
            # A time that is in no order is as likely to be a setting, such as a reaction's.
            steps = np.diff(times := data.column(at))
            if not (steps < 0).any() and (steps > 0).sum() >= LEAST_NUMBERS:
                yield Order(times, at, [at])
    for at in named:
        words = schema.columns[at].categories
        if words and all(map(PERIOD.fullmatch, words)):
            codes, places = data.column(at), np.argsort(np.argsort(words))
            known = places[np.nan_to_num(codes).astype(np.int64)]
            yield Order(np.where(codes >= 0, known, np.nan), at, [at])


def as_set(x: np.ndarray) -> np.ndarray:
    """Put each value at its level, in any column of a few settings that were read back."""
    x, ordered = x.copy(), np.sort(x, axis=0)
    gaps = np.diff(ordered, axis=0) / np.ptp(x, axis=0)
    wide = gaps > WIDE_GAP
    for at in np.flatnonzero((gaps * wide).sum(axis=0) > 0.5):
        levels = np.searchsorted(ordered[1:, at][wide[:, at]], x[:, at], "right")
        if np.bincount(levels).min() > WIDE_GAP * len(x):  # or else they are stray values
            x[:, at] = level_means(x[:, at, None], levels)[levels, 0]
    return x


def are_sorted(cells: np.ndarray) -> np.ndarray:
    """Mark the columns that run one way, or whose few values each stand together."""
    steps = np.diff(np.nan_to_num(cells / 2), axis=0)
    up, down = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    n_levels = 1 + (np.diff(np.sort(cells / 2, axis=0), axis=0) > 0).sum(axis=0)
    together = (up + down < 2 * n_levels) & (8 * n_levels < len(cells))
    return (up + down > 0) & ((np.maximum(up, down) >= ONE_WAY * (up + down)) | together)


def are_bunched(y: np.ndarray) -> bool:
    """Tell whether classes come one after another, so that later rows cannot test earlier ones."""
    codes = np.unique(y, return_inverse=True)[1]
    early = np.bincount(codes, np.arange(len(y)) < len(y) / 2) / np.bincount(codes)
    one_sided = (np.abs(early - 0.5) > 0.45) & (np.bincount(codes) >= 8)
    return bool(one_sided[codes].mean() > 0.3 or (are_sorted(y[:, None]).all() and one_sided.any()))
