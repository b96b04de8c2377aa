"""Recordings as a table of features, with a row for each of them or of their windows."""

from dataclasses import replace

import numpy as np

from ceptron.base import limits
from ceptron.base.errors import CeptronError, Notice, count, figure, listing
from ceptron.base.integers import ceil_div, round_up
from ceptron.base.remedies import remedy
from ceptron.data.columns import to_cells
from ceptron.data.recordings.features import (
    FEATURES,
    feature_columns,
    feature_rows,
    feature_set,
    least_readings,
)
from ceptron.data.recordings.given import Recording, Windowing
from ceptron.data.recordings.overflow import time_steps
from ceptron.data.recordings.sampling import (
    Sampler,
    Samples,
    greatest_reading,
    usual_gap,
    usual_interval,
)
from ceptron.data.recordings.sensors import choose_columns
from ceptron.data.recordings.summary import Summary
from ceptron.data.recordings.timing import (
    Timed,
    check_unit,
    gap_notices,
    rate_notices,
    refuse_reset,
)
from ceptron.data.schema import UNSEEN, Column, RecordingSchema, Schema
from ceptron.data.sources import Columns
from ceptron.data.spelling import locate
from ceptron.data.table import BLOCK_CELLS, COPIED_CELLS, Origins, Table, conform_table

BASELINE_SHARE = 20  # the baseline is the first twentieth of a typical recording, or of a window
FAR_LONGER = 3  # times the longest training recording, which is likelier several than one
LEAST_TRACE, MOST_TRACE = 12, 2048  # values of a sensor; fewer hold no motif
TRACE_CELLS, ALL_TRACE_CELLS = 4096, 16_000_000  # of one row, and of them all


class _Read:
    """One recording's cells, and its times if it has a clock."""

    def __init__(self, recording: Recording, schema: RecordingSchema, notices: list[Notice]):
        self.recording, self.timed = recording, None
        with recording.named_in_errors():
            table = conform_table(recording.readings, schema.sensors, notices)
            self.cells = table.cells(slice(None)).astype(float, copy=False)
            if not table.n_rows:
                raise CeptronError("It has no readings. Leave it out.", code="empty recording")
            if np.fmax.reduce(np.abs(self.cells), axis=None) > (most := greatest_reading(schema)):
                raise CeptronError(f"It has a value beyond {most:.0e}. Correct it.")
            if schema.clock:
                self.timed = _timed(recording, schema.clock, schema, notices)

    def samples(self, schema: RecordingSchema) -> list[Samples]:
        """Fill the blanks and interpolate to the model's rate, in each stretch that has a row."""
        name, elapsed = self.recording.name, self.timed.steps.elapsed if self.timed else None
        if elapsed is not None:
            with self.recording.named_in_errors():
                check_unit(elapsed, schema)
        stretches = Sampler(schema).stretches(self.cells, elapsed)
        if (most := max(len(one.values) for one in stretches)) < schema.window:
            how = "" if most == len(self.cells) else " at the model's rate"
            how = " at most between pauses" if stretches[1:] else how
            raise CeptronError(
                f"In {name}: It has {count(most, 'reading')}{how}, fewer than the "
                f"window of {schema.window:,}.",
                remedy("Leave it out, or train with a smaller {window}."),
                "short recording",
                place=name,
                count=most,
                limit=schema.window,
            )
        return [one for one in stretches if len(one.values) >= schema.window]


def _timed(
    recording: Recording, clock: Column, schema: RecordingSchema, notices: list[Notice]
) -> Timed | None:
    given = Columns(recording.readings)
    [at] = locate([clock.name], given.keys)
    if at == UNSEEN:
        text = (
            f"There is no column {clock.name!r}, so the readings are taken to come every "
            f"{figure(schema.interval)} of it, as in training."
        )
        notices.append(Notice("no clock", text))
        return None
    times = np.asarray(to_cells(clock, given[at], notices, schema.sensors.dialect), float)
    if not np.isfinite(times).all():
        raise CeptronError(
            f"Reading {np.isfinite(times).argmin() + 1} has no {clock.name!r}. Fill it in, or "
            "remove that reading."
        )
    timed = Timed(recording.name, times, time_steps(times, clock))
    refuse_reset(timed, clock)
    return timed


