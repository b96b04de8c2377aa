"""Inferring types: from columns of text to numbers, dates and categories."""

import math
import re
from dataclasses import dataclass
from typing import TypeVar
from unicodedata import normalize

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, count, listing
from ceptron.data import numbers
from ceptron.data.columns import locate
from ceptron.data.schema import UNSEEN, DecimalMark, Kind, Missing
from ceptron.data.text import BLANK_WORDS, TEXT_TYPES, TRUTH_VALUES, Text
from ceptron.io.names import find_column
from ceptron.io.options import Log
from ceptron.io.plain import Plain, plain_numbers

NAME_LIKE_BLANKS = ("NA", "N/A", "n/a", "NULL", "null", "NaN", "nan")
Habit = TypeVar("Habit")


@dataclass(frozen=True)
class Dialect:
    """What a format, or the head of a file, tells about its cells."""

    typed: bool = False  # it declares the types of its columns, so text is meant as text
    decimal: DecimalMark | None = None
    semicolons: bool = False  # between cells, as is usual where the decimal mark is a comma


def infer_types(cells: pl.DataFrame, dialect: Dialect, log: Log) -> pl.DataFrame:
    """Give each column its type. A model's schema and the user's options come before the cells."""
    missing = log.missing
    log.habits.missing = tuple(missing)
    usual = "empty cells, NA, ? and the like"
    log.decide("blanks", f"{usual}, and {listing(missing)}" if missing else usual, "--missing")
    log.habits.not_missing = tuple(log.not_missing)
    kinds = declared_kinds(cells.columns, log)
    plain = {} if dialect.typed else find_plain_numbers(cells, log)
    texts = {
        column.name: Text.of(column, log.not_missing).without(missing)
        for column in cells
        if column.dtype == pl.String
        and column.name not in plain
        and (column.name in kinds or not dialect.typed)
    }
    evidence = {
        name: _find_evidence(name, text, log)
        for name, text in texts.items()
        if kinds.get(name, "number") == "number" and not log.options.decimal
    }
    evidence |= {
        name: numbers.Evidence(one.style) for name, one in plain.items() if one.style != "whole"
    }
    decimal = _common_decimal_mark(evidence, dialect, log)
    sentinels = Missing(tuple(missing))

    columns = []
    for given in cells:
        name, column = given.name, given
        if name in plain:
            column = plain[name].values
            if name not in kinds and (twins := plain[name].twins):
                outcome = f"numbers, so {twins[0]} and {twins[1]} are the same"
                log.decide(f"column {name!r}", outcome, "--categorical", notice=True)
        elif name in texts:
            own = evidence.get(name, numbers.Evidence()).mark
            column = _infer_column(name, texts[name], kinds.get(name), own or decimal, log)
            if column.dtype.is_numeric() and any(word[-1] == "%" for word in texts[name].words):
                log.percentages.append(name)
        elif missing and column.dtype in TEXT_TYPES:
            text = Text.of(column, log.not_missing).without(missing)
            column = text.to_series().cast(column.dtype)
        elif column.dtype.is_float() and math.isnan(column.sum()):
            column = column.fill_nan(None)
        if sentinels.numbers and column.dtype.is_numeric():
            values = column.cast(pl.Float64) if column.dtype.is_decimal() else column
            if (blank := sentinels.among(values.to_numpy())).any():
                column = column.set(pl.Series(blank), None)
        if kinds.get(name) == "category":
            column = Text.of(column, log.not_missing).to_series().cast(pl.Categorical)
        if column.dtype in TEXT_TYPES:
            column = _keeping_words(given, column, log)
        columns.append(column if column.name == name else column.alias(name))
    log.habits.percentages = tuple(log.percentages)
    return pl.DataFrame(columns)


