"""Text files of rows: CSV, TSV and columns separated by spaces."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from ceptron.base.errors import CeptronError, count, shorten
from ceptron.io.layout import Layout, Row, filled, find_layout, is_footer
from ceptron.io.numbers import looks_numeric
from ceptron.io.options import Log

HEAD_ROWS, BATCH_CELLS = 200, 1_000_000
CANDIDATES = "\t;|, "  # the earlier wins a tie
Numbered = tuple[int, Row]  # with the number of its line


def split(
    lines: Iterable[str], separator: str, strict: bool = True, first: int = 1
) -> Iterator[Numbered]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=False), 1
    try:
        for row in reader:
            if strict and reader.line_num - start > 50:
                raise csv.Error("a quoted cell never ends")
            yield first - 1 + start, row
            start = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise CeptronError(
                f"Line {first - 1 + start} cannot be read: {error}. Check its quotation marks."
            ) from error


def _separator(lines: list[str]) -> str:
    """The one that gives the most rows one width, and then the most numbers: 1,5;2,5 is not three
    columns.
    """

    def merit(separator: str) -> tuple[float, float]:
        rows = [row for _, row in split(lines, separator, strict=False) if filled(row)][-40:]
        width, agreeing = Counter(map(len, rows[::-1])).most_common(1)[0] if rows else (1, 0)
        cells = [cell for row in rows if len(row) == width for cell in filled(row)[:50]]
        if width == 1 or (
            separator == " " and any(mark in cell for cell in cells for mark in ";|")
        ):
            return 0.0, 0.0
        numeric = sum(map(looks_numeric, cells)) / len(cells)
        # Spaces also occur within cells, so they must make a better case.
        return (agreeing / len(rows) > (0.8 if separator == " " else 0.4)) + 0.0, numeric - 0.3 * (
            separator == " "
        ) + 0.35 * (separator in "\t;|")

    if (
        "," not in lines[0]
        and all(re.fullmatch(r"\s*(-?\d+(,\d+)?)?\s*", line) for line in lines[1:])
        and len(lines[0].split()) == 1
    ):
        return ";"  # one name above one column of decimal commas
    merits = {separator: merit(separator) for separator in CANDIDATES}
    best = max(merits, key=merits.__getitem__)
    return best if merits[best][0] else ","


def open_rows(text: str, log: Log) -> tuple[str, Iterator[Numbered]]:
    """The separator, and the rows. Any kind of line end will do."""
    lines = io.StringIO(text.lstrip("\ufeff").rstrip("\x1a"), newline=None)
    head = list(islice(lines, HEAD_ROWS + (log.options.skip or 0))) or [""]
    stated = re.fullmatch(r'"?sep=(.)"?[,;\t]*\n?', head[0], re.IGNORECASE)
    if stated:
        head[0] = "\n"
    separator = log.options.separator or (
        stated[1] if stated else _separator(head[log.options.skip or 0 :] or [""])
    )
    log.decide(
        "separator",
        {"\t": "tab", " ": "runs of spaces"}.get(separator, repr(separator)),
        "--separator",
    )
    return separator, split(chain(head, lines), separator)


def to_frame(rows: Iterator[Numbered], log: Log) -> tuple[pl.DataFrame, Layout]:
    """The table's cells as text, under positional names."""
    head = list(islice(rows, HEAD_ROWS + (log.options.skip or 0)))
    layout = find_layout([row for _, row in head], log)
    return body(chain(head[layout.first :], rows), layout, log), layout


def body(rows: Iterable[Numbered], layout: Layout, log: Log, ends: bool = True) -> pl.DataFrame:
    """Rows below the header. Only if the file `ends` with them can the last ones be a footer."""
    width, parts, batch = len(layout.names), [], list[Numbered]()
    schema = {str(at): pl.String for at in range(width)}

    def flush(numbered: list[Numbered]) -> None:
        for line, row in numbered:
            if len(row) != width:
                if (
                    filled(row[width:])
                    or any(layout.names[len(row) :])
                    or (len(row) < width and not layout.header)
                ):
                    raise CeptronError(
                        f"Line {line} has {count(len(row), 'field')}, but the table has "
                        f"{count(width, 'column')}. Correct that line, quote cells that hold the "
                        "separator, or state it with --separator."
                    )
                row[:] = (row + [""] * width)[:width]
        parts.append(pl.DataFrame([row for _, row in numbered], schema, orient="row"))

    for line, row in rows:
        comment = bool(row) and row[0].startswith("#") and len(row) < width
        if (
            any(map(str.strip, row)) and row != layout.header and not comment
        ):  # joined files repeat their header
            batch.append((line, row))
        if len(batch) > 100 + BATCH_CELLS // width + (log.options.footer or 0):
            held = 50 + (log.options.footer or 0)
            flush(batch[:-held])
            batch = batch[-held:]
    if not ends:
        flush(batch)
        return pl.concat(parts)
    footer = log.options.footer
    if footer is None:
        footer = next(
            (n for n, (_, row) in enumerate(reversed(batch)) if not is_footer(row, width)), 0
        )
    footer = min(footer, len(batch))
    outcome = (
        f"left out {count(footer, 'row')}, from {shorten(filled(batch[-footer][1])[0])!r}"
        if footer
        else "none"
    )
    log.decide("footer", outcome, "--footer N", notice=bool(footer) and log.options.footer is None)
    flush(batch[: len(batch) - footer])
    return pl.concat(parts)
