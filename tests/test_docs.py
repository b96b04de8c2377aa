"""Runs every example of the manual, page by page, on a simulated sensor table."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```(python|console)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: page.name
)
def test_examples_run(page, run, rng, request):
    if page.name == "tutorial.md":
        shutil.copy(request.getfixturevalue("public_data") / "gas_drift.csv.gz", ".")
    for name, rows in (("odors.csv", 150), ("later.csv", 60), ("new.csv", 5)):
        odor, ppm = np.arange(rows) // 5 % 3, rng.uniform(1, 3, rows)
        sensors = ppm[:, None] * (1 + np.eye(3, 4)[odor]) + rng.normal(0, 0.1, (rows, 4))
        pl.DataFrame(sensors, schema=["s1", "s2", "s3", "s4"]).with_columns(
            specimen=np.arange(rows) // 5, ppm=ppm, odor=np.array(["air", "ethanol", "smoke"])[odor]
        ).write_csv(name)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        for line in re.findall(r"^\$ ceptron (.*)", code, re.MULTILINE):
            assert run("", *shlex.split(line)).stdout
    if page.name == "tutorial.md":
        assert "Drift: these rows differ" in Path("late.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link
