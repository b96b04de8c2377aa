"""Clocks that go back although time goes on: a counter overflows, or a day or summer time ends."""

from typing import NamedTuple

import numpy as np

from ceptron.data.dates import DAY_SECONDS
from ceptron.data.schema import Column

HOUR = 3600
BITS = (16, 24, 32)  # of counters, signed or not, whose ticks may be divided by 1,000 or 1,000,000
MASKED_BITS = (29, 30, 31)  # the ticks of CircuitPython and MicroPython, and those kept positive
LEAST_STEPS = 100  # in a divided period such as 65.536 s; with fewer, a reset could fit by chance
LOST_STEPS = 4  # readings that may be dropped at an overflow


class Period(NamedTuple):
    """How far a clock goes back, and what a message calls that."""

    length: float
    event: str


SUMMER = Period(HOUR, "goes back an hour as summer time ends")
MIDNIGHT = Period(DAY_SECONDS, "passes midnight")
OF_DAY = [SUMMER, Period(12 * HOUR, "passes from 12 to 1 o'clock"), MIDNIGHT]
OF_NUMBERS = sorted(
    [
        *(Period(2**bits, f"overflows its {bits} bits") for bits in (*BITS, *MASKED_BITS)),
        *(Period(2**bits / by, f"overflows its {bits} bits") for bits in BITS for by in (1e3, 1e6)),
        *(Period(DAY_SECONDS * ticks, MIDNIGHT.event) for ticks in (1, 1000)),
    ]
)


class Steps(NamedTuple):
    """The time before each reading, which is 0 for the first and negative at a reset."""

    elapsed: np.ndarray
    overflows: dict[int, str]  # by the position of the reading that follows each


def periods_of(clock: Column) -> list[Period]:
    """List how far a clock may go back, the least first. A step is of the first that exceeds it."""
    if clock.date_order == "time":
        return OF_DAY
    return [SUMMER] if clock.kind == "date" else OF_NUMBERS


def time_steps(times: np.ndarray, clock: Column, usual: float = np.nan) -> Steps:
    """Find the time before each reading. `usual` stands for the step if these show too few."""
    elapsed, overflows = np.diff(times, prepend=times[:1]), {}
    if len(back := np.flatnonzero(elapsed < 0)):
        forward, periods = elapsed[elapsed > 0], periods_of(clock)
        step = np.median(forward) if len(forward) > (0 if np.isnan(usual) else 2) else usual
        places = np.searchsorted([one.length for one in periods], -elapsed[back], "right")
        for at, place in zip(back.tolist(), places.tolist(), strict=True):
            if place < len(periods) and _fits(
                periods[place], clock, times[at - 1], times[at], step
            ):
                elapsed[at] += periods[place].length
                overflows[at] = periods[place].event
    return Steps(elapsed, overflows)


def _fits(period: Period, clock: Column, before: float, after: float, step: float) -> bool:
    """Tell an overflow from a reset: with the period added, the clock takes its usual step."""
    length = period.length
    if period is MIDNIGHT:
        return True
    if period is SUMMER:
        possible = may_change_hour(after, clock)
    else:
        possible = (clock.kind == "date" or before < length) and (
            length % 1 == 0 or length >= LEAST_STEPS * step
        )
    # A reset lands that close to the period's end once in a thousand times, or at most a hundred.
    slack = step / 4 + min(max(LOST_STEPS * step, length / 1000), length / 100)
    return possible and abs(after - before + length - step) <= slack


def may_change_hour(time: float, clock: Column) -> bool:
    """Tell whether a local time may be the first after a change to or from summer time."""
    day, seconds = divmod(time, DAY_SECONDS)
    sunday = clock.date_order == "time" or day % 7 == 3  # 1970 began on a Thursday
    return clock.kind == "date" and sunday and HOUR <= seconds < 5 * HOUR
