"""What to say of recordings' clocks: another rate, a pause, an overflow or a reset."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ceptron.base.errors import CeptronError, Notice
from ceptron.data.recordings.overflow import HOUR, Steps, may_change_hour
from ceptron.data.recordings.sampling import COARSE, pause_gap, usual_interval
from ceptron.data.schema import Column, RecordingSchema

# Times the model's rate. Beyond them, seconds were given for milliseconds, or the reverse.
SLOWEST, FASTEST = 1 / 16, 500
SAME_RATE = 1.15  # times the model's step or rate, by which a loop's own work may change them
SURE = 4  # standard errors of the mean step, which jitter hardly ever passes
NAMED_GAP = 10  # usual steps; a shorter gap is a few dropped readings
LEAST_STEPS = 10  # of a stretch whose own rate is judged
MOST_NAMED = 3  # recordings, so that a notice stays a sentence


class Timed(NamedTuple):
    """The clock of a recording, or of some of its readings."""

    name: str
    times: np.ndarray
    steps: Steps
    n_earlier: int = 0  # the recording's readings before these


def spell_step(step: float, clock: Column) -> str:
    """Spell a stretch of a clock, with three digits or all its whole ones."""
    digits = f"{step:,.0f}" if step >= 100 else f"{step:.3g}"
    return digits + (" s" if clock.kind == "date" or clock.date_order else "")


def refuse_reset(timed: Timed, clock: Column) -> None:
    """Refuse a clock that goes back, and tell one that starts again from readings out of order."""
    elapsed, times = timed.steps.elapsed, timed.times
    if not len(back := np.flatnonzero(elapsed < 0)):
        return
    at = int(back[0])
    ordered = np.diff(np.sort(times))
    # Sorted, two recordings would interleave, and so halve the step; or they would share times.
    scrambled = len(back) > len(times) / 4 or times[at] > times[max(at - 4, 0)]
    if scrambled and ordered.all():
        advice = "Its readings seem to be out of order. If so, sort them by it."
    else:
        advice = (
            "If the device was reset, or another recording starts there, give the later readings a "
            "file or a name of their own."
        )
    text = f"{clock.name!r} goes back at reading {at + 1:,}, by {spell_step(-elapsed[at], clock)}."
    raise CeptronError(f"{text} {advice}", code="clock goes back", column=clock.name)


def check_unit(elapsed: np.ndarray, schema: RecordingSchema) -> None:
    """Refuse a clock whose rate is so far from the model's that it may have another unit."""
    assert schema.clock is not None
    own = usual_interval(elapsed)
    if not SLOWEST < schema.interval / own < FASTEST and not np.isnan(own):
        raise CeptronError(
            f"{_advances([own], schema)}. Give the time in the same unit in all recordings, and "
            "record at about the same rate.",
            code="clock unit",
            column=schema.clock.name,
        )


def _advances(steps: Sequence[float], schema: RecordingSchema) -> str:
    clock = schema.clock
    assert clock is not None
    low, high = min(steps), max(steps)
    ends = [low, high] if high > SAME_RATE * low else [float(np.median(steps))]
    own = " to ".join(spell_step(one, clock) for one in ends)
    model = spell_step(schema.interval, clock)
    return f"{clock.name!r} advances by {own}, where the model has {model}"


def rate_notices(
    elapsed: Sequence[tuple[str, np.ndarray]], schema: RecordingSchema, training: bool = False
) -> list[Notice]:
    """Name the recordings that come at another rate, given each one's name and steps."""
    other = [(name, step) for name, own in elapsed if (step := _changed_step(own, schema))]
    if not other or not schema.clock:
        return []
    names, steps = zip(*other, strict=True)
    text = f"{_advances(steps, schema)}. The readings are interpolated to that rate."
    if schema.is_log:
        text = f"{_advances(steps, schema)}. A window then spans another time, so log at one rate."
    elif training:
        text += " Quicker changes than the slower ones show are lost, so record all at one rate."
    elif max(steps) > COARSE * (schema.usual_gap or 1) * schema.interval:
        outcome = "the answer is marked as unusual" if schema.usual_gap else "distrust the answer"
        text += f" Such slow ones have lost detail, so {outcome}. Record at the model's rate."
    place = f"In {_few(names)}: " if names[0] else ""
    facts = {"column": schema.clock.name, "steps": list(steps), "interval": schema.interval}
    return [Notice("other rate", place + text, facts=facts, unsaved=place)]


