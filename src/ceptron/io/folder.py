"""A folder, or several files, with one file for each spectrum or recording."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TypeVar

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, count, listing
from ceptron.base.files import PathLike
from ceptron.base.integers import ceil_div
from ceptron.base.remedies import remedy
from ceptron.data.axis import LEAST_CHANNELS
from ceptron.data.recordings.clock import HINTS_AT_TIME
from ceptron.io.concatenation import one_after_another
from ceptron.io.doubts import AXIS_NAME
from ceptron.io.formats import open_table
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.formats.delimited import Delimited
from ceptron.io.formats.instrument import InstrumentFile
from ceptron.io.formats.spectra import Spectrum, tabulate
from ceptron.io.infer import infer_types
from ceptron.io.layout.start import EMPTY
from ceptron.io.levels import Levels, find_levels
from ceptron.io.names import columns_among, unique_names
from ceptron.io.options import Log
from ceptron.io.source import Source

_LITTER = re.compile(r"(?i)\..*|~\$.*|__macosx|thumbs\.db|desktop\.ini")
_NO_DATA = re.compile(r"(?i)(read.?me|licen[cs]e)(\..*)?|.*\.(ceptron|md|pdf|docx?|html|png|jpe?g)")
PROBED_FILES = 5  # that tell whether a folder holds spectra or recordings

Content = TypeVar("Content")


class Folder(TableFile):
    """Many files as one table: a row for each spectrum, or the readings of each recording."""

    def __init__(self, paths: Sequence[PathLike], log: Log) -> None:
        self.log, self._told = log, set[object]()
        self.files = [file for path in paths for file in files_in(Path(path), log)]
        if not self.files:
            raise CeptronError(
                "It holds no files of spectra or recordings. Check that it is the right folder."
            )
        whole_folder = len(paths) == 1 and os.path.isdir(paths[0])
        parents = [os.path.abspath(file.parent) for file in self.files]
        self.root = os.path.abspath(paths[0]) if whole_folder else os.path.commonpath(parents)

    def read(self, verbatim: bool = False) -> Piece:
        if self.log.of_recordings is None:
            some = self.files[:: ceil_div(len(self.files), PROBED_FILES)]
            votes = [self._read(file, _holds_readings, tell=False) for file in some]
            self.log.of_recordings = 2 * sum(votes) > len(votes)
        paths = [self._path(file) for file in self.files]
        levels = find_levels(paths, self.log)
        if self.log.of_recordings:
            frames = [self._read(file, _typed) for file in self.files]
            piece = Piece(one_after_another(paths, frames, self.log))
            return self._with_levels(piece, paths, levels, [frame.height for frame in frames])
        found = [self._read(file, _spectra_in) for file in self.files]
        spectra = [
            replace(one, names={"file": path.name} | (one.names if len(own) > 1 else {}))
            for path, own in zip(paths, found, strict=True)
            for one in own
        ]
        return self._with_levels(tabulate(spectra, self.log), paths, levels, list(map(len, found)))

    def _path(self, file: Path) -> PurePosixPath:
        return PurePosixPath(Path(os.path.abspath(file)).relative_to(self.root).as_posix())

    def _with_levels(
        self, piece: Piece, paths: list[PurePosixPath], levels: Levels, heights: list[int]
    ) -> Piece:
        """Add the columns "folder" and "label". Each file has that many rows of the piece."""
        log, owners = self.log, np.repeat(np.arange(len(paths)), heights)
        columns: list[pl.Series] = []
        for cells, names in ((levels.labels, ["label", "folder"]), (levels.others, ["folder"])):
            taken = [*piece.cells.columns, *log.levels]
            if any(cells):
                name = next((one for one in names if one not in taken), "folder")
                log.levels.insert(0, unique_names([*taken, name], log.scratch())[-1])
                columns.insert(0, pl.Series(log.levels[0], cells, pl.String).gather(owners))
        log.folders = pl.Series(["/".join(path.parent.parts) for path in paths]).gather(owners)
        log.identifiers += log.levels
        log.file_columns += log.levels if log.file_columns else []
        if levels.doubt:
            log.unsettled[log.levels[-1]] = levels.doubt
            log.notices += [] if log.known or log.options.join is not None else [levels.doubt]
        shown = piece.original
        return Piece(piece.cells.hstack(columns), shown if shown is None else shown.hstack(columns))

    def _read(self, file: Path, read: Callable[[TableFile], Content], tell: bool = True) -> Content:
        options = replace(self.log.options, categorical=(), numeric=(), recording=None)
        log = Log(options)
        if self.log.of_recordings:
            log = Log(options, self.log.known, [*self.log.keys, *self.log.options.categories])
        try:
            content = read(open_table(Source(file, log)))
        except CeptronError as error:
            place = Path(self._path(file))
            notice = error.notice.about(str(place))
            raise CeptronError(
                replace(notice, facts=notice.facts | {"file": place.as_posix()})
            ) from error
        if not tell:
            return content
        # The files are written alike, so each matter is told once.
        if self.log.of_recordings and (file is self.files[0] or not self.log.dialect.decimal):
            self.log.dialect = log.dialect
        self.log.decisions = log.decisions | self.log.decisions
        for notice in log.notices:
            if (matter := notice.facts.get("matter", notice)) not in self._told:
                self._told.add(matter)
                self.log.notices.append(notice.about(file.name))
        return content


def is_one_spectrum(source: Source) -> bool:
    """Tell whether a model of spectra is given a single file of two columns."""
    known = None if source.log.of_recordings else source.log.known
    if not known or len(known.axis or known.channels) < LEAST_CHANNELS or not source.plain_path:
        return False
    if source.log.options.transpose or known.dialect.transposed:
        return False
    if len(source.read(1 << 14).splitlines()) < LEAST_CHANNELS:  # a wide table is slow to open
        return False
    with suppress(CeptronError):
        file = open_table(Source(source.plain_path, Log(source.log.options)))
        return isinstance(file, Delimited) and len(file.columns) == 2
    return False


def files_in(path: Path, log: Log) -> list[Path]:
    """List a folder's files of data, in the order that a person would: s2 before s10."""
    if not path.is_dir():
        return [path]
    join = log.options.join
    joined = isinstance(join, str | os.PathLike) and os.path.realpath(join)
    found, passed = [], []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not _LITTER.fullmatch(name)]
        for file in (Path(folder, name) for name in names if not _LITTER.fullmatch(name)):
            if _NO_DATA.fullmatch(file.name):
                passed.append(file.name)
            elif os.path.realpath(file) != joined:
                found.append(file)
    if passed:
        text = f"Passed over {listing(sorted(passed))} in {path}."
        log.tell(Notice("other files", text, facts={"files": sorted(passed)}))
    return sorted(found, key=lambda file: [_natural(part) for part in file.parts])


