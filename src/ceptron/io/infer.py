"""Inferring types: from columns of text to numbers, dates and categories."""

from dataclasses import dataclass

import polars as pl

from ceptron.base.errors import CeptronError, listing
from ceptron.data.columns import locate
from ceptron.data.dates import SAMPLE_CELLS, mostly_dates
from ceptron.data.schema import UNSEEN
from ceptron.data.text import BLANK_WORDS, TRUTH_VALUES, Text
from ceptron.io import numbers
from ceptron.io.cells import are_codes, null_where, spell, tidy, without, without_blanks
from ceptron.io.names import find_column
from ceptron.io.options import DecimalMark, Log


@dataclass(frozen=True)
class Dialect:
    """What a format, or the head of a file, tells about its cells."""

    typed: bool = False  # it declares the types of its columns, so text is meant as text
    decimal: DecimalMark | None = None
    semicolons: bool = False  # between cells, as is usual where the decimal mark is a comma


def infer_types(cells: pl.DataFrame, dialect: Dialect, log: Log) -> pl.DataFrame:
    """Give each column its type. A model's schema and the user's options come before the cells."""
    missing = log.habits["missing"] = log.missing
    usual = "empty cells, NA, ? and the like"
    log.decide("blanks", f"{usual}, and {listing(missing)}" if missing else usual, "--missing")
    kinds = _declared_kinds(cells.columns, log)
    plain = {} if dialect.typed else find_plain_numbers(cells, log)
    texts = {
        column.name: without(tidy(column), missing)
        for column in cells
        if column.dtype == pl.String
        and column.name not in plain
        and (column.name in kinds or not dialect.typed)
    }
    evidence = {
        name: numbers.find_evidence(text)
        for name, text in texts.items()
        if kinds.get(name, "number") == "number" and not log.options.decimal
    }
    evidence |= {name: numbers.Evidence(style) for name, style in plain.items() if style != "whole"}
    decimal = _common_decimal_mark(evidence, dialect, log)
    sentinels = numbers.parse(pl.Series(missing, dtype=pl.String).str.replace(",", "."), ".")

    columns = []
    for column in cells:
        name = column.name
        if name in plain:
            column = numbers.parse_plain(without(column, BLANK_WORDS + missing), plain[name])
        elif name in texts:
            own = evidence.get(name, numbers.Evidence()).mark
            column = _infer_column(texts[name], kinds.get(name), own or decimal, log)
        elif column.dtype == pl.String:
            column = without(column, missing)
        elif column.dtype.is_float() and column.is_nan().any():
            column = column.fill_nan(None)
        if sentinels.count() and column.dtype.is_numeric():  # as numbers, so -200 is -200,0 too
            column = null_where(column, column.cast(pl.Float64).is_in(sentinels.to_list()))
        if kinds.get(name) == "category":
            column = spell(column).cast(pl.Categorical)
        columns.append(column.alias(name))
    return pl.DataFrame(columns)


def find_plain_numbers(cells: pl.DataFrame, log: Log) -> dict[str, numbers.Style]:
    """The columns of text that need no more than a parser of plain numbers."""
    kinds = _declared_kinds(cells.columns, log)
    styles = {
        column.name: numbers.plain_style(
            without(column, BLANK_WORDS + log.missing), log.options.decimal
        )
        for column in cells
        if column.dtype == pl.String and kinds.get(column.name, "number") == "number"
    }
    return {name: style for name, style in styles.items() if style}


def _declared_kinds(names: list[str], log: Log) -> dict[str, str]:
    """What the model's schema, and then the user, say that columns are."""
    kinds = {}
    if log.known and log.known.named:
        known = {column.name: column.kind for column in log.known.columns}
        known.update(log.habit("targets") or {})
        for at, kind in zip(locate(known, names), known.values(), strict=True):
            if at != UNSEEN:
                kinds[names[at]] = kind
    for wanted in log.options.categorical:
        kinds[find_column(names, wanted, "--categorical")] = "category"
    for wanted in log.options.numeric:
        kinds[find_column(names, wanted, "--numeric")] = "number"
    return kinds


