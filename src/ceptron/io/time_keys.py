"""The columns by which two tables tell the time, and their times on one scale."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from ceptron.base.checks import refuse
from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.base.remedies import remedy
from ceptron.data.columns import describe, to_cells
from ceptron.data.dates import DAY_SECONDS
from ceptron.data.inference import Inference, Untyped
from ceptron.data.matching import locate_names
from ceptron.data.recordings.clock import HINTS_AT_TIME, steps_of, tells_time
from ceptron.data.recordings.overflow import HOUR, time_steps
from ceptron.data.schema import UNSEEN, Column, DateOrder
from ceptron.data.text import DATE_SAMPLE, TEXT_TYPES, Text
from ceptron.io.names import find_column
from ceptron.io.options import Log, conflict

UNITS = {  # in seconds
    "[µu]s|micros|microseconds?": 1e-6,
    "ms|millis|milliseconds?": 1e-3,
    "s|secs?|seconds?": 1,
    "mins?|minutes?": 60,
    "h|hrs?|hours?": HOUR,
    "d|days?": DAY_SECONDS,
}
UNIX_TIMES = 1e9, 2.2e9  # in seconds, from 2001 to 2039
_TEMPERATURE = re.compile(r"T([\W_]+(°?[CFK]|deg\w*)\W*)?")  # where t would be a time
ZONE = r"(?i)(:\d\d(?:[.,]\d+)?(?:\s*[ap]m)?)\s*(?:z|(?:utc|gmt)?[+-]\d\d(?::?\d\d)?|utc|gmt)\s*$"


class Clock(NamedTuple):
    """A table's times, from one column or from a date and a time of day."""

    columns: list[str]
    form: Literal["day", "moment", "time of day", "number"]
    times: np.ndarray  # NaN for a cell that has none
    unit: float = 1  # in seconds, or NaN if it is unknown
    local: np.ndarray | None = None  # as they are written, if they have a zone


class Side(NamedTuple):
    """One of the two tables."""

    frame: pl.DataFrame
    original: pl.DataFrame  # some of its columns, as they are spelled

    def spell(self, clock: Clock, rows: np.ndarray) -> list[str]:
        """Spell the times of some rows as the table does."""
        columns = [(self.original if n in self.original else self.frame)[n] for n in clock.columns]
        cells = zip(*(one.gather(rows) for one in columns), strict=True)
        words = (" ".join(str(one) for one in own if one is not None).strip() for own in cells)
        return [word or f"row {row + 1:,}" for word, row in zip(words, rows, strict=True)]


def find_clocks(first: Side, second: Side, name: str, log: Log) -> tuple[Clock, Clock] | None:
    """Find a time in each table that may be the key. `name` is that of the second."""
    options = log.options
    stated = options.on and find_column(second.frame.columns, options.on, "on")
    forced = stated if options.within is not None else None  # any number will do then
    # Where the cells do not show whether the day comes first, the other table does.
    orders: list[DateOrder] = [log.dialect.dates] if log.dialect.dates else ["dmy", "mdy"]
    found = []
    for order in orders:
        theirs = _clocks(second, order, log, forced, sorted_=False)
        theirs = [one for one in theirs if not stated or stated in one.columns]
        ours = _clocks(first, order, log, forced, sorted_=True) if theirs else []
        pairs = [(own, other) for own in ours for other in theirs if _comparable(own, other)]
        pairs.sort(key=lambda pair: (not named_alike(*pair), "day" in (pair[0].form, pair[1].form)))
        found += [pairs] if pairs else []
    if not found:
        return None
    pairs = max(found, key=lambda own: _agreement(*own[0]))
    rivals = dict.fromkeys(other.columns[-1] for _, other in pairs if other.form != "day")
    shared = locate_names(second.frame.columns, first.frame.columns)
    if len(rivals) > 1 and set(shared) == {UNSEEN} and not log.identifiers:
        raise CeptronError(
            f"{name} has several times, {listing(rivals)}.",
            remedy("Say at which the samples were taken, with {on}.", on=tuple(rivals)),
            "ambiguous key",
            columns=list(rivals),
        )
    return pairs[0]


def named_alike(own: Clock, other: Clock) -> bool:
    """Tell whether two clocks have the name of a column in common."""
    return set(locate_names(other.columns, own.columns)) != {UNSEEN}


def _comparable(own: Clock, other: Clock) -> bool:
    forms = {own.form, other.form}
    if forms == {"number", "time of day"}:  # a stopwatch reads like a time of day at first
        return own.unit == other.unit and named_alike(own, other)
    return forms == {"number"} or ("number" not in forms and forms != {"day", "time of day"})


