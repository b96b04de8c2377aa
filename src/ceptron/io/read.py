"""Reading a file into a polars DataFrame, as a clean copy of it would be read."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import polars as pl

from ceptron.base import limits
from ceptron.base.checks import check_choice, refuse
from ceptron.base.errors import CeptronError, about, warn
from ceptron.base.files import PathLike
from ceptron.data.schema import UNSEEN, Schema
from ceptron.data.sources import Tabular
from ceptron.data.spelling import locate
from ceptron.io.doubts import DOUBTS
from ceptron.io.folder.table import Folder
from ceptron.io.formats import FORMATS, open_table
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.formats.frame import Frame
from ceptron.io.infer import infer_types
from ceptron.io.join import joined_columns
from ceptron.io.layout.start import EMPTY
from ceptron.io.names import check_columns_units, declared_columns, find_column
from ceptron.io.options import Log, ReadOptions, conflict
from ceptron.io.parted_recordings import with_takes
from ceptron.io.source import Source
from ceptron.io.time_keys import Side

Paths: TypeAlias = PathLike | Sequence[PathLike] | Tabular  # or a table in memory
Check: TypeAlias = Callable[[list[str]], object]  # may refuse a file by its columns' names
PREDICTION_BYTES = 1 << 22  # of text; a larger file is predicted piece by piece
EARLY_BYTES = 1 << 20  # a smaller file is read first, since its rows may explain a fault


def read_table(path: Paths, *, model: Any = None, **options: Any) -> pl.DataFrame:
    """Read delimited text, a workbook, Parquet, JSON, a MATLAB file, ARFF, LIBSVM or spectra.

    Spectra come from JCAMP-DX, SPC or Bruker OPUS files, or from a folder with a file for each.
    Each becomes a row, with columns named by the axis. SPC and OPUS need the extra `instruments`.

    The file may be gzipped. Whatever is not stated is inferred from its content, and whatever is
    ambiguous is an error that names the argument to give. All but `path` are keywords.

    Parameters
    ----------
    path : str, path-like, a list of them, or a table
        The file, or "-" for standard input. In a folder or a list, each file is a spectrum: in an
        instrument's format, or as columns. Its name is the column "file", the sub-folder that
        names its class is "label", and that of a second level is "folder". Files of recordings
        follow one another in the table; `read_recordings` keeps them apart. A table of polars,
        pandas or Arrow has its text typed as a file's is, and takes no options about a layout.
    model : fitted estimator, optional
        The one that will predict these rows. Its columns then settle what a short file cannot
        show, as in the commands: the header, the codes, the decimal mark and the order of dates.
    format : str, optional
        "text", "excel", "parquet", "json", "mat", "arff", "libsvm", "monitor", "jcamp", "spc" or
        "opus". By default the content decides, and not the name.
    encoding : str, optional
        Of a text file. By default Unicode, or the likeliest common code page, with a warning.
    sheet : str or int, optional
        Of a workbook, by name or by number from 1, with the hidden ones last. By default the first
        that is shown and holds a table.
    keep_hidden : bool, optional
        Read the rows and columns that a sheet hides or filters out, too.
    separator : str, optional
        One character, "tab", or "spaces" for runs of them.
    skip : int, optional
        The number of rows above the header. By default titles are passed over, with a warning.
    header : bool, optional
        Whether the first row names the columns. If not, they are "column_1", "column_2" and so on.
    header_rows : int, optional
        The number of rows that the names take. The cells above each column are joined, as in
        "Sensor A mean". By default one, or two if the upper names groups of the lower.
    units : bool, optional
        Whether a row of units follows the header. It is no data.
    footer : int, optional
        The number of rows to leave out at the end. By default, closing notes and rows of totals.
    skip_bad_lines : bool, optional
        Leave out the lines that have another number of cells, or a stray word among numbers, and
        list them in a warning.
    transpose : bool, optional
        Whether each sample is a column. The first column then holds the names.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only if every number with a mark is like 1,234.
    dates : {"dmy", "mdy"}, optional
        Whether 03/04/2004 has the day or the month first. If no date shows which, and this is not
        given, the column stays text.
    missing : str, float or a list of them, optional
        What stands for a blank, besides empty cells, "NA", "?" and the like. Numbers are compared
        by value, so -200 is also "-200,0".
    not_missing : str or a list of them, optional
        Words such as "NA" and "null" that are categories, and no blanks.
    below_limit : {"half", "sqrt2", "zero", "limit", "blank"}, optional
        What stands for a value such as "<0.26" or "<LOD". By default half the limit, with a
        warning. "sqrt2" divides it by the square root of 2.
    categorical : str, int or a list of them, optional
        Columns to read as categories, by name or by number from 1.
    numeric : str, int or a list of them, optional
        Columns to read as numbers, such as those whose leading zeros would make them codes.
    keep_case : bool, optional
        Whether "Yes" and "yes" are different values. By default codes and formulas,
        such as "Co" and "CO", stay apart.
    join : str, path-like or a table, optional
        A second table, whose columns are added to the rows that have the same key. If that is a
        time, each of its rows goes to the nearest reading.
    on : str, optional
        The column of that key. By default it is the one column that both tables have, or the one
        that holds the names of the spectra's files, with or without their endings.
    within : str, float or timedelta, optional
        If the key is a time, how far a row may be from the nearest reading: such as "5min", a
        number in the clock's own unit, or 0 for exact matches. By default, less than its step.
    label_from : int, "all", "name" or "stem", optional
        What names a file's class: one level of its folders, counted from 1 at the top; all of them
        together; the first part of its name, as in "coffee.3f2a.csv"; or all of its name up to a
        number, as "wave_left" in "wave_left_03.csv".
    ordinate : str or int, optional
        The column or block of a spectrum's file that holds its values, by name or by number from
        1. By default the absorbance or another result, and never the dark or the reference.
    takes : bool, optional
        Whether empty lines part the recordings in a file. The column "take" then numbers them.

    Returns
    -------
    polars.DataFrame
        Columns of numbers, truth values, dates, times, durations and text, with null for a blank.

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
    if options.get("recording") is not None:
        raise conflict(
            "read_table gives one table. Pass {recording} to read_recordings.", recording=...
        )
    reading = read_file(path, ReadOptions(**options), schema_of(model), classes=classes_of(model))
    warn(reading.log.notices)
    return reading.frame