def _clock_notices(read: list[_Read], schema: RecordingSchema, training: bool) -> list[Notice]:
    clocks = [one.timed for one in read if one.timed]
    rates = rate_notices([(one.name, one.steps.elapsed) for one in clocks], schema, training)
    return rates + gap_notices(clocks, schema) if clocks else []


def learn_recordings(
    recordings: list[Recording], windowing: Windowing, notices: list[Notice], log: bool = False
) -> Table:
    """Decide which columns are sensors, and at what rate and precision the model reads them."""
    window, step = windowing.checked()
    sensors, clock = choose_columns(recordings, notices)
    most = (limits.COLUMNS - 1) // len(FEATURES.names)
    limits.enforce(len(sensors.columns), most, "sensors", "Each row must be one reading.")
    schema = RecordingSchema(sensors, clock, window=window, step=step, precise=True, is_log=log)
    own: list[Notice] = []
    read = [_Read(one, schema, own) for one in recordings]
    steps = [one.timed.steps.elapsed for one in read if one.timed]
    interval = _common_interval(list(map(usual_interval, steps)))
    gap = max(1.0, float(np.median([usual_gap(one, interval) for one in steps]))) if steps else 0
    schema = replace(schema, interval=interval, usual_gap=gap, precise=_needs_double(read))

    # A blank in training would make it an ordinary thing, so no row is marked as coarse here.
    # A log's rows are, and training leaves those out.
    samples = [
        [part._replace(coarse=part.coarse & log) for part in one.samples(schema)] for one in read
    ]
    own += _clock_notices(read, schema, training=True)
    lengths = [window or len(first.values) for first, *_ in samples]
    n_baseline = max(1, int(np.median(lengths)) // BASELINE_SHARE)
    schema = replace(schema, n_baseline=n_baseline, shortest=min(lengths), longest=max(lengths))
    if not log:
        n_rows = (
            sum(len(one.values) for own in samples for one in own) // step if step else len(read)
        )
        schema = replace(schema, trace=_trace_sizes(lengths, len(sensors.columns), n_rows))
    if not sensors.named and max(len(one.cells) for one in read) < len(sensors.columns):
        text = (
            f"Each recording is read as {count(len(read[0].cells), 'reading')} of "
            f"{len(sensors.columns):,} sensors. If its rows are the sensors, transpose it."
        )
        own.append(Notice("few readings", text))
    table = _table(read, samples, Schema(feature_columns(schema), True, recordings=schema), own)
    notices += dict.fromkeys(own)
    return table


def _trace_sizes(lengths: list[int], n_sensors: int, n_rows: int) -> tuple[int, ...]:
    """Size a trace that keeps a typical recording whole, unless that takes too many cells."""
    cells = min(TRACE_CELLS, ALL_TRACE_CELLS // n_rows)
    typical, most = int(np.median(lengths)), min(cells // n_sensors, MOST_TRACE)
    stride = ceil_div(typical, max(most, 1))
    if (length := ceil_div(typical, stride)) < LEAST_TRACE:
        return ()
    longest = min(ceil_div(max(lengths), stride), 4 * length)
    spare = longest // 32 + 1  # so that a few more readings do not halve the detail
    return length, round_up(longest + spare, 2), stride


def conform_recordings(recordings: list[Recording], schema: Schema, notices: list[Notice]) -> Table:
    """Turn recordings into rows of features as those of training were."""
    assert schema.recordings is not None
    own: list[Notice] = []
    read = [_Read(one, schema.recordings, own) for one in recordings]
    samples = [one.samples(schema.recordings) for one in read]
    own += _clock_notices(read, schema.recordings, training=False)
    table = _table(read, samples, schema, own)
    if not schema.recordings.window:
        own += _length_notices(
            table, np.array([len(one.values) for [one] in samples]), schema.recordings
        )
    notices += dict.fromkeys(own)
    return table


def _length_notices(table: Table, lengths: np.ndarray, schema: RecordingSchema) -> list[Notice]:
    trained = f"than in training ({schema.shortest:,} to {schema.longest:,})"
    notices = []
    if len(short := np.flatnonzero(lengths < least_readings(schema.shortest))):
        text = f"Far fewer readings {trained}, so the answer is marked as unusual."
        notices.append(Notice("short recording", text).about(table.spell_rows(short)))
    if len(long := np.flatnonzero(lengths > FAR_LONGER * schema.longest)):
        advice = remedy(
            "If that is several recordings, name the column that parts them with {recording}.",
            recording=...,
        )
        notice = Notice("long recording", f"Far more readings {trained}.", advice)
        notices.append(notice.about(table.spell_rows(long)))
    return notices


def _common_interval(intervals: list[float]) -> float:
    """Choose the slow recordings' interval: a fast one can be thinned, but no detail made up."""
    known = np.array(intervals)[~np.isnan(intervals)]
    if not len(known):
        return 1.0
    slow = np.quantile(known, 0.9, method="higher")
    return float(np.float32(np.median(known[known > 0.8 * slow])))


def _needs_double(read: list[_Read]) -> bool:
    """Tell whether float32 would blur changes, as of 10 MHz ± 5 Hz, or lose their cubes."""
    sizes = np.fmax.reduce([np.fmax.reduce(np.abs(one.cells)) for one in read])
    spans = np.array([np.fmax.reduce(one.cells) - np.fmin.reduce(one.cells) for one in read])
    for size, own in zip(sizes, spans.T, strict=True):
        if (own > 0).any() and not max(1e-5 * size, 1e-10) < np.median(own[own > 0]) < 1e10:
            return True
    return bool((sizes > 1e11).any())


def window_rows(recordings: list[Samples], schema: RecordingSchema) -> np.ndarray:
    """Compute the features of each window of some recordings' samples, or of each as a whole."""
    spans, end = [], 0  # each row's first sample among them all, and its samples
    for own, *_ in recordings:
        size, end = schema.window or len(own), end + len(own)
        firsts = np.arange(end - len(own), end - size + 1, schema.step or 1)
        spans.append([firsts, np.full(len(firsts), size)])
    samples, _, coarse = map(np.concatenate, zip(*recordings, strict=True))
    (starts, sizes), tally = np.hstack(spans), np.append(0, np.cumsum(coarse))
    n_coarse = tally[starts + sizes] - tally[starts]
    features = feature_set(schema)
    width = len(features.names) * samples.shape[1] + 1
    large = len(starts) * width > COPIED_CELLS and not schema.precise
    cells = np.empty((len(starts), width), np.float32 if large else float)
    for size in set(sizes.tolist()):  # those of one size go through the features together
        rows, block = np.flatnonzero(sizes == size), BLOCK_CELLS // (size * samples.shape[1]) or 1
        for first in range(0, len(rows), block):
            own = rows[first : first + block]
            windows = samples.take(starts[own] + np.arange(size)[:, None], axis=0)
            summary = Summary(features, schema.n_baseline).add(windows)
            cells[own] = feature_rows(schema, summary.statistics(), n_coarse[own])
    return cells


def _table(
    read: list[_Read], sampled: list[list[Samples]], schema: Schema, notices: list[Notice]
) -> Table:
    own = schema.recordings
    assert own is not None
    ends = [np.array([len(one.cells) - 1]) for one in read]
    if own.window:
        ends = [
            np.concatenate([one.sources[own.window - 1 :: own.step] for one in stretches])
            for stretches in sampled
        ]
    notices += _blank_notices(read, own)
    origins = Origins(
        tuple(one.recording.name for one in read),
        np.array([len(one.cells) for one in read]),
        np.repeat(np.arange(len(read)), list(map(len, ends))),
        np.concatenate(ends),
    )
    cells = window_rows([one for stretches in sampled for one in stretches], own)
    return Table(schema, len(cells), cells, origins=None if own.is_log else origins)


def _blank_notices(read: list[_Read], schema: RecordingSchema) -> list[Notice]:
    names = np.array(schema.sensors.names, object)
    blanks = np.array([np.isnan(one.cells).sum(axis=0) for one in read])  # recordings x sensors
    dead = blanks == np.array([[len(one.cells)] for one in read])
    gaps, texts = (blanks * ~dead).sum(axis=0), []
    if gaps.any():
        filled = count(int(gaps.sum()), "blank")
        texts.append(f"Filled {filled} in {listing(names[gaps > 0])} with the reading before.")
    if dead.any():
        first, *others = np.flatnonzero(dead.any(axis=1))
        more = f" and {len(others):,} more" if others else ""
        texts.append(
            f"In {read[first].recording.name}{more}: There is no value at all for "
            f"{listing(names[dead.any(axis=0)])}, so typical features stand in. Check the sensor."
        )
    return [Notice("blank readings", text) for text in texts]
