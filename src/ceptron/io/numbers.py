"""Numbers as people write them: with either decimal mark, and thousands, currency or % signs."""

import re
from typing import Literal, NamedTuple

import polars as pl

from ceptron.data.text import TRUTH_VALUES
from ceptron.io.options import DecimalMark

Style = DecimalMark | Literal["whole"]  # of plain numbers, which any program can parse

_SIGNS = r"^([-+]?)[$€£¥]\s*|\s*[$€£¥%]$"
_SPACERS = "[ '’_\u00a0\u202f]"
_LOOSE = re.compile(
    rf"[-+−(]?[$€£¥]?\s*[-−]?(\d{{1,3}}({_SPACERS}\d{{3}})+|\d*)[\d.,]*(?<=\d)\.?"
    r"([eE][-+]?\d+)?\s*[$€£¥%]?\)?"
)
_WHOLE = r"^-?(0|[1-9][0-9]*)"
_UNTELLING = r"^[^.,]*$|^-?[1-9]\d{0,2}[.,]\d{3}$"  # no mark, or one that may group thousands


def looks_numeric(cell: str) -> bool:
    return bool(_LOOSE.fullmatch(cell)) or cell.lower() in ("inf", "-inf", *TRUTH_VALUES)


def plain_style(text: pl.Series, stated: DecimalMark | None) -> Style | None:
    """How a column writes its numbers, if they are all plain and leave no doubt of their mark."""
    if not text.count():
        return None
    marks: list[DecimalMark] = [stated] if stated else [".", ","]
    for mark in marks:
        if text.str.contains(rf"{_WHOLE}([{mark}][0-9]+)?([eE][-+]?[0-9]+)?$").all():
            if not text.str.contains(_UNTELLING).all():
                return mark
            if text.str.contains(rf"{_WHOLE}$").all():
                return "whole"
    return None


def parse_plain(text: pl.Series, style: Style) -> pl.Series:
    pointed = text.str.replace(",", ".", literal=True) if style == "," else text
    return narrow(pointed.cast(pl.Float64), style)


def narrow(values: pl.Series, style: Style = "whole") -> pl.Series:
    """What was written as whole numbers becomes integers, if floats have held it exactly."""
    exact = style == "whole" and ((values % 1 == 0) & (values.abs() < 2**53)).all()
    return values.cast(pl.Int64) if exact else values


def parse(text: pl.Series, decimal: DecimalMark) -> pl.Series:
    """Null wherever the text is no number with this decimal mark. True and false are 1 and 0."""
    if decimal == ".":
        values = _to_floats(text)
        if values.count() == text.count():
            return values
    text = text.str.normalize("NFKC").str.replace_all("−", "-")
    text = text.str.replace(r"^([\d.,]+)-$", "-${1}").str.replace(r"^\((.*)\)$", "-${1}")
    text = text.str.replace(_SIGNS, "${1}")
    thousands = "," if decimal == "." else "."
    between = f"(?:{_SPACERS}|[{thousands}])"
    groups = rf"(?:{between}\d{{3}})+|(?:,\d{{2}})+,\d{{3}}"  # as in 1,234,567 or India's 12,34,567
    grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}(?:{groups})(?:[{decimal}]\d*)?$")
    text = text.str.replace_all(between, "").zip_with(grouped.fill_null(False), text)
    if decimal == ",":
        text = text.str.replace(r"\.", "?").str.replace(",", ".")  # a point that is left is a fault
    return _to_floats(text)


def _to_floats(text: pl.Series) -> pl.Series:
    digits = {word: str(value) for word, value in TRUTH_VALUES.items()}
    return text.str.to_lowercase().replace(digits).cast(pl.Float64, strict=False)


class Evidence(NamedTuple):
    """What one column shows of its decimal mark."""

    mark: DecimalMark | None = None
    doubtful: str | None = None  # a cell that reads differently under the two marks


def find_evidence(text: pl.Series) -> Evidence:
    numeric = text.str.contains(r"^\W*\d[^a-df-zA-DF-Z/:]*$")
    marked = text.filter(numeric & text.str.contains("[.,]"))
    if marked.is_empty() or 2 * text.str.contains("[a-df-zA-DF-Z]").sum() > text.count():
        return Evidence()
    point, comma = parse(marked, "."), parse(marked, ",")
    if point.count() != comma.count():
        return Evidence("." if point.count() > comma.count() else ",")
    doubtful = marked.filter(point != comma)
    # 1.234 is far more often a decimal than a thousand; 1,234 could be either.
    examples = [*doubtful.filter(doubtful.str.contains(",")).head(1), *doubtful.head(1)]
    return Evidence(doubtful=examples[0] if examples else None)
