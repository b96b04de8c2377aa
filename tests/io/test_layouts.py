"""Preambles, headers, bad lines and samples in columns, as instruments write them. All invented."""

import shutil
from datetime import datetime, time, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from simulated import amounts, framed, measure, share

from ceptron import CeptronError, CeptronWarning, MLPRegressor, load, read_table
from ceptron.io.formats.delimited import Delimited

FILES = Path(__file__).with_name("files")
QUICK = "--solver lbfgs --hidden 4 --max-iter 5 --seed 0"
SAMPLES = [
    ("arrays.mat", {}, (30, 13), "y", None, None),
    ("durations.xlsx", {}, (40, 3), 0, -1, timedelta(hours=43, minutes=45)),
    ("elapsed_time.csv", {}, (40, 3), "Time", 32, timedelta(seconds=87_256)),
    ("end_marker.txt", {}, (40, 2), None, None, None),
    ("features.csv", {"join": FILES / "targets.csv"}, (40, 4), "ppm", 0, 28.52),
    ("integer.arff", {}, (40, 3), "sensor", 0, 4.19),
    ("labview.lvm", {}, (40, None), "Force", 0, 27.45),
    ("records.json", {}, (30, 3), "ppm", 0, 37.46),
    ("sentinel.csv", {"missing": -200}, (50, 3), "sensor", 3, None),
    ("serial_log.txt", {"skip_bad_lines": True}, (40, 4), "mq", 0, 3.62),
    ("spectra.jdx", {}, (20, None), None, None, None),
    ("spectra_in_columns.csv", {"transpose": True}, (24, 32), "903.9", 1, 0.224),
    ("toa5.dat", {}, (40, 5), "Flux_Avg", 0, 29.49),
    ("two_axis_rows.csv", {}, (30, 13), "1050.0", 0, 0.222),
    ("two_headers_merged.xlsx", {}, (40, 5), "Sensor A mean", None, None),
    ("unpadded_times.csv", {}, (40, 5), "stamp", 0, datetime(2024, 3, 14, 9, 5, 3)),
    ("unpadded_times.csv", {}, (40, 5), "clock", 0, time(9, 5, 3)),
]


def flags_of(options):
    pairs = [(f"--{name.replace('_', '-')}", value) for name, value in options.items()]
    return [part for pair in pairs for part in pair if part is not True]


@pytest.mark.parametrize(("name", "options", "shape", "column", "row", "value"), SAMPLES)
def test_a_sample_reads_trains_and_predicts(run, name, options, shape, column, row, value):
    table = read_table(FILES / name, **options)
    assert table.shape == (shape[0], shape[1] or table.width)
    if column is not None:
        cells = table[:, column]
        assert row is None or cells[row] == value
    target = ["--target", "1"] if name == "two_axis_rows.csv" else []
    run(f"train --out m {QUICK}", FILES / name, *flags_of(options), *target)
    # The model remembers the rest.
    needed = {key: options[key] for key in options.keys() & {"skip_bad_lines"}}
    predicted = run("predict m --json", FILES / name, *flags_of(needed))["prediction"]
    assert predicted == pytest.approx(load("m").predict(table).tolist(), abs=1e-6)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("plate_blocks.csv", "several tables"),
        ("serial_log.txt", "--skip-bad-lines"),
        ("spectra_in_columns.csv", "--transpose"),
    ],
)
def test_a_sample_in_doubt_trains_no_model(run, name, words):
    assert words in run("train --out m", FILES / name, fails=True)
    assert not Path("m").exists()


@pytest.mark.parametrize("sentinel", ["-200", "-999", "9999", "-9999.9", "65535", "9.9e+37"])
def test_a_sentinel_is_noticed_and_a_true_extreme_is_not(rng, tmp_path, sentinel):
    cells = rng.uniform(1, 30, 60).round(2).astype(str).tolist()
    pl.DataFrame({"x": [sentinel] * 3 + cells, "y": 1}).write_csv(tmp_path / "t.csv")
    with pytest.warns(CeptronWarning, match="missing="):
        read_table(tmp_path / "t.csv")


