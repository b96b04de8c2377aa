"""Inferring what a column is, and turning its values into cells."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from ceptron.base import limits
from ceptron.base.errors import CeptronError, Notice, count, listing, shorten
from ceptron.base.remedies import remedy
from ceptron.data import numbers
from ceptron.data.case import rivals
from ceptron.data.dates import ambiguous_dates
from ceptron.data.row_errors import row_error
from ceptron.data.schema import UNSEEN, Column, Habits, Kind
from ceptron.data.sources import Numbers, Values, from_series
from ceptron.data.text import BLANK, Text

DATE_TYPES = (pl.Date, pl.Datetime, pl.Time)
ELAPSED = ("time", "duration")


def describe(name: str, values: Values, notices: list[Notice]) -> Column:
    """Infer whether a column holds numbers, dates or categories."""
    values = from_series(values)
    if isinstance(values, Text):
        return _describe_text(name, values, notices)
    if isinstance(values, np.ndarray):
        return Column(name)
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary):
        raise CeptronError(
            f"Column {name!r} holds {values.dtype} values. "
            "Give each number or word a column of its own."
        )
    if values.dtype == pl.Duration:
        return Column(name, date_order="duration")
    if values.dtype == pl.Time:
        return Column(name, "date", date_order="time")
    return Column(name, "date" if values.dtype in DATE_TYPES else "number")


def _describe_text(name: str, text: Text, notices: list[Notice]) -> Column:
    if not text.categorical:
        if _holds_numbers(name, text.filled, notices):
            return Column(name)
        order = text.filled.date_order
        if order == "ambiguous":
            raise ambiguous_dates(name, text.filled.words[0])
        if order:
            kind: Kind = "number" if order == "duration" else "date"
            return Column(name, kind, date_order=None if order == "any" else order)
    what = f"categories in column {name!r}"
    limits.enforce(len(text.words), limits.CATEGORIES, what, "Leave the column out.")
    return Column(name, "category", tuple(sorted(text.words)))


def _holds_numbers(name: str, text: Text, notices: list[Notice]) -> bool:
    """Whether text is meant as numbers. If so, a word among them is an error when it is read."""
    is_word = np.isnan(text.numbers)
    if is_word.all():
        return not text.words
    if text.are_codes:
        return False
    if not is_word.any():
        return True
    distinct, n_words = np.unique(text.numbers[~is_word]), is_word.sum()
    often = text.counts[is_word].sum() >= max(3, text.counts.sum() / 10)
    # As in 2, 3, 4 and "more".
    are_levels = len(distinct) <= 12 and (distinct == distinct.round()).all()
    if len(distinct) < n_words or (often and (are_levels or n_words > 20)):
        example = f" such as {shorten(text.words[is_word.argmax()])!r}"
        message = f"Column {name!r} mixes numbers with words{example}, so it is read as categories."
        notices.append(Notice("mixed column", message, unsaved=example))
        return False
    return True


def to_cells(
    column: Column, values: Values, notices: list[Notice], habits: Habits | None = None
) -> Numbers:
    """Numbers that stand for `values`, as `Column` defines them. `habits` settle doubts in text."""
    values = from_series(values)
    if column.kind == "category":
        text = values if isinstance(values, Text) else Text.of(pl.Series(values))
        return _category_codes(column, text, notices)
    if isinstance(values, Text):
        return _parse(column, values.filled, habits or Habits())
    dtype = values.dtype if isinstance(values, pl.Series) else pl.Float64
    cells = values if isinstance(values, np.ndarray) else _to_numbers(values)
    if dtype == pl.Time and column.midnight:
        return cells + column.midnight
    # A stopwatch reads like a time of day until it passes 24 hours.
    if column.date_order in ELAPSED and dtype in (pl.Time, pl.Duration):
        return cells
    if (dtype in DATE_TYPES) != (column.kind == "date") and not np.isnan(np.asarray(cells)).all():
        raise CeptronError(
            f"Column {column.name!r} held {column.kind}s in training, but not here. Convert it."
        )
    return cells


def _to_numbers(values: pl.Series) -> Numbers:
    """Dates, times and durations become seconds."""
    if values.dtype == pl.Time:
        return values.cast(pl.Int64).to_numpy() * 1e-9
    if values.dtype.is_temporal():
        microseconds = pl.Duration("us") if values.dtype == pl.Duration else pl.Datetime("us")
        return values.cast(microseconds).cast(pl.Int64).to_numpy() * 1e-6
    if values.dtype.is_float() or values.dtype.is_integer():
        return values
    return values.cast(pl.Float64)


def _parse(column: Column, text: Text, habits: Habits) -> np.ndarray:
    decimal = habits.own_decimals.get(column.name, habits.decimal)
    if column.kind == "date" or (column.date_order and text.date_order in ELAPSED):
        order = column.date_order or text.date_order
        if column.date_order == "time" and text.date_order == "duration":
            order = "duration"
        if order == "ambiguous":
            if not habits.dates:
                raise ambiguous_dates(column.name, text.words[0])
            order = habits.own_dates.get(column.name, habits.dates)
        cells = np.asarray(_to_numbers(text.dates.column(order, text.codes)))
    elif decimal and np.isnan(text.numbers).any():
        cells = text.by_row(numbers.parse(text.words, decimal))
    else:
        cells = text.by_row(text.numbers)
    failed = np.flatnonzero(np.isnan(cells) & (text.codes != BLANK))
    if len(failed):
        word = text.words[text.codes[failed[0]]]
        raise row_error(
            failed[0],
            f"of column {column.name!r} holds {shorten(word)!r}, which is not a {column.kind} "
            f"({count(len(failed), 'such cell')} in all).",
            remedy(
                "Correct or empty the cell, or read the file with {missing} if it stands for a "
                "blank, or with {categorical} if the column holds categories.",
                missing=[word],
                categorical=[column.name],
            ),
            column=column.name,
            cell=word,
        )
    return cells


def _category_codes(column: Column, text: Text, notices: list[Notice]) -> np.ndarray:
    codes = locate(text.words, column.categories)
    unseen = [word for word, code in zip(text.words, codes, strict=True) if code == UNSEEN]
    if unseen and column.categories:
        examples = f": {listing(unseen)}"
        message = (
            f"Column {column.name!r} has values that training never saw, or too seldom to keep"
            f"{examples}. Those rows are predicted from their other columns."
        )
        notices.append(Notice("new category", message, unsaved=examples))
    return text.by_row(codes)


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def loosely(word: str) -> str | float:
    with suppress(ValueError):
        if math.isfinite(number := float(word)):  # Nan is a name
            return number
    return " ".join(folded(word).split())


def are_numerals(words: Iterable[str]) -> bool:
    """Whether numbers count by their spelling among these, as 1.1 beside 1.10 shows."""
    values = [key for key in map(loosely, set(words)) if isinstance(key, float)]
    return len(set(values)) < len(values)


def locate(words: Iterable[str], known: Sequence[str]) -> list[int]:
    """Each word's position among the known ones, or UNSEEN.

    A word that differs only in letter case, spaces or the spelling of a number matches, if just one
    does. But CO is not Co.
    """
    exact = {word: at for at, word in enumerate(known)}
    words = list(words)
    if all(word in exact for word in words):
        return [exact[word] for word in words]
    loose: dict[str | float, int] = {}
    for at, key in enumerate(map(loosely, known)):
        loose[key] = UNSEEN if key in loose else at
    if are_numerals(known):
        loose = {key: at for key, at in loose.items() if isinstance(key, str)}
    found = [exact[word] if word in exact else loose.get(loosely(word), UNSEEN) for word in words]
    return [
        UNSEEN if at != UNSEEN and word != known[at] and word.strip() in rivals(known[at]) else at
        for word, at in zip(words, found, strict=True)
    ]
