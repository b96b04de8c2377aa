"""Signs that a table, though it was read as it stands, is not what its user means.

Each is a function that yields notices, and an entry in `DOUBTS`.
"""

import re
from collections.abc import Iterator
from itertools import compress
from typing import cast

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.base.remedies import remedy
from ceptron.data.axis import LEAST_CHANNELS
from ceptron.data.text import Text, to_numbers
from ceptron.io.layout.expected import names_the_model
from ceptron.io.options import Log

# What loggers write for a failed reading: nines, round negatives, and the ends of binary ranges.
_SENTINEL = re.compile(r"-?9{2,}(\.9+)?|-[1-9]0{2,}|-999\.25|-12[78]|-?3276[78]|65535|.*e\+[2-9]\d")
AXIS_NAME = re.compile(r"(?i)wave|raman|lambda|λ|m/z|cm.{0,2}(-1|⁻¹)|1/cm|(?<![a-z])(nm|wv?l|wn)\b")
LEAST_VALUES = 8  # distinct ones, to show a column's range
NINES = [sign * (10**digits - 1) for sign in (-1, 1) for digits in range(2, 7)]
GRADES_APART = 3  # times their range, so that 99 is a code beside 1 to 5, and none beside 0 and 50
COMPARED_COLUMNS = 50  # bounds the work of telling whether samples are columns


def _samples_in_columns(frame: pl.DataFrame, log: Log) -> Iterator[Notice]:
    """Doubt a table whose first column runs like an axis. A model could not read it at all."""
    settled = log.oriented or log.options.transpose is not None
    if not settled and _has_spectra_in_columns(frame) and not names_the_model(frame.columns, log):
        notice = Notice(
            "spectra in columns",
            f"Each sample seems to be a column, since {frame.columns[0]!r} runs like the axis of a "
            "spectrum.",
            remedy("Say whether it is, with {transpose}.", transpose=(True, False)),
            {"column": frame.columns[0]},
        )
        if log.known:
            raise CeptronError(notice)
        yield notice


def _has_spectra_in_columns(frame: pl.DataFrame) -> bool:
    """Look for an axis beside columns that are alike. Its name, or words, tell it from a time."""
    first, *others = frame.get_columns()[:COMPARED_COLUMNS]
    named = AXIS_NAME.search(first.name)
    if len(others) < 3 or frame.height > 50_000 or not (named or first.dtype == pl.String):
        return False
    if any(not one.dtype.is_numeric() and one.dtype != pl.String for one in (first, *others)):
        return False
    axis = to_numbers(first.cast(pl.String).fill_null("").to_list())
    rows = np.flatnonzero(~np.isnan(axis))
    if len(rows) < max(LEAST_CHANNELS, frame.height / 2) or np.ptp(rows) >= len(rows):
        return False
    steps = np.diff(axis[rows])
    if not (steps > 0).all() and not (steps < 0).all():
        return False
    x = np.array([one.cast(pl.Float64, strict=False).to_numpy()[rows] for one in others])
    with np.errstate(all="ignore"):
        return bool(np.median(np.nan_to_num(np.corrcoef(x).diagonal(1))) > 0.5)


def _sentinels(frame: pl.DataFrame, log: Log) -> Iterator[Notice]:
    """Doubt a round extreme that lies apart from its column: by its spread, or by its sign."""
    found: dict[str, list[str]] = {}
    for column in () if log.known else frame:
        numeric = column.dtype.is_float() or column.dtype.is_integer()
        for word in _apart_from_numbers(column) if numeric else _apart_from_words(column):
            found.setdefault(word, []).append(column.name)
    for word, names in found.items():
        value = int(word) if word.lstrip("-").isdecimal() else float(word)
        text = f"{word} lies far from the other values in {listing(names, 4)}."
        advice = remedy("If it stands for a failed reading, state {missing}.", missing=[value])
        yield Notice("sentinel", text, advice, {"columns": names, "value": value})


def _apart_from_numbers(column: pl.Series) -> list[str]:
    ends = cast(list[float], [column.min(), column.max()]) if column.count() else []
    if not (ends := [end for end in ends if _SENTINEL.fullmatch(f"{end:.10g}")]):
        return []
    values = column.to_numpy().astype(float)
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    graded = len(distinct) <= min(2 * LEAST_VALUES, counts.sum() / 2)
    if graded and (codes := _apart_from_grades(distinct)):
        return codes
    found = []
    for end in ends:
        word, rest = f"{end:.10g}", distinct[distinct != end]
        if len(rest) >= LEAST_VALUES and (counts[distinct == end].sum() > 1 or "999" in word):
            apart = np.abs(rest - end).min() > np.ptp(rest) or end < 0 <= rest[0]
            found += [word] * bool(apart)
    return found


def _apart_from_grades(distinct: np.ndarray) -> list[str]:
    """Find codes among a few values, which show too little of a range to judge by it alone."""
    words = {value: f"{value:.10g}" for value in distinct.tolist()}
    codes = [one for one, word in words.items() if _SENTINEL.fullmatch(word) and "e" not in word]
    grades = np.setdiff1d(distinct, codes)
    if len(grades) < 2:
        return []
    reach = max(GRADES_APART * np.ptp(grades), np.abs(grades).max())
    return [
        words[one]
        for one in codes
        if np.abs(grades - one).min() > reach or (one in NINES and one < 0 <= grades[0])
    ]


def _apart_from_words(column: pl.Series) -> list[str]:
    """Find codes that are the only numbers among grades such as A, B and C."""
    if column.dtype != pl.String or not column.is_in(list(map(str, NINES))).any():
        return []
    text = Text.of(column)
    codes = list(compress(text.words, np.isin(text.numbers, NINES)))
    return codes if len(codes) == np.isfinite(text.numbers).sum() < len(text.words) else []


def _blank_class(frame: pl.DataFrame, log: Log) -> Iterator[Notice]:
    """Doubt a word such as NA that became a blank in the last column, which is the usual target."""
    if not log.known and frame.columns[-1] in log.blanked:
        yield log.blanked[frame.columns[-1]]


def _percentages(frame: pl.DataFrame, log: Log) -> Iterator[Notice]:
    """Doubt a change between 12% and 0.12, as a spreadsheet or pandas may hand the cell on."""
    if not log.known or not log.trained.names or log.trained.fractions:
        return
    trained, inputs = set(log.trained.percentages), set(log.known.names)
    if new := [name for name in log.percentages if name in inputs and name not in trained]:
        text = (
            f"12% is read as 12 in {listing(new)}, where training had plain numbers. If those "
            "were fractions such as 0.12, write these so too."
        )
        yield Notice("percentages", text, facts={"columns": new})
    plain = [frame[name] for name in sorted(trained - set(log.percentages)) if name in frame]
    if small := [one.name for one in plain if one.dtype.is_float() and (one.abs() <= 1).all()]:
        text = (
            f"Training read 12% as 12 in {listing(small)}, but here no value is above 1. If these "
            "are fractions, multiply them by 100."
        )
        yield Notice("fractions", text, facts={"columns": small})


DOUBTS = (_samples_in_columns, _sentinels, _blank_class, _percentages)
