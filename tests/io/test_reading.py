"""Tables as people save them. All are simulated, but the public ones."""

import ast
import csv
import gzip
import inspect
import io
import re
from dataclasses import fields
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from ceptron import CeptronError, MLPClassifier, MLPRegressor, load, read_recordings, read_table
from ceptron.io import formats, source
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.layout import body
from ceptron.io.options import ReadOptions

QUICK = "--solver lbfgs --hidden 4 --max-iter 3 --seed 0"


@pytest.fixture
def reading(tmp_path):
    def from_text(text, **options):
        (tmp_path / "t[1].csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "t[1].csv", **options)

    return from_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,A,a\n1,2,3\n4,5,6", {"a": [1, 4], "A": [2, 5], "a_2": [3, 6]}),
        (
            " 1.5   2\tx\n 3.5  1 x\n",
            {"column_1": [1.5, 3.5], "column_2": [2, 1], "column_3": ["x", "x"]},
        ),
        (
            "400,402,404,fat\n.5,.4,.6,9\n.6,.3,.2,8\n",
            {"400": [0.5, 0.6], "402": [0.4, 0.3], "404": [0.6, 0.2], "fat": [9, 8]},
        ),
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("x,y\n(1),(1)\n2,2\n(-3),3-\n", {"x": ["-1", "2", "(-3)"], "y": [-1, 2, -3]}),
        ("０．５,7\n1.5,2\n", {"column_1": [0.5, 1.5], "column_2": [7, 2]}),
        ("x,y\n-,-\n1-,e\u0301\n２,é\n".encode("utf-8-sig"), {"x": [-1, 2], "y": ["é", "é"]}),
        ("\ufeffx,y\n$1.50,Yes\n(2.00),yes\n−3%,Yes\n", {"x": [1.5, -2.0, -3.0], "y": ["Yes"] * 3}),
        ("x,gene\n1,AA\n2,Aa\n3,aa\n", {"x": [1, 2, 3], "gene": ["AA", "Aa", "aa"]}),
        ("x,y,z\n1,2,3\nx,y,z\n4,5,6\nTotal,7,9\n", {"x": [1, 4], "y": [2, 5], "z": [3, 6]}),
        (
            "1 1:0.5 3:2\n-1 2:1\n",
            {"feature_1": [0.5, 0], "feature_2": [0, 1], "feature_3": [2, 0], "label": [1, -1]},
        ),
        (
            "@relation r\n@attribute é real\n@attribute c {1,2}\n@data\n?,1\n{0 3,1 2}\n",
            {"é": [None, 3], "c": ["1", "2"]},
        ),
        # R's write.table, which leaves the row names out of the header.
        ('"a" "b"\n' + '"r" 1.5 2\n' * 9, {"column_1": ["r"] * 9, "a": [1.5] * 9, "b": [2] * 9}),
        # NumPy's savetxt, a logger's remark, pandas' numbered columns, an instrument's settings.
        ("# a,b\n1.5,2\n2.5,4\n", {"a": [1.5, 2.5], "b": [2, 4]}),
        ("a,b\n1.5,2\n# heater on\n2.5,4\n", {"a": [1.5, 2.5], "b": [2, 4]}),
        ("0,1,2\n1.5,0.2,3\n2.5,4,1\n", {"0": [1.5, 2.5], "1": [0.2, 4], "2": [3, 1]}),
        ("Gain,2\nRate,10\n\na,b\n1.5,2\n2.5,4\n", {"a": [1.5, 2.5], "b": [2, 4]}),
    ],
)
def test_each_way_to_write_a_table(reading, text, expected):
    assert reading(text).to_dict(as_series=False) == expected


@pytest.mark.parametrize(
    ("text", "words", "remedy"),
    [
        ("x;y\n1,234;1\n2,500;2\n", "decimal=", {"decimal": ","}),
        ("x,y\n03/04/2004,1\n05/04/2004,2\n", "dates=", {"dates": "dmy"}),
        ("x,y\n1.5,1\nOVER,2\n2.5,3\n", "Row 2 of column 'x'", {"missing": "OVER"}),
        ("OVER,5,1,2\n1,2,9,4\n3,1,1,0\n", "header=False", {"header": True}),
        ("x,y,z\n1,2,3\n4,5,6\n7,8\n", "Line 4", {"footer": 1}),
        ("x,y\n1,2\n3,4\n3,4,5\n", "Line 4", {"footer": 1}),
    ],
)
def test_what_is_ambiguous_names_its_remedy(reading, text, words, remedy):
    def train(**options):
        table = reading(text, **options)
        return MLPRegressor((), solver="lbfgs").fit(table[:, :-1], table[:, -1])

    with pytest.raises(CeptronError, match=words):
        train()
    assert train(**remedy).n_iter_


