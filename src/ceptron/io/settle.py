"""From columns of text to named columns of numbers, dates and categories."""

from collections import Counter

import polars as pl

from ceptron.base.errors import CeptronError, count, listing, suggestion
from ceptron.data import dates, text
from ceptron.data.columns import locate
from ceptron.data.schema import UNSEEN
from ceptron.io import numbers
from ceptron.io.options import Log

CODE = r"^0\d+$"


def column_names(given: list[str], log: Log) -> list[str]:
    """Unique names. A file with no header takes those of the training file, if it has as many
    columns.
    """
    if log.known and not any(given):
        layouts = [log.habit("names"), log.habit("names_without_targets"), log.known.names]
        if fitting := [names for names in layouts if names and len(names) == len(given)]:
            return list(fitting[0])
        if log.known.named:
            raise CeptronError(
                f"The table has no header and {count(len(given), 'column')}, so they cannot be "
                f"matched to the model's {len(log.known.names)}. "
                f"Add a header with {listing(log.known.names)}."
            )
    names, taken = list[str](), set(given)
    seen = Counter[str]()
    for at, name in enumerate(given):
        base = name or f"column_{at + 1}"
        seen[base] += 1
        unique = base if seen[base] == 1 and (name or base not in taken) else ""
        number = max(seen[base], 2)
        while not unique:
            unique, number = f"{base}_{number}" * (f"{base}_{number}" not in taken), number + 1
        taken.add(unique)
        names.append(unique)
    if repeated := [name for name, times in seen.items() if times > 1]:
        log.decide(
            "repeated names",
            f"numbered the repeats of {listing(repeated)}",
            "Renaming them",
            notice=True,
        )
    return names


def column_kinds(names: list[str], log: Log) -> list[str | None]:
    """What the model's schema, and then the user, say that each column is."""
    kinds: list[str | None] = [None] * len(names)
    if log.known and log.known.named:
        declared = {column.name: column.kind for column in log.known.columns} | dict(
            log.habit("targets") or {}
        )
        for at, kind in zip(locate(declared, names), declared.values(), strict=True):
            if at != UNSEEN:
                kinds[at] = kind
    for kind, flag, wanted in (
        ("category", "--categorical", log.options.categorical),
        ("number", "--numeric", log.options.numeric),
    ):
        for name in wanted:
            kinds[names.index(find_column(names, name, flag))] = kind
    return kinds


def find_column(names: list[str], wanted: str, flag: str) -> str:
    """By name, or else by number from 1."""
    if (at := locate([wanted], names)[0]) != UNSEEN:
        return names[at]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise CeptronError(
        f"There is no column {wanted!r} for {flag}.{suggestion(wanted, names)} "
        f"Give a number from 1 to {len(names)}, or one of {listing(names, 12)}."
    )


def settle(frame: pl.DataFrame, log: Log, typed: bool = False) -> pl.DataFrame:
    """`typed` says that the format declares its columns' types, so that text is meant as text."""
    missing = list(log.options.missing or log.habit("missing") or ())
    log.habits["missing"] = missing
    log.decide(
        "blanks",
        "empty cells, NA, ? and the like" + f", and {listing(missing)}" * bool(missing),
        "--missing",
    )
    kinds = dict(zip(frame.columns, column_kinds(frame.columns, log), strict=True))
    words = {
        c.name: _without(text.tidy(c), missing)
        for c in frame
        if c.dtype == pl.String and (not typed or kinds[c.name])
    }
    marks = _decimal_marks(
        {name: c for name, c in words.items() if kinds[name] in (None, "number")}, log
    )
    blank_values = [
        value
        for word in missing
        for value in numbers.parse(pl.Series([word.replace(",", ".")]), ".").drop_nulls()
    ]
    columns = []
    for column in frame:
        name, kind = column.name, kinds[column.name]
        if name in words:
            column = _convert(words[name], kind, marks.get(name, "."), log)
        elif column.dtype.is_float():
            column = column.fill_nan(None) if column.is_nan().any() else column
        elif column.dtype == pl.String:
            column = _without(column, missing)
        if (
            blank_values and column.dtype.is_numeric()
        ):  # compared as numbers, so that -200 is -200,0 too
            column = column.set(column.cast(pl.Float64).is_in(blank_values).fill_null(False), None)
        columns.append(
            (text.spell(column).cast(pl.Categorical) if kind == "category" else column).alias(name)
        )
    return pl.DataFrame(columns)


def _without(column: pl.Series, missing: list[str]) -> pl.Series:
    return column.set(column.is_in(missing).fill_null(False), None) if missing else column


