"""Several recordings in one file, with an empty line after each, as a sketch prints its takes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ceptron.base.errors import Notice, count
from ceptron.base.remedies import remedy
from ceptron.data.recordings.clock import HINTS_AT_TIME
from ceptron.io.names import unique_names
from ceptron.io.options import Log

LEAST_READINGS = 8  # of a take; fewer are the spacing of a table
LEAST_TAKES = 3  # to a file, with no clock to go by; two may be one recording with a stray line
ALIKE = 0.8  # of the takes, which must be within a factor of two of the usual length
LEAST_HINTED = 6  # blocks of one length in a table of rows, which then may be recordings


def with_takes(frame: pl.DataFrame, log: Log, starts: Sequence[int] = (0,)) -> pl.DataFrame:
    """Number the takes within each file, if there are any. `starts` has each file's first row."""
    gaps, log.gaps = np.setdiff1d(log.gaps, starts).astype(np.int64), []
    if log.take or log.takes is False or not (len(gaps) or log.takes):
        return frame
    firsts = np.union1d(starts, gaps)
    lengths = np.diff(firsts, append=frame.height)
    spaced = np.median(lengths) >= LEAST_READINGS
    if not (log.options.takes or (spaced and _are_takes(frame, gaps, lengths, len(starts), log))):
        equal = len(lengths) >= LEAST_HINTED and not np.ptp(lengths)
        if spaced and (equal or (log.oriented and len(lengths) >= 2 * len(starts))):
            text = f"Blank lines part it into {len(lengths):,} blocks, which are read as one."
            advice = remedy("If each is a recording, state {takes}.", takes=True)
            log.tell(Notice("blank lines", text, advice, {"blocks": len(lengths)}))
        return frame
    own_start = np.searchsorted(firsts, starts)[np.searchsorted(starts, firsts, "right") - 1]
    log.take = unique_names([*frame.columns, "take"], log.scratch())[-1]
    log.dialect.takes = True
    outcome = f"blank lines part {count(len(lengths), 'recording')}"
    log.decide("takes", outcome, notice=not log.takes, takes=False)
    numbers = np.repeat(np.arange(len(firsts)) - own_start + 1, lengths)
    return frame.with_columns(pl.Series(log.take, numbers))


def _are_takes(
    frame: pl.DataFrame, gaps: np.ndarray, lengths: np.ndarray, n_files: int, log: Log
) -> bool:
    """Go by a clock, which restarts or jumps at each gap; or else by the blocks' lengths."""
    if log.takes or not log.of_recordings:
        return bool(log.takes)
    for column in frame:
        if column.dtype.is_temporal() or (
            column.dtype.is_numeric() and HINTS_AT_TIME.search(column.name)
        ):
            steps = np.diff(column.to_physical().cast(pl.Float64).to_numpy())
            if np.mean(steps > 0) > ALIKE:
                at_gaps = steps[gaps - 1] / np.median(steps[steps > 0])
                return bool(np.mean((at_gaps <= 0) | (at_gaps > 3)) > ALIKE)
    alike = np.mean(np.abs(np.log2(lengths / np.median(lengths))) <= 1) >= ALIKE
    return bool(alike and (len(lengths) >= LEAST_TAKES * n_files or not np.ptp(lengths)))
