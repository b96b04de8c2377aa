"""Writing a table as an Excel workbook, a row at a time."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from math import isfinite
from typing import Any, BinaryIO

import polars as pl

from ceptron.base.errors import CeptronError
from ceptron.base.remedies import remedy
from ceptron.data.dates import spell_duration
from ceptron.data.numbers import looks_numeric, stands_for_number
from ceptron.data.text import CODE

# Excel's own limits.
ROWS, COLUMNS, LETTERS, DIGITS, FIRST_DAY = 1_048_576, 16_384, 32_767, 15, (1900, 3)
SLICE_CELLS = 100_000  # bounds the cells that are held as Python objects
MEASURED_ROWS = 100  # that set the widths
LEAST_WIDTH, NUMBER_WIDTH, MOST_WIDTH = 8, 11, 40  # in letters; Excel rounds a number to fit
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_PLACES = re.compile(r"[.,](\d*)\s*%?$")
_SENTINEL = re.compile(r"-?\d{1,9}([.,]\d\d?)?")  # a number that was read as a blank
_NAMING = re.compile(r"\d+E\d+|\+\d{7,}")  # as a plate's well or a telephone does
_ZONED = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|GMT|[-+]\d\d:?\d*)$")


def check_size(n_rows: int, width: int = 0) -> None:
    """Refuse a table that is too large for a sheet."""
    for size, limit, noun in ((n_rows, ROWS - 1, "rows"), (width, COLUMNS, "columns")):
        if size > limit:
            raise _too_large(f"A sheet holds {limit:,} {noun}, and this would have {size:,}.")


def _too_large(cause: str) -> CeptronError:
    advice = remedy("Write CSV instead of a workbook, with {out}.", out="NAME.csv")
    return CeptronError(cause, advice, "too large for a sheet")


def write_workbook(pieces: Iterable[tuple[pl.DataFrame, pl.DataFrame]], file: BinaryIO) -> None:
    """Write pieces, each as its values and as the text that they were read from."""
    from openpyxl import Workbook

    book, n_rows = Workbook(write_only=True), 0
    book.properties.creator, sheet = "ceptron", book.create_sheet("ceptron")
    try:
        for values, spelled in pieces:
            check_size(n_rows + values.height, values.width)
            if not n_rows:
                _start(sheet, values[:MEASURED_ROWS], spelled[:MEASURED_ROWS])
            step = 1 + SLICE_CELLS // values.width
            for parts in zip(values.iter_slices(step), spelled.iter_slices(step), strict=True):
                for row in zip(*(own.iter_rows() for own in parts), strict=True):
                    sheet.append([_cell(sheet, *_shown(*pair)) for pair in zip(*row, strict=True)])
            n_rows += values.height
    finally:  # which also removes the library's temporary file
        book.save(file)


def _start(sheet: Any, top: pl.DataFrame, spelled: pl.DataFrame) -> None:
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes, names, bold = "A2", [], Font(name="Calibri", size=11, bold=True)
    for at, (column, given) in enumerate(zip(top, spelled, strict=True), 1):
        cells = (cell for cell, _ in map(_shown, column.to_list(), given.to_list()))
        longest = max(
            len(str(one)[: NUMBER_WIDTH if isinstance(one, float) else None]) for one in cells
        )
        width = min(max(LEAST_WIDTH, longest, 1.1 * len(column.name)), MOST_WIDTH)
        sheet.column_dimensions[get_column_letter(at)].width = width + 2
        names.append(_cell(sheet, column.name, "@"))
        names[-1].font = bold
    sheet.append(names)


def _shown(value: object, given: object) -> tuple[object, str]:
    """Choose what a cell holds, and its format, so that it shows what the data file did."""
    text = given.strip() if isinstance(given, str) else None
    if value is None and _SENTINEL.fullmatch(text or ""):
        value = float(str(text).replace(",", "."))
    if isinstance(value, bool):
        return value, ""
    if isinstance(value, int | float | Decimal):
        long = not isinstance(value, float) and abs(value) >= 10**DIGITS
        if text is None:
            return (value, "") if isfinite(value) and not long else (str(value), "@")
        long |= text.isdecimal() and len(text) > DIGITS
        coded = CODE.match(text) or _NAMING.fullmatch(text) or stands_for_number(text)
        if isfinite(value) and looks_numeric(text) and not coded and not long:
            found = _PLACES.search(text)  # which in 1,200 may be thousands
            places = found[1] if found and (value % 1 or len(found[1]) != 3) else ""
            form = f"0.{'0' * len(places)}".rstrip(".")
            if text.endswith("%"):
                return value / 100, f"{form}%"
            return value, form if places.endswith("0") else ""
    elif isinstance(value, date | time | timedelta) and not _ZONED.search(text or ""):
        if isinstance(value, timedelta):
            return (value, "[h]:mm:ss") if value.days >= 0 else (spell_duration(value), "@")
        if isinstance(value, time):
            return value, "hh:mm:ss"
        if (value.year, value.month) >= FIRST_DAY:
            timed = isinstance(value, datetime)
            moment = value.replace(tzinfo=None) if isinstance(value, datetime) else value
            return moment, "yyyy-mm-dd" + " hh:mm:ss" * timed
    return (str(given), "@") if given not in (None, "") else (None, "")


def _cell(sheet: Any, value: object, form: str) -> Any:
    if not form:
        return value
    from openpyxl.cell import WriteOnlyCell

    if isinstance(value, str):
        value = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        if len(value) > LETTERS:
            raise _too_large(f"A cell holds {LETTERS:,} letters, and one has {len(value):,}.")
    cell = WriteOnlyCell(sheet, value)
    cell.number_format = form
    if isinstance(value, str):
        cell.data_type = "s"  # or else "=1+1" would be a formula, and "#N/A" an error
    return cell
