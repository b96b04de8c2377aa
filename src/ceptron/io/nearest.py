"""Joining a second table by time: each laboratory row goes to the nearest reading of a log."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, count, listing
from ceptron.base.remedies import remedy
from ceptron.data.recordings.clock import advances
from ceptron.data.schema import UNSEEN
from ceptron.data.text import TEXT_TYPES
from ceptron.io.options import Log, Timeline
from ceptron.io.time_keys import Clock, Side, named_alike, on_one_scale, spell_span, stated_limit

STEP_QUANTILE = 0.75  # of a log's steps: it allows for an uneven one, and is not yet a pause
MOST_EXACT = 0.8  # of days or of times that repeat; if more match exactly, they are plain keys
DIGITS = 6  # of a second or a tick that count, since a float holds no more of a date
SHOWN = 4  # times in a notice


class Series(NamedTuple):
    """The keys besides the time, such as a unit or a batch, whose rows are matched apart."""

    names: list[tuple[str, str]]  # in the first table, and in the second
    codes: tuple[np.ndarray, np.ndarray]  # of the rows of each; UNSEEN matches nothing


class Match(NamedTuple):
    """Each row's reading, or UNSEEN. A reading is a distinct time of the denser table."""

    readings: np.ndarray  # of the rows of that table
    sought: np.ndarray  # of the rows of the other
    misses: np.ndarray  # of those, or NaN if there is nothing to miss
    step: float
    repeats: bool  # the denser table has several rows at most times


def joined_by_time(
    sides: tuple[Side, Side], clocks: tuple[Clock, Clock], series: Series, name: str, log: Log
) -> pl.DataFrame | None:
    """Return the second table's other columns for each row, or None if its times are plain keys."""
    notices: list[Notice] = []
    within, alike = log.options.within, named_alike(*clocks)
    own, other = on_one_scale(*clocks, name, notices)
    limit = None if within is None else stated_limit(within, own)
    tables = list(zip((own.times, other.times), series.codes, strict=True))
    # A table of samples may come first, and take its readings from the log.
    (n_own, own_step), (n_other, other_step) = (_density(*one) for one in tables)
    swapped = n_other > n_own and other_step < own_step
    match = _match(*tables[swapped], *tables[not swapped], limit)
    found = match.sought != UNSEEN
    ours, theirs = (match.sought, match.readings)[:: 1 if swapped else -1]
    daily = own.form == "day" and len(np.unique(other.times)) == len(other.times)
    plain = within is None and (daily or not series.names)
    if plain and _are_plain_keys(own, other, match, alike):
        return None
    if not found.any():
        if within is None and not alike and series.names:
            return None
        raise _no_match(sides, (own, other), series, name)

    keys = [*other.columns, *(key for _, key in series.names)]
    values = sides[1].frame.drop(keys)
    if not values.width:
        raise CeptronError(f"{name} has no column but {listing(keys)}. Check its separator.")
    _refuse_long_form(values, *tables[1], other, name)
    misses = np.zeros(len(theirs)) if swapped else match.misses
    merged = _merged(values, theirs, misses)
    places = np.full(max(match.readings.max(), 0) + 2, UNSEEN)  # the last is that of UNSEEN
    places[np.unique(theirs[theirs != UNSEEN])] = np.arange(merged.height)

    outcome = f"{listing(own.columns)} with the nearest {listing(other.columns)} of {name}"
    outcome += "".join(f", for each {key!r}" for key, _ in series.names)
    log.decide("join", outcome, on=..., within=...)
    whose = "the first table" if swapped else name
    seeker = sides[not swapped], clocks[not swapped]
    notices += _miss_notices(match, *seeker, own, whose, outcome, limit)
    if len(
        shared := np.flatnonzero(pl.Series(theirs).is_duplicated() & pl.Series(places[theirs] >= 0))
    ):
        text = (
            f"{count(len(shared), 'row')} of {name} share a reading: "
            f"{listing(sides[1].spell(other, shared), SHOWN)}. The nearest value counts. Of "
            "equally near ones, decimals are averaged, and otherwise the first is taken."
        )
        notices.append(Notice("shared reading", text, facts={"rows": (shared + 1).tolist()}))
    log.notices += notices
    times = np.nan_to_num(own.times, nan=np.nanmin(own.times))  # a blank is then never held out
    log.timeline = Timeline(times, own.columns, own.form != "number", [n for n, _ in series.names])
    return merged.select(pl.all().gather(pl.Series(places[ours]).replace(UNSEEN, None)))


def _density(times: np.ndarray, codes: np.ndarray) -> tuple[int, float]:
    """Count a table's distinct times, and find their median step."""
    order = np.lexsort((times, codes))
    steps = np.diff(times[order])[np.diff(codes[order]) == 0]
    steps = steps[steps > 0]
    return len(steps), float(np.median(steps)) if len(steps) else np.inf


