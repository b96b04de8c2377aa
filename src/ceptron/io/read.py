"""Reading a file into a polars DataFrame, as a clean copy of it would be read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import polars as pl

from ceptron.base import limits
from ceptron.base.checks import check_choice
from ceptron.base.errors import CeptronError, warn
from ceptron.base.files import PathLike
from ceptron.data.schema import Schema
from ceptron.io.formats import FORMATS, open_table
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.infer import infer_types
from ceptron.io.layout import EMPTY
from ceptron.io.options import Log, ReadOptions
from ceptron.io.source import Source

PREDICTION_BYTES = 1 << 22  # of text; a larger file is predicted piece by piece


def read_table(path: PathLike, **options: Any) -> pl.DataFrame:
    """Read CSV, TSV, columns separated by spaces, Excel, Parquet, ARFF or LIBSVM.

    The file may be gzipped. Whatever is not stated is inferred from its content, and whatever is
    ambiguous is an error that names the argument to give. All but `path` are keywords.

    Parameters
    ----------
    path : str or path-like
        The file, or "-" for standard input.
    format : {"text", "excel", "parquet", "arff", "libsvm"}, optional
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


def read_file(path: PathLike, options: ReadOptions, known: Schema | None = None) -> Reading:
    """Read a whole file. `known` is a model's schema, which then rules."""
    with _opened(path, Log(options, known)) as file:
        return with_types(file, file.read(), file.log)


def readings(
    path: PathLike, options: ReadOptions, known: Schema, verbatim: bool
) -> Iterator[Reading]:
    """Read a file to predict, in pieces if it is large. `verbatim` keeps its spelling too."""
    with _opened(path, Log(options, known)) as file:
        pieces = file.pieces(verbatim) if file.streams(PREDICTION_BYTES) else [file.read(verbatim)]
        for piece in pieces:
            yield with_types(file, piece, Log(options, known, notices=list(file.log.notices)))


def open_large(path: PathLike, log: Log, least_bytes: int) -> TableFile | None:
    """None if the file is smaller than that much text, or can only be read whole."""
    if os.path.isfile(path):
        with suppress(CeptronError), _opened(path, log) as file:  # reading it whole names a fault
            if file.streams(least_bytes):
                return file
    return None


def with_types(file: TableFile, piece: Piece, log: Log) -> Reading:
    """Infer the types of some rows of `file`."""
    cells = piece.cells
    if cells.is_empty():
        raise CeptronError(EMPTY)
    limits.enforce(cells.width, limits.COLUMNS, "columns", "Select or combine columns first.")
    log.habits.names = tuple(cells.columns)
    original = cells if piece.original is None else piece.original
    return Reading(infer_types(cells, file.dialect, log), original, log)


@contextmanager
def _opened(path: PathLike, log: Log) -> Iterator[TableFile]:
    """Name the file in any error about its content."""
    if log.options.format is not None:
        check_choice("format", log.options.format, FORMATS)
    source = Source(path, log)
    try:
        yield open_table(source)
    except CeptronError as error:
        raise CeptronError(f"{source.name}: {error}") from error
