"""Whether 1,234 is a thousand or about one: by its column, its table, or the model's training."""

import re
from collections.abc import Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np

from ceptron.data.decisions import Decisions
from ceptron.data.numbers import mark_shown, parse, parse_text, plainly
from ceptron.data.schema import DecimalMark
from ceptron.data.text import Text

_MARKED = re.compile(r"(?=.*[.,])\W*\d[^a-df-zA-DF-Z/:]*")
_LETTER = re.compile("[a-df-zA-DF-Z]")  # but for an exponent's


class Evidence(NamedTuple):
    """What one column shows of its decimal mark."""

    mark: DecimalMark | None = None
    doubtful: str | None = None  # a cell that reads differently under the two marks
    torn: bool = False  # that cell is thousands by `mark`, yet either may be a slip, as one 0,5 is


def find_evidence(text: Text) -> Evidence:
    """Find the mark under which more of a column's cells are numbers."""
    if not re.search("[.,]", "".join(text.words)):
        return Evidence()
    if not np.isnan(text.numbers).any():  # plain numbers, for which the rest would take long
        pointed = [word for word in text.words if "." in word]
        if any(map(mark_shown, pointed)):
            return Evidence(".")
        return Evidence(doubtful=pointed[0])
    marked = [at for at, word in enumerate(text.words) if _MARKED.fullmatch(word)]
    counts = text.counts
    if not marked or 2 * counts @ [bool(_LETTER.search(w)) for w in text.words] > counts.sum():
        return Evidence()
    words = [text.words[at] for at in marked]
    point, comma = parse(words, "."), parse(words, ",")
    lead = counts[marked] @ np.isnan(comma) - counts[marked] @ np.isnan(point)
    differs = (point < comma) | (point > comma)
    if not lead:  # 1.234 is far more often a decimal than a thousand; 1,234 could be either
        doubtful = compress(words, differs)
        return Evidence(doubtful=max(doubtful, key=lambda word: "," in word, default=None))
    mark: DecimalMark = "." if lead > 0 else ","
    grouped = differs & [mark not in word for word in words]
    if not grouped.any() or any(word.count(".") + word.count(",") > 1 for word in words):
        return Evidence(mark)
    # Thousands are to be expected beside hundreds, as 1.234 is beside 850,5.
    large = np.abs(parse_text(text, mark)) >= 100
    n_grouped, n_telling = counts[marked] @ grouped, abs(lead)
    if 10 * (counts @ large - n_grouped) >= n_grouped:
        return Evidence(mark)
    stray = 2 * min(n_grouped, n_telling) <= max(n_grouped, n_telling)
    return Evidence(mark, words[grouped.argmax()], bool(stray))


class DecimalMarks:
    """The marks of one table: each column's own, or else the one that the table agrees on.

    `separator` is that of the table's file, if it has one. A model gives the mark that it was
    `trained` with, and by column any `trained_own` that differed.
    """

    def __init__(
        self,
        evidence: Mapping[str, Evidence],
        stated: DecimalMark | None,
        trained: DecimalMark | None,
        trained_own: Mapping[str, DecimalMark | None],
        separator: str | None,
        log: Decisions,
    ) -> None:
        self._evidence, self._separator, self._log = dict(evidence), separator, log
        self._trained, self._torn = trained, set[str]()
        for name, found in evidence.items():
            own = trained_own.get(name)
            if found.torn and found.mark != (own or trained):
                self._torn.add(name)
            elif own and not found.mark:
                self._evidence[name] = Evidence(own)
        own_marks = {name: one.mark for name, one in self._evidence.items() if one.mark}
        self._shown = shown = set(own_marks.values())
        doubts = [one.doubtful for one in self._evidence.values() if one.doubtful]
        if (
            self._trained == separator == ","
            and not shown
            and doubts
            and "," not in "".join(doubts)
        ):
            self._trained = "."
            outcome = f"read {doubts[0]} with a decimal point, since commas separate the cells"
            log.decide("decimal point", outcome, notice=True, decimal=...)
        self.common = stated or (min(shown) if len(shown) == 1 else self._trained)
        self.by_column = own_marks if len(shown) > 1 else {}
        outcome = "differs by column" if self.by_column else repr(self.common or ".")
        log.decide("decimal mark", outcome, decimal=...)

    def of(self, name: str) -> DecimalMark:
        """Return the mark by which to read a column."""
        return self._evidence.get(name, Evidence()).mark or self.common or "."

    def ambiguous_cell(self, name: str) -> str | None:
        """Return a cell of a column of numbers that could be read in two ways, if it has one.

        Thousands that the column itself does not bear out are told to the user.
        """
        own, cell, _ = self._evidence.get(name, Evidence())
        if not cell or name in self._torn:
            return cell
        if not (mark := own or self.common):  # semicolons are usual beside decimal commas
            return cell if "," in cell or self._separator == ";" or self._shown else None
        if mark not in cell:
            if not own and self._trained not in (None, mark):
                return cell
            if "thousands" not in self._log.decisions:
                outcome = f"read {cell} in {name!r} as {plainly(cell, mark)}"
                self._log.decide("thousands", outcome, notice=True, decimal=...)
        return None