@pytest.mark.parametrize(
    ("header", "row", "fault"),
    [
        *(
            ("x,y", "1.5,2", fault)
            for fault in ["", " ", "7", "1.5,2,3", "OVER,1", "x,y", "NaN,1", "NA,2", "2,3.5", "?,?"]
        ),
        *(
            ("s,t,x", "a,b,1", fault)
            for fault in ['"a,b",c', " ", "s,t,x", "# note", ",,", '"","",""']
        ),
        *(("x;n", "1,5;2", fault) for fault in ["2,5;1.234", "2,5;1.000", "1.234,5;2", "2;3,5"]),
        ("400,402,404,odor", "0.5,0.4,0.6,air", "400,402,404,odor"),
    ],
)
def test_polars_and_the_csv_module_agree_past_the_head(reading, monkeypatch, header, row, fault):
    text = "\n".join([header, *[row] * 600, fault, row])

    def outcome():
        try:
            table = reading(text)
        except CeptronError as error:
            return str(error)
        return table.schema, table.rows()

    expected = outcome()
    monkeypatch.setattr(source, "HEAD_BYTES", 500)
    assert outcome() == expected


def test_a_clean_file_is_split_by_polars_alone(reading, monkeypatch, rng):
    table = pl.DataFrame({"x": rng.normal(size=900), "n": np.arange(900), "site": "roof,east"})
    monkeypatch.setattr(source, "HEAD_BYTES", 500)
    sizes, to_frame = [], body.to_frame
    monkeypatch.setattr(
        body, "to_frame", lambda lines, *rest: sizes.append(len(lines)) or to_frame(lines, *rest)
    )
    assert_frame_equal(reading(table.write_csv()), table)
    assert sum(sizes) < 50


def test_a_new_format_is_one_class_and_one_entry(reading, monkeypatch):
    class Records(TableFile):
        typed = False

        @staticmethod
        def recognises(source):
            return source.read(2) == b"[{"

        def read(self, verbatim=False):
            return Piece(pl.read_json(self.source.read()))

    monkeypatch.setattr(formats, "FORMATS", {"records": Records} | formats.FORMATS)
    table = reading(gzip.compress(b'[{"x": "1,5"}, {"x": "-200"}]'), missing=-200)
    assert table["x"].to_list() == [1.5, None]


def test_each_option_has_a_description():
    described = inspect.getdoc(read_table) + inspect.getdoc(read_recordings)
    assert all(f"\n{field.name} : " in described for field in fields(ReadOptions))


@pytest.mark.parametrize(
    ("text", "code", "options"),
    [
        ("x\n" + "-200\n" * 2 + "\n".join("123456789"), "sentinel", {"missing": [-200]}),
        ("x,y\n1,Peru\n2,NA\n", "blank word", {"not_missing": ["NA"]}),
        ("x,y\n1,EU\n2,NA\n", "NA", {"missing": ["NA"]}),
        ("x,Lot\n1,007\n2,010\n", "leading zeros", {"numeric": ["Lot"]}),
        ("x,y\n1,1.1\n2,1.10\n", "trailing zeros", {"numeric": ["y"]}),
        ("x,y\n" + "1,0.5\n2,0.50\n" * 2, "equal numbers", {"categorical": ["y"]}),
        ("x,y\n1,Yes\n2,yes\n", "case", {"keep_case": True}),
    ],
)
def test_a_notice_carries_the_options_that_settle_it(reading, recwarn, text, code, options):
    reading(text)
    [notice] = [one.message.notice for one in recwarn]
    assert notice.code == code
    assert notice.remedy.settings == {name: (value,) for name, value in options.items()}
    recwarn.clear()
    reading(text, **options)
    assert not recwarn


def test_every_setting_that_the_reader_names_exists():
    named = set()
    for path in Path(source.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            called = isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2]
            if called in ("remedy", "decide", "conflict"):
                named |= {keyword.arg for keyword in node.keywords if keyword.arg}
                texts = (one.value for one in ast.walk(node) if isinstance(one, ast.Constant))
                named |= set(re.findall(r"\{(\w+)\}", " ".join(map(str, texts))))
    named -= {"notice", "column", "instead"}  # which are arguments of `decide` itself
    assert named - {field.name for field in fields(ReadOptions)} == {"baud", "out"}


