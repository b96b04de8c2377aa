"""Reading a file into a polars DataFrame, as a clean copy of it would be read."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import polars as pl

from ceptron.base import limits
from ceptron.base.checks import check_choice
from ceptron.base.errors import CeptronError, warn
from ceptron.base.files import PathLike
from ceptron.data.axis import LEAST_CHANNELS
from ceptron.data.columns import locate
from ceptron.data.schema import UNSEEN, Schema
from ceptron.io.folder import Folder
from ceptron.io.formats import FORMATS, open_table
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.formats.delimited import Delimited
from ceptron.io.infer import infer_types
from ceptron.io.join import joined_columns
from ceptron.io.layout import EMPTY
from ceptron.io.options import Log, ReadOptions
from ceptron.io.source import Source

Paths: TypeAlias = PathLike | Sequence[PathLike]
PREDICTION_BYTES = 1 << 22  # of text; a larger file is predicted piece by piece


def read_table(path: Paths, **options: Any) -> pl.DataFrame:
    """Read CSV, TSV, columns separated by spaces, Excel, Parquet, ARFF, LIBSVM or spectra.

    Spectra come from JCAMP-DX, SPC or Bruker OPUS files, which need the extra `instruments`, or
    from a folder with a file for each. Each becomes a row, with columns named by the axis.

    The file may be gzipped. Whatever is not stated is inferred from its content, and whatever is
    ambiguous is an error that names the argument to give. All but `path` are keywords.

    Parameters
    ----------
    path : str, path-like or a list of them
        The file, or "-" for standard input. In a folder or a list, each file is a spectrum: in an
        instrument's format, or as two columns. Its name is the column "file", and the name of any
        sub-folder is the column "label".
    format : {"text", "excel", "parquet", "arff", "libsvm", "jcamp", "spc", "opus"}, optional
        By default the content decides, and not the name.
    encoding : str, optional
        Of a text file that is not UTF-8, UTF-16 or Windows-1252.
    sheet : str or int, optional
        Of a workbook, by name or by number from 1. By default the first that holds a table.
    separator : str, optional
        One character, "tab", or "spaces" for runs of them.
    skip : int, optional
        The number of rows above the header. By default titles are passed over, with a warning.
    header : bool, optional
        Whether the first row names the columns. If not, they are "column_1", "column_2" and so on.
    units : bool, optional
        Whether a row of units follows the header. It is left out.
    footer : int, optional
        The number of rows to leave out at the end. By default, closing notes and rows of totals.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only if every number with a mark is like 1,234.
    dates : {"dmy", "mdy"}, optional
        Whether 03/04/2004 has the day or the month first. If no date shows which, and this is not
        given, the column stays text.
    missing : str, float or a list of them, optional
        What stands for a blank, besides empty cells, "NA", "?" and the like. Numbers are compared
        by value, so -200 is also "-200,0".
    categorical : str, int or a list of them, optional
        Columns to read as categories, by name or by number from 1.
    numeric : str, int or a list of them, optional
        Columns to read as numbers, such as those whose leading zeros would make them codes.
    keep_case : bool, optional
        Whether "Yes" and "yes" are different values. By default only short codes stay apart.
    join : str or path-like, optional
        A second table, whose columns are added to the rows that have the same key.
    on : str, optional
        The column of that key. By default it is the one column that both tables have, or the one
        that holds the names of the spectra's files, with or without their endings.

    Returns
    -------
    polars.DataFrame
        Columns of numbers, truth values, dates, times and text, with null for a blank.

    Raises
    ------
    CeptronError
        If the file cannot be read, is empty or is ambiguous.

    Warns
    -----
    CeptronWarning
        For each row that was left out, and each spelling that was changed, without being stated.

    Examples
    --------
    >>> table = read_table("odors.csv", missing=-200, categorical="specimen")  # doctest: +SKIP
    """
    reading = read_file(path, ReadOptions(**options))
    warn(reading.log.notices)
    return reading.frame


@dataclass(frozen=True)
class Reading:
    """A table, or a piece of one, with its types."""

    frame: pl.DataFrame
    original: pl.DataFrame  # spelled as in the file, if it was read verbatim
    log: Log


def read_file(
    path: Paths, options: ReadOptions, known: Schema | None = None, verbatim: bool = False
) -> Reading:
    """Read a whole file. `known` is a model's schema, which then rules."""
    second = None
    if options.join is not None:
        second, options = _second_table(options.join, options, known)
    with _opened(path, Log(options, known)) as file:
        reading = with_types(file, file.read(verbatim), file.log)
        if second is None:
            return reading
        file.log.notices += second.log.notices
        more = joined_columns(reading.frame, second.frame, str(options.join), file.log)
    return Reading(reading.frame.hstack(more), reading.original.hstack(more), file.log)


