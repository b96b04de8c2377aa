"""The quick way for a large and regular text file: its start settles the layout, and polars parses
the rest.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import polars as pl

from ceptron.base.files import PathLike
from ceptron.data.text import BLANK_WORDS
from ceptron.io import delimited
from ceptron.io.layout import Layout, filled, find_layout, is_footer
from ceptron.io.options import Log
from ceptron.io.settle import CODE, column_kinds, column_names


@dataclass(frozen=True)
class Plan:
    layout: Layout
    separator: str
    regular: bool  # polars can split its rows
    skip: int  # lines above the first row
    schema: dict[str, Any]  # by position: Float64 for plain numbers, and String for the rest
    whole: list[str]  # the columns whose first cells are whole numbers
    comma: bool

    def as_text(self) -> "Plan":
        return replace(self, schema=dict.fromkeys(self.schema, pl.String))

    def read(self, source: str | bytes, skip: int = 0) -> pl.DataFrame | None:
        options: dict[str, Any] = {
            "separator": self.separator,
            "schema": self.schema,
            "decimal_comma": self.comma,
        }
        # Watching for the spellings of a blank slows polars by half, so it does so only if a number
        # fails without.
        for blanks in (None, BLANK_WORDS):
            with suppress(pl.exceptions.PolarsError):
                return pl.read_csv(
                    source,
                    glob=False,
                    has_header=False,
                    skip_lines=skip,
                    null_values=blanks,
                    **options,
                )
        return None


def with_integers(frame: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    floats = (frame[name] for name in names if frame[name].dtype == pl.Float64)
    return frame.cast(
        {one.name: pl.Int64 for one in floats if ((one % 1 == 0) & (one.abs() < 2**53)).all()}
    )


def plan_reading(head: str, log: Log) -> tuple[Plan, pl.DataFrame] | None:
    """How to read a file that starts like this, and those first rows."""
    separator, rows = delimited.open_rows(head, log)
    numbered = list(islice(rows, 500 + (log.options.skip or 0)))[:-1]
    if len(numbered) < 20:
        return None
    layout = find_layout(
        [row for _, row in numbered[: delimited.HEAD_ROWS + (log.options.skip or 0)]], log
    )
    sample = delimited.body(numbered[layout.first :], layout, log, ends=False)
    comma = log.options.decimal == "," or (
        log.options.decimal is None and separator == ";" and "," in head[-2000:]
    )
    number = r"^-?\d+(,\d+)?([eE][-+]?\d+)?$" if comma else r"^-?\d+(\.\d+)?([eE][-+]?\d+)?$"
    doubtful = r"^-?([1-9]\d{0,2}[.,]\d{3}|\d+)$"
    kinds, schema, whole = (
        column_kinds(column_names(layout.names, Log(log.options, log.known)), log),
        {},
        [],
    )
    for column, kind in zip(sample, kinds, strict=True):
        cells = column.filter(~column.is_in(BLANK_WORDS))
        plain = (
            cells.len() and cells.str.contains(number).all() and not cells.str.contains(CODE).any()
        )
        integers = not cells.str.contains("[.,eE]").any()
        # Cells such as 1,234 depend on the decimal mark, which the other columns must settle.
        plain = (
            plain
            and kind in (None, "number")
            and (integers or not cells.str.contains(doubtful).all())
        )
        schema[column.name] = pl.Float64 if plain else pl.String
        whole += [column.name] * bool(plain and integers)
        if plain and not integers:
            log.habits["decimal"] = "," if comma else "."
    if whole and "decimal" not in log.habits and (comma or separator != ","):
        schema |= dict.fromkeys(whole, pl.String)
    regular = separator != " " and separator.isascii() and f"{separator} " not in head
    return Plan(
        layout, separator, regular, numbered[layout.first][0] - 1, schema, whole, comma
    ), sample


def read_directly(path: PathLike, head: str, log: Log) -> tuple[pl.DataFrame, Layout] | None:
    """As `delimited.to_frame`, but with plain numbers parsed.

    None if the file turns out to need closer reading.
    """
    found = plan_reading(head, log)
    if found is None or not (plan := found[0]).regular or log.options.footer:
        return None
    if (frame := plan.read(os.fspath(path), plan.skip)) is None:
        return None
    last = ["" if cell is None else str(cell) for cell in frame.row(-1)]
    with open(path, "rb") as file:
        if frame[:, -1].has_nulls() and not is_rectangular(
            islice(file, plan.skip, None), plan.separator, frame.width
        ):
            return None
    if (filled(last) and is_footer(last, frame.width)) or (
        plan.layout.header and set(frame.dtypes) == {pl.String}
    ):
        return None
    log.decide("footer", "none", "--footer N")
    return with_integers(without_empty_rows(frame), plan.whole), plan.layout


def without_empty_rows(frame: pl.DataFrame) -> pl.DataFrame:
    return (
        frame.filter(~pl.all_horizontal(pl.all().is_null()))
        if all(one.has_nulls() for one in frame)
        else frame
    )


def is_rectangular(lines: Iterable[bytes], separator: str, width: int) -> bool:
    """polars pads a short row silently, which looks just like a blank in the last column."""
    return all(line.count(separator.encode()) >= width - 1 or not line.strip() for line in lines)
