"""Deciding what a column is, and turning its values into cells."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from ceptron.base import limits
from ceptron.base.errors import CeptronError, Notice, count, listing, shorten
from ceptron.data import dates, text
from ceptron.data.forks import fork_safe
from ceptron.data.schema import UNSEEN, Column
from ceptron.data.sources import Values


@fork_safe
def describe(name: str, values: Values, notices: list[Notice]) -> Column:
    if isinstance(values, np.ndarray):
        return Column(name)
    kind = values.dtype
    if kind.is_nested() or kind in (pl.Object, pl.Binary):
        raise CeptronError(
            f"Column {name!r} holds {kind} values. Give each number or word a column of its own."
        )
    if kind in (pl.Date, pl.Datetime, pl.Time):
        return Column(name, "date")
    if kind not in (pl.String, pl.Categorical, pl.Enum):
        return Column(name)

    words = text.spell(values)
    if kind == pl.String:
        filled = text.without_blanks(words).drop_nulls()
        if holds_numbers(name, filled, notices):
            return Column(name)
        if (order := dates.date_order(filled)) == "ambiguous":
            raise dates.ambiguity(name, filled)
        if order:
            return Column(name, "date", date_order=None if order == "any" else order)
    categories = words.drop_nulls().unique().sort()
    limits.enforce(
        categories.len(),
        limits.CATEGORIES,
        f"categories in column {name!r}",
        "Leave the column out.",
    )
    return Column(name, "category", tuple(categories))


def holds_numbers(name: str, filled: pl.Series, notices: list[Notice]) -> bool:
    """Whether text is meant as numbers.

    If so, any word among them is an error when the column is read.
    """
    numbers = text.to_numbers(filled)
    words, numbers = filled.filter(numbers.is_null()), numbers.drop_nulls()
    if not numbers.len():
        return not words.len()
    if text.are_codes(filled):
        return False
    if not words.len():
        return True
    often = words.len() >= max(3, filled.len() / 10)
    levels = (
        numbers.n_unique() <= 12 and (numbers == numbers.round()).all()
    )  # as in 2, 3, 4, "more"
    if numbers.n_unique() < words.n_unique() or (often and (levels or words.n_unique() > 20)):
        mixture = f"Column {name!r} mixes numbers with words such as {shorten(words[0])!r}"
        notices.append(Notice("mixed column", f"{mixture}, so it is read as categories."))
        return False
    return True


@fork_safe
def to_cells(column: Column, values: Values, notices: list[Notice]) -> Values:
    """Numbers that stand for `values`, as `Column` defines them."""
    if column.kind == "category":
        return _codes(column, text.spell(pl.Series(values)), notices)
    if isinstance(values, pl.Series) and values.dtype in (pl.String, pl.Categorical, pl.Enum):
        values = _parse(column, text.without_blanks(text.spell(values)))
    is_date = isinstance(values, pl.Series) and values.dtype in (pl.Date, pl.Datetime, pl.Time)
    if (
        is_date != (column.kind == "date")
        and pl.Series(values).cast(pl.Float64).fill_nan(None).count()
    ):
        raise CeptronError(
            f"Column {column.name!r} held {column.kind}s in training, but not here. Convert it."
        )
    if isinstance(values, np.ndarray):
        return values
    if values.dtype == pl.Time:
        return values.cast(pl.Int64) / 1e9
    if is_date:
        return values.cast(pl.Datetime("us")).cast(pl.Int64) / 1e6
    if values.dtype == pl.Duration:
        return values.dt.total_microseconds() / 1e6
    return (
        values if values.dtype.is_float() or values.dtype.is_integer() else values.cast(pl.Float64)
    )


def _parse(column: Column, words: pl.Series) -> pl.Series:
    if column.kind == "number":
        parsed = text.to_numbers(words)
    else:
        order = dates.date_order(words)
        if order == "ambiguous" and column.date_order is None:
            raise dates.ambiguity(column.name, words)
        parsed = dates.to_dates(words, column.date_order or order or "any")
    failed = (parsed.is_null() & words.is_not_null()).arg_true()
    if failed.len():
        raise CeptronError(
            f"Row {failed[0] + 1} of column {column.name!r} holds {shorten(words[failed[0]])!r}, "
            f"which is not a {column.kind} ({count(failed.len(), 'such cell')} in all). "
            "Correct or empty the cell, or make the "
            "column categorical (--categorical); --missing names a word that stands for a blank."
        )
    return parsed


def _codes(column: Column, words: pl.Series, notices: list[Notice]) -> pl.Series:
    distinct = words.drop_nulls().unique(maintain_order=True).to_list()
    found = dict(zip(distinct, locate(distinct, column.categories), strict=True))
    if unseen := [word for word, code in found.items() if code == UNSEEN]:
        notices.append(
            Notice(
                "new category",
                f"Column {column.name!r} has values that training never saw: {listing(unseen)}. "
                "Those rows are predicted from their other columns.",
            )
        )
    return words.replace_strict(found, default=None, return_dtype=pl.Int32)


def _loosely(word: str) -> str | float:
    try:
        return float(word)
    except ValueError:
        return " ".join(unicodedata.normalize("NFKC", word).casefold().split())


def locate(words: Iterable[str], known: Sequence[str]) -> list[int]:
    """Each word's position among the known ones, or UNSEEN.

    A word that differs only in letter case, spaces or the spelling of a number matches, if just one
    does.
    """
    exact = {word: at for at, word in enumerate(known)}
    words = list(words)
    if all(word in exact for word in words):
        return [exact[word] for word in words]
    loose: dict[str | float, int] = {}
    for at, key in enumerate(map(_loosely, known)):
        loose[key] = UNSEEN if key in loose else at
    return [exact[word] if word in exact else loose.get(_loosely(word), UNSEEN) for word in words]
