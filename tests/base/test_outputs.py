"""An output replaces an earlier one of its own kind, and nothing else unless it is told to."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

from ceptron import MLPRegressor, load
from ceptron.base.errors import CeptronError
from ceptron.base.outputs import PICTURE, check_outputs
from ceptron.plots.canvas import save

QUICK = "--solver lbfgs --hidden 2 --max-iter 9 --seed 0"
MEASUREMENTS = "a,b,y\n1,2,3\n"
WRITERS = {
    f"train t.csv {QUICK} --out new": "new",
    f"train t.csv {QUICK} --out new --report r.html": "r.html",
    "select t.csv --sizes 0 --folds 2 --out new": "new",
    "adapt m t.csv --out new": "new",
    "transfer m --new t.csv --old t.csv --out new": "new",
    "report m t.csv --out r.html": "r.html",
    "predict m t.csv --out p.csv": "p.csv",
    "predict m t.csv --coverage 0.8 --out p.tsv": "p.tsv",
    "predict m t.csv --distances --out p.csv": "p.csv",
    "predict m t.csv --out p[1].parquet": "p[1].parquet",
    "explain m t.csv --out p.csv": "p.csv",
    "explain m t.csv --out p.parquet": "p.parquet",
    "export m --out e.onnx": "e.onnx",
    "export m --out e.txt": "e.txt",
    "export m --out e.c": "e.c",
    "export m --out f.c": "f.h",
    "export m --max-bytes 20kB --data t.csv --out s.ceptron": "s.ceptron",
    "demo xor": "ceptron-xor.png",
}


@pytest.fixture
def table(run, rng):
    frame = pl.DataFrame(rng.normal(size=(40, 2)), ["a", "b"]).with_columns(y=pl.col("a") * 2)
    frame.write_csv("t.csv")
    run(f"train t.csv --out m {QUICK}")
    return frame


def files():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("line", WRITERS)
def test_every_output_spares_another_file_and_replaces_its_own(line, run, table, request):
    if "html" in line:
        request.getfixturevalue("unrendered")
    (path := Path(WRITERS[line])).write_text(MEASUREMENTS)
    before = files()
    assert "replace it with --overwrite" in run(line, fails=True)
    assert files() == before
    run(f"{line} --overwrite")
    assert path.read_bytes() != before[path]
    run(line)


def test_the_refusal_comes_before_the_table_is_read(run):
    Path("thesis.docx").write_bytes(b"PK\x03\x04" + bytes(range(256)))
    assert "thesis.docx exists" in run("train absent.csv --out thesis.docx", fails=True)


def test_overwrite_still_spares_the_inputs(run, table):
    assert "would replace t.csv" in run("predict m t.csv --out t.csv --overwrite", fails=True)


@pytest.mark.parametrize(
    "targets", ["--target y", "--target y --target b", "--target kind", "--target p --target q"]
)
def test_tables_are_told_apart_by_their_columns(targets, run, table):
    """The file's own columns have awkward names, and take those that would be added."""
    table = table.with_columns(
        pl.col("a").alias('a, "or"\nb'),
        unusual=pl.col("a") * pl.col("b"),
        prediction=pl.col("a") + 1,
        base=pl.col("a") ** 2,
        kind=pl.Series(np.where(table["a"] > 0, "up, |a| bit", "down")),
        p=(pl.col("a") > 0).cast(int),
        q=(pl.col("b") > 0).cast(int),
    )
    table.write_csv("t.csv")
    run(f"train t.csv {targets} --out m {QUICK}")
    for _ in range(2):
        run("predict m t.csv --out p.csv")
        run("explain m t.csv --out e.csv")
    table.select("a", "unusual").write_csv("flagged.csv")
    table.write_parquet("measured.parquet")
    Path("cut.parquet").write_bytes(Path("measured.parquet").read_bytes()[:99])
    pl.read_csv("p.csv").with_columns(measured=1.5).write_csv("annotated.csv")
    for name in ("e.csv", "flagged.csv", "measured.parquet", "cut.parquet", "annotated.csv"):
        assert "not a table of predictions" in run(f"predict m t.csv --out {name}", fails=True)
    assert "not a table of explanations" in run("explain m t.csv --out p.csv", fails=True)


@pytest.mark.parametrize("name", ["p.png", "p.svg", "p.pdf"])
def test_the_users_own_figure_is_not_one_of_ours(name, tmp_path):
    Figure().savefig(path := tmp_path / name)
    with pytest.raises(CeptronError, match="not a picture"):
        check_outputs([(path, PICTURE)], [], False)
    save([lambda ax: ax.plot([1, 2])], path)
    check_outputs([(path, PICTURE)], [], False)


@pytest.mark.parametrize(
    ("method", "name"), [("save", "m"), ("export", "m.onnx"), ("export", "m.c")]
)
def test_python_follows_the_same_rule(method, name, blobs, tmp_path):
    write = getattr(MLPRegressor((), solver="lbfgs").fit(*blobs), method)
    (path := tmp_path / name).touch()  # as a temporary file starts
    write(path)
    write(path)
    path.write_text(MEASUREMENTS)
    with pytest.raises(CeptronError, match="overwrite=True"):
        write(path)
    assert path.read_text() == MEASUREMENTS
    write(path, overwrite=True)
    assert b"ceptron" in path.read_bytes()


def test_a_model_of_the_first_release_is_a_model(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "fixtures/format-1-network.ceptron", tmp_path)
    load(path).save(path)
