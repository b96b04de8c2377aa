"""Columns of plain numbers, which any program can parse.

A call to polars costs as much as thousands of cells, so many columns are joined for each call.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ceptron.data.numbers import Style, narrow
from ceptron.data.schema import DecimalMark

BATCH_CELLS = 1_000_000
_WHOLE = r"^[-+]?(0|[1-9][0-9]*)"
_DOTTED = r"^[1-9]\d*[.,][1-9]\d{0,3}$"
LEAST_COUNT = 20  # after the point, up to which counts may have gaps
_UNTELLING = r"^[^.,]*$|^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # no mark, or one that may group thousands


class Plain(NamedTuple):
    style: Style
    values: pl.Series
    twins: tuple[str, str] | None  # such as 1.1 and 1.10, which may be meant as different codes
    dotted: bool  # each could be two counts, as of a plot and its tenth plant

    @property
    def are_codes(self) -> bool:
        return self.dotted and self.twins is not None


def end_to_end(columns: Sequence[pl.Series]) -> Iterator[tuple[Sequence[pl.Series], pl.Series]]:
    """Some columns of one type and length at a time, and their cells as one long column."""
    count = max(1, BATCH_CELLS // max(1, len(columns[0]))) if columns else 1
    for first in range(0, len(columns), count):
        batch = columns[first : first + count]
        yield batch, pl.concat(batch, rechunk=True)


def plain_numbers(
    columns: Sequence[pl.Series], blanks: list[str], stated: DecimalMark | None
) -> dict[str, Plain]:
    """Those columns of text whose numbers are all plain, and leave no doubt of their mark."""
    found: dict[str, Plain] = {}
    for batch, text in end_to_end(columns):
        text = text.set(text.is_in(blanks).fill_null(False), None)
        styles = _styles(text, len(batch), stated)
        if not any(styles):
            continue
        pointed = text.str.replace(",", ".", literal=True) if "," in styles else text
        values = pointed.cast(pl.Float64, strict=False).to_numpy().reshape(len(batch), -1)
        short, padded = (_matches(text, one, len(batch), False) for one in (r"\D\d$", r"\D\d0$"))
        uneven = np.ravel(short.any(axis=1) & padded.any(axis=1))
        dotted = np.ravel(~((values < 1) | (values == np.floor(values))).any(axis=1))
        if dotted.any():
            dotted &= _matches(text, _DOTTED, len(batch)).all(axis=1)
        for at, (column, style, own) in enumerate(zip(batch, styles, values, strict=True)):
            if style:
                series = narrow(pl.Series(column.name, own, nan_to_null=True), style)
                counts = bool(dotted[at]) and _are_counts(column)
                twins = _twins(column, counts) if uneven[at] else None
                found[column.name] = Plain(style, series, twins, counts)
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


def _are_counts(column: pl.Series) -> bool:
    """Whether the numbers after the points fill at least half of their range."""
    parts = column.str.extract(r"[.,](\d+)$").cast(pl.Int64, strict=False).drop_nulls().to_numpy()
    return bool(parts.max(initial=0) <= max(LEAST_COUNT, 2 * len(np.unique(parts))))


def _twins(column: pl.Series, dotted: bool) -> tuple[str, str] | None:
    words = set(column.to_list()) - {None}
    if not dotted and 2 * len(words) > len(column):  # measurements, typed with more or fewer zeros
        return None
    marked = (word for word in sorted(words) if "." in word or "," in word)
    return next(((word, word + "0") for word in marked if word + "0" in words), None)