@pytest.mark.filterwarnings("error::ceptron.CeptronWarning")
def test_ordinary_extremes_raise_no_doubt(rng, tmp_path):
    pl.DataFrame(
        {
            "percent": np.r_[99, 99, rng.integers(0, 99, 98)],
            "depth": np.r_[-200, -200, rng.integers(-199, 0, 98)],
            "time": np.arange(100) / 10,
        }
    ).write_csv(tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv").null_count().sum_horizontal().item() == 0


def test_bad_lines_are_listed(tmp_path):
    lines = ["x,y,z", *(f"{n},{n / 4},{n * n}" for n in range(30))]
    lines[5], lines[9], lines[20] = "3,1", '8,"2.0,6', "1\ufffdg,2.5,3"
    (tmp_path / "t.txt").write_text("\n".join(lines), encoding="utf-8")
    with pytest.warns(CeptronWarning, match="Lines 6, 10, 21"):
        table = read_table(tmp_path / "t.txt", skip_bad_lines=True)
    assert table["x"].to_list() == [n for n in range(30) if n not in (4, 8, 19)]


@pytest.fixture(scope="module")
def clean_results():
    """What each command says of the clean table, which is the same for every flag."""
    return {}


@pytest.mark.usefixtures("unrendered")
@pytest.mark.parametrize("flag", ["--transpose", "--join", "--skip-bad-lines", "--header-rows"])
def test_a_layout_flag_works_in_every_command(run, rng, clean_results, flag):
    held = amounts(40, rng)
    clean = framed(measure(held, rng)[:, ::6].round(4), spelling="ch {:g}", axis=range(20))
    clean = clean.with_columns(fat=share(held).round(4))
    clean.insert_column(0, pl.Series("id", [f"S{n}" for n in range(40)]))
    clean.write_csv("clean.csv")
    lines, stated = Path("clean.csv").read_text().splitlines(), flag
    if flag == "--transpose":
        lines = map(",".join, zip(*(line.split(",") for line in lines), strict=True))
    elif flag == "--join":
        clean["id", "fat"].reverse().write_csv("second.csv")
        lines, stated = [line.rpartition(",")[0] for line in lines], "--join second.csv"
    elif flag == "--skip-bad-lines":
        lines.insert(7, "0.3,reset")
    else:
        lower = ",".join(["id", *map(str, range(20)), "fat"])
        lines, stated = ["," + "ch," * 20, lower, *lines[1:]], "--header-rows 2"
    Path("odd.csv").write_text("\n".join(lines))

    for command in (
        f"train {{0}} --out m {QUICK}",
        "inspect {0}",
        "predict m {0}",
        "evaluate m {0}",
        "adapt m {0} --out adapted",
        "select {0} --sizes 2 --folds 2 --seed 0 --out chosen",
        "report m {0} --out m.html",
        "export m --data {0} --max-bytes 4000 --out m.c",
        "transfer m --new {0} --old {0} --out moved",
    ):
        if command not in clean_results:
            clean_results[command] = run(command.format("clean.csv") + " --json")
        expected = clean_results[command]
        found = run(f"{command.format('odd.csv')} {stated} --json")
        for key in ("rows", "score", "prediction", "distillation"):
            assert found.get(key) == expected.get(key), command


def test_a_model_remembers_that_samples_are_columns(run):
    shutil.copy(FILES / "spectra_in_columns.csv", "t.csv")
    run(f"train t.csv --transpose --out m {QUICK}")
    table = read_table("t.csv", transpose=True)
    assert table.columns[-1] == "sugar"
    expected = load("m").predict(table[:1]).tolist()
    lines = Path("t.csv").read_text().splitlines()[:-1]
    Path("column.csv").write_text("\n".join(",".join(line.split(",")[:2]) for line in lines))
    table[:1].write_csv("row.csv")
    for name in ("column.csv", "row.csv"):
        assert run(f"predict m {name} --json")["prediction"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "heading",
    [
        ",Sensor A,,Sensor B,\nid,mean,sd,mean,sd",
        "id,Sensor A,Sensor A,Sensor B,Sensor B\n,mean,sd,mean,sd",
        "Run 4\n\nid,Sensor A,,Sensor B,\n,mean,sd,mean,sd\n,[V],[V],[V],[V]",
    ],
)
def test_names_in_two_rows_are_joined(tmp_path, rng, heading):
    names = ["id", *(f"Sensor {one} {part}" for one in "AB" for part in ("mean", "sd"))]
    clean = pl.DataFrame(rng.normal(size=(12, 5)).round(2), names)
    (tmp_path / "t.csv").write_text(f"{heading}\n{clean.write_csv(include_header=False)}")
    assert_frame_equal(read_table(tmp_path / "t.csv"), clean)


def test_a_missing_or_repeated_key_is_named(tmp_path):
    targets = (FILES / "targets.csv").read_text().splitlines()
    (tmp_path / "t.csv").write_text("\n".join(line for line in targets if "S07" not in line))
    with pytest.warns(CeptronWarning, match="'S07'"):
        read_table(FILES / "features.csv", join=tmp_path / "t.csv")
    (tmp_path / "t.csv").write_text("\n".join([*targets, "S09,1"]))
    with pytest.raises(CeptronError, match="'S09'"):
        read_table(FILES / "features.csv", join=tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("train t.csv --out new --categorical nope", "'nope'"),
        ("train t.csv --out new --target nope", "'nope'"),
        ("train t.csv --out new --stream --group nope", "'nope'"),
        ("train t.csv --out new --solver nope", "'nope'"),
        ("train t.csv --out new --header-rows 1 --no-header", "contradict"),
        ("select t.csv --out new --ignore nope", "'nope'"),
        ("select t.csv --out new --try nope", "'nope'"),
        ("inspect t.csv --numeric nope", "'nope'"),
        ("predict other t.csv", "lacks"),
        ("predict m t.csv --coverage 2", "coverage"),
        ("evaluate other t.csv", "lacks"),
        ("evaluate m t.csv --group nope", "'nope'"),
        ("adapt m t.csv --out new --target nope", "'nope'"),
        ("report m t.csv --out new.html --target nope", "'nope'"),
        ("train ragged.csv --out new", "fields"),
    ],
)
def test_a_fault_of_the_flags_or_the_header_comes_before_the_rows(
    run, rng, monkeypatch, command, words
):
    table = pl.DataFrame(rng.normal(size=(25_000, 3)), ["a", "b", "y"])
    table.write_csv("t.csv")
    Path("ragged.csv").write_text("c,d," + table.write_csv())
    for name, inputs in (("m", table["a", "b"]), ("other", table["a", "b"].rename({"a": "c"}))):
        MLPRegressor((), solver="lbfgs", calibration=True).fit(inputs[:99], table["y"][:99]).save(
            name
        )
    monkeypatch.delattr(Delimited, "_split")  # by which all rows are read
    assert words in run(command, fails=True)


