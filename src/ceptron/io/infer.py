"""Inferring types: from columns of text to numbers, dates and categories."""

import math
import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from itertools import compress
from typing import TypeVar
from unicodedata import normalize

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, count, listing
from ceptron.base.remedies import remedy
from ceptron.data import numbers
from ceptron.data.case import are_one_word
from ceptron.data.matching import locate_names
from ceptron.data.schema import UNSEEN, DecimalMark, Kind, Missing
from ceptron.data.text import BLANK_WORDS, TEXT_TYPES, TRUTH_VALUES, Text
from ceptron.io.names import columns_among, find_column
from ceptron.io.options import Log, override
from ceptron.io.plain import Plain, end_to_end, plain_numbers

NAME_LIKE_BLANKS = ("NA", "N/A", "n/a", "NULL", "null", "NaN", "nan")
SHORT_ANSWERS = (("yes", "no"), ("y", "n"), ("on", "off"), ("in", "out"), ("up", "down"))
_COUNT = r"^\s*-?\d{1,15}\s*$"  # which a float holds exactly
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
    log.decide(
        "blanks", f"{usual}, and {listing(missing)}" if missing else usual, override(missing=...)
    )
    kinds = declared_kinds(cells.columns, log)
    spelled = _spelled_keys(cells, kinds, log)
    plain = {} if dialect.typed else find_plain_numbers(cells, log, spelled)
    for name in [name for name, one in plain.items() if one.are_codes and name not in kinds]:
        outcome = "codes, since it has both {} and {}".format(*plain.pop(name).twins or ())
        log.decide("trailing zeros", outcome, override(numeric=[name]), True, name)
        kinds[name] = "category"
    kept = log.not_missing or _na_as_code(cells, log)
    log.habits.not_missing = tuple(kept)
    texts = {
        column.name: Text.of(column, kept).without(missing)
        for column in cells
        if column.dtype == pl.String
        and column.name not in plain
        and (column.name in kinds or not dialect.typed)
    }
    evidence = {
        name: _find_evidence(name, text, log)
        for name, text in texts.items()
        if kinds.get(name, "number") == "number" and name not in spelled and not log.options.decimal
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
                log.decide("equal numbers", outcome, override(categorical=[name]), True, name)
        elif name in texts and name in spelled:  # a second file may tell Oat from oat
            text = texts[name]
            column = _merge_case(name, text, log) if log.options.join is None else text.to_series()
        elif name in texts:
            own = evidence.get(name, numbers.Evidence()).mark
            column = _infer_column(name, texts[name], kinds.get(name), own or decimal, log)
            if column.dtype.is_numeric() and any(word[-1] == "%" for word in texts[name].words):
                log.percentages.append(name)
        elif missing and column.dtype in TEXT_TYPES:
            text = Text.of(column, kept).without(missing)
            column = text.to_series().cast(column.dtype)
        elif column.dtype.is_float() and math.isnan(column.sum()):
            column = column.fill_nan(None)
        if sentinels.numbers and column.dtype.is_numeric():
            values = column.cast(pl.Float64) if column.dtype.is_decimal() else column
            if (blank := sentinels.among(values.to_numpy())).any():
                column = column.set(pl.Series(blank), None)
        if kinds.get(name) == "category":
            column = Text.of(column, kept).to_series().cast(pl.Categorical)
        if column.dtype in TEXT_TYPES:
            column = _keeping_words(given, column, kept, log)
        columns.append(column if column.name == name else column.alias(name))
    log.habits.percentages = tuple(log.percentages)
    return pl.DataFrame(columns)


def _spelled_keys(cells: pl.DataFrame, kinds: dict[str, Kind], log: Log) -> list[str]:
    """The keys and groups that stay text, since as numbers 1.1 and 1.10 would be one."""
    spelled = []
    for name in columns_among(cells.columns, log.keys):
        if cells[name].dtype == pl.String and name not in kinds:
            text = Text.of(cells[name]).without(log.missing).filled
            counts = pl.Series(text.words, dtype=pl.String).str.contains(_COUNT).all()
            spelled += [] if counts or text.date_order else [name]
    return spelled


def _na_as_code(table: pl.DataFrame, log: Log) -> list[str]:
    """NA is no blank if it stands only among other pairs of capitals, such as EU and SA."""
    if log.known or "NA" in log.missing:
        return []
    texts = [one for one in table if one.dtype == pl.String]
    holding: list[pl.Series] = []
    for batch, cells in end_to_end(texts):
        found = (cells == "NA").fill_null(False).to_numpy().reshape(len(batch), -1).any(axis=1)
        holding += compress(batch, np.ravel(found))
    for column in holding:
        words = Text.of(column).without(log.missing).words
        if not words or not all(re.fullmatch("[A-Z]{2}", word) for word in words):
            return []
    if holding:
        outcome = "NA is a code like the others, and no blank"
        log.decide("NA", outcome, override(missing=["NA"]), True, holding[0].name)
    return ["NA"] if holding else []


def _keeping_words(given: pl.Series, column: pl.Series, kept: list[str], log: Log) -> pl.Series:
    """An Enum shows that "NA" is one of its categories. Where it was a blank, that is noted."""
    if kept:
        text = Text.of(column, kept)
        if np.isnan(text.filled.numbers).any() and not set(kept).isdisjoint(text.words):
            return text.to_series().cast(pl.Enum(sorted(text.words)))
    if given.dtype in TEXT_TYPES and column.null_count() > given.null_count():
        cells = Text.of(given, BLANK_WORDS)
        for word, times in zip(cells.words, cells.counts, strict=True):
            if word in NAME_LIKE_BLANKS and word not in log.missing:
                told = (
                    f"{word!r} in column {given.name!r} is read as a blank, in "
                    f"{count(times, 'row')}."
                )
                advice = remedy("If it is a class, keep it with {not_missing}.", not_missing=[word])
                facts = {"column": given.name, "word": word, "rows": int(times)}
                log.blanked[given.name] = Notice("blank word", told, advice, facts)
    return column


def find_plain_numbers(cells: pl.DataFrame, log: Log, keys: Container[str]) -> dict[str, Plain]:
    """The columns of text, but for `keys`, that need no more than a parser of plain numbers."""
    kinds = declared_kinds(cells.columns, log)
    columns = [
        column
        for column in cells
        if column.dtype == pl.String
        and kinds.get(column.name, "number") == "number"
        and column.name not in keys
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
        for at, kind in zip(
            locate_names(known, names, log.trained.names), known.values(), strict=True
        ):
            if at != UNSEEN:
                kinds[names[at]] = kind
    if log.options.recording is not None:  # or 1.1 and 1.10 would be one
        kinds[find_column(names, log.options.recording, "recording")] = "category"
    for wanted in log.options.categorical:
        kinds[find_column(names, wanted, "categorical")] = "category"
    for wanted in log.options.numeric:
        kinds[find_column(names, wanted, "numeric")] = "number"
    return kinds


def _find_evidence(name: str, text: Text, log: Log) -> numbers.Evidence:
    found, own = numbers.find_evidence(text), _as_trained(name, log.trained.own_decimals, log)
    if found.torn and found.doubtful and found.mark != (own or log.trained.decimal):
        raise _two_readings(name, found.doubtful)
    return numbers.Evidence(own) if own and not found.mark else found


def _two_readings(name: str, cell: str) -> CeptronError:
    return CeptronError(
        f"In column {name!r}, {cell!r} could have a decimal mark or a thousands separator.",
        remedy(
            "Spell all numbers alike, or state the decimal mark with {decimal}.", decimal=(",", ".")
        ),
        "ambiguous number",
        column=name,
        cell=cell,
    )


def _as_trained(name: str, by_column: dict[str, Habit], log: Log) -> Habit | None:
    if name in log.trained.names:
        return by_column.get(name)
    [at] = locate_names([name], list(by_column))
    return None if at == UNSEEN else list(by_column.values())[at]


def _common_decimal_mark(
    evidence: dict[str, numbers.Evidence], dialect: Dialect, log: Log
) -> DecimalMark:
    """For columns that do not show their own: as stated, as in this file, or as in training."""
    shown = {mark for mark in (dialect.decimal, *(one.mark for one in evidence.values())) if mark}
    agreed = min(shown) if len(shown) == 1 else None
    doubts = [one.doubtful for one in evidence.values() if one.doubtful]
    trained = log.trained.decimal
    if trained == log.separator == "," and not shown and doubts and "," not in "".join(doubts):
        trained = "."
        outcome = f"read {doubts[0]} with a decimal point, since commas separate the cells"
        log.decide("decimal point", outcome, override(decimal=...), notice=True)
    common = log.options.decimal or agreed or trained
    if common:
        log.habits.decimal = common
    if len(shown) > 1:
        log.habits.own_decimals = {name: one.mark for name, one in evidence.items() if one.mark}
    for name, (own, doubtful, _) in evidence.items():
        mark = own or common
        if doubtful and not mark and ("," in doubtful or dialect.semicolons or shown):
            raise _two_readings(name, doubtful)
        if doubtful and mark and mark not in doubtful:
            if not own and trained not in (None, mark):
                raise _two_readings(name, doubtful)
            if "thousands" not in log.decisions:
                outcome = f"read {doubtful} in {name!r} as {numbers.plainly(doubtful, mark)}"
                log.decide("thousands", outcome, override(decimal=...), notice=True)
    outcome = "differs by column" if len(shown) > 1 else repr(common or ".")
    log.decide("decimal mark", outcome, override(decimal=...))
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
            log.decide("leading zeros", outcome, override(numeric=[name]), True, name)
            return text.to_series()
        return _narrowest(column, cells.words, decimal)
    if kind == "number" and not log.known:
        word = cells.words[is_word.argmax()]
        raise CeptronError(
            f"Column {name!r} holds {word!r}, which is no number.",
            remedy("Correct it, or name it with {missing}.", missing=[word]),
            "bad cell",
            column=name,
            cell=word,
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
        trained = _as_trained(name, log.trained.own_dates, log) or log.trained.dates
        order = trained or log.habits.dates or order
    if order in ("dmy", "mdy"):
        log.habits.dates = log.habits.dates or order
        if order != log.habits.dates:
            log.habits.own_dates = log.habits.own_dates | {name: order}
        outcome = "day first" if order == "dmy" else "month first"
        log.decide("dates", outcome, override(dates=...), column=name)
    moments = cells.dates.column(order, cells.codes)
    complete = moments.count() == cells.counts.sum()
    return moments if complete and order != "ambiguous" else text.to_series()


def _merge_case(name: str, text: Text, log: Log) -> pl.Series:
    """Values that differ only in case or spaces take their commonest spelling."""
    column = text.to_series()
    # A model matches other spellings to its own categories.
    if log.known or log.options.keep_case or name in log.identifiers:
        return column
    if len(folds := set(map(_fold, text.words))) == len(text.words):
        return column
    counts = dict(zip(text.words, text.counts, strict=True))
    alike = defaultdict(list)
    for word in sorted(counts, key=lambda word: (-counts[word], word)):
        alike[_fold(word)].append(word)
    merged, apart = dict[str, str](), dict[str, str]()
    for fold, (usual, *others) in alike.items():
        answers = any(fold in pair and folds.issuperset(pair) for pair in SHORT_ANSWERS)
        same = others and (answers or are_one_word([usual, *others]))
        (merged if same or log.options.keep_case is False else apart).update(
            dict.fromkeys(others, usual)
        )
    for word in list(apart)[:1]:
        outcome = f"kept {word!r} apart from {apart[word]!r}"
        log.decide("codes", outcome, override(keep_case=False), True, name)
    for word in list(merged)[:1]:
        outcome = f"read {word!r} as {merged[word]!r}, and so on"
        log.decide("case", outcome, override(keep_case=True), True, name)
    return column.replace(merged) if merged else column


def _fold(word: str) -> str:
    return " ".join(normalize("NFKC", word).lower().split())