def _agreement(own: Clock, other: Clock) -> tuple[int, float]:
    low, high = np.nanmin(own.times), np.nanmax(own.times)
    return int(((other.times >= low) & (other.times <= high)).sum()), low - high


def _clocks(
    side: Side, order: DateOrder, log: Log, forced: str | None, sorted_: bool
) -> list[Clock]:
    """List a table's clocks. A time of day goes with the date that stands nearest to it."""
    found = [_clock(one, side, order, log, forced, sorted_) for one in side.frame]
    clocks = [(at, one) for at, one in enumerate(found) if one and not np.isnan(one.times).all()]
    days = [(at, one) for at, one in clocks if one.form == "day"]
    whole, used = [], set[str]()
    for at, clock in clocks:
        if clock.form == "time of day" and days:
            _, day = min(days, key=lambda one: abs(one[0] - at))
            local = None if clock.local is None else day.times + clock.local
            times = day.times + clock.times
            clock = Clock([*day.columns, *clock.columns], "moment", times, local=local)
            used.update(day.columns)
        whole.append(clock)
    kept = (one for one in whole if one.form != "day" or one.columns[0] not in used)
    return [one for one in kept if not np.isnan(one.times).all()]


def _clock(
    values: pl.Series, side: Side, order: DateOrder, log: Log, forced: str | None, sorted_: bool
) -> Clock | None:
    name, dtype = values.name, values.dtype
    insisted = forced is not None and locate_names([forced], [name]) != [UNSEEN]
    if not (dtype.is_temporal() or insisted or HINTS_AT_TIME.search(name)):
        head = values.drop_nulls().head(DATE_SAMPLE)
        if dtype not in TEXT_TYPES or not Text.of(head).filled.date_order:
            return None
    if (read := _read(values, order, log)) is None:
        return None
    column, times = read
    if column.kind == "number":
        steps = steps_of(column, [times if sorted_ else np.unique(times)])
        # In a log of several batches, the time starts anew with each.
        steps = steps[steps >= 0] if np.mean(steps < 0 if len(steps) else 0) < 0.1 else steps
        if not (insisted or (tells_time(column, steps) and not _TEMPERATURE.fullmatch(name))):
            return None
        return _of_numbers(name, times, 1 if column.date_order else _unit_of(name))

    spelled, local = side.original.get_column(name, default=values), None
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        local = _read(values.dt.replace_time_zone(None), order, log)
    elif spelled.dtype == pl.String and spelled.head(DATE_SAMPLE).str.contains(ZONE).any():
        local = _read(spelled.str.replace(ZONE, "${1}"), order, log)
    if column.date_order == "time":
        return Clock([name], "time of day", times, local=local and local[1])
    daily = not np.nansum((local[1] if local else times) % DAY_SECONDS)
    return Clock([name], "day" if daily else "moment", times, local=local and local[1])


def _of_numbers(name: str, times: np.ndarray, unit: float) -> Clock:
    """Make a clock of numbers, which are dates if they count from 1970 or spell 202403112058."""
    digits = pl.Series(times).cast(pl.Int64, strict=False).cast(pl.String)
    for form, size in (("%Y%m%d%H%M", 12), ("%Y%m%d%H%M%S", 14)):
        if (digits.str.len_bytes() == size).all():
            moments = digits.str.to_datetime(form, strict=False)
            if moments.count() == digits.count():
                return Clock([name], "moment", np.array(moments.dt.epoch("s").cast(pl.Float64)))
    for tick in (1, 1e-3):
        seconds = times * tick
        within = (seconds > UNIX_TIMES[0]) & (seconds < UNIX_TIMES[1])
        if (np.isnan(unit) or unit == tick) and (within | np.isnan(times)).all():
            return Clock([name], "moment", seconds, local=seconds)
    return Clock([name], "number", times, unit)


def _read(values: pl.Series, order: DateOrder, log: Log) -> tuple[Column, np.ndarray] | None:
    """Read a column as dates or numbers, although a key is left as text. A faulty cell is NaN."""
    name = values.name
    if values.dtype in TEXT_TYPES:
        inference = Inference(replace(log.dialect, dates=order), decimal=log.options.decimal)
        text = Text.of(values.cast(pl.String))
        [typed] = inference.types([Untyped(name, text, None if text.date_order else Column(name))])
        if isinstance(typed.values, Text) or 2 * typed.values.count() <= values.count():
            return None
        values = typed.values
    if not (values.dtype.is_numeric() or values.dtype.is_temporal()):
        return None
    column = describe(name, values, [])
    times = np.asarray(to_cells(column, values, []), float)
    return column, np.where(np.isfinite(times), times, np.nan)


