"""Whether a folder's files are spectra, which have values beside an axis, or recordings."""

from typing import NamedTuple

import numpy as np

from ceptron.data.recordings.clock import HINTS_AT_TIME
from ceptron.io.doubts import AXIS_NAME
from ceptron.io.formats.base import TableFile
from ceptron.io.formats.curves import Trace
from ceptron.io.formats.exported_spectra import read_blocks, stated_headings, whole_table
from ceptron.io.formats.instrument import InstrumentFile
from ceptron.io.layout.rows import LAYOUT_ROWS
from ceptron.io.options import Log

LATE_START = 3  # steps from 0, beyond which a clock seldom starts at the same value in each file
SAME_START = 2  # steps, by which the calibrations of one instrument may differ
ONE_WAY = 0.9  # of an axis's steps; the others may be where two detectors overlap


class Vote(NamedTuple):
    readings: bool
    axis: np.ndarray | None = None  # a first column of no name, which may be an axis or a clock
    deviations: bool = False  # it has two more, and the last may be the error of the other


def vote_of(file: TableFile) -> Vote:
    """Judge one file by the names of its columns, and by which of them run one way."""
    if isinstance(file, InstrumentFile):
        return Vote(False)
    block, *_ = read_blocks(file, file.log, most=LAYOUT_ROWS) or [whole_table(file)]
    traces, width = block.traces, sum(one.count() > 0 for one in block.cells)
    axes = [one for one in traces if _is_monotonic(one)]
    # What is fixed, such as a position on a map, or only counts may stand before the axis.
    varied = [one for one in traces if np.nanstd(one.values) and not one.counts]
    if any(AXIS_NAME.search(one.heading) and _is_swept(one, width) for one in varied[:2]):
        return Vote(False)
    if any(HINTS_AT_TIME.search(one.heading) for one in axes):
        return Vote(True)
    # A unit such as ppm or Hz may also be a sensor's.
    swept = [one for one in traces[:1] + varied[:1] if one.names_axis and one.runs_one_way]
    telling = width <= 2 or any(one.names_values for one in traces)
    if any(telling or _is_even(one) for one in swept) or stated_headings(block.heading).axis:
        return Vote(False)
    if width <= 2 and len(traces) < width:  # a time of day beside a sensor, or lines left unsplit
        return Vote(width == 2)
    if width <= 2:
        return Vote(width == 1 or not axes)
    if len(traces) < width or traces[0].heading or not traces[0].runs_one_way:
        return Vote(True)
    values, last = np.abs(traces[1].values), traces[-1].values
    small = np.nanmin(last) >= 0 and 2 * np.nanmean(last) < np.nanmean(values)
    return Vote(True, traces[0].values, bool(width == 3 and small))


def _is_swept(trace: Trace, width: int) -> bool:
    steps = np.diff(trace.values)
    return width <= 2 or bool(max(np.mean(steps > 0), np.mean(steps < 0)) >= ONE_WAY)


def _is_even(trace: Trace) -> bool:
    """Tell a column that goes by equal steps, or by equal factors."""
    with np.errstate(all="ignore"):
        ways = np.diff([trace.values, np.log(trace.values)])
        return any(np.ptp(steps) < 0.2 * np.abs(steps).mean() for steps in ways)


def _is_monotonic(trace: Trace) -> bool:
    steps = np.diff(trace.values[~np.isnan(trace.values)])
    return bool((steps >= 0).all() or (steps <= 0).all())


def holds_readings(votes: list[Vote], log: Log) -> bool:
    """Follow the most votes. A nameless axis is one that falls, or that all share far from 0."""
    axes = [one.axis for one in votes if one.axis is not None]
    if len(axes) < len(votes):
        return 2 * sum(one.readings for one in votes) > len(votes)
    starts, step = np.array([axis[0] for axis in axes]), float(np.median(np.diff(axes[0])))
    late = starts.min() > LATE_START * step
    shared = len(axes) > 1 and np.ptp(starts) <= SAME_START * step
    # A board that resets for each recording counts whole milliseconds from the same start.
    spectra = step < 0 or (late and shared and (votes[0].deviations or (axes[0] % 1).any()))
    if spectra:
        outcome = "spectra, since their first column runs like an axis; but it could be a clock"
        log.decide("files", outcome, notice=True, recording="file")
    elif late and (shared or len(axes) == 1):
        outcome = "recordings; but they may be spectra, since their first column runs like an axis"
        log.decide("files", outcome, notice=True, ordinate=2)
    return not spectra
