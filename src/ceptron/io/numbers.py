"""Numbers as people write them: either decimal mark, thousands separators, and currency or per cent
signs.
"""

import re

import polars as pl

from ceptron.data.text import to_numbers

_SIGNS = r"^([-+]?)[$€£¥]\s*|\s*[$€£¥%]$"
_SPACERS = "[ '’_\u00a0\u202f]"
_LOOSE = re.compile(
    rf"[-+−(]?[$€£¥]?\s*[-−]?(\d{{1,3}}({_SPACERS}\d{{3}})+|\d*)[\d.,]*(?<=\d)\.?([eE][-+]?\d+)?\s*[$€£¥%]?\)?"
)


def looks_numeric(cell: str) -> bool:
    return bool(_LOOSE.fullmatch(cell)) or cell.lower() in ("inf", "-inf", "true", "false")


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def parse(text: pl.Series, decimal: str) -> pl.Series:
    """Null wherever the text is no number with this decimal mark."""
    if decimal == "." and (plain := to_numbers(text)).count() == text.count():
        return plain
    text = (
        text.str.normalize("NFKC").str.replace_all("−", "-").str.replace(r"^([\d.,]+)-$", "-${1}")
    )
    text = text.str.replace(r"^\((.*)\)$", "-${1}").str.replace(_SIGNS, "${1}")
    between = f"(?:{_SPACERS}|[{_other(decimal)}])"
    grouped = text.str.contains(
        rf"^[-+]?[1-9]\d{{0,2}}(?:(?:{between}\d{{3}})+|(?:,\d{{2}})+,\d{{3}})(?:[{decimal}]\d*)?$"
    )
    text = text.str.replace_all(between, "").zip_with(grouped.fill_null(False), text)
    return to_numbers(
        text.str.replace(r"\.", "?").str.replace(",", ".") if decimal == "," else text
    )


def evidence(text: pl.Series) -> tuple[str | None, str | None]:
    """(the decimal mark that this column shows, a cell that reads differently under the two
    marks)
    """
    marked = text.filter(
        text.str.contains(r"^\W*\d[^a-df-zA-DF-Z/:]*$") & text.str.contains("[.,]")
    )
    if not marked.len() or 2 * text.str.contains("[a-df-zA-DF-Z]").sum() > text.count():
        return None, None
    point, comma = parse(marked, "."), parse(marked, ",")
    if point.count() != comma.count():
        return "." if point.count() > comma.count() else ",", None
    doubtful = marked.filter(point != comma)
    # 1.234 is far more often a decimal than a thousand; 1,234 could be either.
    return None, next(iter(doubtful.filter(doubtful.str.contains(","))), next(iter(doubtful), None))