def _unit_of(words: str) -> float:
    """Find the last unit of time among some words, in seconds, or else return NaN."""
    for word in reversed(re.findall(r"[^\W\d_]+", words.lower())):
        for pattern, seconds in UNITS.items():
            if re.fullmatch(pattern, word):
                return seconds
    return np.nan


def on_one_scale(own: Clock, other: Clock, name: str, notices: list[Notice]) -> tuple[Clock, Clock]:
    """Give two clocks the same zone, the first one's unit, and the days that either lacks."""
    if (own.local is None) != (other.local is None):
        zoned = own if other.local is None else other
        text = (
            f"Only {zoned.columns[-1]!r}{f' of {name}' * (zoned is other)} has a time zone, or "
            "counts from 1970 in UTC. The other table's times are taken to be in the same zone. "
            "If they are not, add theirs."
        )
        notices.append(Notice("one zone", text, facts={"column": zoned.columns[-1]}))
        own, other = (
            one if one.local is None else one._replace(times=one.local) for one in (own, other)
        )
    if not np.isnan(ratio := other.unit / own.unit):
        other = other._replace(times=other.times * ratio)
    if own.form == "day":  # a sample belongs to its day, though the next midnight may be nearer
        return own, other._replace(times=other.times // DAY_SECONDS * DAY_SECONDS)
    own = _counted_on(own)
    if "time of day" not in (own.form, other.form) or "number" in (own.form, other.form):
        return own, other
    start, span = np.nanmin(own.times), np.nanmax(own.times) - np.nanmin(own.times)
    if span < DAY_SECONDS and np.nanmax(other.times) - np.nanmin(other.times) < DAY_SECONDS:
        start -= (DAY_SECONDS - span) / 2
        return own, other._replace(times=start + (other.times - start) % DAY_SECONDS)
    if own.form != other.form:
        raise CeptronError(
            f"{listing(own.columns)} and {listing(other.columns)} of {name} span more than a day, "
            "and only one of them has dates. Add the dates to the other.",
            code="no dates",
        )
    times = _counted_on(other).times  # both run over several days, and start within one
    late = times[~np.isnan(times)][0] < start - HOUR
    return own, other._replace(times=times + DAY_SECONDS * late)


def _counted_on(clock: Clock) -> Clock:
    """Count a time of day on past each midnight, if it is in order."""
    known = ~np.isnan(clock.times)
    if clock.form != "time of day":
        return clock
    steps = time_steps(clock.times[known], Column("", "date", date_order="time"))
    if (steps.elapsed < 0).any():
        return clock
    times = clock.times.copy()
    times[known] += np.round(times[known][0] + np.cumsum(steps.elapsed) - times[known])
    return clock._replace(times=times)


def stated_limit(within: str | float | timedelta, clock: Clock) -> float:
    """Turn the setting `within` into a clock's own unit."""
    amount, unit = np.nan, None
    if isinstance(within, timedelta):
        amount, unit = within.total_seconds(), 1.0
    elif found := re.fullmatch(r"\s*([\d.e+-]*\d)\s*([^\W\d_]*)\s*", str(within)):
        with suppress(ValueError):
            amount = float(found[1])
        unit = _unit_of(found[2]) if found[2] else None
    if not amount >= 0 or np.isnan(unit or 0):
        refuse("within", within, "a time such as 30s, 5min or 2h, or 0")
    if amount and unit is None and clock.form != "number":
        advice = "{within} needs a unit here, as in 30s, 5min or 2h."
        raise conflict(advice)
    if amount and unit and np.isnan(clock.unit):
        raise conflict("The time of the log has no unit, so give {within} as a plain number of it.")
    return amount * unit / clock.unit if amount and unit else amount


def spell_span(span: float, clock: Clock) -> str:
    """Spell a stretch of a clock in the largest unit that suits it."""
    if np.isnan(clock.unit):
        return f"{span:,.0f}" if span >= 100 else f"{span:.3g}"
    span *= clock.unit
    units = (("days", DAY_SECONDS, 2), ("h", HOUR, 1), ("min", 60, 1))  # each from so many on
    word, size, _ = next((one for one in units if span >= one[1] * one[2]), ("s", 1, 0))
    return f"{span / size:.3g} {word}"
