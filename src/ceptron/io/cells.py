"""Whole columns of a file's text, by the rules that `data.text` applies to distinct words."""

import polars as pl

from ceptron.data.text import BLANK_NUMBERS, BLANK_WORDS, CODE


def null_where(column: pl.Series, blank: pl.Series) -> pl.Series:
    return column.set(blank.fill_null(False), None)


def without(column: pl.Series, words: list[str]) -> pl.Series:
    return null_where(column, column.is_in(words)) if words else column


def tidy(column: pl.Series) -> pl.Series:
    """Without stray spaces, and with null for a blank."""
    return without(column.str.strip_chars().str.normalize("NFC"), BLANK_WORDS)


def without_blanks(column: pl.Series) -> pl.Series:
    """With null for everything that stands for a blank among numbers or dates."""
    return null_where(column, column.str.to_lowercase().is_in(list(BLANK_NUMBERS)))


def are_codes(column: pl.Series) -> bool:
    return column.str.contains(CODE).any() and column.str.contains(r"^\w+$").all()


def spell(column: pl.Series) -> pl.Series:
    """Any column as text, with 1 for 1.0."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return tidy(column.cast(pl.String))