def _keeping_words(given: pl.Series, column: pl.Series, log: Log) -> pl.Series:
    """An Enum shows that "NA" is one of its categories. Where it was a blank, that is noted."""
    if log.not_missing:
        text = Text.of(column, log.not_missing)
        if np.isnan(text.filled.numbers).any() and not set(log.not_missing).isdisjoint(text.words):
            return text.to_series().cast(pl.Enum(sorted(text.words)))
    if given.dtype in TEXT_TYPES and column.null_count() > given.null_count():
        cells = Text.of(given, BLANK_WORDS)
        for word, times in zip(cells.words, cells.counts, strict=True):
            if word in NAME_LIKE_BLANKS and word not in log.missing:
                told = (
                    f"{word!r} in column {given.name!r} is read as a blank, in "
                    f"{count(times, 'row')}. If it is a class, keep it with --not-missing {word} "
                    f"(in Python, not_missing={word!r})."
                )
                log.blanked[given.name] = Notice("blank word", told)
    return column


def find_plain_numbers(cells: pl.DataFrame, log: Log) -> dict[str, Plain]:
    """The columns of text that need no more than a parser of plain numbers."""
    kinds = declared_kinds(cells.columns, log)
    columns = [
        column
        for column in cells
        if column.dtype == pl.String and kinds.get(column.name, "number") == "number"
    ]
    blanks = BLANK_WORDS + log.missing
    return plain_numbers(columns, blanks, log.options.decimal) if cells.height else {}


def declared_kinds(names: list[str], log: Log) -> dict[str, Kind]:
    """What the model's schema, and then the user, say that columns are."""
    kinds: dict[str, Kind] = {}
    if log.known and log.known.named:
        # A duration may come as a number of seconds or as a clock shows it.
        known = {one.name: one.kind for one in log.known.columns if one.date_order != "duration"}
        known.update(log.trained.other_kinds)
        for at, kind in zip(locate(known, names), known.values(), strict=True):
            if at != UNSEEN:
                kinds[names[at]] = kind
    if log.options.recording is not None:  # or 1.1 and 1.10 would be one
        kinds[find_column(names, log.options.recording, "--recording")] = "category"
    for wanted in log.options.categorical:
        kinds[find_column(names, wanted, "--categorical")] = "category"
    for wanted in log.options.numeric:
        kinds[find_column(names, wanted, "--numeric")] = "number"
    return kinds


def _find_evidence(name: str, text: Text, log: Log) -> numbers.Evidence:
    found, trained = numbers.find_evidence(text), _as_trained(name, log.trained.own_decimals)
    return numbers.Evidence(trained) if trained and not found.mark else found


def _as_trained(name: str, by_column: dict[str, Habit]) -> Habit | None:
    [at] = locate([name], list(by_column))
    return None if at == UNSEEN else list(by_column.values())[at]


def _common_decimal_mark(
    evidence: dict[str, numbers.Evidence], dialect: Dialect, log: Log
) -> DecimalMark:
    """For columns that do not show their own: as stated, as in this file, or as in training."""
    shown = {mark for mark in (dialect.decimal, *(one.mark for one in evidence.values())) if mark}
    agreed = min(shown) if len(shown) == 1 else None
    common = log.options.decimal or agreed or log.trained.decimal
    if common:
        log.habits.decimal = common
    if len(shown) > 1:
        log.habits.own_decimals = {name: one.mark for name, one in evidence.items() if one.mark}
    for name, (_, doubtful) in evidence.items():
        if doubtful and not common and ("," in doubtful or dialect.semicolons or shown):
            raise CeptronError(
                f"In column {name!r}, {doubtful!r} could have a decimal mark or a thousands "
                "separator. State the decimal mark with --decimal , or --decimal . "
                "(in Python, decimal=...)."
            )
    outcome = "differs by column" if len(shown) > 1 else repr(common or ".")
    log.decide("decimal mark", outcome, "--decimal")
    return common or "."


