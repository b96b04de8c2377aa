"""What is spelled differently stays apart, and a number has one value in a file of any size."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from ceptron import CeptronError, CeptronWarning, load, read_recordings, read_table
from ceptron.io import source
from ceptron.io.formats import delimited

QUICK = "--solver adam --hidden 4 --max-iter 5 --seed 0"
# As numbers these are three, and nothing but their role shows that they are names.
IDS = ["0.1", "0.10", "1E2", "100", "0.05", "0.050"]
pytestmark = pytest.mark.usefixtures("run")  # for its scratch folder


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """In a large file, polars parses what the first rows show to be plain numbers."""
    if request.param == "large":
        monkeypatch.setattr(source, "HEAD_BYTES", 100)
        monkeypatch.setattr(delimited, "PIECE_BYTES", 2000)


def write(name, rows, separator=","):
    Path(name).parent.mkdir(exist_ok=True)
    if not name.endswith(".xlsx"):
        Path(name).write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
        return
    with xlsxwriter.Workbook(name) as book:  # a cell is a number if that keeps its spelling
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            typed = [float(one) if one in ("0.1", "1.1", "100", "0.05") else one for one in row]
            sheet.write_row(at, 0, typed)


def repeats(ids, times=110):
    """The later names appear only far down."""
    names = np.repeat(ids, times).tolist()
    return [["id", "x", "y"], *([name, at % 7 / 4, at % 5 / 8] for at, name in enumerate(names))]


@pytest.mark.parametrize("first", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize("second", ["b.csv", "b.xlsx"])
@pytest.mark.parametrize("options", [{}, {"categorical": "id"}, {"on": "ID"}], ids=str)
def test_keys_are_compared_as_spelled(size, first, second, options):
    write(first, repeats(IDS, 30))
    write(second, [["id", "fat"], *([name, at] for at, name in enumerate(IDS))])
    table = read_table(first, join=second, **options).unique("id", maintain_order=True)
    assert table["id", "fat"].rows() == [(name, at) for at, name in enumerate(IDS)]
    write(second, [["id", "fat"], ["0.1", 5], ["100", 6]])
    with pytest.warns(CeptronWarning, match="no row for the id '0.10', '1E2', '0.05', '0.050'"):
        table = read_table(first, join=second, **options)
    assert table["fat"][::30].to_list() == [5, None, None, 6, None, None]


@pytest.mark.parametrize(
    ("ours", "theirs", "found"),
    [
        (["1.10", "1.2"], ["1.1", "1.2"], [None, 1]),
        (["007", "8"], ["7", "8.0"], [0, 1]),
        (["007", "7"], ["7", "9"], [None, 0]),
        (["1,5", "1,50"], ["1.50", "1.5"], [1, 0]),
        ([f"{10**18}", f"{10**18 + 1}"], [f"{10**18 + 1}", "5"], [None, 0]),
        (["2024-01-25", "2024-01-26"], ["26.01.2024", "25.01.2024"], [1, 0]),
        (["Co", "CO", "Oat", "oat"], ["CO", "Oat"], [None, 0, 1, 1]),
        (["NA", "EU"], ["EU", "NA"], [1, 0]),
        (["Oat", "oat"], ["oat", "Oat"], [1, 0]),
    ],
)
def test_which_other_spellings_of_a_key_match(ours, theirs, found):
    write("a.csv", [["id", "x"], *([name, 1] for name in ours)], ";")
    write("b.csv", [["id", "n"], *([name, at] for at, name in enumerate(theirs))], ";")
    assert read_table("a.csv", join="b.csv", header=True)["n"].to_list() == found


def test_a_key_that_is_stated_to_be_a_number_is_compared_as_one():
    write("a.csv", [["t", "x"], ["1.5", 1], ["2.25", 2]])
    write("b.csv", [["t", "n"], ["2.250", 0], ["1.50", 1]])
    assert read_table("a.csv", join="b.csv", numeric="t")["n"].to_list() == [1, 0]


def test_files_are_joined_by_names_like_numbers():
    for at, name in enumerate(IDS):
        write(f"f/{name}.csv", [["nm", "a"], [400, at], [410, 1], [420, 2]])
    write("b.csv", [["sample", "fat"], *([name, at] for at, name in enumerate(IDS))])
    table = read_table("f", join="b.csv")
    assert table["fat"].to_list() == table["400"].to_list()


@pytest.mark.parametrize(
    ("file", "flags"), [("t.csv", ""), ("t.csv", "--stream"), ("t.xlsx", "")], ids=str
)
def test_groups_are_compared_as_spelled(run, size, file, flags):
    ids = [f"{whole}.{part}" for part in ("05", "050") for whole in range(6)]
    write(file, repeats(ids))
    for command in (f"train {file} --out m --effort fast {flags}", f"evaluate m {file}"):
        assert run(f"{command} --group id --json")["score"]["groups"] == 12


@pytest.mark.parametrize("path", ["f", "f/0.csv"])
def test_recordings_are_told_apart_as_spelled(path):
    for at in range(2):
        write(f"f/{at}.csv", repeats(IDS, 9))
    assert read_recordings(path, recording="id")[1]["id"][:6].to_list() == IDS


@pytest.mark.parametrize("file", ["t.csv", "t.xlsx"])
def test_counts_after_a_point_are_codes_without_a_flag(run, size, file):
    ids = [f"1.{plant}" for plant in range(1, 13)]
    write(file, repeats(ids, 60))
    assert read_table(file)["id"].unique(maintain_order=True).to_list() == ids
    run(f"train {file} --target id --out m {QUICK} --stream")
    assert sorted(load("m").classes_) == sorted(ids)
    write(file, repeats(["1.1", "1.10", "1.05", "2.5"], 9))
    assert read_table(file)["id"].dtype == pl.Float64


@pytest.mark.parametrize(
    ("usual", "last", "expected"),
    [
        (["7", "12"], "007", "007"),
        (["850,5", "12,25"], "1.234", 1234),
        (["850.5", "12.25"], "1,234", 1234),
        (["7", "12"], "2.5", 2.5),
        (["EU", "AS"], "NA", "NA"),
        (["Peru", "Chad"], "NA", None),
    ],
)
def test_a_late_cell_reads_alike_at_any_size(size, usual, last, expected):
    rows = [[usual[at % 2], "01", at] for at in range(700)]
    write("t.csv", [["a", "lot", "n"], *rows, [last, "02", "?"]], ";")
    assert read_table("t.csv").row(-1) == (expected, "02", None)


def test_na_among_numbers_shows_that_it_is_a_blank(size):
    write("t.csv", [["state", "n"], *[["NY", 1], ["CA", 2], ["NA", 3]] * 300, ["NY", "NA"]])
    assert read_table("t.csv")["state"].null_count() == 300


@pytest.mark.parametrize(("usual", "stray"), [("1.234", "0,5"), ("0,5", "1.234"), ("1,234", "0.5")])
def test_a_stray_mark_multiplies_nothing(size, usual, stray):
    write("t.csv", [["a", "n"], *[[usual, 1]] * 700, [stray, 2]], ";")
    with pytest.raises(CeptronError, match=r"'1[.,]234' could have a decimal mark"):
        read_table("t.csv")


@pytest.mark.parametrize(
    ("mark", "text", "values", "told"),
    [
        (",", "a;b\n1,234;2,5\n", [[1.234, 2.5]], ""),
        (",", "a;b\n1.234;2,5\n", [[1234, 2.5]], "1234"),
        (",", "a;b\n1.234;2.5\n", [[1.234, 2.5]], ""),
        (",", "a;b\n0.5;2\n1.234;2\n", [[0.5, 2], [1.234, 2]], ""),
        (",", "a,b\n1.234,2.345\n", [[1.234, 2.345]], ""),
        (".", "a;b\n1,234;2.5\n", [[1234, 2.5]], "1234"),
        (".", "a;b\n1,234;2,5\n", [[1.234, 2.5]], ""),
    ],
)
def test_watch_and_predict_read_marks_alike(run, rng, mark, text, values, told):
    rows = [[f"{one:.2f}".replace(".", mark) for one in row] for row in rng.random((40, 3)) * 2000]
    write("t.csv", [["a", "b", "y"], *rows], ";")
    run("train t.csv --out m --solver lbfgs --hidden 2 --seed 0")
    expected = load("m").predict(pl.DataFrame(values, ["a", "b"], orient="row"))
    for command in ("watch m", "predict m -"):
        result = run(command, stdin=text)
        found = pl.read_csv(result.stdout.encode())["prediction"].to_numpy()
        assert found == pytest.approx(expected, rel=1e-6)
        assert told in result.stderr


def test_a_stray_comma_does_not_overrule_a_model(run):
    write("t.csv", repeats(["0.5", "2.25"], 20))
    run(f"train t.csv --out m {QUICK}")
    assert "--decimal" in run("predict m -", stdin="id;x\n1.234;0,5\n2.345;1\n", fails=True)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("CO " * 40 + "Co", {"CO", "Co"}),
        ("Co CO Argon Argon argon", {"CO", "Co", "Argon"}),
        ("CoCl2 COCl2 mPa MPa", {"CoCl2", "COCl2", "mPa", "MPa"}),
        ("No No NO no Yes Yes YES", {"No", "Yes"}),
        ("No NO Pu", {"No", "NO", "Pu"}),
    ],
)
def test_where_case_is_the_meaning(words, expected):
    write("t.csv", [["x", "gas"], *([1, word] for word in words.split())])
    assert set(read_table("t.csv")["gas"]) == expected


def test_columns_that_differ_in_case_stay_apart(run, rng):
    write("a.csv", [["id", "t", "x"], *([f"s{n}", n % 3, rng.random()] for n in range(30))])
    write("b.csv", [["id", "T"], *([f"s{n}", n + 0.5] for n in range(30))])
    table = read_table("a.csv", join="b.csv", on="id", categorical="t")
    assert table["t", "T"].dtypes == [pl.Categorical, pl.Float64]
    table.write_csv("t.csv")
    run(f"train t.csv --out m {QUICK}")
    table.drop("t").write_csv("new.csv")
    assert "lacks: 't'" in run("predict m new.csv", fails=True)
    assert "true values are missing" in run("evaluate m a.csv", fails=True)


@pytest.mark.parametrize(
    ("levels", "task"),
    [
        ([0, 10, 20, 50, 100], "regression"),
        ([0, 2, 4, 6], "regression"),
        ([1, 2, 5], "regression"),
        ([1, 2, 3, 5, 6, 7], "classification"),
        ([-1, 0, 1], "classification"),
        ([2, 4], "classification"),
        ([1, 2, 3, 99], "classification"),
    ],
)
def test_whole_numbers_are_classes_only_if_they_count(run, levels, task):
    write("t.csv", [["x", "ppm"], *([one + n / 50, one] for n in range(8) for one in levels)])
    assert run(f"train t.csv --out m {QUICK} --json")["task"] == task
