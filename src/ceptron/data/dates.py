"""Dates, times of day and durations in their usual spellings, which may vary within a column."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from math import nan
from typing import Literal

import numpy as np
import polars as pl

# "any": both orders give the same dates. "ambiguous": both are possible, and they differ.
FoundOrder = Literal["dmy", "mdy", "time", "duration", "any", "ambiguous"]
ELAPSED = ("time", "duration")  # the readings that have no day

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = "(?:" + "|".join(_MONTHS) + ")[a-z]*"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = (
    rf"(\d{{1,4}}|{_NAME})(?:st|nd|rd|th)?[-/. ]+"
    rf"(\d{{1,2}}|{_NAME})(?:st|nd|rd|th)?[-/., ]+(\d{{1,4}})"
)
_CLOCK = (
    r"(?P<hour>\d{1,2})(?::|\.(?=\d\d))(?P<minute>\d\d?)"
    r"(?:(?::|\.(?=\d\d))(?P<second>\d\d?(?:[.,]\d+)?))?"
    r"\s*(?P<half>[ap]m)?\s*(?:z|utc|gmt)?"
    r"(?:(?P<sign>[+-])(?P<zone_hour>\d{2}):?(?P<zone_minute>\d{2})?)?"
)
_DATE = re.compile(rf"{_WEEKDAY}{_DAY}(?:(?:t|,? +)({_CLOCK}))?")
_TIME = re.compile(_CLOCK)
# As 43:45:00, or as pandas and Python write it: "1 days 19:45:00", "-1 day, 23:00:00".
_DURATION = re.compile(
    r"(?=.)(?:(?P<days>-?\d{1,6}) days?,? *)?"
    r"(?:(?P<sign>[-+]?)(?P<hours>\d{1,6}):(?P<minutes>[0-5]?\d)"
    r"(?::(?P<seconds>[0-5]?\d(?:[.,]\d+)?))?)?"
)
_STOPWATCH = re.compile(
    r"[0-5]?\d:[0-5]\d[.,](\d|\d{3,})"
)  # minutes and seconds, as Excel has them
_RATIO = re.compile(r"\d+:\d")  # such as 1:2, unless the rest of its column is times
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?Z?)?")
_EPOCH = date(1970, 1, 1)
DAY_SECONDS = 86_400
MOST_RATIOS = 10  # so few words such as 70:30 are mixtures, and no hours and minutes


def looks_like_date(cell: str) -> bool:
    """Tell whether a cell has the form of a date, a time or a duration, even a false one."""
    cell = cell.lower()
    found = _DATE.fullmatch(cell) or _TIME.fullmatch(cell) or _DURATION.fullmatch(cell)
    return bool(found or _STOPWATCH.fullmatch(cell)) and not _RATIO.fullmatch(cell)


def spell_duration(duration: timedelta) -> str:
    """Spell a duration as a spreadsheet shows it: 43:45:00."""
    hours, rest = divmod(abs(duration), timedelta(hours=1))
    return f"{'-' if duration.days < 0 else ''}{hours}{str(rest)[1:]}"


class Dates:
    """Distinct words, each read in every way that it could be a date, a time or a duration."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words
        readings = _read_iso(words) or _read_each(words)
        # Microseconds, since 1970 for a date; but nanoseconds since midnight. NaN for no reading.
        self._ticks = dict(zip(("dmy", "mdy", "time", "duration"), readings, strict=True))

    @property
    def order(self) -> FoundOrder | None:
        """The reading that fits the most words, or None if most of them are no dates."""
        fitting = [np.isfinite(one).sum() for one in self._ticks.values()]
        day_first, month_first, times, durations = fitting
        if 2 * max(fitting) <= len(self._words):
            return None
        if durations > max(day_first, month_first, times):
            few = 2 * times <= len(self._words) <= MOST_RATIOS
            return None if few and all(map(_may_be_ratio, self._words)) else "duration"
        if times > max(day_first, month_first):
            return "time"
        if day_first != month_first:
            return "dmy" if day_first > month_first else "mdy"
        agree = np.array_equal(self._ticks["dmy"], self._ticks["mdy"], equal_nan=True)
        return "any" if agree else "ambiguous"

    def column(self, order: str | None, codes: np.ndarray) -> pl.Series:
        """Give the words at `codes` in one reading. The code −1, and what is no date, are null."""
        ticks = self._ticks[order if order in ("mdy", "time", "duration") else "dmy"]
        rows = pl.Series(np.append(ticks, nan)[codes], nan_to_null=True).cast(pl.Int64)
        if order == "duration":
            return rows.cast(pl.Duration("us"))
        return rows.cast(pl.Time if order == "time" else pl.Datetime("us"))


