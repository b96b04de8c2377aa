import json
import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from ceptron.cli import main

os.environ["MPLBACKEND"] = "agg"
os.environ.setdefault(
    "OMP_NUM_THREADS", "1"
)  # the test processes, which start after this, already fill the cores


@pytest.fixture(scope="session")
def public_data():
    """The folder of public tables, which are not part of the project."""
    folder = Path(os.environ.get("CEPTRON_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "datasets.json").exists():
        pytest.skip("the public tables are absent; CEPTRON_DATA names their folder")
    return folder


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def blobs(rng):
    """Three simulated classes in five columns."""
    y = np.arange(240) % 3
    return rng.normal(size=(240, 5)) + 3 * np.eye(3, 5)[y], y


@pytest.fixture
def mixed(rng):
    """A simulated table with every kind of column. `odor` and `level` follow from the others."""
    n = 300
    volts, site, heated = (
        rng.normal(size=n),
        rng.choice(["roof", "cellar", "yard"], n),
        rng.random(n) < 0.5,
    )
    level = 2 * volts + 3 * (site == "roof") + heated
    return pl.DataFrame(
        {
            "volts": volts,
            "site": site,
            "heated": heated,
            "day": np.datetime64("2024-01-01") + rng.integers(0, 90, n).astype("m8[D]"),
            "damp": pl.Series(
                np.where(rng.random(n) < 0.1, np.nan, rng.random(n)), nan_to_null=True
            ),
            "level": level,
            "odor": np.where(level > 1.5, "smoke", "air"),
        }
    )


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command in a scratch folder. With `fails`, it returns the one error message."""
    monkeypatch.chdir(tmp_path)

    def invoke(line, *more, fails=False, stdin=None):
        result = CliRunner().invoke(
            main, [*line.split(), *map(str, more)], input=stdin, catch_exceptions=False
        )
        assert result.exit_code == (2 if fails else 0), result.output
        if fails:
            assert result.stdout == ""
            assert result.stderr.count("Error:") == 1
            return result.stderr[result.stderr.index("Error:") :]
        return json.loads(result.stdout) if "--json" in line else result

    return invoke
