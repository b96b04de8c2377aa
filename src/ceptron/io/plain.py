"""Columns of plain numbers, which any program can parse.

A call to polars costs as much as thousands of cells, so many columns are joined for each call.
"""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ceptron.data.numbers import Style, narrow
from ceptron.data.schema import DecimalMark
from ceptron.data.text import BLANK_WORDS
from ceptron.io.names import declared_columns
from ceptron.io.options import Log

BATCH_CELLS = 1_000_000  # bounds the memory of one call
_WHOLE = r"^[-+]?(0|[1-9][0-9]*)"
_UNTELLING = r"^[^.,]*$|^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # no mark, or one that may group thousands


class Plain(NamedTuple):
    """A column of plain numbers."""

    style: Style
    values: pl.Series
    uneven: bool  # it has both such as 1.1 and such as 2.10, so it may hold codes after all
    dotted: bool  # no value is whole or below 1, so each might be two counts with a point between


def end_to_end(columns: Sequence[pl.Series]) -> Iterator[tuple[Sequence[pl.Series], pl.Series]]:
    """Yield a few columns of one type and length at a time, and their cells as one column."""
    count = max(1, BATCH_CELLS // max(1, len(columns[0]))) if columns else 1
    for first in range(0, len(columns), count):
        batch = columns[first : first + count]
        yield batch, pl.concat(batch, rechunk=True)


def find_plain_numbers(cells: pl.DataFrame, log: Log, keys: Container[str]) -> dict[str, Plain]:
    """Parse the columns, but for `keys`, that are plain numbers with no doubt of their mark."""
    declared = declared_columns(cells.columns, log)
    others = {name for name, one in declared.items() if one.kind != "number"}
    columns = [
        column
        for column in cells
        if cells.height and column.dtype == pl.String
        if column.name not in others and column.name not in keys
    ]
    blanks, stated = BLANK_WORDS + log.missing, log.options.decimal
    found: dict[str, Plain] = {}
    for batch, text in end_to_end(columns):
        text = text.set(text.is_in(blanks).fill_null(False), None)
        styles = _styles(text, len(batch), stated)
        if not any(styles):
            continue
        pointed = text.str.replace(",", ".", literal=True) if "," in styles else text
        values = pointed.cast(pl.Float64, strict=False).to_numpy().reshape(len(batch), -1)
        short, padded = (
            _matches(text, one, len(batch), False) for one in (r"[.,]\d$", r"[.,]\d0$")
        )
        uneven = np.ravel(short.any(axis=1) & padded.any(axis=1))
        dotted = ~((values < 1) | (values == np.floor(values))).any(axis=1)
        for at, (column, style, own) in enumerate(zip(batch, styles, values, strict=True)):
            if style:
                series = narrow(pl.Series(column.name, own, nan_to_null=True), style)
                found[column.name] = Plain(style, series, bool(uneven[at]), bool(dotted[at]))
    return found


def _matches(text: pl.Series, pattern: str, width: int, blank: bool = True) -> np.ndarray:
    return text.str.contains(pattern).fill_null(blank).to_numpy().reshape(width, -1)


def _styles(text: pl.Series, width: int, stated: DecimalMark | None) -> list[Style | None]:
    def throughout(pattern: str) -> np.ndarray:
        return np.all(_matches(text, pattern, width), axis=1)

    styles = np.full(width, None)
    undecided = text.is_not_null().to_numpy().reshape(width, -1).any(axis=1)
    for mark in [stated] if stated else ".,":
        fitting = undecided & throughout(rf"{_WHOLE}([{mark}][0-9]+)?([eE][-+]?[0-9]+)?$")
        if fitting.any():
            styles[fitting & ~throughout(_UNTELLING)] = mark
            styles[fitting & throughout(f"{_WHOLE}$")] = "whole"
        undecided &= ~fitting
        if not undecided.any():
            break
    return list(styles)