def test_a_workbook_of_notes_and_of_numbers_as_text(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        pl.DataFrame({"Notes": ["Exported today", "by the big nose"]}).write_excel(book, "notes")
        pl.DataFrame({"x": ["0,25", "1,5"], "n": ["2.930", "1.101"]}).write_excel(book, "data")
    # As in a text file, the comma of 0,25 settles that the point of 2.930 marks thousands.
    assert read_table(tmp_path / "t.xlsx").rows() == [(0.25, 2930), (1.5, 1101)]


def test_a_workbook_keeps_its_digits_and_its_sheets(tmp_path):
    import xlsxwriter

    table = pl.DataFrame(
        {
            "x": [1.234, 1e-13, 0.1234567890123],
            "code": ["007", "8", "9"],
            "day": [datetime(2024, 3, 4)] * 3,
        }
    )
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        table.head(2).write_excel(book, "first")
        table.write_excel(book, "second", position="B3")
    assert_frame_equal(read_table(tmp_path / "t.xlsx", sheet="second"), table, check_exact=True)
    with pytest.raises(CeptronError, match="'first', 'second'"):
        read_table(tmp_path / "t.xlsx", sheet="third")


@pytest.mark.parametrize(
    ("name", "shape", "words", "blanks"),
    [
        ("batch4.dat", (161, 129), 0, 0),
        ("winequality-red.csv", (1599, 12), 0, 0),
        ("iris.data", (150, 5), 1, 0),
        ("adult.data", (2000, 15), 9, 285),
        ("housing.data", (506, 14), 0, 0),
        ("AirQualityUCI.csv", (2000, 15), 2, None),
        ("credit.a.arff", (690, 16), 10, 67),
        ("Concrete_Data.xls", (1030, 9), 0, 0),
    ],
)
def test_public_files(run, public_data, name, shape, words, blanks):
    table = read_table(public_data / "raw" / name, missing=-200)
    assert table.shape == shape
    assert sum(not kind.is_numeric() for kind in table.dtypes) == words
    assert table.null_count().sum_horizontal()[0] == blanks or table["CO(GT)"].min() > 0
    run(f"train --out m --missing -200 {QUICK}", public_data / "raw" / name)
    assert len(run("predict m --json", public_data / "raw" / name)["prediction"]) == shape[0]


def test_the_schema_rules_a_one_row_file(run, rng):
    readings = [rng.choice([f"{rng.normal():.2f}", "-200,0"]).replace(".", ",") for _ in range(60)]
    lines = [
        f"{n};{rng.choice(['007', '070', 'A1'])};{x};{n % 28 + 1}/04/2024;{n % 3}"
        for n, x in enumerate(readings)
    ]
    Path("t.csv").write_text("\n".join(["id;code;x;day;y", *lines]))
    assert "Left out 'id'" in run(f"train t.csv --missing -200 --out m {QUICK}").stderr
    rows = pl.DataFrame({"code": "007", "x": [1.234, None], "day": datetime(2024, 4, 3)})
    for expected, row in zip(load("m").predict_proba(rows), ["1,234", "-200"], strict=True):
        result = run("predict m - --json", stdin=f"DAY;X;Code\n03/04/2024;{row};007\n")
        assert result["probability_0"] == pytest.approx([expected[0]], abs=1e-7)


def test_a_file_with_no_header_and_no_target_is_not_shifted(run, blobs):
    np.savetxt("t.txt", np.column_stack(blobs[::-1]))
    np.savetxt("new.txt", blobs[0][:1])
    run(f"train t.txt --target 1 --out m {QUICK}")
    assert (
        run("predict m new.txt --json")["probability_0.0"]
        == run("predict m t.txt --json")["probability_0.0"][:1]
    )
    np.savetxt("new.txt", blobs[0][:2, :3])
    assert "no header" in run("predict m new.txt", fails=True)


def test_predictions_keep_the_users_cells_and_run_no_formula(run, blobs):
    MLPClassifier((), solver="lbfgs").fit(
        pl.DataFrame({"x": blobs[0][:, 0]}), np.array(["=A1", "b"])[blobs[1] % 2]
    ).save("m")
    Path("new.csv").write_text('=name,x,code\n=1+1,-1.50,007\n@SUM(A1),9e0,"a,b"\n-2+3,+1,\n')
    rows = [row[:4] for row in csv.reader(io.StringIO(run("predict m new.csv").stdout))]
    assert [row[:3] for row in rows] == [
        ["'=name", "x", "code"],
        ["'=1+1", "-1.50", "007"],
        ["'@SUM(A1)", "9e0", "a,b"],
        ["'-2+3", "+1", ""],
    ]
    assert rows[2][3] == "'=A1"


def test_inspect_shows_each_decision_with_its_override(run):
    Path("t.csv").write_text("Nose 3\nx;y;z\nV;V;s\n1,5;2;OVER\n2,5;3;4\n3,5;4;5,5\n")
    result = run("inspect t.csv --json")
    assert {"encoding", "separator", "title", "header", "row of units", "decimal mark"} <= set(
        result["decisions"]
    )
    assert "'OVER'" in result["columns"][2]["values"]
    assert run("inspect t.csv --categorical y --json")["columns"][1]["kind"] == "category"


def test_limits_are_refused_before_any_allocation(reading, blobs):
    with pytest.raises(CeptronError, match="limit"):
        reading("1 1:1 2000000000:1\n0 1:2\n")
    with pytest.raises(CeptronError, match="limit"):
        MLPClassifier((10**6, 10**6), solver="adam").fit(*blobs)
    with pytest.raises(CeptronError, match="limit"):
        MLPClassifier().fit(np.zeros((20_000, 1)), np.arange(20_000))
