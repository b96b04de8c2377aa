"""A column of text, and what its words say: blanks, numbers, codes or dates.

A forked process has lost the threads of polars, and any query would wait for them for ever. So
columns in memory are only ever cast or converted, and the rest is plain Python on distinct words.
"""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import nan
from typing import cast
from unicodedata import normalize

import numpy as np
import polars as pl

from ceptron.base.caching import cached_property
from ceptron.data.dates import Dates, FoundOrder, looks_like_date

# Among words, only spellings that nobody uses as a name: "none", "-" and "Na" can be categories.
BLANK_WORDS = ["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"]
# Among numbers and dates, in lower case.
BLANK_NUMBERS = frozenset(
    [word.lower() for word in BLANK_WORDS]
    + ["none", "nil", "missing", "nat", "-nan", "+nan", "n.a.", "-", "--", "–", "—", "."]
)
# What programs write where a calculation gave no number.
_FAILURE = re.compile(
    r"(?i:[-+]?(1[.,]#(ind|[qs]nan)[\de+]*|nan\(\w*\)))"  # C on Windows
    r"|#(?=.*[^\W\d])[^\s#a-z]{3,14}[!?]"  # spreadsheets, in any language
    r"|#(NV|N/[BDV]|Н/Д|#{3,})|Err:5\d\d"
)
TRUTH_VALUES = {"true": 1, "false": 0}
CODE = re.compile(r"^0\d+$")  # such as 007, which names something and does not count it
_NAME = re.compile(r"\w+")
TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
BLANK = -1  # the code of a blank cell
DATE_SAMPLE = 50  # cells that tell whether a column is worth parsing as dates


def is_failure(word: str) -> bool:
    """Tell whether a word is one that a failed calculation leaves, such as #REF! or -1.#IND."""
    return bool(_FAILURE.fullmatch(word))


def failures_among(words: list[str]) -> list[str]:
    """List such words. Most columns are ruled out at a glance."""
    joined = "".join(words)
    possible = "#" in joined or "(" in joined or "Err:" in joined
    return list(filter(_FAILURE.fullmatch, words)) if possible else []


def factorise_text(column: pl.Series) -> tuple[list[str], np.ndarray]:
    """List the distinct cells as text, and each row's position among them, or BLANK."""
    if column.dtype == pl.Duration:  # which polars cannot spell
        column = column.cast(pl.Int64)
    categories = pl.Categories.random()  # of this column alone, numbered as they first appear
    coded = column.cast(pl.String).cast(pl.Categorical(categories))
    codes = np.nan_to_num(coded.to_physical().to_numpy(), nan=BLANK).astype(np.int32)
    return categories.to_series().to_list(), codes


def to_numbers(words: list[str]) -> np.ndarray:
    """Read words as plain numbers, or as NaN. True and false are 1 and 0."""
    parsed = pl.Series(words, dtype=pl.String).cast(pl.Float64, strict=False)
    numbers = parsed.to_numpy(writable=True)
    failed = np.flatnonzero(np.isnan(numbers))
    numbers[failed] = [TRUTH_VALUES.get(words[at].lower(), nan) for at in failed.tolist()]
    return numbers


@dataclass(frozen=True, eq=False)
class Text:
    """A column as its distinct words, without stray spaces and in the order of their first rows."""

    words: list[str]
    codes: np.ndarray  # each row's position among the words, or BLANK
    categorical: bool = False  # declared so, and therefore never read as numbers or dates

    @classmethod
    def of(cls, column: pl.Series, kept: Container[str] = ()) -> "Text":
        """Read any column as text. 1.0 is spelled 1, as before a blank made its column floats.

        The words that are `kept` are no blanks, though they are spelled like one.
        """
        cells, codes = factorise_text(column)
        if column.dtype.is_float():
            tidy = [cell.removesuffix(".0") for cell in cells]
        else:  # macOS may write é as e and ´
            tidy = [normalize("NFC", cell.strip()) for cell in cells]
        categorical = column.dtype in (pl.Categorical, pl.Enum)
        text = cls(tidy, codes, categorical)
        text = text if tidy == cells else text.respelled({})  # some may now be equal
        return text.without(one for one in BLANK_WORDS if one not in kept)

    def without(self, blanks: Iterable[str]) -> "Text":
        """Put a blank in place of these words."""
        found = (wanted := set(blanks)) and wanted.intersection(self.words)
        return self.respelled(dict.fromkeys(found)) if found else self

    def respelled(self, spellings: Mapping[str, str | None]) -> "Text":
        """Put other words, or None for a blank, in place of some. Equal ones become one."""
        words = list(map(spellings.get, self.words, self.words))
        kept = dict.fromkeys(words)
        kept.pop(None, None)
        positions = {word: at for at, word in enumerate(kept)}
        codes = self.by_row([positions.get(word, BLANK) for word in words], BLANK)
        return Text(cast(list[str], list(kept)), codes.astype(np.int32), self.categorical)

    def to_series(self, categorical: bool = False) -> pl.Series:
        """Spell out each row's word, with null for a blank."""
        dtype = pl.Categorical if categorical else pl.String
        return pl.Series([*self.words, None], dtype=pl.String).cast(dtype).gather(self.codes)

    @property
    def counts(self) -> np.ndarray:
        """The number of rows that hold each word."""
        return np.bincount(self.codes[self.codes != BLANK], minlength=len(self.words))

    def by_row(self, values: Sequence[float] | np.ndarray, blank: float = nan) -> np.ndarray:
        """Turn a value for each word into one for each row."""
        return np.append(values, blank)[self.codes]

    @cached_property
    def filled(self) -> "Text":
        """The column without the words that stand for a blank among numbers or dates."""
        blanks = [word for word in self.words if word.lower() in BLANK_NUMBERS]
        return self.without(blanks + failures_among(self.words))

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each word as a plain number, or NaN."""
        return to_numbers(self.words)

    @property
    def are_codes(self) -> bool:
        """Whether the words are letters and digits, and one is like 007."""
        return any(map(CODE.match, self.words)) and all(map(_NAME.fullmatch, self.words))

    @cached_property
    def dates(self) -> Dates:
        """The readings of the words as dates, times and durations."""
        return Dates(self.words)

    @cached_property
    def date_order(self) -> FoundOrder | None:
        """The way to read the column as dates, or None if it holds none."""
        sample = [self.words[code] for code in self.codes[self.codes != BLANK][:DATE_SAMPLE]]
        return self.dates.order if 2 * sum(map(looks_like_date, sample)) > len(sample) else None
