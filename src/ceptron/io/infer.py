"""Giving the columns of a file their types, as the read options and any model ask.

The inference is that of `data/inference.py`. Columns of plain numbers, which it would only confirm,
are parsed many at a time.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import cast

import polars as pl

from ceptron.base.errors import CeptronError, Notice, count, listing
from ceptron.base.remedies import remedy
from ceptron.data.inference import Inference, Typed, Untyped, na_is_code
from ceptron.data.schema import Column, DecimalMark, Missing
from ceptron.data.spelling import case_variants
from ceptron.data.tallies import Tally
from ceptron.data.text import BLANK_WORDS, TEXT_TYPES, Text
from ceptron.io.failures import failure_notice, without_failed_words, without_infinities
from ceptron.io.names import columns_among, declared_columns
from ceptron.io.options import Log
from ceptron.io.plain import find_plain_numbers

NAME_LIKE_BLANKS = ("NA", "N/A", "n/a", "NULL", "null", "NaN", "nan")
_COUNT = r"^\s*-?\d{1,15}\s*$"  # which a float holds exactly


def infer_types(
    cells: pl.DataFrame,
    log: Log,
    typed: bool = False,
    marks: Mapping[str, DecimalMark] | None = None,
) -> pl.DataFrame:
    """Give each column its type. A model's schema and the user's options come before the cells.

    If the format is `typed`, its text stays text unless those say otherwise. `marks` has the
    decimal marks of any columns that the format has parsed.
    """
    options, missing = log.options, log.missing
    usual = "empty cells, NA, ? and the like"
    outcome = f"{usual}, and {listing(missing)}" if missing else usual
    log.decide("blanks", outcome, missing=...)
    declared = declared_columns(cells.columns, log)
    stated = options.decimal, options.dates, options.keep_case, options.below_limit
    typed, failed = typed and all(one is None for one in stated), Tally()
    columns = _typed_text(cells, declared, typed, marks or {}, failed, log)
    training = log.training or not log.known

    categories = {name for name, one in declared.items() if one.kind == "category"}
    sentinels, finished = Missing(tuple(missing)), []
    for given in cells:
        column = _without_sentinels(columns.get(given.name, given), sentinels)
        own = declared.get(given.name)
        # A model refuses an infinite input, to which it would give a sure answer as a blank.
        if training or (own and own.name in log.trained.other_kinds):
            column = without_infinities(given.name, column, failed)
        if given.name in categories and column.dtype not in (pl.Categorical, pl.Enum):
            column = Text.of(column).to_series(categorical=True)
        finished.append(column if column.name == given.name else column.alias(given.name))
    if failed:
        log.tell(failure_notice(failed, training))
    log.dialect.missing, log.dialect.percentages = tuple(missing), tuple(log.percentages)
    return pl.DataFrame(finished)


def _typed_text(
    cells: pl.DataFrame,
    declared: dict[str, Column],
    typed: bool,
    marks: Mapping[str, DecimalMark],
    failed: Tally,
    log: Log,
) -> dict[str, pl.Series]:
    """Type the columns of text, by name: the plain numbers at once, and the others by inference."""
    options, missing, keys = log.options, log.missing, _spelled_keys(cells, declared, log)
    found = {} if typed else find_plain_numbers(cells, log, keys)
    plain = {name: one for name, one in found.items() if not one.uneven}
    # These still hold "NA" and the like, which may prove to be categories.
    texts = {
        column.name: Text.of(column, BLANK_WORDS[1:]).without(missing)
        for column in cells
        if column.dtype in TEXT_TYPES and column.name not in plain
        if missing or column.name in declared or (column.dtype == pl.String and not typed)
    }
    kept = log.not_missing or _na_as_code(texts, map(cells.get_column, plain), log)
    log.dialect.not_missing = tuple(kept)

    untyped = []
    for name, text in texts.items():
        own = declared.get(name, Column(name, "category") if name in keys else None)
        text = text.without(set(BLANK_WORDS).difference(kept, own.categories if own else ()))
        if cells[name].dtype != pl.String or (typed and name not in declared):  # only its blanks
            untyped.append(Untyped(name, replace(text, categorical=True)))
        else:
            text = without_failed_words(name, text, failed, own.categories if own else ())
            untyped.append(Untyped(name, text, own, _keeps_case(name, keys, log)))
    shown = {**marks, **{name: one.style for name, one in plain.items() if one.style != "whole"}}
    stated = options.decimal, options.dates, log.separator, options.below_limit
    inference = Inference(log.trained, log, log.dialect, *stated, learns=not log.known)
    results = inference.types(untyped, shown)

    columns = {name: one.values for name, one in plain.items()}
    for one, result in zip(untyped, results, strict=True):
        columns[one.name] = _as_series(one, result, cells[one.name].dtype, log)
        if isinstance(result.values, Text) or result.fault:
            _note_blank_words(one, texts[one.name], log)
    return columns


def numbers_in_piece(name: str, text: Text, decimal: DecimalMark, log: Log) -> pl.Series:
    """Read a piece of a column that starts as plain numbers, with a blank for any other word.

    The first piece that needs a limit settles it for the whole file.
    """
    inference = Inference(log.dialect, found=log.dialect, decimal=decimal, learns=True)
    inference.below_limit = log.options.below_limit
    [typed] = inference.types([Untyped(name, text.without(log.missing), Column(name))])
    return cast(pl.Series, typed.values).alias(name).cast(pl.Float64)


def _spelled_keys(cells: pl.DataFrame, declared: dict[str, Column], log: Log) -> list[str]:
    """List the keys and groups that stay text, since as numbers 1.1 and 1.10 would be one."""
    spelled = []
    for name in columns_among(cells.columns, log.keys):
        if cells[name].dtype == pl.String and name not in declared:
            text = Text.of(cells[name]).without(log.missing).filled
            counts = pl.Series(text.words, dtype=pl.String).str.contains(_COUNT).all()
            spelled += [] if counts or text.date_order else [name]
    return spelled


def _na_as_code(texts: dict[str, Text], plain: Iterable[pl.Series], log: Log) -> list[str]:
    """List NA as no blank, if it stands only among other codes and never among `plain` numbers."""
    holding = {
        name: text.without(set(BLANK_WORDS) - {"NA"})
        for name, text in texts.items()
        if "NA" in text.words and not text.categorical
    }
    if log.known or not na_is_code(holding.values()) or any("NA" in column for column in plain):
        return []
    outcome = "NA is a code like the others, and no blank"
    log.decide("NA", outcome, notice=True, column=next(iter(holding)), missing=["NA"])
    return ["NA"]


def _keeps_case(name: str, keys: list[str], log: Log) -> bool | None:
    """Leave the spelling to a model or a join, which match it themselves, and leave names alone."""
    matched = log.known or (name in keys and log.options.join is not None)
    return True if matched or name in log.identifiers else log.options.keep_case


def _as_series(column: Untyped, typed: Typed, given: pl.DataType, log: Log) -> pl.Series:
    """Make a column from which an estimator infers the same again.

    A faulty one stays text, so that it is an error only if it is used.
    """
    name, values, fault = column.name, typed.values, typed.fault
    if isinstance(values, Text):
        if not set(BLANK_WORDS).isdisjoint(values.words):  # an Enum shows that NA is a category
            return values.to_series().cast(pl.Enum(sorted(values.words)))
        if column.text.categorical:
            return values.to_series().cast(given)
        if column.keep_case and not log.known and case_variants(values.words, values.counts)[0]:
            return values.to_series(categorical=True)  # or an estimator would merge them
        return values.to_series(values.categorical)
    if fault is None:
        if typed.kind == "number" and any(word[-1] == "%" for word in column.text.words):
            log.percentages.append(name)
        return values
    if fault.notice.code == "ambiguous number":
        raise fault
    if column.kind == "number" and not log.known:
        word, words = fault.notice.facts["cell"], fault.notice.facts["cells"]
        advice = remedy("Correct it, or name it with {missing}.", missing=words)
        text = f"Column {name!r} holds {word!r}, which is no number."
        raise CeptronError(text, advice, "bad cell", column=name, cell=word)
    if values.dtype != pl.Float64:
        return column.text.to_series()
    # The numbers are spelled plainly, so that the error names the word and no decimal comma.
    return Text.of(values).to_series().fill_null(column.text.to_series())


def _note_blank_words(column: Untyped, given: Text, log: Log) -> None:
    """Keep a notice ready for a word such as NA that became a blank, should it be a class."""
    for word in NAME_LIKE_BLANKS:
        if word in given.words and word not in column.text.words:
            name, n_rows = column.name, int(given.counts[given.words.index(word)])
            text = f"{word!r} in column {name!r} is read as a blank, in {count(n_rows, 'row')}."
            advice = remedy("If it is a class, keep it with {not_missing}.", not_missing=[word])
            facts = {"column": name, "word": word, "rows": n_rows}
            log.blanked[name] = Notice("blank word", text, advice, facts)


def _without_sentinels(column: pl.Series, sentinels: Missing) -> pl.Series:
    if column.dtype.is_float() and math.isnan(column.sum()):
        column = column.fill_nan(None)
    if sentinels.numbers and column.dtype.is_numeric():
        values = column.cast(pl.Float64) if column.dtype.is_decimal() else column
        if (blank := sentinels.among(values.to_numpy())).any():
            return column.set(pl.Series(blank), None)
    return column
