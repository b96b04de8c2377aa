"""Hidden sheets, rows and columns, merged cells and errors, in each kind of workbook."""

import time
import warnings
import zipfile

import openpyxl
import pytest
import xlsxwriter
import xlwt
from openpyxl.worksheet.cell_range import CellRange

from ceptron import CeptronError, CeptronWarning, load, read_table

pytestmark = pytest.mark.usefixtures("run")  # for its scratch folder
ROWS = [["kind", "a", "b", "y"], *([f"k{n}", n * n + 0.5, 7 - n, n % 4 + 0.25] for n in range(9))]


def sheet(rows=ROWS, state=0, merged=(), hidden_rows=(), hidden_columns=()):
    """`merged` has first and last rows, then columns. A `state` of 2 is very hidden."""
    return rows, state, merged, hidden_rows, hidden_columns


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, (rows, state, merged, hidden_rows, hidden_columns) in sheets.items():
        own = book.create_sheet(name)
        own.sheet_state = ("visible", "hidden", "veryHidden")[state]
        for row in rows:
            own.append(row)
        for top, bottom, left, right in merged:
            own.merged_cells.add(CellRange(None, left + 1, top + 1, right + 1, bottom + 1))
        for at in hidden_rows:
            own.row_dimensions[at + 1].hidden = True
        for at in hidden_columns:
            own.column_dimensions[chr(65 + at)].hidden = True
    book.save("t")


def xls(**sheets):
    book = xlwt.Workbook()
    for name, (rows, state, merged, hidden_rows, hidden_columns) in sheets.items():
        own = book.add_sheet(name)
        own.visibility, own.merged_ranges[:] = state, merged
        for number, row in enumerate(rows):
            for at, cell in enumerate(row):
                (own.row(number).set_cell_error if str(cell)[0] == "#" else own.row(number).write)(
                    at, cell
                )
        for one in [*map(own.row, hidden_rows), *map(own.col, hidden_columns)]:
            one.hidden = True
    book.save("t")