def _natural(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower()), name


def _typed(file: TableFile) -> pl.DataFrame:
    """Read and type a file, but for its dates, times and keys, which are typed for the folder."""
    cells = file.read().cells
    if cells.is_empty():
        raise CeptronError(EMPTY)
    typed = infer_types(cells, file.log, file.typed, file.marks)
    keys = columns_among(cells.columns, file.log.keys)
    return typed.with_columns(
        cells[one.name] for one in typed if one.dtype.is_temporal() or one.name in keys
    )


def _holds_readings(file: TableFile) -> bool:
    """Tell a recording from a spectrum, which is values beside an axis that is no time."""
    if isinstance(file, InstrumentFile):
        return False
    frame = _typed(file)
    if any(AXIS_NAME.search(name) for name in frame.columns[:2]):
        return False
    if frame.width > 2:
        return True
    numbers = frame.cast(pl.String).cast(pl.Float64, strict=False).drop_nulls()
    if 2 * numbers.height < frame.height:  # a time of day beside a sensor, or lines left unsplit
        return frame.width == 2
    if frame.width == 1:
        return True
    steps = np.diff(numbers.to_numpy(), axis=0)
    axes = [
        name
        for name, own in zip(frame.columns, steps.T, strict=True)
        if (own >= 0).all() or (own <= 0).all()
    ]
    return not axes or any(map(HINTS_AT_TIME.search, axes))


def _spectra_in(file: TableFile) -> list[Spectrum]:
    if isinstance(file, InstrumentFile):
        return file.spectra()
    frame = _typed(file)
    if fault := _fault_of_spectrum(frame):
        advice = (
            "Move other files out of the folder, name a file of targets with {join}, or state "
            "{separator}, {skip} or {footer}."
        )
        raise CeptronError(fault, remedy(advice, join=...), "no spectrum")
    x, y = (np.array(column.cast(pl.Float64), float) for column in frame)
    if len(x) > 2 and np.ptp(np.sign(np.diff(x))) and not np.ptp(np.sign(np.diff(y))):
        x, y = y, x  # only the second column runs one way, as an axis does
    return [Spectrum(x, y)]


def _fault_of_spectrum(frame: pl.DataFrame) -> str | None:
    if frame.width != 2:
        width = count(frame.width, "column")
        return f"It has {width}, where a spectrum's file has two: the axis and the values."
    for column in frame:
        if not column.dtype.is_numeric() and column.count():
            words = column.cast(pl.String)
            word = words.filter(words.cast(pl.Float64, strict=False).is_null()).drop_nulls()
            held = listing(word.head(1)) or "text"
            return f"Its column {column.name!r} holds {held}, where a spectrum has numbers."
    return None