def schema_of(model: Any) -> Schema | None:
    """Return the schema of the user's `model` argument, if it is given."""
    if model is not None and not hasattr(type(model), "_model"):
        refuse("model", model, "a fitted estimator of ceptron, such as load() returns")
    return None if model is None else model._model.schema


def classes_of(model: Any) -> Sequence[object]:
    """Return the classes of the user's `model` argument, which show what names a file's class."""
    return () if model is None else model._model.labels.classes


@dataclass(frozen=True)
class Reading:
    """A table, or a piece of one, with its types."""

    frame: pl.DataFrame
    original: pl.DataFrame  # spelled as in the file, if it was read verbatim
    log: Log


def read_file(
    path: Paths,
    options: ReadOptions,
    known: Schema | None = None,
    verbatim: bool = False,
    check: Check = lambda names: None,
    of_recordings: bool | None = None,
    keys: Sequence[str] = (),
    classes: Sequence[object] = (),
    targets: Sequence[str] | None = None,
) -> Reading:
    """Read a whole file. `known` is a model's schema, which then rules. `keys` name its groups."""
    log = Log.of(options, known, of_recordings, keys, classes, targets)
    if options.join is not None:
        return _read_joined(path, options.join, log, verbatim, check)
    with _opened(path, log) as file:
        _check_early(file, check, [])
        return with_types(file, file.read(verbatim), log)


def readings(
    path: Paths,
    options: ReadOptions,
    known: Schema,
    verbatim: bool,
    check: Check = lambda names: None,
    classes: Sequence[object] = (),
) -> Iterator[Reading]:
    """Read a file to predict, in pieces if it is large. `verbatim` keeps its spelling too."""
    if not (log := Log.of(options, known, classes=classes)).divisible:
        yield read_file(path, options, known, verbatim, check, classes=classes)
        return
    with _opened(path, log) as file:
        _check_early(file, check, [])
        pieces = file.pieces(verbatim) if file.streams(PREDICTION_BYTES) else [file.read(verbatim)]
        for piece in pieces:
            log = replace(file.log, decisions={}, notices=list(file.log.notices))
            yield with_types(file, piece, replace(log, dialect=replace(log.dialect)))


def open_large(path: Paths, log: Log, least_bytes: int) -> TableFile | None:
    """Open a file to read in pieces, unless it is smaller than that much text or must be whole."""
    if log.divisible and not in_memory(path) and all(map(os.path.isfile, _listed(path))):
        with suppress(CeptronError), _opened(path, log) as file:  # reading it whole names a fault
            if file.streams(least_bytes):
                return file
    return None


def _check_early(file: TableFile, check: Check, joined: list[str]) -> None:
    if file.streams(EARLY_BYTES):
        declared_columns(file.columns, file.log)
        check(file.columns + joined)


