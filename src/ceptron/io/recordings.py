"""Telling the recordings in a long table of readings apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, shorten, warn
from ceptron.data.inputs import kind_of
from ceptron.data.matching import locate_names
from ceptron.data.recordings.given import Recording
from ceptron.data.schema import UNSEEN, Schema
from ceptron.io.names import find_column
from ceptron.io.options import ReadOptions
from ceptron.io.read import Paths, Reading, classes_of, name_of, read_file, schema_of


def read_recordings(
    path: Paths, *, recording: str | int | None = None, model: Any = None, **options: Any
) -> tuple[list[pl.DataFrame], pl.DataFrame]:
    """Read recordings of a sensor array, in the form that the estimators take.

    Parameters
    ----------
    path : str, path-like or a list of them
        A folder or a list with a file for each recording, or one file. Each row is a reading.
    recording : str or int, optional
        The column that tells the recordings in one file apart, by name or by number from 1.
    model : fitted estimator, optional
        The one that will predict these recordings, as for `read_table`.
    **options
        Those of `read_table`, such as `join` for a table of targets.

    Returns
    -------
    recordings : list of polars.DataFrame
        The readings of each, in their order.
    about : polars.DataFrame
        A row for each recording, with the columns that describe it and so are not among its
        readings: "file", "label" and "folder" as in `read_table`, any joined ones, and all that
        keep one value throughout each recording.

    Examples
    --------
    >>> recordings, about = read_recordings("smells")  # doctest: +SKIP
    >>> model = MLPClassifier().fit(recordings, about["label"])  # doctest: +SKIP
    """
    known = schema_of(model)
    stated = ReadOptions(**options, recording=None if recording is None else str(recording))
    reading = read_file(path, stated, known, of_recordings=True, classes=classes_of(model))
    warn(reading.log.notices)
    recorded = split(reading, name_of(path), known)
    describing = recorded.describing(known.raw.names if known else [])
    columns = [name for name in recorded.readings.columns if name not in describing]
    return [one.readings for one in recorded.recordings(columns)], recorded.about(describing)


@dataclass(frozen=True)
class Recorded:
    """A long table of readings, with the recording that each belongs to."""

    readings: pl.DataFrame  # one recording after another
    owners: np.ndarray  # of each reading, the number of its recording
    names: list[str]
    labelling: list[str]  # the columns that came with the files' names, the key or a join
    firsts: np.ndarray  # of each recording, the row of the file at which it starts

    @property
    def starts(self) -> np.ndarray:
        """The position of each recording's first reading."""
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    def recordings(
        self, columns: list[str], clock: str | None = None, kept: tuple[str, ...] = ()
    ) -> list[Recording]:
        """Cut these columns into recordings."""
        frame, starts = self.readings[columns], self.starts
        ends = [*starts[1:], frame.height]
        return [
            Recording(frame[start:end], name, clock, kept)
            for name, start, end in zip(self.names, starts, ends, strict=True)
        ]

    def varies_in(self, column: str) -> str | None:
        """Name the first recording in which a column has two values."""
        rows = np.flatnonzero(self.readings[column].is_not_null().to_numpy())
        runs = self.readings[column].drop_nulls().rle_id().to_numpy()
        changes = (np.diff(runs) > 0) & (np.diff(self.owners[rows]) == 0)
        return self.names[self.owners[rows[changes.argmax()]]] if changes.any() else None

    def describing(self, sensors: Sequence[str]) -> list[str]:
        """List the columns that keep one value within each recording, and are no idle sensors."""
        known = {at for at in locate_names(sensors, self.readings.columns) if at != UNSEEN}
        return [
            column.name
            for at, column in enumerate(self.readings)
            if at not in known
            and not self.varies_in(column.name)
            and (
                column.name in self.labelling
                or not column.dtype.is_numeric()
                or column.drop_nulls().n_unique() > 1
            )
        ]

    def about(self, columns: list[str]) -> pl.DataFrame:
        """Make a row for each recording. A label may stand in its first reading alone."""
        groups = self.readings[columns].group_by(pl.Series("\0", self.owners), maintain_order=True)
        return groups.agg(pl.all().drop_nulls().first()).drop("\0") if columns else pl.DataFrame()


def split(reading: Reading, file: str, known: Schema | None = None) -> Recorded:
    """Tell recordings apart: by their files, and by the column stated or known from training."""
    frame, log = reading.frame, reading.log
    key = key_column(reading, known)
    if key and frame[key].has_nulls():
        raise CeptronError(
            f"Row {frame[key].is_null().arg_true()[0] + 1} has a blank in {key!r}. Name the "
            "recording in every row."
        )
    labelling = [*log.file_columns, *filter(None, [key]), *log.joined]
    keys = {"key": frame[key]} if key else {}
    if log.folders is not None:
        keys |= {"folder": log.folders, "file": frame["file"]}
    if not keys:
        owners = np.zeros(frame.height, np.int64)
        return Recorded(frame, owners, [Path(file).name], labelling, owners[:1])

    groups = pl.DataFrame(keys).with_row_index().group_by(*keys, maintain_order=True).agg("index")
    names = []
    for cells in groups.iter_rows(named=True):
        parts = [str(PurePosixPath(cells["folder"], cells["file"]))] if "file" in cells else []
        if key and key not in log.file_columns:
            parts.append(f"recording {shorten(str(cells['key']))!r}")
        names.append(", ".join(parts))
    owners = np.repeat(np.arange(groups.height), groups["index"].list.len().to_numpy())
    firsts = groups["index"].list.first().to_numpy()
    return Recorded(frame[groups["index"].explode()], owners, names, labelling, firsts)


def key_column(reading: Reading, known: Schema | None) -> str | None:
    """Find the column that tells recordings apart, as stated or as in training."""
    names, stated = reading.frame.columns, reading.log.options.recording
    if stated is not None:
        return find_column(names, stated, "recording")
    if reading.log.take or not known:
        return reading.log.take
    positions = locate_names(kind_of(known).key_names, names, known.raw.names)
    return next((names[at] for at in positions if at != UNSEEN), None)
