"""A column of text, and what its words say: blanks, numbers, codes or dates.

A forked process has lost the threads of polars, and any query would wait for them for ever. So
columns in memory are only ever cast or converted, and the rest is plain Python on distinct words.
"""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from math import nan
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
    + ["#div/0!", "#value!", "#num!"]
)
TRUTH_VALUES = {"true": 1, "false": 0}
CODE = re.compile(r"^0\d+$")  # such as 007, which names something and does not count it
TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
BLANK = -1  # the code of a blank cell
DATE_SAMPLE = 50  # cells that tell whether a column is worth parsing as dates


def factorise_text(column: pl.Series) -> tuple[list[str], np.ndarray]:
    """The distinct cells as text, and each row's position among them, or BLANK for a null."""
    if column.dtype == pl.Duration:  # which polars cannot spell
        column = column.cast(pl.Int64)
    categories = pl.Categories.random()  # of this column alone, numbered as they first appear
    coded = column.cast(pl.String).cast(pl.Categorical(categories))
    codes = np.nan_to_num(coded.to_physical().to_numpy(), nan=BLANK).astype(np.int32)
    return categories.to_series().to_list(), codes


def to_numbers(words: list[str]) -> np.ndarray:
    """NaN for a word that is no plain number. True and false are 1 and 0."""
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
        """Any column as text. 1.0 is spelled 1, as it was before a blank made its column floats.

        The words that are `kept` are no blanks, though they are spelled like one.
        """
        cells, codes = factorise_text(column)
        if column.dtype.is_float():
            cells = [cell.removesuffix(".0") for cell in cells]
        tidy = [normalize("NFC", cell.strip()) for cell in cells]  # macOS may write é as e and ´
        categorical = column.dtype in (pl.Categorical, pl.Enum)
        return cls(tidy, codes, categorical).without(one for one in BLANK_WORDS if one not in kept)

    def without(self, blanks: Iterable[str]) -> "Text":
        """The same column, with a blank in place of these words."""
        kept = dict.fromkeys(self.words)
        for blank in blanks:
            kept.pop(blank, None)
        if len(kept) == len(self.words):
            return self
        positions = {word: at for at, word in enumerate(kept)}
        codes = self.by_row([positions.get(word, BLANK) for word in self.words], BLANK)
        return Text(list(kept), codes.astype(np.int32), self.categorical)

    def to_series(self, categorical: bool = False) -> pl.Series:
        """Spell out each row's word, with null for a blank."""
        dtype = pl.Categorical if categorical else pl.String
        return pl.Series([*self.words, None], dtype=pl.String).cast(dtype).gather(self.codes)

    @property
    def counts(self) -> np.ndarray:
        """The number of rows that hold each word."""
        return np.bincount(self.codes[self.codes != BLANK], minlength=len(self.words))

    def by_row(self, values: Sequence[float] | np.ndarray, blank: float = nan) -> np.ndarray:
        """From one value for each word to one for each row."""
        return np.append(values, blank)[self.codes]

    @cached_property
    def filled(self) -> "Text":
        """Without the words that stand for a blank among numbers or dates."""
        return self.without(word for word in self.words if word.lower() in BLANK_NUMBERS)

    @cached_property
    def numbers(self) -> np.ndarray:
        return to_numbers(self.words)

    @property
    def are_codes(self) -> bool:
        return all(map(re.compile(r"\w+").fullmatch, self.words)) and any(
            map(CODE.match, self.words)
        )

    @cached_property
    def dates(self) -> Dates:
        return Dates(self.words)

    @cached_property
    def date_order(self) -> FoundOrder | None:
        """How to read the column as dates, or None if it holds none."""
        sample = [self.words[code] for code in self.codes[self.codes != BLANK][:DATE_SAMPLE]]
        return self.dates.order if 2 * sum(map(looks_like_date, sample)) > len(sample) else None
