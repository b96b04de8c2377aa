"""The commands on recordings of a simulated nose, as folders and as one table."""

import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from ceptron import load, read_recordings
from ceptron.datasets.nose import Nose

THREE = ("coffee", "smoke", "vinegar")
QUICK = "--n-members 2 --seed 0"


@pytest.fixture
def sniffs(run):
    """By name. They are also the folder f, with a sub-folder for each odor."""
    nose = Nose(3)
    recordings = {f"{odor}/{odor}{n}.csv": nose.sniff(odor) for odor in THREE for n in range(6)}
    for name, frame in recordings.items():
        Path("f", name).parent.mkdir(parents=True, exist_ok=True)
        frame.write_csv(Path("f", name))
    return recordings


def one_table(sniffs):
    return pl.concat(
        frame.with_columns(run=pl.lit(Path(name).stem), odor=pl.lit(Path(name).parent.name))
        for name, frame in sniffs.items()
    )


def flat_folder(sniffs):
    Path("flat").mkdir()
    for name, frame in sniffs.items():
        frame.write_csv(Path("flat", Path(name).name))
    paths = list(map(Path, sniffs))
    return pl.DataFrame(
        {"sample": [one.stem for one in paths], "odor": [one.parent.name for one in paths]}
    )


def predicted(result):
    return pl.read_csv(io.StringIO(result.stdout))


def test_sub_folders_a_joined_file_one_table_and_python_give_one_model(run, sniffs):
    one_table(sniffs).write_csv("t.csv")
    flat_folder(sniffs).reverse().write_csv("odors.csv")
    results = []
    for source in ("f", "flat --join odors.csv", "t.csv --recording run --target odor"):
        trained = run(f"train {source} --out m {QUICK} --json")
        assert (trained["rows"], trained["features"]) == (18, ["gas1", "gas2", "gas3"])
        results.append(predicted(run(f"predict m {source.split()[0]}")))
    assert results[0]["file"].to_list() == [Path(name).name for name in sniffs]
    assert results[2]["run"].to_list() == [Path(name).stem for name in sniffs]
    X, about = read_recordings("f")
    assert about["label"].to_list() == results[0]["prediction"].to_list()
    expected = load("m").fit(X, about["label"]).predict_proba(X)
    for result in results:
        assert result.select("^probability_.*$").to_numpy() == pytest.approx(expected, abs=1e-6)


def test_the_other_commands_count_recordings(run, sniffs, unrendered):
    run(f"train f --out m {QUICK} --report m.html")
    assert "18 recordings" in run("evaluate m f").stdout
    assert "18 recordings" in run("adapt m f --out adapted").stdout
    assert "gas3" in run("inspect m").stdout
    run("report m f --out new.html")
    assert all("18 recordings" in Path(name).read_text("utf-8") for name in ("m.html", "new.html"))
    run("select f --hidden 2 --hidden 4 --folds 2 --out chosen")
    assert "of state" in run("export m --out m.c --max-bytes 24kB --data f").stdout


def test_windows_follow_a_target_that_changes_in_one_long_log(run, sniffs, rng):
    order = [list(sniffs)[at] for at in np.arange(18).reshape(3, 6).T.ravel()]
    log = one_table({name: sniffs[name][40:] for name in order}).drop("run", "millis")
    log.write_csv("log.csv")
    trained = run(f"train log.csv --window 20 --step 10 --out m {QUICK}")
    assert "makes 18 recordings" in trained.stderr
    answers = predicted(run("predict m log.csv"))
    assert answers["reading"].to_list() == list(range(20, log.height + 1, 10))
    assert (answers["odor"] == answers["prediction"]).mean() > 0.7


def test_files_as_people_save_them_give_the_same_answers(run, sniffs):
    run(f"train f --out m {QUICK}")
    frame = sniffs["smoke/smoke1.csv"].cast(pl.Float64)
    Path("other").mkdir()
    frame.write_csv("other/a.csv")
    frame.write_csv("other/b.csv", separator=";", decimal_comma=True)
    frame[:, ::-1].rename(str.upper).write_csv("other/c.txt", separator="\t")
    frame.write_excel("other/d.xlsx")
    Path("other/e.csv").write_text("Nose log\n\n" + frame.write_csv() + "\n\n", "utf-16")
    frame.write_csv("other/f.csv", include_header=False)
    answers = predicted(run("predict m other"))
    assert (answers.height, answers.drop("file").n_unique()) == (6, 1)


def test_each_fault_names_its_file(run, sniffs):
    Path("empty").mkdir()
    assert "empty: It holds no files" in run("train empty --out m", fails=True)

    message = run("train f --window 115 --out m", fails=True)
    short = next(name for name, frame in sniffs.items() if len(frame) < 114)
    assert f"In {short}: It has" in message
    assert "fewer than the window of 115" in message

    targets = flat_folder(sniffs)
    pl.concat([targets, pl.DataFrame({"sample": "lost7", "odor": "smoke"})]).write_csv("odors.csv")
    told = run(f"train flat --join odors.csv --out m {QUICK}").stderr
    assert "'lost7'" in told
    assert "odors.csv" in told
    targets[1:].write_csv("odors.csv")
    assert "coffee0" in run(f"train flat --join odors.csv --out m {QUICK}").stderr

    sniffs["smoke/smoke2.csv"].rename({"gas2": "damp"}).write_csv("f/smoke/smoke2.csv")
    for command in ("train f --out m", "predict m f"):
        message = run(command, fails=True)
        assert "smoke/smoke2.csv has other columns" in message
        assert "lacks 'gas2' and has 'damp'" in message
