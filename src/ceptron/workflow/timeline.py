"""The roles in a log that was joined by time, of which later rows or whole batches validate."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from ceptron.base.errors import listing
from ceptron.io.options import Timeline
from ceptron.leakage.leak import split_notice
from ceptron.workflow.groups import Group, codes_of, seeks_groups
from ceptron.workflow.job import Job
from ceptron.workflow.roles import Roles, columns_for, leave_out

BATCH_NAME = re.compile(r"(?i)batch|charge|campaign|(^|[\W_])(lot|run)($|[\W_\d])")
LEAST_BATCHES = 5  # that each count their time from their own start; fewer may be a plant's units


def along_time(
    job: Job, frame: pl.DataFrame, timeline: Timeline, roles: Roles
) -> tuple[pl.DataFrame, Roles, Group | None]:
    """Take the time from the inputs, and hold out later rows or batches if that is left open."""
    kept = columns_for(job, "keep", frame.columns)
    clocks = [name for name in timeline.columns if name not in kept]
    group, in_turn = None, False
    if seeks_groups(job, timed=roles.time is not None):
        group, in_turn = _batches(frame, timeline, [*kept, *roles.targets])
    aside = [*clocks * in_turn, *([group.column] if group else [])]
    inputs = [name for name in roles.inputs if name not in aside] or roles.inputs
    roles = replace(roles, inputs=leave_out(job, inputs, clocks, "row numbers"))
    if not in_turn:
        return frame, roles, group
    free = [name for name in timeline.columns if name not in (*roles.inputs, *roles.targets)]
    if free:  # as one number, which goes on past midnight
        frame = frame.with_columns(pl.Series(free[-1], timeline.times))
    time = (free or timeline.columns)[-1]
    text = f"The rows are readings along {listing(timeline.columns)}, so later rows were held out."
    job.tell(split_notice(text, split="time", column=time))
    return frame, replace(roles, time=time), group


def _batches(
    frame: pl.DataFrame, timeline: Timeline, spoken: list[str]
) -> tuple[Group | None, bool]:
    """Find a key that names batches, and tell whether the rows or those batches come in turn."""
    times = timeline.times
    for name in timeline.series:
        codes = codes_of(frame[name])
        batches = pl.DataFrame({"code": codes, "time": times}).group_by("code")
        spans = batches.agg(start=pl.min("time"), end=pl.max("time")).sort("start")
        starts, ends = spans["start"].to_numpy(), spans["end"].to_numpy()
        apart = bool((starts[1:] >= ends[:-1]).all())
        restarting = not timeline.dated and len(starts) >= LEAST_BATCHES
        if (
            name not in spoken
            and starts[1:].size
            and (apart or restarting or BATCH_NAME.search(name))
        ):
            text = f"{name!r} names {len(starts):,} batches, so each was held out whole."
            staggered = timeline.dated and bool(starts[-1] > np.median(times))
            return Group(name, codes, text), apart or staggered
    return None, True