def _match(
    logged: np.ndarray,
    codes: np.ndarray,
    times: np.ndarray,
    wanted: np.ndarray,
    limit: float | None,
) -> Match:
    """Find the nearest reading within each series, or the earlier of two."""
    readings, sought = np.full(len(logged), UNSEEN), np.full(len(times), UNSEEN)
    misses, steps, n_readings = np.full(len(times), np.nan), [0.0], 0
    for code in np.intersect1d(codes[codes != UNSEEN], wanted):
        rows = np.flatnonzero((codes == code) & ~np.isnan(logged))
        own = np.flatnonzero((wanted == code) & ~np.isnan(times))
        ticks, numbers = np.unique(logged[rows], return_inverse=True)
        if not len(ticks):
            continue
        readings[rows] = n_readings + numbers
        near = np.clip(
            np.searchsorted(ticks, times[own]) + np.array([[-1], [0]]), 0, len(ticks) - 1
        )
        distances = np.abs(ticks[near] - times[own]).round(DIGITS)
        misses[own] = miss = distances.min(axis=0)
        step = np.quantile(np.diff(ticks), STEP_QUANTILE, method="lower") if ticks[1:].size else 0
        steps.append(round(float(step), DIGITS))
        close = (miss < steps[-1]) | (miss == 0) if limit is None else miss <= round(limit, DIGITS)
        sought[own[close]] = n_readings + np.choose(distances.argmin(axis=0), near)[close]
        n_readings += len(ticks)
    repeats = n_readings > 1 and not advances(np.diff(np.sort(readings[readings != UNSEEN])))
    if not repeats:  # a time that comes twice by accident gets its sample only once
        readings[~pl.Series(readings).is_first_distinct().to_numpy()] = UNSEEN
    return Match(readings, sought, misses, max(steps), repeats)


def _are_plain_keys(own: Clock, other: Clock, match: Match, alike: bool) -> bool:
    """Tell whether the times name days or occasions, for which a near one will not do."""
    known = own.times[~np.isnan(own.times)]
    repeats = not advances(np.diff(np.sort(known)))
    if "day" in (own.form, other.form) and own.form != other.form:
        return other.form == "day" or (alike and len(other.columns) > 1)
    if not alike:
        return False
    if np.isin(known, other.times).all() or (repeats and own.form == "day"):
        return True
    exact, near = (match.misses == 0).sum(), (match.sought != UNSEEN).sum()
    return (repeats or own.form == "day") and exact >= MOST_EXACT * near


def _no_match(
    sides: tuple[Side, Side], clocks: tuple[Clock, Clock], series: Series, name: str
) -> CeptronError:
    own, other = (
        " to ".join(
            map(repr, side.spell(one, np.array([np.nanargmin(one.times), np.nanargmax(one.times)])))
        )
        for side, one in zip(sides, clocks, strict=True)
    )
    same = "".join(f" with the same {key!r}" for key, _ in series.names)
    advice = "Check the dates and their zones, allow more with {within}, or name a key with {on}."
    return CeptronError(
        f"No time of {name} ({other}) is near one of its own ({own}){same}.",
        remedy(advice, within=..., on=...),
        "no matching key",
        column=clocks[1].columns[-1],
    )


def _refuse_long_form(
    values: pl.DataFrame, times: np.ndarray, codes: np.ndarray, clock: Clock, name: str
) -> None:
    """Refuse rows of one time that a word tells apart, such as an analyte's name."""
    keys = pl.DataFrame({"time": times, "series": codes})
    for one in values:
        few = one.dtype in TEXT_TYPES and 2 * one.n_unique() <= len(one)
        if few and keys.with_columns(word=one).n_unique() >= 1.5 * keys.n_unique():
            raise CeptronError(
                f"{name} has more than one row for the same {clock.columns[-1]}, which "
                f"{one.name!r} tells apart. Keep one, with a column for each quantity.",
                code="repeated key",
                column=clock.columns[-1],
            )


def _merged(values: pl.DataFrame, readings: np.ndarray, misses: np.ndarray) -> pl.DataFrame:
    """Make one row of the nearest values for each reading that has any, in their order."""
    reading, miss = "\0reading", "\0miss"
    rows = values.hstack([pl.Series(reading, readings), pl.Series(miss, misses)])
    rows = rows.filter(readings != UNSEEN).sort(reading, maintain_order=True)
    if rows[reading].is_unique().all():
        return rows.drop(reading, miss)
    cells = []
    for at, dtype in enumerate(values.dtypes):
        own = pl.nth(at).sort_by(miss, maintain_order=True).drop_nulls()
        away = pl.col(miss).filter(pl.nth(at).is_not_null()).sort()
        cells.append(own.filter(away == away.min()).mean() if dtype.is_float() else own.first())
    return rows.group_by(reading, maintain_order=True).agg(cells).drop(reading)


def _miss_notices(
    match: Match, side: Side, clock: Clock, scale: Clock, whose: str, how: str, limit: float | None
) -> list[Notice]:
    found, notices = match.sought != UNSEEN, []
    if (misses := match.misses[found]).any():
        typical, most = (spell_span(one, scale) for one in (np.median(misses), misses.max()))
        text = (
            f"Joined {how}, in {count(len(misses), 'row')}. The times miss by up to {most}, and "
            f"typically by {typical}."
        )
        text += " Rows of the same time get the same values." * match.repeats
        advice = remedy("{within} sets a limit, such as 0 for exact matches only.", within=...)
        facts = {"rows": len(misses), "greatest": float(misses.max())}
        notices.append(Notice("nearest times", text, advice, facts))
    if len(far := np.flatnonzero(~found)):
        times = side.spell(clock, far)
        reach = f"nearer than {spell_span(match.step, scale)}"
        if limit is not None:
            reach = f"within {spell_span(limit, scale)}" if limit else "at the same time"
        text = (
            f"{count(len(far), 'row')} of {whose} matched nothing, with no reading "
            f"{reach}: {listing(times, SHOWN)}."
        )
        advice = remedy("{within} allows more.", within=...)
        notices.append(Notice("unmatched keys", text, advice, {"keys": times}))
    return notices
