"""Excel's workbooks up to 2003."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

from ceptron.io.formats.workbooks.cells import Cells, Fault, Meaning, Sheet, View, meaning_of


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
    states = book._sheet_visibility  # the public way would load every sheet
    return {
        name: Sheet(partial(_rows, book, name, meanings), bool(state))
        for name, state in zip(book.sheet_names(), states, strict=False)
    }


def _rows(book: Any, name: str, meanings: list[Meaning], view: View) -> Iterator[tuple[int, Cells]]:
    import xlrd

    sheet = book.sheet_by_name(name)
    view.merged = [(range(*one[:2]), range(*one[2:])) for one in sheet.merged_cells]
    view.hidden_rows, view.hidden_columns = (
        [range(at, at + 1) for at, one in described.items() if one.hidden]
        for described in (sheet.rowinfo_map, sheet.colinfo_map)
    )
    for number, row in enumerate(sheet.get_rows()):
        cells: Cells = {}
        for at, cell in enumerate(row):
            if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                cells[at] = meanings[cell.xf_index](cell.value)
            elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                cells[at] = bool(cell.value)
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                cells[at] = Fault(xlrd.error_text_from_code.get(cell.value, "#N/A"))
            elif cell.ctype == xlrd.XL_CELL_TEXT and cell.value:
                cells[at] = cell.value
        if cells:
            yield number, cells
