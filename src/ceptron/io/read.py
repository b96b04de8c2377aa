"""Reading a file into a polars DataFrame, as a clean copy of it would be read."""

import gzip
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from ceptron.base import limits
from ceptron.base.errors import CeptronError, count, warn
from ceptron.base.files import PathLike, read_bytes
from ceptron.data.schema import Schema
from ceptron.io import delimited, formats
from ceptron.io.direct import read_directly
from ceptron.io.layout import Layout
from ceptron.io.options import Log, ReadOptions
from ceptron.io.settle import column_names, settle

HEAD_BYTES = 1 << 20
SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
# The options that each format has no use for.
_LAYOUT = ("skip", "header", "units", "footer")
_UNUSED = {
    "text": ("sheet",),
    "excel": ("separator", "encoding"),
    "parquet": ("sheet", "separator", "encoding", *_LAYOUT),
}


@dataclass(frozen=True)
class Reading:
    frame: pl.DataFrame
    original: (
        pl.DataFrame
    )  # the same rows and columns, spelled as in the file where it was read for prediction
    log: Log


def read_table(path: PathLike, **options: Any) -> pl.DataFrame:
    """Read CSV, TSV, columns separated by spaces, Excel, Parquet, ARFF or LIBSVM.

    The path "-" is standard input.

    Whatever is ambiguous is an error that names the option that settles it. docs/tables.md lists
    the options: `format`, `encoding`, `sheet`, `separator`, `skip`, `header`, `units`, `footer`,
    `decimal`, `dates`, `missing`, `categorical`, `numeric` and `keep_case`.
    """
    reading = read_file(path, ReadOptions(**options))
    warn(reading.log.notices)
    return reading.frame


def read_file(
    path: PathLike, options: ReadOptions, known: Schema | None = None, verbatim: bool = False
) -> Reading:
    """`known` is a model's schema, which then rules.

    With `verbatim`, the file's own spelling is kept too.
    """
    from_input = os.fspath(path) == "-"
    large = (
        not from_input
        and not verbatim
        and os.path.isfile(path)
        and os.path.getsize(path) > HEAD_BYTES
    )
    data = sys.stdin.buffer.read() if from_input else read_bytes(path, HEAD_BYTES if large else -1)
    try:
        if large and (reading := _read_large(path, data, Log(options, known))):
            return reading
        return _read_whole(read_bytes(path) if large else data, Log(options, known))
    except CeptronError as error:
        raise CeptronError(f"{'Standard input' if from_input else Path(path)}: {error}") from error


def decode(data: bytes, log: Log) -> str:
    from charset_normalizer import from_bytes

    encodings = [log.options.encoding] if log.options.encoding else ["utf_8", "utf_16", "cp1252"]
    match = from_bytes(data, cp_isolation=encodings, threshold=1.0).best()
    if match is None or "\0" in (text := str(match))[:4096]:
        raise CeptronError(
            f"It is not text in {' or '.join(encodings)}. Save it as UTF-8, or state --encoding."
        )
    log.decide("encoding", match.encoding.replace("_", "-"), "--encoding")
    return text


def text_format(text: str) -> str:
    if re.match(r"(?i)\ufeff?(\s*%[^\r\n]*)*\s*@relation", text[:100_000]):
        return "arff"
    lines = [
        line
        for line in text[:100_000].splitlines()[:20]
        if line.strip() and not line.startswith("#")
    ]
    entries = [
        re.match(r"\s*[-+]?[\d.]+(\s+qid:\d+)?(\s+\d+:[-+\d.eE]+(\s|$)|\s*$)", line)
        for line in lines
    ]
    return "libsvm" if lines and all(entries) and any(":" in line for line in lines) else "text"


def declare_format(found: str, log: Log) -> str:
    chosen = log.options.format or found
    log.decide("format", chosen, "--format")
    for name in _UNUSED.get(chosen, ("sheet", "separator", *_LAYOUT)):
        if getattr(log.options, name) is not None:
            raise CeptronError(
                f"It is read as {chosen}, where --{name} has no meaning. Leave that out."
            )
    return chosen


def _read_large(path: PathLike, start: bytes, log: Log) -> Reading | None:
    if start[:4] in SIGNATURES or start[:2] == b"\x1f\x8b":
        return None
    try:
        head = decode(start[: start.rfind(b"\n") + 1], log)
        plain = (
            log.decisions["encoding"][0] == "utf-8"
            and declare_format(text_format(head), log) == "text"
        )
        found = read_directly(path, head, log) if plain else None
    except CeptronError:  # the whole file will tell
        return None
    return found and _finish(*found, log)


def _read_whole(data: bytes, log: Log) -> Reading:
    if data[:2] == b"\x1f\x8b":
        with formats.parsing("gzip"):
            data = gzip.decompress(data)
    binary = log.options.format in ("excel", "parquet") or (
        log.options.format is None and data[:4] in SIGNATURES
    )
    text = "" if binary else decode(data, log)
    chosen = declare_format(SIGNATURES.get(data[:4]) or text_format(text), log)
    if chosen in ("text", "excel"):
        rows = (
            formats.excel_rows(data, log)
            if chosen == "excel"
            else delimited.open_rows(text, log)[1]
        )
        return _finish(*delimited.to_frame(rows, log), log)
    if chosen == "parquet":
        frame = formats.read_parquet(data)
    else:
        frame = (formats.read_arff if chosen == "arff" else formats.read_libsvm)(text, log)
    return settled(frame, log, typed=True)


def _finish(cells: pl.DataFrame, layout: Layout, log: Log) -> Reading:
    names = name_columns(cells, layout, log)
    return settled(pl.DataFrame([cells[at].alias(name) for at, name in names.items()]), log)


def name_columns(cells: pl.DataFrame, layout: Layout, log: Log) -> dict[str, str]:
    """The name of each column that is kept, by its position."""

    def has_content(column: pl.Series) -> bool:
        return column.count() > 0 and (
            column.dtype != pl.String or bool((column.str.strip_chars() != "").any())
        )

    used = [at for at, name in enumerate(layout.names) if name or has_content(cells[:, at])]
    if (
        not layout.header and used
    ):  # without names only the position identifies a column, so inner ones must stay
        used = (
            list(range(len(layout.names)))
            if log.known and len(layout.names) in _widths(log.known)
            else list(range(used[0], used[-1] + 1))
        )
    if len(used) < cells.width:
        log.decide(
            "empty columns",
            f"left out {count(cells.width - len(used), 'unnamed one')}",
            "Naming them",
        )
    names = column_names([layout.names[at] for at in used], log)
    return dict(zip(map(str, used), names, strict=True))


def _widths(known: Schema) -> list[int]:
    return [
        len(known.columns),
        *(len(known.habits.get(key, ())) for key in ("names", "names_without_targets")),
    ]


def settled(frame: pl.DataFrame, log: Log, typed: bool = False) -> Reading:
    if frame.is_empty():
        raise CeptronError(
            "The table is empty: it has no rows of data. Check that it is the right file."
        )
    limits.enforce(frame.width, limits.COLUMNS, "columns", "Select or combine columns first.")
    log.habits["names"] = frame.columns
    return Reading(settle(frame, log, typed), frame, log)
