"""Values beyond a limit, failed runs and codes for no answer, in simulated tables."""

import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from openpyxl import Workbook

from ceptron import (
    CeptronError,
    CeptronWarning,
    MLPClassifier,
    MLPRegressor,
    NoveltyDetector,
    load,
    read_table,
    workflow,
)
from ceptron.data import streams
from ceptron.io.formats import delimited
from ceptron.workflow import train

SMALL = {"solver": "lbfgs", "hidden_layer_sizes": 3, "max_iter": 30, "random_state": 0}
QUICK = "--solver lbfgs --hidden 3 --max-iter 30 --seed 0"
MEASURED = ["0.456", "1.5", "2.25", "7.5"]
pytestmark = pytest.mark.usefixtures("unrendered")


def told(call, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call(*arguments, **options)
    return result, [one.message.notice for one in caught if one.category is CeptronWarning]


@pytest.fixture
def read(tmp_path):
    def column(cells, **options):
        lines = ["n;c", *(f"{at};{cell}" for at, cell in enumerate(cells))]
        (tmp_path / "c.csv").write_text("\n".join(lines), encoding="utf-8")
        table, notices = told(read_table, tmp_path / "c.csv", **options)
        return table["c"].to_list(), {notice.code: notice for notice in notices}

    return column


BARE = ["<LOD", "< LOQ", "<BG", "<l.d.", "BDL", "n.d.", "ND", "n.n.", "not detected", "＜DL"]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[("<0.26", 0.13), ("< 0.26", 0.13), ("≤0.5", 0.25), ("<=4", 2), ("<1e-3", 5e-4)],
        *[(">1000", 1000), ("≥ 9.5", 9.5), ("<-40", -40), ("ND (<0.2)", 0.1), ("<LOD (0.2)", 0.1)],
        *[(">ULOQ", 7.5), ("TNTC", 7.5), *((word, 0.225) for word in BARE)],
    ],
)
def test_each_spelling_of_a_limit_in_either_decimal_mark(read, cell, value):
    for mark in ".," if cell[-1] != "." else ".":
        values, notices = read([one.replace(".", mark) for one in (cell, *MEASURED, cell)])
        assert values == pytest.approx([value, *map(float, MEASURED), value])
        assert list(notices) == ["limits"]
        assert "2 values" in notices["limits"].text


def test_a_limit_shows_the_decimal_mark_and_stands_for_those_without_a_number(read):
    assert read(["3", "<0,5", "<LOD", "17", "<2,0"])[0] == [3, 0.25, 0.25, 17, 1]


def test_limits_that_were_typed_into_a_workbook(tmp_path):
    sheet = (book := Workbook()).active
    for row in [["n", "c"], *enumerate(["<0,26", 1.5, "<0,26", "<0,26", 1.234, "n.n."])]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    table, _ = told(read_table, tmp_path / "t.xlsx")
    assert table["c"].to_list() == [0.13, 1.5, 0.13, 0.13, 1.234, 0.13]


def test_the_remedies_for_limits(read):
    cells = ["<0.4", "<LOD", ">9", *MEASURED]
    settings = read(cells)[1]["limits"].remedy.settings
    assert settings == {"below_limit": (), "missing": (cells[:3],)}
    assert read(cells, missing=cells[:3]) == ([None] * 3 + list(map(float, MEASURED)), {})
    for rule, value in {"zero": 0, "limit": 0.4, "sqrt2": 0.4 / 2**0.5, "blank": None}.items():
        values, notices = read(cells, below_limit=rule)
        assert (values[:3], notices) == (pytest.approx([value, value, 9]), {})


@pytest.mark.parametrize(
    "bands",
    ["<18 18-30 >60", "<=50K >50K", "<5 >5", "0 1 2 >2", "<1 1 2-5 >5", "1 2 n.d.", "* ** ***"],
)
def test_bands_stay_categories(read, bands):
    values, notices = read(bands.split() * 5)
    assert values == bands.split() * 5
    assert not notices.keys() & {"limits", "failed runs"}


def test_a_column_that_is_mostly_below_its_limits_holds_numbers(read):
    assert read(["<1", "<2", "<4"] * 5 + ["7", "12"])[0] == [0.5, 1, 2] * 5 + [7, 12]