def _changed_step(elapsed: np.ndarray, schema: RecordingSchema) -> float | None:
    """Find another step in a whole recording, or a much longer one in a third at either end."""
    third = len(elapsed) // 3
    ends = [elapsed[:third], elapsed[-third:]] if third >= LEAST_STEPS else []
    slow = COARSE * (schema.usual_gap or 1) * schema.interval
    parts = [elapsed, *(own for own in ends if usual_interval(own) > slow)]
    return next(filter(None, (_other_step(part, schema) for part in parts)), None)


def _other_step(elapsed: np.ndarray, schema: RecordingSchema) -> float | None:
    """Return a clock's usual step, unless it is the model's but for jitter or dropped readings."""
    step, interval = usual_interval(elapsed), schema.interval
    if not max(step / interval, interval / step) > SAME_RATE:
        return None
    steps = elapsed[(elapsed > 0) & (elapsed < NAMED_GAP * step)]
    # A clock that ticks coarsely takes steps of two sizes, of which either may be the usual one.
    nearest = np.median([interval, step, steps.mean()])
    error = SURE * steps.std() / np.sqrt(max(len(steps) - 5, 1))  # few steps understate the jitter
    return step if len(steps) > 2 and abs(nearest - interval) > error else None


def gap_notices(clocks: Sequence[Timed], schema: RecordingSchema, step: float = 0) -> list[Notice]:
    """Name the overflows in one notice and the pauses in another. A stream gives its `step`."""
    clock = schema.clock
    assert clock is not None
    overflows, pauses, longest = [], [], 0.0
    for name, times, (elapsed, events), n_earlier in clocks:
        where = f" in {name}" if name else ""
        overflows += [
            f"{event}{where} after reading {n_earlier + at:,}" for at, event in events.items()
        ]
        least = min(NAMED_GAP * (schema.usual_gap or 1), pause_gap(schema)) * schema.interval
        if not (elapsed > least).any():
            continue
        usual = step or usual_interval(elapsed)
        least = min(max(least, NAMED_GAP * usual), pause_gap(schema) * schema.interval)
        for at in np.flatnonzero(elapsed > least).tolist():
            length = float(f"{elapsed[at] - usual:.3g}")
            pause = f"{spell_step(length, clock)}{where} after reading {n_earlier + at:,}"
            if HOUR < elapsed[at] < HOUR + 2 * usual and may_change_hour(times[at], clock):
                pause += " (or summer time begins)"
            pauses.append(pause)
            longest = max(longest, elapsed[at] / schema.interval)

    notices, name = [], clock.name
    if overflows:
        details = f": it {_few(overflows)}"
        text = f"{name!r} starts over, and its time is counted on{details}."
        facts = {"column": name, "count": len(overflows)}
        notices.append(Notice("clock overflow", text, facts=facts, unsaved=details))
    if pauses:
        if longest <= pause_gap(schema) or not schema.usual_gap:
            how = (
                "A window takes no notice of"
                if schema.is_log
                else "Readings are interpolated across"
            )
            outcome = f"{how} a pause"
        elif schema.window:
            outcome = "No window crosses a long pause"
        else:
            outcome = "A long pause is cut out, and the readings on its two sides are joined"
        details = f" for about {_few(pauses)}"
        text = f"{name!r} pauses{details}. {outcome}."
        if not schema.is_log:
            text += " If another recording starts there, give that a name of its own."
        facts = {"column": name, "count": len(pauses)}
        notices.append(Notice("pause", text, facts=facts, unsaved=details))
    return notices


def _few(items: Sequence[str]) -> str:
    rest = len(items) - MOST_NAMED
    return ", ".join(items[:MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
