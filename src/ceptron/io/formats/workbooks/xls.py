"""Excel's workbooks up to 2003."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

from ceptron.io.formats.workbooks.cells import Cells, Meaning, Sheet, meaning_of


def sheets(data: bytes) -> dict[str, Sheet]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data,
        logfile=io.StringIO(),
        formatting_info=True,
        ragged_rows=True,
        on_demand=True,
    )
    formats = {key: one.format_str or "" for key, one in book.format_map.items()}
    meanings = [meaning_of(formats.get(one.format_key, ""), book.datemode) for one in book.xf_list]
    return {name: partial(_rows, book, name, meanings) for name in book.sheet_names()}


def _rows(book: Any, name: str, meanings: list[Meaning]) -> Iterator[tuple[int, Cells]]:
    import xlrd

    for number, row in enumerate(book.sheet_by_name(name).get_rows()):
        cells: Cells = {}
        for at, cell in enumerate(row):
            if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                cells[at] = meanings[cell.xf_index](cell.value)
            elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                cells[at] = bool(cell.value)
            elif cell.ctype == xlrd.XL_CELL_TEXT and cell.value:
                cells[at] = cell.value
        if cells:
            yield number, cells
