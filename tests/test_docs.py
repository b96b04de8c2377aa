"""Runs every example of the manual, page by page, on simulated sensor tables."""

import gzip
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from ceptron import load
from ceptron.preprocessing.step import STEPS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"
SPECTRA = ROOT / "docs" / "tutorial-spectra.md"


def examples(page):
    return re.findall(r"```(python|console)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def run_examples(page, run):
    """Returns what each command printed."""
    names, printed = {}, []
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        for line in re.findall(r"^\$ ceptron (.*)", code, re.MULTILINE):
            printed.append(run("", *shlex.split(line)).stdout)
    assert all(printed)
    return printed


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples(page) and page not in (TUTORIAL, SPECTRA)],
    ids=lambda page: page.name,
)
def test_examples_run(page, run, rng, request):
    request.addfinalizer(lambda: STEPS.pop("unit", None))  # the step that Internals adds
    for name, rows in (("odors.csv", 150), ("later.csv", 60), ("new.csv", 5)):
        specimen = np.arange(rows) // 5
        odor = specimen % 3
        ppm = rng.uniform(1, 3, rows)
        sensors = ppm[:, None] * (1 + np.eye(3, 4)[odor]) + rng.normal(0, 0.1, (rows, 4))
        pl.DataFrame(sensors, schema=["s1", "s2", "s3", "s4"]).with_columns(
            specimen=specimen, ppm=ppm, odor=np.array(["air", "ethanol", "smoke"])[odor]
        ).write_csv(name)
    run_examples(page, run)


def test_the_tutorial_for_spectra_does_what_it_says(run):
    printed = run_examples(SPECTRA, run)
    assert "chosen inside the folds: SNV" in printed[1]
    found = [re.search(r"RMSE +([\d.]+)", text) for text in printed if text.startswith("On 20")]
    text = SPECTRA.read_text(encoding="utf-8")
    stated = re.findall(r"RMSE (?:is )?(?:back )?(below|above) (\d+(?:\.\d+)?)", text)
    assert len(stated) == 3
    for error, (side, bound) in zip(found, stated, strict=True):
        assert (float(error[1]) < float(bound)) == (side == "below")


def tutorial_accuracies(run):
    """On a random split, on the late batch, forward in time, and on the late batch once adapted."""
    run_examples(TUTORIAL, run)
    assert "Drift: these rows differ" in Path("late.html").read_text(encoding="utf-8")
    random_split, forward = (
        load(f"{name}.ceptron").validation_.value for name in ("nose", "timed")
    )
    late, adapted = (
        run(f"evaluate {name}.ceptron late.csv --json")["score"]["accuracy"]
        for name in ("nose", "adapted")
    )
    return random_split, late, forward, adapted


def test_the_tutorial_s_story_holds_for_a_simulated_nose(run, rng):
    """A stand-in for the real table: eight sensors whose baselines creep from batch to batch."""
    batch = np.repeat([1, 2, 3, 4, 9], [90, 90, 90, 90, 240])
    gas = np.arange(len(batch)) % 6
    signatures = 4 * np.eye(6, 8)
    creep = 0.8 * np.array([1, -1, 1, -1, 1, -1, 0, 0])
    sensors = signatures[gas] + batch[:, None] * creep + rng.normal(0, 0.5, (len(batch), 8))
    table = pl.DataFrame(sensors).with_columns(batch=batch, gas=np.array(list("abcdef"))[gas])
    Path("gas_drift.csv.gz").write_bytes(gzip.compress(table.write_csv().encode()))
    random_split, late, _, adapted = tutorial_accuracies(run)
    assert late < 0.8 < 0.9 < adapted
    assert random_split > 0.97


def test_the_tutorial_s_figures_are_those_of_the_real_nose(run, public_data):
    shutil.copy(public_data / "gas_drift.csv.gz", ".")
    text = TUTORIAL.read_text(encoding="utf-8")
    stated = re.findall(r"(?:accuracy of|accuracy is|It reports|batch 9 is) ([\d.]+)%", text)
    # Another processor rounds differently, and the accuracy after drift is sensitive to that.
    margins = [0.005, 0.1, 0.02, 0.05]
    for found, percent, margin in zip(tutorial_accuracies(run), stated, margins, strict=True):
        assert found == pytest.approx(float(percent) / 100, abs=margin)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link


def test_internals_names_only_files_that_exist():
    text = (ROOT / "docs" / "internals.md").read_text(encoding="utf-8")
    paths = [
        path.as_posix()
        for part in ("src", "tests", "benchmarks")
        for path in (ROOT / part).rglob("*.py")
    ]
    names = set(re.findall(r"`([\w/]+\.py)`", text))
    assert len(names) > 30
    assert [name for name in names if not any(path.endswith(f"/{name}") for path in paths)] == []