def _read_joined(path: Paths, other: Paths, log: Log, verbatim: bool, check: Check) -> Reading:
    """Read two tables and join them. The options about the layout apply only to the first."""
    options = log.options
    of_cells = ("decimal", "dates", "missing", "not_missing", "below_limit", "keep_case")
    shared = {name: getattr(options, name) for name in of_cells}
    groups = _worded(log.keys)
    with _opened(
        other, Log(ReadOptions(**shared), keys=[*groups, *options.categorical])
    ) as other_file:
        other_piece = other_file.read(verbatim=True)
        theirs = other_piece.cells.columns
        on = theirs if options.on is None else [find_column(theirs, options.on, "on")]

    def kinds(keeps: Callable[[str], bool]) -> dict[str, Any]:
        return {
            one: list(filter(keeps, getattr(options, one))) for one in ("categorical", "numeric")
        }

    def has(names: list[str], others: list[str], name: str) -> bool:
        return name in names or (name not in others and locate([name], names) != [UNSEEN])

    # Until its own columns are known, any that the second file has may be a key, or be absent.
    log.options = replace(options, **kinds(lambda name: not has(theirs, [], name)))
    keys = [*log.keys, *_worded(on)]
    log.keys = [*keys, *options.categorical]
    with _opened(path, log) as file:
        _check_early(file, check, theirs)
        piece = file.read(verbatim)
        ours = piece.cells.columns
        own = kinds(lambda name: has(ours, theirs, name) or not has(theirs, ours, name))
        log.options, log.keys = replace(options, **own), keys
        first = with_types(file, piece, log)
    stated = ReadOptions(**shared, **kinds(partial(has, theirs, ours)))
    with _naming(other, "The second table"):
        keys = [*groups, *_worded(on if options.on else ours)]
        other_log = replace(other_file.log, options=stated, known=log.known, keys=keys)
        other_log.inputs = log.inputs
        second = with_types(other_file, other_piece, other_log)
    log.notices += [notice for notice in other_log.notices if notice not in log.notices]
    log.blanked |= other_log.blanked
    log.dialect.units = other_log.dialect.units | log.dialect.units
    amounts = [
        name for name, one in declared_columns(theirs, other_log).items() if one.kind == "number"
    ]
    spelled = second.original[[one for one in second.original.columns if one not in amounts]]
    with _naming(path):
        sides = Side(first.frame, first.original), Side(second.frame, spelled)
        more = joined_columns(*sides, name_of(other, "the second table"), log)
    return Reading(first.frame.hstack(more), first.original.hstack(more), log)


def _worded(names: Sequence[str]) -> list[str]:
    """Leave out numbers, which would be taken for positions in the other file."""
    return [name for name in names if not name.isdecimal()]


def with_types(file: TableFile, piece: Piece, log: Log) -> Reading:
    """Infer the types of some rows of `file`."""
    cells = piece.cells
    if cells.is_empty():
        raise CeptronError(EMPTY)
    limits.enforce(cells.width, limits.COLUMNS, "columns", "Select or combine columns first.")
    log.dialect.names = tuple(name for name in cells.columns if name not in log.file_columns)
    original = cells if piece.original is None else piece.original
    log.separator = file.log.separator
    check_columns_units(cells.columns, log.inputs, log)
    frame = with_takes(infer_types(cells, log, file.typed, file.marks), log)
    for doubt in DOUBTS:
        for notice in doubt(frame, log):
            log.tell(notice)
    return Reading(frame, original, log)


def in_memory(path: Paths) -> bool:
    """Tell a table from a path, and from a list of paths."""
    return hasattr(type(path), "columns") or len(getattr(path, "shape", ())) == 2


def name_of(path: Paths, table: str = "the table") -> str:
    """Name some files for a message. `table` stands for one in memory."""
    if in_memory(path):
        return table
    first, *others = _listed(path)
    return os.fspath(first) + (f" and {len(others):,} more" if others else "")


def _listed(path: Paths) -> Sequence[PathLike]:
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    if not paths:
        raise CeptronError("The list of files is empty. Name a file or a folder.")
    return paths


@contextmanager
def _opened(path: Paths, log: Log) -> Iterator[TableFile]:
    if log.options.format is not None:
        check_choice("format", log.options.format, FORMATS)
    many = not in_memory(path) and (len(_listed(path)) > 1 or os.path.isdir(_listed(path)[0]))
    if log.options.label_from is not None and not many:
        raise conflict("{label_from} is about a folder of files, and this is one table.")
    if in_memory(path):
        with _naming(path):
            yield Frame(path, log)
        return
    paths = _listed(path)
    with _naming(paths):
        yield Folder(paths, log) if many else open_table(Source(paths[0], log))


def _naming(path: Paths, table: str = "The table") -> AbstractContextManager[None]:
    return about("Standard input" if name_of(path) == "-" else name_of(path, table))