def _may_be_ratio(word: str) -> bool:
    return word.count(":") == 1 and " " not in word


def _read_iso(words: Sequence[str]) -> list[np.ndarray] | None:
    """Read words by NumPy, which is many times quicker, if all are dates in ISO 8601."""
    if all(map(_ISO.fullmatch, words)):
        with suppress(ValueError):
            moments = np.array([word.removesuffix("Z") for word in words], "datetime64[us]")
            ticks = moments.astype(float)
            return [ticks, ticks, *np.full((2, len(words)), nan)]
    return None


def _read_each(words: Sequence[str]) -> list[np.ndarray]:
    midnights, seconds = cache(_midnights), cache(_seconds)  # timestamps share days and times

    def read(word: str) -> tuple[float, ...]:
        clock = _TIME.fullmatch(word)
        is_time = clock and (":" in word or clock["second"])  # 18.01.02 may be one, but not 1.25
        time = _seconds(word) if is_time else nan
        day = _DATE.fullmatch(word)
        if not day:
            return nan, nan, nan, time, _duration(word)
        return *midnights(day[1], day[2], day[3]), seconds(day[4] or "0:00"), time, nan

    parts = np.fromiter(map(read, map(str.lower, words)), (float, 5), len(words))
    day_first, month_first, clocks, times, durations = parts.T
    dates = [midnight * 1e6 + np.round(clocks * 1e6) for midnight in (day_first, month_first)]
    times[durations > DAY_SECONDS] = nan  # 24:00 is midnight, but 24:14 is no time of day
    return [*dates, np.round(times % DAY_SECONDS * 1e9), np.round(durations * 1e6)]


def _duration(word: str) -> float:
    found = _DURATION.fullmatch(f"0:{word}" if _STOPWATCH.fullmatch(word) else word)
    if not found:
        return nan
    days, hours, minutes, seconds = (
        float((found[part] or "0").replace(",", "."))
        for part in ("days", "hours", "minutes", "seconds")
    )
    clock = 3600 * hours + 60 * minutes + seconds
    return DAY_SECONDS * days + (-clock if found["sign"] == "-" else clock)


def _seconds(time: str) -> float:
    """Read a time as seconds since midnight in UTC, or NaN if it is impossible."""
    clock = _TIME.fullmatch(time)
    assert clock
    hour, minute = int(clock["hour"]), int(clock["minute"])
    second = float(clock["second"].replace(",", ".")) if clock["second"] else 0.0
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "pm" else 0)
    if hour > 24 or minute >= 60 or second >= 61:
        return nan
    if clock["sign"]:
        zone = 60 * int(clock["zone_hour"]) + int(clock["zone_minute"] or 0)
        minute += zone if clock["sign"] == "-" else -zone
    return 3600 * hour + 60 * minute + second


def _midnights(first: str, second: str, third: str) -> tuple[float, float]:
    """Read a day that is written in three parts, both day first and month first."""
    if len(first) == 4 and first.isdigit():
        day_first = month_first = _midnight(first, second, third)
    else:
        day_first, month_first = _midnight(third, second, first), _midnight(third, first, second)
    if first.isalpha():
        return month_first, month_first
    if second.isalpha():
        return day_first, day_first
    return day_first, month_first


def _midnight(year: str, month: str, day: str) -> float:
    if len(year) == 2:
        year = ("20" if year < "69" else "19") + year  # as in POSIX's strptime
    if month.isalpha():
        month = str(_MONTHS.index(month[:3]) + 1)
    if len(year) == 4 and len(month) <= 2 and len(day) <= 2:
        with suppress(ValueError):
            return (date(int(year), int(month), int(day)) - _EPOCH).total_seconds()
    return nan
