"""Tables of predictions as a spreadsheet will open them, and as ceptron reads them back."""

import codecs
from datetime import date, datetime, time
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from python_calamine import CalamineWorkbook

from ceptron import MLPRegressor, read_table
from ceptron.io import write, write_workbook

NEW = """id;plot;note;day;at;share;serial;a;b
007;1,1;=1+1;31.01.2024;9:30;12,5%;12345678901234567;1,50;-999
008;1,10;#N/A x;01.02.2024;10:00;3%;12345678901234568;-2,25;4
009;1,2;a\x01_x0041_;02.02.2024;23:59;40%;3;1.000,5;NA
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    x = pl.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), ["a", "b"])
    path = tmp_path_factory.mktemp("model") / "m"
    MLPRegressor(2, solver="lbfgs", max_iter=9).fit(x, x["a"] * 2).save(path)
    return path


def test_a_workbook_has_text_as_text_and_numbers_as_numbers(run, model):
    Path("n.csv").write_text(NEW)
    run(f"predict {model} n.csv --missing -999 --out p.xlsx")
    rows = CalamineWorkbook.from_path("p.xlsx").get_sheet_by_index(0).to_python()
    assert [row[:9] for row in rows[1:]] == [
        [
            "007",
            "1,1",
            "=1+1",
            date(2024, 1, 31),
            time(9, 30),
            0.125,
            "12345678901234567",
            1.5,
            -999,
        ],
        ["008", "1,10", "#N/A x", date(2024, 2, 1), time(10), 0.03, "12345678901234568", -2.25, 4],
        ["009", "1,2", "a\x01_x0041_", date(2024, 2, 2), time(23, 59), 0.4, 3, 1000.5, "NA"],
    ]
    expected = run(f"predict {model} n.csv --missing -999 --json")["prediction"]
    assert [row[9] for row in rows[1:]] == pytest.approx(expected)
    sheet = openpyxl.load_workbook("p.xlsx").active
    assert sheet.freeze_panes == "A2" and sheet["A1"].font.bold and sheet["C2"].data_type == "s"
    assert [sheet[at].number_format for at in ("F2", "H2", "H3")] == ["0.0%", "0.00", "General"]
    assert sheet.column_dimensions["G"].width > 17
    assert_frame_equal(read_table("p.xlsx")[:, :6], read_table("n.csv")[:, :6])


def test_text_that_was_read_as_a_number_stays_text_in_a_workbook(run, model):
    rows = [["1E5", "+4917012345", "<0.26", 1], ["2E3", "+4917012346", 0.5, "<2"]]
    Path("n.csv").write_text("\n".join(",".join(map(str, row)) for row in ["wpab", *rows]))
    run(f"predict {model} n.csv --out p.xlsx")
    found = CalamineWorkbook.from_path("p.xlsx").get_sheet_by_index(0).to_python()
    assert [row[:4] for row in found[1:]] == rows


def test_typed_columns_keep_their_types_in_a_workbook(run, model):
    odd = {"old": date(1850, 1, 1), "at": datetime(2024, 1, 2, 3, 4), "far": float("inf")}
    pl.DataFrame([{"a": 1, "b": 2.5, "code": "1.10", **odd}]).write_parquet("n")
    run(f"predict {model} n --out p.xlsx")
    row = CalamineWorkbook.from_path("p.xlsx").get_sheet_by_index(0).to_python()[1]
    assert row[:6] == [1, 2.5, "1.10", "1850-01-01", odd["at"], "inf"]


@pytest.mark.parametrize("job", ["predict", "explain"])
def test_a_workbook_replaces_only_its_own_kind(job, run, model):
    Path("n.csv").write_text("a,b\n1,2\n3,5\n")
    for _ in range(2):
        run(line := f"{job} {model} n.csv --out p.xlsx")
    other = {"predict": "explain", "explain": "predict"}[job]
    assert "left as it is" in run(line.replace(job, other, 1), fails=True)
    book = openpyxl.load_workbook("p.xlsx")
    book.create_sheet("my notes")
    book.save("p.xlsx")
    assert "left as it is" in run(line, fails=True)


def test_too_many_rows_are_refused_before_any_is_predicted(run, model, monkeypatch):
    Path("n.csv").write_text("a,b\n" + "1,2\n" * write_workbook.ROWS)
    monkeypatch.setattr("ceptron.workflow.jobs.predict.batches", None)
    assert "1,048,575 rows" in run(f"predict {model} n.csv --out p.xlsx", fails=True)
    assert "End the name in" in run(f"predict {model} n.csv --out p.ods", fails=True)
    assert not list(Path().glob("*p.*"))


@pytest.mark.parametrize(
    ("given", "out", "start"),
    [
        ("a;b\n1,50;2\n-3,25;4", "p.csv", "1,50;2;"),
        ("a;b\n1;2\n3;4", "p.csv", "1;2;"),
        ("a;b\n1.50;2\n3.25;4", "p.csv", "1.50;2;"),
        ("a;b\n1,50;2.5\n3,25;4.75", "p.csv", "1,50;2,5;"),
        ('a,b\n"1,50",2\n"3,25",4', "p.csv", "1,50;2;"),
        ("a\tb\n1,50\t2\n3,25\t4", "p.csv", "1,50;2;"),
        ("a\tb\n1,50\t2\n3,25\t4", "p.tsv", "1,50\t2\t"),
        ("a\tb\n1.50\t2\n3.25\t4", "p.csv", "1.50,2,"),
    ],
)
def test_csv_has_one_decimal_mark_which_is_the_users(given, out, start, run, model):
    Path("n").write_text(given, "utf-16")
    for _ in range(2):  # it knows its own file again
        run(f"predict {model} n --out {out}")
    text = Path(out).read_text("ascii")
    assert text.splitlines()[1].startswith(start)
    assert ("." in text) == ("." in start)
    Path("piped").write_text(piped := run(f"predict {model} n").stdout)
    assert ";" not in piped and '"' not in piped
    assert_frame_equal(read_table(out), read_table("piped"))


def test_the_byte_order_mark_comes_however_late_the_need(run, model, monkeypatch):
    monkeypatch.setattr(write, "SLICE_ROWS", 2)
    Path("n").write_text("site,a,b\n" + "Bonn,1,2\n" * 9 + "Köln,3,4\n", "cp1252")
    for _ in range(2):
        run(f"predict {model} n --encoding cp1252 --out p.csv")
    piped = run(f"predict {model} n --encoding cp1252").stdout_bytes
    assert Path("p.csv").read_bytes() == codecs.BOM_UTF8 + piped