@pytest.mark.parametrize(
    ("text", "names", "height"),
    [
        ("<2,2-63,>63\n1,2,3\n4,5,6", ["<2", "2-63", ">63"], 2),
        ("a,b\n<LOD,n.d.\n1.5,2\n4,5.5", ["a", "b"], 3),
        ("LOD,ND\n1.5,2\n4,5.5", ["LOD", "ND"], 2),
        ("<0.5,ovf,1\n1.5,2,3\n4,5.5,2", ["column_1", "column_2", "column_3"], 3),
    ],
)
def test_such_cells_do_not_move_the_header(tmp_path, text, names, height):
    (tmp_path / "t").write_text(text)
    table, _ = told(read_table, tmp_path / "t", skip_bad_lines=True)
    assert (table.columns, table.height) == (names, height)


def test_an_error_lists_every_word_among_numbers():
    X = pl.DataFrame({"a": [*MEASURED, "<0.1", "OVER", "lost", "OVER"]})
    with pytest.raises(CeptronError) as caught:
        MLPRegressor(**SMALL).fit(X, np.arange(8.0))
    assert list(caught.value.notice.remedy.settings) == ["missing", "categorical"]
    assert caught.value.notice.remedy.settings["missing"] == (["OVER", "lost"],)


def assays(n=60):
    """Give a table as a laboratory writes it, and its twin with the substitutes put in by hand."""
    a, b = np.random.default_rng(0).uniform(0.5, 2, (2, n)).round(2)
    y = (a + b).round(2)
    a[0], y[0], a[5::10], y[7::10] = 0.5, 1.0, 0.25, 0.5
    twin = pl.DataFrame({"a": a, "b": b, "y": y})
    spelled = twin.cast(pl.String).with_columns(
        pl.col("a").cast(pl.String).replace("0.25", "<LOD"),
        pl.col("y").cast(pl.String).replace("0.5", "n.d."),
    )
    return spelled, twin


def test_an_estimator_reads_limits_as_their_substitutes_and_remembers_them(tmp_path):
    spelled, twin = assays()
    model, notices = told(MLPRegressor(**SMALL).fit, spelled["a", "b"], spelled["y"])
    assert [one.code for one in notices].count("limits") == 2
    expected, _ = told(MLPRegressor(**SMALL).fit, twin["a", "b"], twin["y"])
    model.save(tmp_path / "m")
    new = pl.DataFrame({"a": ["BDL"], "b": ["<1.5"]})
    found, _ = told(load(tmp_path / "m").predict, new)
    assert found == pytest.approx(told(expected.predict, pl.DataFrame({"a": 0.25, "b": 0.75}))[0])
    scores = (told(model.score, one["a", "b"][6:9], one["y"][6:9])[0] for one in (spelled, twin))
    assert len(set(scores)) == 1


@pytest.mark.parametrize(
    ("name", "flag", "a", "b"), [("t.parquet", "", 0.25, 0.75), ("t.csv", "limit", 0.5, 1.5)]
)
def test_one_new_row_is_read_as_in_training(run, name, flag, a, b):
    spelled, _ = assays()
    (spelled.write_csv if flag else spelled.write_parquet)(name)
    run(f"train {name} --out m {QUICK} {'--below-limit' * bool(flag)} {flag}")
    Path("new.csv").write_text("a,b,y\n<LOD,<1.5,ND")
    assert told(read_table, "new.csv", model=load("m"))[0].row(0) == (a, b, 2 * a)
    Path("new.csv").write_text("a,b\n1,<LOD")
    assert told(read_table, "new.csv", model=load("m"))[0].row(0) == (1, 0)
    plain, worded = (run("watch m", stdin=one).stdout for one in (f"{a},{b}", "n.d.,<1.5"))
    assert plain == worded


def test_a_streamed_file_has_its_late_cells_read_and_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "PIECE_BYTES", 4000)
    monkeypatch.setattr(streams, "SAMPLE_ROWS", 1000)
    lines = assays(2000)[1].write_csv().splitlines()
    lines[700::100] = ["<LOD,inf,<0.4"] * len(lines[700::100])
    lines[750::500] = ["1,1,-1.#IND"] * 3
    (tmp_path / "t").write_text("\n".join(lines))
    options = {"solver": "adam", "hidden": 3, "max_iter": 1, "seed": 0}
    _, notices = told(train, tmp_path / "t", stream=True, **options)
    texts = [one.text for one in notices if one.code in ("limits", "failed runs", "blank targets")]
    assert [text.split(" in ")[0] for text in texts] == [
        "Read 28 values below a limit",
        "Read 17 cells of failed runs or readings",
        "Left out 3 rows with a blank target.",
    ]


