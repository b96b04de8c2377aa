"""Numbers as people write them: with either decimal mark, and thousands, currency or % signs."""

import re
from itertools import compress
from typing import Literal, NamedTuple
from unicodedata import normalize

import numpy as np
import polars as pl

from ceptron.data.schema import DecimalMark
from ceptron.data.text import TRUTH_VALUES, Text, to_numbers

Style = DecimalMark | Literal["whole"]  # of plain numbers, which any program can parse

_SIGNS = re.compile(r"^([-+]?)[$€£¥]\s*|\s*[$€£¥%]$")
_ACCOUNTING_MINUS = re.compile(r"([\d.,]+)-|\((.+)\)")
_SPACERS = "[ '’_]"  # and the no-break spaces, which NFKC makes plain
_LOOSE = re.compile(
    rf"[-+−(]?[$€£¥]?\s*[-−]?(\d{{1,3}}({_SPACERS}\d{{3}})+|\d*)[\d.,]*(?<=\d)\.?"
    r"([eE][-+]?\d+)?\s*[$€£¥%]?\)?"
)
# By the decimal mark: thousands in groups, as in 1,234,567, 1 234 567 or India's 12,34,567.
_GROUPED = {
    decimal: re.compile(
        rf"[-+]?[1-9]\d{{0,2}}((({_SPACERS}|[{other}])\d{{3}})+|(,\d\d)+,\d{{3}})([{decimal}]\d*)?"
    )
    for decimal, other in (".,", ",.")
}
_MARKED = re.compile(r"(?=.*[.,])\W*\d[^a-df-zA-DF-Z/:]*")
_THREE_PLACES = re.compile(r"(?:-?[1-9]\d{0,2}\.\d{3}(?: |$))++")
_LETTER = re.compile("[a-df-zA-DF-Z]")


def looks_numeric(cell: str) -> bool:
    cell = normalize("NFKC", cell).lower()
    return bool(_LOOSE.fullmatch(cell)) or cell in ("inf", "-inf", *TRUTH_VALUES)


def narrow(values: pl.Series, style: Style = "whole") -> pl.Series:
    """What was written as whole numbers becomes integers, if floats have held it exactly."""
    if style != "whole":
        return values
    array = values.to_numpy()
    inexact = (np.floor(array) < array) | (np.abs(array) >= 2**53)
    return values if inexact.any() else values.cast(pl.Int64, strict=False)


def parse(words: list[str], decimal: DecimalMark) -> np.ndarray:
    """NaN for a word that is no number with this decimal mark. True and false are 1 and 0."""
    if decimal == "." and not np.isnan(values := to_numbers(words)).any():
        return values
    return to_numbers([word if word[0].isalpha() else plainly(word, decimal) for word in words])


def plainly(word: str, decimal: DecimalMark) -> str:
    word = normalize("NFKC", word).replace("−", "-")
    if negative := _ACCOUNTING_MINUS.fullmatch(word):
        word = "-" + (negative[1] or negative[2])
    word = _SIGNS.sub(r"\1", word, count=1)
    if _GROUPED[decimal].fullmatch(word):
        word = re.sub(rf"[^-\d{decimal}]", "", word)
    # A point that is left beside a decimal comma is a fault.
    return word if decimal == "." else word.replace(".", "?").replace(",", ".")


class Evidence(NamedTuple):
    """What one column shows of its decimal mark."""

    mark: DecimalMark | None = None
    doubtful: str | None = None  # a cell that reads differently under the two marks
    torn: bool = False  # that cell is thousands by `mark`, yet either may be a slip, as one 0,5 is


def find_evidence(text: Text) -> Evidence:
    if _THREE_PLACES.fullmatch(" ".join(text.words)):  # as the rest would find, far more slowly
        return Evidence(doubtful=text.words[0])
    marked = [at for at, word in enumerate(text.words) if _MARKED.fullmatch(word)]
    counts = text.counts
    if not marked or 2 * counts @ [bool(_LETTER.search(w)) for w in text.words] > counts.sum():
        return Evidence()
    words = [text.words[at] for at in marked]
    point, comma = parse(words, "."), parse(words, ",")
    lead = counts[marked] @ np.isnan(comma) - counts[marked] @ np.isnan(point)
    differs = (point < comma) | (point > comma)
    if lead:
        mark: DecimalMark = "." if lead > 0 else ","
        grouped = differs & [mark not in word for word in words]
        if not grouped.any() or any(word.count(".") + word.count(",") > 1 for word in words):
            return Evidence(mark)
        # Thousands are to be expected beside hundreds, as 1.234 is beside 850,5.
        large = np.abs(parse(text.words, mark)) >= 100
        n_grouped, n_telling = counts[marked] @ grouped, abs(lead)
        if 10 * (counts @ large - n_grouped) >= n_grouped:
            return Evidence(mark)
        stray = 2 * min(n_grouped, n_telling) <= max(n_grouped, n_telling)
        return Evidence(mark, words[grouped.argmax()], bool(stray))
    doubtful = list(compress(words, differs))
    # 1.234 is far more often a decimal than a thousand; 1,234 could be either.
    return Evidence(doubtful=max(doubtful, key=lambda word: "," in word, default=None))