@pytest.mark.parametrize(
    "spell",
    [
        "{:,.2f}".format,
        lambda number: f"{number:_.2f}".replace(".", ",").replace("_", "."),
        lambda number: f"{number:_.2f}".replace(".", ",").replace("_", " "),
        lambda number: f"{number:.2f}".translate(
            str.maketrans("0123456789.", "０１２３４５６７８９．")
        ),
    ],
)
@pytest.mark.parametrize("footer", ["", "Total" + ";9000" * 9, "-----", "```"])
def test_an_axis_is_a_header_however_it_is_spelled(tmp_path, rng, spell, footer):
    rows = [np.arange(1000, 1450, 50), *(cells := rng.random((12, 9)).round(2))]
    names = ["sample", *"abcdefghijkl"]
    lines = [";".join([name, *map(spell, row)]) for name, row in zip(names, rows, strict=True)]
    (tmp_path / "t.csv").write_text("\n".join([*lines, footer]), encoding="utf-8")
    assert np.array_equal(read_table(tmp_path / "t.csv").drop("sample"), cells)


def test_a_first_column_of_words_may_have_blanks(tmp_path):
    (tmp_path / "t.csv").write_text("site,a,b,c\nroof,1,2,3\n,4,5,6\n")
    assert read_table(tmp_path / "t.csv")["site"].to_list() == ["roof", None]


@pytest.mark.parametrize(
    ("above", "names"),
    [
        ("Project,Feed,Series,Spring\nsample,a,b,fat", "sample,a,b,fat"),
        ("Soil,of,the,valley\nPlots,near,the,river\nplot,N,P,yield", "plot,N,P,yield"),
        ("Project:,Feed,Day:,Monday\nq1,q2,q3,q4", "q1,q2,q3,q4"),
        ("Method:,Quick,,\nGains:,1.5,2.5,3.5\nsample,a,b,fat", "sample,a,b,fat"),
        # Units and explanations stay what they are.
        ("sample,a,b,fat\nname,Hazen,points,mg", "sample,a,b,fat"),
        ("sample,a,b,fat\n,Hazen,points,marks", "sample,a,b,fat"),
        ("id,q1,q2,q3\nName,Sweet,Sour,Bitter", "id,q1,q2,q3"),
        ("ID,T,RH,Y\nSample name,Air heat,Air damp,Crop", "ID,T,RH,Y"),
        ("sample,a,b,fat\n,,,%", "sample,a,b,fat"),
    ],
)
def test_a_title_as_wide_as_the_table_is_no_header(above, names, tmp_path):
    rows = [f"S{at},{at * 1.5},{at % 4}.25,{at % 7}.5" for at in range(20)]
    (tmp_path / "t").write_text("\n".join([above, *rows]))
    table = read_table(tmp_path / "t")
    assert (",".join(table.columns), table.height) == (names, 20)


def test_a_first_row_of_words_is_no_header(tmp_path):
    rows = [f"P{at},{'oat' if at % 2 else 'rye'},{at * 5 or 'control'},alive" for at in range(20)]
    (tmp_path / "t").write_text("\n".join(["plant,variety,dose,result", *rows]))
    table = read_table(tmp_path / "t")
    assert table.columns == ["plant", "variety", "dose", "result"] and table.height == 20