def _decimal_marks(columns: dict[str, pl.Series], log: Log) -> dict[str, str]:
    """Each column's own evidence comes first, then the rest of the file's, then the training
    file's.
    """
    stated = log.options.decimal
    found = {} if stated else {name: numbers.evidence(column) for name, column in columns.items()}
    shown = {mark for mark, _ in found.values() if mark} | (
        {log.habits["decimal"]} if "decimal" in log.habits else set()
    )
    common = stated or (next(iter(shown)) if len(shown) == 1 else None) or log.habit("decimal")
    semicolons = log.decisions.get("separator", ("",))[0] == "';'"
    for name, (_, doubtful) in found.items():
        if doubtful and not common and ("," in doubtful or semicolons or shown):
            raise CeptronError(
                f"In column {name!r}, {doubtful!r} could have a decimal mark or a thousands "
                "separator. State the decimal mark with --decimal , or --decimal . "
                "(in Python, decimal=...)."
            )
    if common:
        log.habits["decimal"] = common
    log.decide(
        "decimal mark", repr(common or ".") if len(shown) < 2 else "differs by column", "--decimal"
    )
    return {name: found.get(name, (None,))[0] or common or "." for name in columns}


def _convert(column: pl.Series, kind: str | None, decimal: str, log: Log) -> pl.Series:
    if kind == "category":
        return column if log.known else _merge_case(column, log)
    cells = text.without_blanks(column)
    if kind != "date":
        parsed = numbers.parse(cells, decimal)
        if parsed.count() == cells.count() and (parsed.count() or kind or not column.count()):
            if kind is None and text.are_codes(cells):
                log.decide(
                    f"column {column.name!r}",
                    "codes, since some start with 0",
                    "--numeric",
                    notice=True,
                )
                return column
            if parsed.count() and cells.str.to_lowercase().is_in(["true", "false"]).all():
                return parsed.cast(pl.Boolean)
            whole = (
                parsed.count()
                and not cells.str.contains(f"[{decimal}a-zA-Z]").any()
                and (parsed.abs() < 2**53).all()
            )
            return parsed.cast(pl.Int64) if whole else parsed
        if kind == "number" and not log.known:
            bad = cells.filter(parsed.is_null()).drop_nulls()[0]
            raise CeptronError(
                f"Column {column.name!r} holds {bad!r}, which is no number. "
                "Correct it, or name it with --missing."
            )
    if kind != "number" and (order := dates.date_order(cells)):
        if order != "time":
            order = log.options.dates or (
                log.habit("dates") or log.habits.get("dates") or order
                if order == "ambiguous"
                else order
            )
        if order in ("dmy", "mdy"):
            log.habits["dates"] = order
            log.decide(
                f"dates in {column.name!r}",
                "day first" if order == "dmy" else "month first",
                "--dates",
            )
        # A doubtful or faulty column stays text, and is an error only if it is used.
        if (
            order != "ambiguous"
            and (moments := dates.to_dates(cells, order)).count() == cells.count()
        ):
            return moments
        return column
    if (
        kind != "date"
        and (kind == "number" or 2 * parsed.count() > cells.count())
        and not text.are_codes(cells)
    ):
        return text.spell(parsed).fill_null(
            column
        )  # so that an error names the word, and not a decimal comma
    return column if log.known else _merge_case(column, log)


def _merge_case(column: pl.Series, log: Log) -> pl.Series:
    """Values that differ only in case or spaces take their commonest spelling."""
    counts = (
        column.drop_nulls()
        .rename("word")
        .value_counts()
        .sort(["count", "word"], descending=[True, False])
    )
    keys = counts["word"].str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    if log.options.keep_case or keys.is_unique().all():
        return column
    spellings = counts.select("word", usual=pl.col("word").first().over(keys)).filter(
        pl.col("word") != pl.col("usual")
    )
    word, usual = spellings.row(0)
    # In short codes, such as the genotypes AA, Aa and aa, case is the meaning; unless the variants
    # are rare slips.
    coded = (spellings["word"].str.len_chars() <= 2).all() and 10 * column.is_in(
        spellings["word"].to_list()
    ).sum() > column.count()
    if coded and log.options.keep_case is None:
        log.decide(
            f"case in {column.name!r}",
            f"kept {word!r} apart from {usual!r}",
            "--merge-case",
            notice=True,
        )
        return column
    log.decide(
        f"case in {column.name!r}",
        f"read {word!r} as {usual!r}, and so on",
        "--keep-case",
        notice=True,
    )
    return column.replace(spellings["word"], spellings["usual"])
