"""The three kinds of workbook, written by other libraries or by hand, and read by calamine too."""

import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import xlsxwriter
import xlwt
from python_calamine import CalamineWorkbook

from ceptron import CeptronError, CeptronWarning, load, read_table

pytestmark = pytest.mark.usefixtures("run")  # for its scratch folder

# By column: the format, and two cells.
KINDS = {
    "number": ("General", 1.234, -5e-7),
    "whole": ('0" %"', 12, 3),
    "text": ("@", "a <b> & é", "two\nlines"),
    "truth": ("General", True, False),
    "day": ("dd.mm.yyyy", date(2024, 2, 29), date(1999, 1, 3)),
    "moment": ("yyyy-mm-dd hh:mm", datetime(2024, 3, 1, 9, 5), datetime(2024, 3, 2)),
    "clock": ("hh:mm:ss", time(9, 5), time(23, 0, 1)),
}


def by_xlsxwriter(rows, formats, **options):
    with xlsxwriter.Workbook("t", options) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            for at, cell in enumerate(row):
                sheet.write(number, at, cell, book.add_format({"num_format": formats(number, at)}))


def by_openpyxl(rows, formats):
    book = openpyxl.Workbook(iso_dates=True)
    for number, row in enumerate(rows):
        for at, cell in enumerate(row):
            book.active.cell(number + 1, at + 1, cell).number_format = formats(number, at)
    book.save("t")


def by_xlwt(rows, formats):
    book = xlwt.Workbook(style_compression=2)
    sheet = book.add_sheet("s")
    for number, row in enumerate(rows):
        for at, cell in enumerate(row):
            sheet.write(number, at, cell, xlwt.easyxf(num_format_str=formats(number, at)))
    book.save("t")


