"""A column of text, and what its words say: blanks, numbers, codes or dates.

A forked process has lost the threads of polars, and any query would wait for them for ever. So
columns in memory are only ever cast or converted, and the rest is plain Python on distinct words.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from unicodedata import normalize

import numpy as np
import polars as pl

from ceptron.base.caching import cached_property
from ceptron.data.dates import SAMPLE_CELLS, Dates, FoundOrder, mostly_dates

# Among words, only spellings that nobody uses as a name: "none", "-" and "Na" can be categories.
BLANK_WORDS = ["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"]
# Among numbers and dates, in lower case.
BLANK_NUMBERS = frozenset(
    [word.lower() for word in BLANK_WORDS]
    + ["none", "nil", "missing", "nat", "-nan", "+nan", "n.a.", "-", "--", "–", "—", "."]
    + ["#div/0!", "#value!", "#num!"]
)
TRUTH_VALUES = {"true": 1, "false": 0}
CODE = r"^0\d+$"  # digits with a leading zero, such as 007, name something and do not count it
TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
BLANK = -1  # the code of a blank cell


def factorise_text(column: pl.Series) -> tuple[list[str], np.ndarray]:
    """The distinct cells as text, and each row's position among them, or BLANK for a null."""
    if column.dtype == pl.Datetime:  # polars would spell these in a query
        moments = np.datetime_as_string(column.to_numpy())
        column = pl.Series(np.strings.replace(np.where(moments == "NaT", "", moments), "T", " "))
    categories = pl.Categories.random()  # of this column alone, numbered as they first appear
    coded = column.cast(pl.String).cast(pl.Categorical(categories))
    codes = np.nan_to_num(coded.to_physical().to_numpy(), nan=BLANK).astype(np.int32)
    return categories.to_series().to_list(), codes


@dataclass(frozen=True, eq=False)
class Text:
    """A column as its distinct words, without stray spaces and in the order of their first rows."""

    words: list[str]
    codes: np.ndarray  # each row's position among the words, or BLANK
    categorical: bool = False  # declared so, and therefore never read as numbers or dates

    @classmethod
    def of(cls, column: pl.Series) -> "Text":
        """Any column as text. 1.0 is spelled 1, as it was before a blank made its column floats."""
        cells, codes = factorise_text(column)
        if column.dtype.is_float():
            cells = [cell.removesuffix(".0") for cell in cells]
        tidy = [normalize("NFC", cell.strip()) for cell in cells]  # macOS may write é as e and ´
        words = dict.fromkeys(tidy)
        for blank in BLANK_WORDS:
            words.pop(blank, None)
        categorical = column.dtype in (pl.Categorical, pl.Enum)
        return cls(tidy, codes, categorical).only(list(words))

    def only(self, words: list[str]) -> "Text":
        """The same column, with a blank in place of any other word."""
        if len(words) == len(self.words):
            return self
        positions = {word: at for at, word in enumerate(words)}
        codes = self.by_row([positions.get(word, BLANK) for word in self.words], BLANK)
        return Text(words, codes.astype(np.int32), self.categorical)

    def by_row(self, values: Sequence[float] | np.ndarray, blank: float = nan) -> np.ndarray:
        """From one value for each word to one for each row."""
        return np.append(values, blank)[self.codes]

    @cached_property
    def filled(self) -> "Text":
        """Without the words that stand for a blank among numbers or dates."""
        return self.only([word for word in self.words if word.lower() not in BLANK_NUMBERS])

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each word's value, or NaN. True and false are 1 and 0."""
        parsed = pl.Series(self.words, dtype=pl.String).cast(pl.Float64, strict=False)
        numbers = parsed.to_numpy(writable=True)
        for at in np.flatnonzero(np.isnan(numbers)).tolist():
            numbers[at] = TRUTH_VALUES.get(self.words[at].lower(), nan)
        return numbers

    @property
    def are_codes(self) -> bool:
        return all(map(re.compile(r"\w+").fullmatch, self.words)) and any(
            map(re.compile(CODE).match, self.words)
        )

    @cached_property
    def dates(self) -> Dates:
        return Dates(self.words)

    @property
    def date_order(self) -> FoundOrder | None:
        """How to read the column as dates, or None if it holds none."""
        sample = [self.words[code] for code in self.codes[self.codes != BLANK][:SAMPLE_CELLS]]
        return self.dates.order if mostly_dates(sample) else None