def ods(**sheets):
    def shown(hidden):
        return f'table:visibility="{"collapse" if hidden else "visible"}"'

    def cell(value, spans):
        more = "".join(f'table:number-rows-spanned="{b - t + 1}"' for t, b, *_ in spans)
        if isinstance(value, int | float):
            more += f' office:value-type="float" office:value="{value}"'
        more += ' calcext:value-type="error"' * str(value).startswith("#")
        return f"<table:table-cell {more}><text:p>{value or ''}</text:p></table:table-cell>"

    xml = (
        '<style:style style:name="h"><style:table-properties table:display="false"/></style:style>'
    )
    for name, (rows, state, merged, hidden_rows, hidden_columns) in sheets.items():
        xml += f'<table:table table:name="{name}" table:style-name="{"vhh"[state]}">'
        xml += "".join(f"<table:table-column {shown(at in hidden_columns)}/>" for at in range(26))
        for n, row in enumerate(rows):
            cells = (
                cell(one, [m for m in merged if m[::2] == (n, at)]) for at, one in enumerate(row)
            )
            xml += f"<table:table-row {shown(n in hidden_rows)}>{''.join(cells)}</table:table-row>"
        xml += "</table:table>"
    with zipfile.ZipFile("t", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", f"<all>{xml}</all>")


each_kind = pytest.mark.parametrize("write", [xlsx, xls, ods])


def read(**options):
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always", CeptronWarning)
        table = read_table("t", **options)
    return [table.columns, *map(list, table.rows())], " ".join(str(one.message) for one in told)


@each_kind
def test_a_hidden_sheet_is_named_and_never_chosen(write):
    write(old=sheet(ROWS[:9], 1), secret=sheet(ROWS[:8], 2), new=sheet(ROWS[:5]))
    rows, told = read()
    assert rows == ROWS[:5] and "the hidden 'old', 'secret'" in told
    assert [len(read(sheet=one)[0]) for one in ("old", "secret", 1, 2)] == [9, 8, 5, 9]
    write(old=sheet(state=1), new=sheet([]))
    with pytest.raises(CeptronError, match=r"To read a hidden one.*'old'"):
        read()


@each_kind
def test_hidden_rows_and_columns_are_left_out_and_named(write):
    means = ["ka", *(sum(row[at] for row in ROWS[1:]) / 9 for at in (1, 2, 3))]
    write(s=sheet([*ROWS, means], hidden_rows=[2, 3, 4, 7], hidden_columns=[2]))
    rows, told = read()
    assert rows == [[*ROWS[at][:2], ROWS[at][3]] for at in (0, 1, 5, 6, 8, 9)]
    assert "4 rows that the sheet hides or filters (3 to 5, 8)" in told and "hides (C)" in told
    assert read(keep_hidden=True)[0] == ROWS


def test_hidden_columns_are_read_for_a_model_and_for_a_folded_spectrum(run):
    xlsx(s=sheet())
    run("train t --out m --solver lbfgs --hidden 2 --max-iter 5")
    xlsx(s=sheet(hidden_columns=[1]))
    rows, told = read(model=load("m"))
    assert rows == ROWS and "(B) are read" in told
    spectra = [
        [f"c{at}" for at in range(20)],
        *([n * n + at for at in range(20)] for n in range(5)),
    ]
    xlsx(s=sheet(spectra, hidden_columns=range(1, 19)))
    assert read()[0] == spectra


@each_kind
def test_cells_merged_downward_give_their_value_to_each_row_of_data(write):
    title, upper = ["Harvest of 2024"], ["kind", "gas", None, "heat", None]
    lower = [None, "mean", "sd", "mean", "sd"]
    data = [
        [kind, n + 0.5, n * n, 3 - n, 1] for n, kind in enumerate(["rye", None, None, "oat", None])
    ]
    merged = [(0, 1, 0, 4), (2, 3, 0, 0), (2, 2, 1, 2), (2, 2, 3, 4), (4, 6, 0, 0), (7, 999, 0, 0)]
    write(s=sheet([title, [], upper, lower, *data], merged=merged, hidden_rows=[4]))
    names, *rows = read()[0]
    assert names == ["kind", "gas mean", "gas sd", "heat mean", "heat sd"]
    assert [row[0] for row in rows] == ["rye", "rye", "oat", "oat"]


def test_a_range_of_billions_of_cells_costs_nothing():
    xlsx(s=sheet([[*row, "x"] for row in ROWS], merged=[(1, 1_048_575, 4, 16_383)]))
    start = time.process_time()
    assert len(read()[0]) == len(ROWS)
    assert time.process_time() - start < 1


@each_kind
def test_errors_are_blanks_that_are_named(write):
    rows = [list(row) for row in ROWS]
    rows[3][1], rows[4][2], rows[8][3] = "#DIV/0!", "#REF!", "#REF!"
    write(s=sheet(rows))
    found, told = read()
    assert found == [[None if str(cell)[0] == "#" else cell for cell in row] for row in rows]
    assert "#DIV/0! (B4), #REF! (C5, D9)" in told


def test_formulas_with_no_saved_value_are_named():
    xlsx(s=sheet([*ROWS[:3], ["k", "=B2*2", 1, 2], *ROWS[3:]]))
    assert "no saved value are read as blanks (B4)" in read()[1]
    for values, expected in (((0, 0), [None, None]), ((0, 5), [0, 5])):
        with xlsxwriter.Workbook("t") as book:  # which saves 0 unless it is given the value
            own = book.add_worksheet()
            for number, row in enumerate(ROWS):
                own.write_row(number, 0, row)
            for number, value in enumerate(values, 1):
                own.write_formula(number, 1, "=C2", None, value)
        assert [row[1] for row in read()[0][1:3]] == expected


def test_a_format_may_show_a_code_or_a_limit(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["code", "lead"])
        for at in range(1, 9):
            sheet.write(at, 0, 700 + at, book.add_format({"num_format": "00000"}))
            sheet.write(at, 1, at / 2, book.add_format({"num_format": '"<"0.0'} if at == 1 else {}))
    assert read_table(tmp_path / "t").rows()[:2] == [("00701", 0.25), ("00702", 1)]