def _common_decimal_mark(
    evidence: dict[str, numbers.Evidence], dialect: Dialect, log: Log
) -> DecimalMark:
    """For columns that do not show their own: as stated, as in this file, or as in training."""
    shown = {mark for mark in (dialect.decimal, *(one.mark for one in evidence.values())) if mark}
    agreed = min(shown) if len(shown) == 1 else None
    common = log.options.decimal or agreed or log.habit("decimal")
    if common:
        log.habits["decimal"] = common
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


def _infer_column(text: pl.Series, kind: str | None, decimal: DecimalMark, log: Log) -> pl.Series:
    """A doubtful or faulty column stays text, and is an error only if it is used."""
    if kind == "category":
        return _merge_case(text, log)
    cells = without_blanks(text)
    if kind == "date":
        moments = _as_dates(text, cells, log)
        return _merge_case(text, log) if moments is None else moments

    values = numbers.parse(cells, decimal)
    only_dashes = text.count() and not cells.count()  # or "none": these may be categories
    if values.count() == cells.count() and (kind or not only_dashes):
        if kind is None and are_codes(cells):
            outcome = "codes, since some start with 0"
            log.decide(f"column {text.name!r}", outcome, "--numeric", notice=True)
            return text
        return _narrowest(values, cells, decimal)
    if kind == "number" and not log.known:
        word = cells.filter(values.is_null()).drop_nulls()[0]
        raise CeptronError(
            f"Column {text.name!r} holds {word!r}, which is no number. "
            "Correct it, or name it with --missing."
        )
    moments = None if kind else _as_dates(text, cells, log)
    if moments is not None:
        return moments
    if (kind or 2 * values.count() > cells.count()) and not are_codes(cells):
        return spell(values).fill_null(text)  # so that an error names the word, and not a comma
    return _merge_case(text, log)


def _narrowest(values: pl.Series, cells: pl.Series, decimal: DecimalMark) -> pl.Series:
    """Truth values, integers or floats, as the cells spell them."""
    if not values.count():
        return values
    if cells.str.to_lowercase().is_in(list(TRUTH_VALUES)).all():
        return values.cast(pl.Boolean)
    return values if cells.str.contains(f"[{decimal}a-zA-Z]").any() else numbers.narrow(values)


def _as_dates(text: pl.Series, cells: pl.Series, log: Log) -> pl.Series | None:
    """None if the `cells` of `text` that are not blank are no dates."""
    if not mostly_dates(cells.drop_nulls().head(SAMPLE_CELLS).to_list()):
        return None
    words = Text.of(cells)
    order = words.dates.order
    if order is None:
        return None
    if order != "time" and log.options.dates:
        order = log.options.dates
    elif order == "ambiguous":
        order = log.habit("dates") or log.habits.get("dates") or order
    if order in ("dmy", "mdy"):
        log.habits["dates"] = order
        outcome = "day first" if order == "dmy" else "month first"
        log.decide(f"dates in {text.name!r}", outcome, "--dates")
    moments = words.dates.column(order, words.codes)
    return moments if order != "ambiguous" and moments.count() == cells.count() else text


def _merge_case(text: pl.Series, log: Log) -> pl.Series:
    """Values that differ only in case or spaces take their commonest spelling."""
    if log.known or log.options.keep_case:  # a model matches them to its own categories
        return text
    counts = text.drop_nulls().rename("word").value_counts()
    counts = counts.sort(["count", "word"], descending=[True, False])
    keys = counts["word"].str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    if keys.is_unique().all():
        return text
    variants = counts.with_columns(usual=pl.col("word").first().over(keys))
    variants = variants.filter(pl.col("word") != pl.col("usual"))
    word, _, usual = variants.row(0)
    matter = f"case in {text.name!r}"
    # In short codes, such as the genotypes AA, Aa and aa, case is the meaning, unless it is rare.
    short = (variants["word"].str.len_chars() <= 2).all()
    if short and 10 * variants["count"].sum() > text.count() and log.options.keep_case is None:
        log.decide(matter, f"kept {word!r} apart from {usual!r}", "--merge-case", notice=True)
        return text
    log.decide(matter, f"read {word!r} as {usual!r}, and so on", "--keep-case", notice=True)
    return text.replace(variants["word"], variants["usual"])
