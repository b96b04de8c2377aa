"""A folder, or several files, with one file for each spectrum."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, count, listing
from ceptron.base.files import PathLike
from ceptron.io.formats import open_table
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.formats.instrument import InstrumentFile
from ceptron.io.infer import infer_types
from ceptron.io.options import Log
from ceptron.io.source import Source
from ceptron.io.spectra import Spectrum, tabulate

_LITTER = re.compile(r"(?i)\..*|~\$.*|__macosx|thumbs\.db|desktop\.ini")
_NO_DATA = re.compile(r"(?i)(read.?me|licen[cs]e)(\..*)?|.*\.(ceptron|md|pdf|docx?|html|png|jpe?g)")


class Folder(TableFile):
    def __init__(self, paths: Sequence[PathLike], log: Log) -> None:
        self.log = log
        self.files = [file for path in paths for file in _files(Path(path), log)]
        if not self.files:
            raise CeptronError("It holds no files of spectra. Check that it is the right folder.")
        whole_folder = len(paths) == 1 and os.path.isdir(paths[0])
        parents = [os.path.abspath(file.parent) for file in self.files]
        self.root = os.path.abspath(paths[0]) if whole_folder else os.path.commonpath(parents)

    @staticmethod
    def recognises(source: Source) -> bool:
        return False  # it is no one file

    def read(self, verbatim: bool = False) -> Piece:
        spectra, told = [], set[str]()
        for file in self.files:
            label = Path(os.path.abspath(file.parent)).relative_to(self.root).as_posix()
            log = Log(replace(self.log.options, categorical=(), numeric=()))
            try:
                found = _spectra_in(open_table(Source(file, log)))
            except CeptronError as error:
                raise CeptronError(f"{Path(label, file.name)}: {error}") from error
            labels: dict[str, object] = {} if label == "." else {"label": label}
            for one in found:
                names = {"file": file.name} | (one.names if len(found) > 1 else {})
                spectra.append(replace(one, names=names, values=one.values | labels))
            # The files are written alike, so each matter is told once.
            self.log.decisions = log.decisions | self.log.decisions
            for notice in log.notices:
                if (matter := notice.text.partition(":")[0]) not in told:
                    told.add(matter)
                    self.log.notices.append(replace(notice, text=f"{file.name}: {notice.text}"))
        piece = tabulate(spectra, self.log)
        self.log.identifiers += ["label"] if "label" in piece.cells else []
        return piece


def _files(path: Path, log: Log) -> list[Path]:
    """In the order that a person would list them: s2 before s10."""
    if not path.is_dir():
        return [path]
    joined = log.options.join and os.path.realpath(log.options.join)
    found, passed = [], []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not _LITTER.fullmatch(name)]
        for file in (Path(folder, name) for name in names if not _LITTER.fullmatch(name)):
            if _NO_DATA.fullmatch(file.name):
                passed.append(file.name)
            elif os.path.realpath(file) != joined:
                found.append(file)
    if passed:
        log.notices.append(Notice("reading", f"Passed over {listing(sorted(passed))} in {path}."))
    return sorted(found, key=lambda file: [_natural(part) for part in file.parts])


def _natural(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower()), name


def _spectra_in(file: TableFile) -> list[Spectrum]:
    if isinstance(file, InstrumentFile):
        return file.spectra()
    frame = infer_types(file.read().cells, file.dialect, file.log)
    if frame.width != 2:
        raise CeptronError(
            f"It has {count(frame.width, 'column')}, where a spectrum's file has two: the axis "
            "and the values. Move other files out of the folder, name a file of targets with "
            "--join, or state --separator or --skip."
        )
    for column in frame:
        if not column.dtype.is_numeric() and column.count():
            words = column.cast(pl.String)
            word = words.filter(words.cast(pl.Float64, strict=False).is_null()).drop_nulls()
            raise CeptronError(
                f"Its column {column.name!r} holds {listing(word.head(1)) or 'text'}, where a "
                "spectrum has numbers. Move other files out of the folder, name a file of targets "
                "with --join, or state --skip or --footer."
            )
    x, y = (np.array(column.cast(pl.Float64), float) for column in frame)
    if len(x) > 2 and np.ptp(np.sign(np.diff(x))) and not np.ptp(np.sign(np.diff(y))):
        x, y = y, x  # only the second column runs one way, as an axis does
    return [Spectrum(x, y)]
