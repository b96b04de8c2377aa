"""Numbers as people write them: with either decimal mark, and thousands, currency or % signs."""

import re
from collections.abc import Iterable
from typing import Literal
from unicodedata import normalize

import numpy as np
import polars as pl

from ceptron.data.censoring import censored
from ceptron.data.schema import DecimalMark
from ceptron.data.text import TRUTH_VALUES, Text, is_failure, to_numbers

Style = DecimalMark | Literal["whole"]  # of plain numbers, which any program can parse

_SIGNS = re.compile(r"^([-+]?)[$€£¥]\s*|\s*[$€£¥%]$")
_ACCOUNTING_MINUS = re.compile(r"([\d.,]+)-|\((.+)\)")
_SPACERS = "[ '’_]"  # and the no-break spaces, which NFKC makes plain
_LOOSE = re.compile(
    rf"[-+−(]?[$€£¥]?\s*[-−]?(\d{{1,3}}({_SPACERS}\d{{3}})+|\d*)[\d.,]*(?<=\d)\.?"
    r"([eE][-+]?\d+|d[-+]\d+)?\s*[$€£¥%]?\)?"
)
# By the decimal mark: thousands in groups, as in 1,234,567, 1 234 567 or India's 12,34,567.
_GROUPED = {
    decimal: re.compile(
        rf"[-+]?[1-9]\d{{0,2}}((({_SPACERS}|[{other}])\d{{3}})+|(,\d\d)+,\d{{3}})([{decimal}]\d*)?"
    )
    for decimal, other in (".,", ",.")
}
_MARKED = re.compile(r"[-+]?\d*([.,])\d*([eE][-+]?\d+)?")
_THREE_PLACES = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # or else it is thousands
# Fortran writes 1.0D+03, and leaves out the letter where the exponent takes three digits.
_FORTRAN = re.compile(r"([-+]?\d*\.\d*)(?:[dD]|(?<=\d{4})(?=[-+]\d{3}$))([-+]?\d+)")
# Too large to write: by C on Windows, Arduino and Fortran.
_OVERFLOW = re.compile(r"(?i)[-+]?(1[.,]#(inf|io|j)[\de+]*|∞|ovf)|\*{2,}")
_DOTTED = re.compile(r"[1-9]\d*[.,]([1-9]\d{0,3})")
LEAST_COUNT = 20  # after the point, up to which counts may have gaps


def looks_numeric(cell: str) -> bool:
    """Tell whether a cell has the form of a number under either decimal mark."""
    cell = normalize("NFKC", cell).lower()
    if _LOOSE.fullmatch(cell) or cell in TRUTH_VALUES or cell.lstrip("+-") in ("inf", "infinity"):
        return True
    return stands_for_number(cell) and any(map(str.isdigit, cell))  # ND or *** may be a title


def stands_for_number(cell: str) -> bool:
    """Tell whether a cell is what is written where no number can be: <LOD, ovf or #REF!."""
    return bool(censored(cell) or overflow(cell) or is_failure(cell))


def overflow(word: str) -> float | None:
    """Read a word for a number that was too large to write as an infinity, if it is one."""
    return (-np.inf if word[0] == "-" else np.inf) if _OVERFLOW.fullmatch(word) else None


def narrow(values: pl.Series, style: Style = "whole") -> pl.Series:
    """Turn what was written as whole numbers into integers, if floats have held it exactly."""
    if style != "whole":
        return values
    array = values.to_numpy()
    inexact = (np.floor(array) < array) | (np.abs(array) >= 2**53)
    return values if inexact.any() else values.cast(pl.Int64, strict=False)


def parse(words: list[str], decimal: DecimalMark) -> np.ndarray:
    """Read words as numbers with this decimal mark, or as NaN. True and false are 1 and 0."""
    return to_numbers([word if word[0].isalpha() else plainly(word, decimal) for word in words])


def parse_text(text: Text, decimal: DecimalMark) -> np.ndarray:
    """Read a column's words as `parse` does, without a second look at the plain ones."""
    if decimal != ".":
        return parse(text.words, decimal)
    values, words = text.numbers.copy(), text.words
    if rest := [
        at for at in np.flatnonzero(np.isnan(values)).tolist() if not words[at][0].isalpha()
    ]:
        values[rest] = parse([words[at] for at in rest], decimal)
    return values


def plainly(word: str, decimal: DecimalMark) -> str:
    """Spell a number as `float` takes it."""
    word = normalize("NFKC", word).replace("−", "-")
    if fortran := _FORTRAN.fullmatch(word):
        word = f"{fortran[1]}e{fortran[2]}"
    if negative := _ACCOUNTING_MINUS.fullmatch(word):
        word = "-" + (negative[1] or negative[2])
    word = _SIGNS.sub(r"\1", word, count=1)
    if _GROUPED[decimal].fullmatch(word):
        word = re.sub(rf"[^-\d{decimal}]", "", word)
    # A point that is left beside a decimal comma is a fault.
    return word if decimal == "." else word.replace(".", "?").replace(",", ".")


def mark_shown(word: str) -> DecimalMark | None:
    """Return the decimal mark of a plain number, unless it has none or it may group thousands."""
    found = None if _THREE_PLACES.fullmatch(word) else _MARKED.fullmatch(word)
    return None if found is None else "." if found[1] == "." else ","


def twins(words: list[str]) -> tuple[str, str] | None:
    """Find two spellings of one number, such as 1.1 and 1.10."""
    known = set(words)
    short = (word for word in words if word[-2:-1] in (".", ",") and word + "0" in known)
    return (first, first + "0") if (first := min(short, default=None)) else None


def are_dotted_counts(words: Iterable[str]) -> bool:
    """Tell whether each word could be two counts, as 3.10 may be a plot and its tenth plant."""
    counts = set()
    for word in words:
        if not (found := _DOTTED.fullmatch(word)):
            return False
        counts.add(int(found[1]))
    return max(counts, default=0) <= max(LEAST_COUNT, 2 * len(counts))  # half their range at least


def dotted_codes(words: list[str]) -> tuple[str, str] | None:
    """Find the twins that show words such as 1.1, 1.2 and 1.10 to be codes, and no numbers."""
    return twins(words) if are_dotted_counts(words) else None


def unambiguous(number: str) -> str:
    """Spell a float so that its point cannot be taken to group thousands: 1.234 as 1.2340."""
    return number + "0" if _THREE_PLACES.fullmatch(number) else number
