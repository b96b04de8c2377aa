"""The orders in which a table's rows may have come, and what else a table may be sorted by."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.data.recordings.clock import HINTS_AT_TIME

STAMP = re.compile(r"(?i)time.?stamp|date.?time|(^|[\W_])(date|epoch|unix)($|[\W_])")
CALENDAR = re.compile(r"(?i)(^|[\W_])(week|month|quarter|year|yr)($|[\W_])")
DAY = re.compile(r"(?i)(^|[\W_])days?($|[\W_])")  # which is as often an age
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
    dates = [at for at in schema.positions("date") if schema.columns[at].date_order != "time"]
    named = []
    # With hardly another column, a table is a curve along its time, and no log.
    if schema.named and len(names) > 2 and not data.table.origins:
        named = [at for at in schema.positions("number", "category") if not names[at][:1].isdigit()]
    timely = [
        at
        for at in named
        if schema.columns[at].kind == "number"
        if any(own.search(names[at]) for own in (STAMP, CALENDAR, DAY, HINTS_AT_TIME))
    ]
    for at in [*dates, *timely][:MOST_CLOCKS]:
        times = data.table.of_columns(data.rows, [at])[:, 0]
        ticks = np.unique(times[~np.isnan(times)])
        if at in dates:
            usable = len(ticks) >= LEAST_TICKS
        else:  # a time that is in no order is as likely to be a setting, such as a reaction's
            rising = not (np.diff(times) < 0).any()
            usable = len(ticks) >= LEAST_NUMBERS and (rising or bool(STAMP.search(names[at])))
        if usable and np.isnan(times).mean() < MOST_BLANK:
            yield Order(np.nan_to_num(times, nan=ticks[0]), at, [at])  # a blank is never held out
    parts = [at for at in named if CALENDAR.search(names[at])]
    cells = data.table.of_columns(evenly(data.rows, SORTED_ROWS), parts)
    yield Order(data.rows.astype(float), None, parts if are_sorted(cells).any() else ())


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
