"""One part of the report: pictures and tables, with the sentences that say how to read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

MOST_LISTED = 10  # rows of a table, which is then about as high as a picture
MOST_TARGETS = 4  # that get pictures and sentences of their own; it bounds the page's length
TERMS = {"R2": "R²", "T2": "T²"}  # as the page writes these keys of `DEFINITIONS`


class Picture(NamedTuple):
    svg: str
    caption: str = ""


class Table(NamedTuple):
    rows: Sequence[Sequence[str]]  # the first is the header
    figures: bool = True  # whether the columns after the first hold figures, and not sentences


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    pictures: Sequence[Picture] = ()
    tables: Sequence[Table] = ()
    terms: Sequence[str] = ()  # to define below it, as keys of `DEFINITIONS`
    folded: bool = False  # few readers need it