INFINITE = ["inf", "-inf", "Infinity", "+Inf", "1.#INF", "-1.#INF00", "ovf", "*****", "∞"]
NO_NUMBER = ["-1.#IND", "1.#QNAN0", "-nan(ind)", "#DIV/0!", "#NAME?", "#WERT!", "#¡REF!", "Err:502"]


@pytest.mark.parametrize("cell", INFINITE + NO_NUMBER)
def test_a_failed_cell_is_a_blank_that_is_counted(read, cell):
    cells = [cell, *MEASURED, cell]
    values, notices = read(cells)
    assert values == [None, *map(float, MEASURED), None]
    assert "2 cells" in notices["failed runs"].text
    assert "knows nothing of where runs fail" in notices["failed runs"].text
    [words] = notices["failed runs"].remedy.settings["missing"]
    assert read(cells, missing=words) == (values, {})


def test_an_error_of_a_spreadsheet_is_no_class(read):
    assert read(["ok", "#REF!", "#1", "#yes!"])[0] == ["ok", None, "#1", "#yes!"]


def test_fortran_s_exponents(read):
    assert read(["1.0D+03", "-.25d-1", "0.1234-100", "2.5"]) == (
        [1e3, -0.025, 0.1234e-100, 2.5],
        {},
    )
    assert read(["1D3", "2D-1", "1.5-100"])[0] == ["1D3", "2D-1", "1.5-100"]


def test_an_infinite_input_gets_no_answer(run):
    Path("t.csv").write_text(assays()[1].write_csv() + "inf,1,1\n1,1,inf")
    assert "Trained on 61 rows" in run(f"train t.csv --out m {QUICK}").stdout
    for cell in ("inf", "ovf", "-1.#INF"):
        Path("new.csv").write_text(f"a,b\n1,1\n{cell},1")
        assert "Row 2 of column 'a' is infinite" in run("predict m new.csv", fails=True)


@pytest.mark.parametrize(
    ("grades", "codes"),
    [
        *[("1 2 3", "-999"), ("1 2 3 4 5", "99"), ("0 1", "9999"), ("1 2 3", "-99 99")],
        *[("A B C", "-999"), ("0 50 100", "-99"), ("0 50 99", ""), ("98.5 98.6 99", "")],
        *[("-100 0 100", ""), ("1e16 1e18 1e20", ""), ("97 98 99 X", ""), ("0 65535", "")],
    ],
)
def test_codes_among_a_few_grades(tmp_path, grades, codes):
    _, notices = told(read_table, pl.DataFrame({"grade": grades.split() * 5 + codes.split()}))
    found = [str(one.facts["value"]) for one in notices if one.code == "sentinel"]
    assert found == codes.split()


def test_the_advice_for_one_class_finds_what_is_unlike_it(rng):
    axis = np.arange(1000, 1600, 25)
    bands = np.exp(-(((axis - np.array([[1200], [1420], [1300]])) / 70) ** 2))
    amounts = np.c_[rng.normal(0.6, 0.04, (46, 2)), np.arange(46) >= 43] * [1, 1, 0.15]
    table = pl.DataFrame(amounts @ bands + rng.normal(0, 0.002, (46, 24)), list(map(str, axis)))
    with pytest.raises(CeptronError, match="only one class") as caught:
        MLPClassifier().fit(table[:40], ["genuine"] * 40)
    assert "NoveltyDetector" in str(caught.value)
    model, _ = told(NoveltyDetector().fit, table[:40])
    assert model.unusual(table[40:]).tolist() == [False] * 3 + [True] * 3


def test_not_determined_is_no_limit_in_a_column_far_from_zero(tmp_path):
    rows = [f"{at or 'n.d.'},{6 + at / 10 if at else 'n.d.'},{at % 3}" for at in range(20)]
    (tmp_path / "t").write_text("\n".join(["lead,pH,y", *rows]))
    assert read_table(tmp_path / "t").row(0)[:2] == (0.5, "n.d.")
    assert read_table(tmp_path / "t", below_limit="limit").row(0)[:2] == (1, 6.1)
    with pytest.raises(CeptronError, match=r"'pH' holds 'n\.d\.'.*missing"):
        workflow.train(tmp_path / "t")
