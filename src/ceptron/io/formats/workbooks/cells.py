"""What a sheet's reader gives, and what a number means under its format."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any, NamedTuple

from ceptron.base import limits

Cells = dict[int, Any]  # of a row, by their columns from 0
Rows = list[tuple[int, Cells]]  # the filled ones, with their numbers from 0
Meaning = Callable[[float], object]

_PERCENT = re.compile(r'(?:[^"\\%_*]|"[^"]*"|[\\_*].)*+%')  # a format's own sign, and no quoted one

_LIMIT = re.compile(r'["\\]?([<>])[^;]*$')  # a sign before every value


class Percentage(float):
    """A fraction that is shown a hundred times as large."""


class Fault(str):
    """An error that stands in a cell, such as #DIV/0!."""


UNSAVED = Fault("formula")  # of which the file holds no value


@dataclass
class View:
    """How a sheet shows its cells. Spans are never spelled out, since one may cover a million."""

    merged: list[tuple[range, range]] = field(default_factory=list)  # rows and columns
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)


class Sheet(NamedTuple):
    """A sheet that is not yet read."""

    rows: Callable[[View], Iterator[tuple[int, Cells]]]  # it fills in the view as it goes
    hidden: bool


def check_cells(n_cells: int) -> None:
    remedy = "Delete what is no part of the table, or save it as CSV."
    limits.enforce(n_cells, limits.SHEET_CELLS, "cells", remedy)


def meaning_of(number_format: str, from_1904: bool) -> Meaning:
    """Find what a number means in a format. To Excel, dates and durations are numbers of days."""
    from openpyxl.styles.numbers import is_date_format, is_timedelta_format
    from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

    if re.fullmatch("000+", number_format):  # a code, such as 00701
        return lambda code: f"{code:0{len(number_format)}.0f}" if code % 1 == 0 else code
    if found := _LIMIT.match(number_format):
        return lambda limit: f"{found[1]}{limit:.15g}"
    if not is_date_format(number_format):
        return Percentage if _PERCENT.match(number_format) else float
    epoch, elapsed = MAC_EPOCH if from_1904 else WINDOWS_EPOCH, is_timedelta_format(number_format)

    def as_moment(days: float) -> object:
        try:
            return dated(from_excel(days, epoch, timedelta=elapsed))
        except (OverflowError, ValueError):  # Excel shows ####
            return days

    return as_moment


def dated(moment: object) -> object:
    """Turn a moment at midnight into its date."""
    return moment.date() if isinstance(moment, datetime) and moment.time() == time() else moment
