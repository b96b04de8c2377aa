"""From strings to the codes of categories in ONNX, by the rules of `Text.of` and `locate`.

ONNX can fold the case of letters only by a locale, which a server may lack. So each category
becomes a regular expression for all its spellings.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike

from ceptron.data.schema import UNSEEN, Column, Missing
from ceptron.data.spelling import are_numerals, folded, loosely, rivals
from ceptron.data.text import BLANK_WORDS
from ceptron.export.onnx.builder import OnnxBuilder

SPACE = "[\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"  # as `str.isspace`
# Where a keyboard has other forms of plain letters: Latin (ß, µ, ²), Greek, raised and lowered
# digits, and full width. All of Unicode would make the expressions ten times as long.
OTHER_FORMS = (
    range(0xA0, 0x250),
    range(0x370, 0x400),
    range(0x2070, 0x208A),
    range(0xFF01, 0xFF5F),
)
LONGEST = 8000  # letters of an expression; at 25,000, onnxruntime logs an error for every row


def category_codes(op: OnnxBuilder, name: str, column: Column, missing: Missing) -> str:
    """Turn the strings of the input `name` into cells."""
    keys = list(map(loosely, column.categories))
    sharing, forms = Counter(keys), _forms("".join(column.categories))
    exact, loose = dict[str, float](), dict[str, float]()
    numerals = are_numerals(column.categories)
    for code, (word, key) in enumerate(zip(column.categories, keys, strict=True)):
        # Such as Co and CO, so that co is neither.
        if sharing[key] > 1 or (numerals and isinstance(key, float)):
            exact[_exactly(word)] = code
        else:
            others = _letters(key, forms) if isinstance(key, str) else _number(key)
            loose[f"(?i:{re.escape(word)}|{others})"] = code
            exact |= dict.fromkeys(map(_exactly, rivals(word)), UNSEEN)
    blanks = [word for word in BLANK_WORDS if word not in column.categories]
    exact |= dict.fromkeys(map(_exactly, [*blanks, *missing.words]), np.nan)
    cells: ArrayLike = float(UNSEEN)
    for square in chain(_squares(loose), _squares(exact)):  # the later ones prevail
        cells = _looked_up(op, name, square, cells)
    return str(cells)


def _squares(cells: Mapping[str, float]) -> Iterator[dict[str, float]]:
    """Divide the expressions into sets whose squares have no row or column that is too long."""
    square: dict[str, float] = {}
    for pattern in sorted(cells, key=len):
        if square and _side(len(square) + 1) * len(pattern) > LONGEST:
            yield square
            square = {}
        square[pattern] = cells[pattern]
    if square:
        yield square


def _side(count: int) -> int:
    return math.isqrt(count - 1) + 1


def _looked_up(op: OnnxBuilder, name: str, cells: Mapping[str, float], otherwise: ArrayLike) -> str:
    """Find the cell of the one expression that matches.

    They stand in a square, and each row and column is tried as a whole, so 900 take 60 tries.
    """
    patterns, side = list(cells), _side(len(cells))
    rows = [patterns[first : first + side] for first in range(0, len(cells), side)]
    columns = [patterns[first::side] for first in range(side)]

    def tried(groups: list[list[str]]) -> str:
        found = (op("Unsqueeze", _matches(op, name, group), [1]) for group in groups)
        return op.cast(op("Concat", *found, axis=1), np.int32)

    in_row, in_column = tried(rows), tried(columns)
    row, column = (op("ArgMax", one, axis=1, keepdims=0) for one in (in_row, in_column))
    at = op("Add", op("Mul", row, side), column)
    found = op.cast(op("ReduceSum", in_row, [1], keepdims=0), np.bool_)
    square = np.resize(np.array(list(cells.values()), float), side * side)
    return op("Where", found, op("Gather", square, at), otherwise)


def _matches(op: OnnxBuilder, name: str, patterns: Iterable[str]) -> str:
    return op("RegexFullMatch", name, pattern=f"{SPACE}*(?:{'|'.join(patterns)}){SPACE}*")


def _either(patterns: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(patterns))
    return distinct[0] if len(distinct) == 1 else f"(?:{'|'.join(distinct)})"


def _exactly(word: str) -> str:
    return _either(re.escape(normalize(form, word)) for form in ("NFC", "NFD"))


def _forms(own_letters: str) -> dict[str, list[str]]:
    """Map folded text to the single letters that fold to it, beyond what (?i) covers."""
    forms = defaultdict(list)
    for letter in sorted({*map(chr, chain(*OTHER_FORMS)), *own_letters}):
        if (key := folded(letter)) and key != letter and not (letter.isupper() and len(key) == 1):
            forms[key].append(letter)
    return forms


def _letters(key: str, forms: Mapping[str, list[str]]) -> str:
    def spelled(part: str) -> str:
        plain = "".join(map(spelled, part)) if len(part) > 1 else _exactly(part)
        return f"{SPACE}+" if part == " " else _either([plain, *forms.get(part, ())])

    several = sorted((re.escape(part) for part in forms if len(part) > 1), key=len, reverse=True)
    return "".join(map(spelled, re.findall("|".join([*several, "."]), key)))


def _number(value: float) -> str:
    """Spell a pattern for the number with any zeros at either end, as in 07 and 7.0."""
    whole, fraction = np.format_float_positional(abs(value)).lstrip("0").split(".")
    sign = "-" if value < 0 else r"\+?"
    return rf"{sign}0*{whole}\.{fraction}0*" if fraction else rf"{sign}0*{whole or 0}(?:\.0*)?"