def ods(body):
    with zipfile.ZipFile("t", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="s">{body}</table:table>'
        archive.writestr("content.xml", f"<office:spreadsheet>{table}</office:spreadsheet>")


def ods_cell(cell, number_format="", more=""):
    kind, label, value = "percentage" if number_format == "0%" else "float", "value", cell
    if isinstance(cell, str):
        lines = cell.replace("&", "&amp;").replace("<", "&lt;").split("\n")
        text = "".join(f"<text:p>{line}</text:p>" for line in lines)
        return f'<table:table-cell office:value-type="string">{more}{text}</table:table-cell>'
    if isinstance(cell, bool):
        kind, label, value = "boolean", "boolean-value", str(cell).lower()
    elif isinstance(cell, date):
        kind, label, value = "date", "date-value", cell.isoformat()
    elif isinstance(cell, time):
        kind, label, value = "time", "time-value", cell.strftime("PT%HH%MM%SS")
    return f'<table:table-cell office:value-type="{kind}" office:{label}="{value}" {more}/>'


def ods_row(cells, times=1):
    return f'<table:table-row table:number-rows-repeated="{times}">{cells}</table:table-row>'


def by_hand(rows, formats):
    cells = (
        "".join(ods_cell(cell, formats(number, at)) for at, cell in enumerate(row))
        for number, row in enumerate(rows)
    )
    ods("".join(map(ods_row, cells)))


WRITERS = {
    "xlsx": by_xlsxwriter,
    "xlsx with inline text": lambda *given: by_xlsxwriter(*given, constant_memory=True),
    "xlsx from 1904": lambda *given: by_xlsxwriter(*given, date_1904=True),
    "xlsx with ISO dates": by_openpyxl,
    "xls": by_xlwt,
    "ods": by_hand,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_every_kind_of_cell_comes_back(kind):
    formats, *rows = zip(*KINDS.values(), strict=True)
    WRITERS[kind]([list(KINDS), *rows], lambda _, at: formats[at])
    assert read_table("t").cast({"day": pl.Date}).rows() == rows
    with open("t", "rb") as file:
        _, first, _ = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0).to_python()
    assert tuple(first) == rows[0]


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_each_percentage_goes_by_its_own_format(kind):
    shown = [0.12 if 250 <= number < 280 else 12 for number in range(300)]
    rows = [["share", "n"], *([cell, 0.5] for cell in shown)]
    WRITERS[kind](rows, lambda number, at: "0%" if rows[number][at] == 0.12 else "General")
    assert read_table("t").rows() == [(12, 0.5)] * 300


def test_a_model_that_learned_fractions_gets_them_from_an_old_workbook(run):
    Path("t.csv").write_text("p,y\n" + "".join(f"{n / 100},{n}.5\n" for n in range(40)))
    run("train t.csv --out m --solver lbfgs --hidden 2")
    by_xlwt([["p"], [0.12]], lambda *_: "0%")
    with pytest.warns(CeptronWarning, match="12% is 0.12"):
        assert read_table("t", model=load("m"))["p"].to_list() == [0.12]


def test_repeats_remarks_and_errors_of_opendocument():
    remark = "<office:annotation><text:p>check this</text:p></office:annotation>"
    error = '<table:table-cell calcext:value-type="error"><text:p>#REF!</text:p></table:table-cell>'
    empty = '<table:table-cell table:number-columns-repeated="16000"/>'
    names = ods_cell("a", more=remark) + ods_cell("b") + ods_cell("c@d") + empty
    twice = ods_cell(1.5, more='table:number-columns-repeated="2"')
    body = ods_row(names) + ods_row(twice + ods_cell(2), 3) + ods_row(twice + error)
    ods(body.replace("@", "<text:s/>") + ods_row(empty, 1_000_000))
    expected = {"a": [1.5] * 4, "b": [1.5] * 4, "c d": [2, 2, 2, None]}
    assert read_table("t").to_dict(as_series=False) == expected


def test_the_liberties_that_other_programs_take_with_xlsx():
    kind = "http://purl.oclc.org/ooxml/officeDocument/relationships"
    parts = {
        "xl/workbook.xml": '<x:workbook><x:sheet name="s" q:id="1"/></x:workbook>',
        "xl/_rels/workbook.xml.rels": (
            f'<r><Relationship Id="1" Type="{kind}/worksheet" Target="/xl/Sheet.xml"/>'
            f'<Relationship Id="2" Type="{kind}/sharedStrings" Target="words.xml"/></r>'
        ),
        "xl/words.xml": (
            "<sst><si><r><t>ga</t></r>\n<r><t>s_x0020_1</t></r><rPh><t>gasu</t></rPh></si></sst>"
        ),
        "xl/sheet.xml": (
            '<x:data><x:row><x:c t="s"><x:v>0</x:v></x:c><x:c/><x:c><x:v>y</x:v></x:c></x:row>'
            '<x:row><x:c><x:f>1+1</x:f><x:v>2</x:v></x:c><x:c r="C2"><x:v>3</x:v></x:c></x:row>'
            '<x:row><x:c t="e"><x:v>#N/A</x:v></x:c><x:c/><x:c><x:v>4</x:v></x:c></x:row></x:data>'
        ),
    }
    with zipfile.ZipFile("t", "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    assert read_table("t").to_dict(as_series=False) == {"gas 1": [2, None], "y": [3, 4]}


def test_a_long_duration_is_no_time_of_day():
    cell = '<table:table-cell office:value-type="time" office:time-value="PT43H45M00S"/>'
    ods(ods_row(ods_cell("t")) + ods_row(cell) + ods_row(ods_cell(time(1, 30))))
    assert read_table("t")["t"].to_list() == [timedelta(hours=43.75), timedelta(hours=1.5)]


def test_a_stray_cell_is_left_out_and_rows_keep_their_numbers():
    with xlsxwriter.Workbook("t") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["a", "b"], [1, 2], [3, 4], [5, 6]]):
            sheet.write_row(number + 3, 2, row)
        sheet.write("Z9000", "x")
    with pytest.warns(CeptronWarning, match="'x' in row 9,000. footer=0"):
        table = read_table("t", skip=3)
    assert table.equals(pl.DataFrame({"a": [1, 3, 5], "b": [2, 4, 6]}))
    assert read_table("t", footer=0).row(-1) == (None, None, "x")


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_damage_anywhere_is_an_error_or_harmless(kind, rng):
    WRITERS[kind]([["a", "b"], [1, "x"], [2.5, "y"]], lambda *_: "General")
    whole, refused = Path("t").read_bytes(), 0
    for at in rng.integers(8, len(whole), 40):
        for content in (whole[:at], whole[:at] + b"\xff\x7f" + whole[at + 2 :]):
            Path("t").write_bytes(content)
            try:
                read_table("t")
            except CeptronError:
                refused += 1
    assert refused >= 20