def readings(path: Paths, options: ReadOptions, known: Schema, verbatim: bool) -> Iterator[Reading]:
    """Read a file to predict, in pieces if it is large. `verbatim` keeps its spelling too."""
    if options.join is not None:
        yield read_file(path, options, known, verbatim)
        return
    with _opened(path, Log(options, known)) as file:
        pieces = file.pieces(verbatim) if file.streams(PREDICTION_BYTES) else [file.read(verbatim)]
        for piece in pieces:
            yield with_types(file, piece, Log(options, known, notices=list(file.log.notices)))


def open_large(path: Paths, log: Log, least_bytes: int) -> TableFile | None:
    """None if the file is smaller than that much text, or can only be read whole."""
    if log.options.join is None and all(map(os.path.isfile, _listed(path))):
        with suppress(CeptronError), _opened(path, log) as file:  # reading it whole names a fault
            if file.streams(least_bytes):
                return file
    return None


def _second_table(
    path: PathLike, options: ReadOptions, known: Schema | None
) -> tuple[Reading, ReadOptions]:
    """The file of `join`, and the options that are left for the first.

    Those about cells apply to both, and those about the layout to the first alone.
    """
    shared = {name: getattr(options, name) for name in ("decimal", "dates", "missing", "keep_case")}
    with _opened(path, Log(ReadOptions(**shared))) as file:
        piece = file.read()
        own: dict[str, Any] = {}
        rest: dict[str, Any] = {}
        for option in ("categorical", "numeric"):
            names = getattr(options, option)
            found = dict(zip(names, locate(names, piece.cells.columns), strict=True))
            own[option] = [name for name in names if found[name] != UNSEEN]
            rest[option] = [name for name in names if found[name] == UNSEEN]
        log = replace(file.log, options=ReadOptions(**shared, **own), known=known)
        return with_types(file, piece, log), replace(options, **rest)


def with_types(file: TableFile, piece: Piece, log: Log) -> Reading:
    """Infer the types of some rows of `file`."""
    cells = piece.cells
    if cells.is_empty():
        raise CeptronError(EMPTY)
    limits.enforce(cells.width, limits.COLUMNS, "columns", "Select or combine columns first.")
    log.habits.names = tuple(cells.columns)
    original = cells if piece.original is None else piece.original
    return Reading(infer_types(cells, file.dialect, log), original, log)


def name_of(path: Paths) -> str:
    """For a message."""
    first, *others = _listed(path)
    return os.fspath(first) + (f" and {len(others):,} more" if others else "")


def _listed(path: Paths) -> Sequence[PathLike]:
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    if not paths:
        raise CeptronError("The list of files is empty. Name a file or a folder.")
    return paths


@contextmanager
def _opened(path: Paths, log: Log) -> Iterator[TableFile]:
    """Name the file in any error about its content."""
    if log.options.format is not None:
        check_choice("format", log.options.format, FORMATS)
    paths = _listed(path)
    source = None if len(paths) > 1 or os.path.isdir(paths[0]) else Source(paths[0], log)
    try:
        if source is None or _is_one_spectrum(source):
            yield Folder(paths, log)
        else:
            yield open_table(source)
    except CeptronError as error:
        raise CeptronError(f"{source.name if source else name_of(paths)}: {error}") from error


def _is_one_spectrum(source: Source) -> bool:
    """Whether a model of spectra is given a single file of two columns."""
    known = source.log.known
    if not known or len(known.axis or known.channels) < LEAST_CHANNELS or not source.plain_path:
        return False
    with suppress(CeptronError):
        file = open_table(Source(source.plain_path, Log(source.log.options)))
        return isinstance(file, Delimited) and len(file.columns) == 2
    return False
