"""The quick way for a large and regular text file: its start settles the layout, and polars parses the rest."""

import os
from contextlib import suppress
from itertools import islice

import polars as pl

from ceptron.base.files import PathLike
from ceptron.tables import delimited
from ceptron.tables.layout import Layout, filled, is_footer
from ceptron.tables.options import Log
from ceptron.tables.settle import CODE, column_kinds, column_names
from ceptron.tables.text import BLANK_WORDS


def read_directly(path: PathLike, head: str, log: Log) -> tuple[pl.DataFrame, Layout] | None:
    """As `delimited.to_frame`, but with plain numbers parsed. None if the file turns out to need closer reading."""
    separator, rows = delimited.open_rows(head, log)
    numbered = list(islice(rows, 500))[:-1]
    if (
        separator == " "
        or not separator.isascii()
        or len(numbered) < 20
        or log.options.footer
        or f"{separator} " in head
    ):
        return None
    sample, layout = delimited.to_frame(iter(numbered), log)
    comma = log.options.decimal == "," or (log.options.decimal is None and separator == ";" and "," in head[-2000:])
    number = r"^-?\d+(,\d+)?([eE][-+]?\d+)?$" if comma else r"^-?\d+(\.\d+)?([eE][-+]?\d+)?$"
    doubtful = r"^-?([1-9]\d{0,2}[.,]\d{3}|\d+)$"
    kinds, schema, whole = column_kinds(column_names(layout.names, Log(log.options, log.known)), log), {}, []
    for column, kind in zip(sample, kinds, strict=True):
        cells = column.filter(~column.is_in(BLANK_WORDS))
        plain = cells.len() and cells.str.contains(number).all() and not cells.str.contains(CODE).any()
        integers = not cells.str.contains("[.,eE]").any()
        # Cells such as 1,234 depend on the decimal mark, which the other columns must settle.
        plain = plain and kind in (None, "number") and (integers or not cells.str.contains(doubtful).all())
        schema[column.name] = pl.Float64 if plain else pl.String
        whole += [column.name] * bool(plain and integers)
        if plain and not integers:
            log.habits["decimal"] = "," if comma else "."
    if whole and "decimal" not in log.habits and (comma or separator != ","):
        schema |= dict.fromkeys(whole, pl.String)
    skip = numbered[layout.first][0] - 1
    # Watching for the spellings of a blank slows polars by half, so it does so only if a number fails without.
    for blanks in (None, BLANK_WORDS):
        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(
                os.fspath(path),
                glob=False,
                has_header=False,
                separator=separator,
                skip_lines=skip,
                schema=schema,
                decimal_comma=comma,
                null_values=blanks,
            )
            break
    else:
        return None
    last = ["" if cell is None else str(cell) for cell in frame.row(-1)]
    if frame[:, -1].has_nulls() and not _is_rectangular(path, separator, skip, frame.width):
        return None
    if (filled(last) and is_footer(last, frame.width)) or (layout.header and set(frame.dtypes) == {pl.String}):
        return None
    if all(column.has_nulls() for column in frame):
        frame = frame.filter(~pl.all_horizontal(pl.all().is_null()))
    exact = [
        name
        for name in whole
        if schema[name] == pl.Float64 and ((frame[name] % 1 == 0) & (frame[name].abs() < 2**53)).all()
    ]
    return frame.cast(dict.fromkeys(exact, pl.Int64)), layout


def _is_rectangular(path: PathLike, separator: str, skip: int, width: int) -> bool:
    """polars pads a short row silently, which looks just like a blank in the last column."""
    with open(path, "rb") as file:
        return all(line.count(separator.encode()) >= width - 1 or not line.strip() for line in islice(file, skip, None))