def _infer_column(
    name: str, text: Text, kind: Kind | None, decimal: DecimalMark, log: Log
) -> pl.Series:
    """A doubtful or faulty column stays text, and is an error only if it is used."""
    if kind in (None, "date") and text.filled.date_order:
        return _as_dates(name, text, log)
    if kind in ("date", "category"):
        return _merge_case(name, text, log)

    cells = text.filled
    values = numbers.parse(cells.words, decimal)
    is_word = np.isnan(values)
    column = pl.Series(cells.by_row(values), nan_to_null=True)
    only_dashes = text.words and not cells.words  # or "none": these may be categories
    if not is_word.any() and (kind or not only_dashes):
        if kind is None and cells.are_codes:
            outcome = "codes, since some start with 0"
            log.decide(f"column {name!r}", outcome, "--numeric", notice=True)
            return text.to_series()
        return _narrowest(column, cells.words, decimal)
    if kind == "number" and not log.known:
        raise CeptronError(
            f"Column {name!r} holds {cells.words[is_word.argmax()]!r}, which is no number. "
            "Correct it, or name it with --missing."
        )
    if (kind or 2 * column.count() > cells.counts.sum()) and not cells.are_codes:
        # The numbers are spelled plainly, so that an error names the word and not a decimal comma.
        return Text.of(column).to_series().fill_null(text.to_series())
    return _merge_case(name, text, log)


def _narrowest(column: pl.Series, words: list[str], decimal: DecimalMark) -> pl.Series:
    """Truth values, integers or floats, as the words spell them."""
    if words and all(word.lower() in TRUTH_VALUES for word in words):
        return column.cast(pl.Boolean)
    whole = words and not re.search(f"[{decimal}a-zA-Z]", "".join(words))
    return numbers.narrow(column) if whole else column


def _as_dates(name: str, text: Text, log: Log) -> pl.Series:
    cells = text.filled
    order = cells.date_order
    if order not in ("time", "duration") and log.options.dates:
        order = log.options.dates
    elif order == "ambiguous":
        trained = _as_trained(name, log.trained.own_dates) or log.trained.dates
        order = trained or log.habits.dates or order
    if order in ("dmy", "mdy"):
        log.habits.dates = log.habits.dates or order
        if order != log.habits.dates:
            log.habits.own_dates = log.habits.own_dates | {name: order}
        outcome = "day first" if order == "dmy" else "month first"
        log.decide(f"dates in {name!r}", outcome, "--dates")
    moments = cells.dates.column(order, cells.codes)
    complete = moments.count() == cells.counts.sum()
    return moments if complete and order != "ambiguous" else text.to_series()


def _merge_case(name: str, text: Text, log: Log) -> pl.Series:
    """Values that differ only in case or spaces take their commonest spelling."""
    column = text.to_series()
    # A model matches other spellings to its own categories.
    if log.known or log.options.keep_case or len(set(map(_fold, text.words))) == len(text.words):
        return column
    counts = dict(zip(text.words, text.counts, strict=True))
    commonest: dict[str, str] = {}
    usual = {}
    for word in sorted(counts, key=lambda word: (-counts[word], word)):
        if commonest.setdefault(_fold(word), word) != word:
            usual[word] = commonest[_fold(word)]
    word = next(iter(usual))
    # In short codes, such as the genotypes AA, Aa and aa, case is the meaning, unless it is rare.
    coded = max(map(len, usual)) <= 2 and 10 * sum(counts[one] for one in usual) > column.count()
    if coded and log.options.keep_case is None:
        outcome = f"kept {word!r} apart from {usual[word]!r}"
        log.decide(f"case in {name!r}", outcome, "--merge-case", notice=True)
        return column
    outcome = f"read {word!r} as {usual[word]!r}, and so on"
    log.decide(f"case in {name!r}", outcome, "--keep-case", notice=True)
    return column.replace(usual)


def _fold(word: str) -> str:
    return " ".join(normalize("NFKC", word).lower().split())
