"""Tables in pieces, with the sizes of a piece and of the sample turned far down."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import scipy.sparse
from polars.io.plugins import register_io_source

from ceptron import CeptronError, MLPClassifier, MLPRegressor, load
from ceptron.data import shuffling, streams
from ceptron.io import read
from ceptron.io.formats import delimited
from ceptron.preprocessing import rows as rows_module
from ceptron.training.encoded import SpilledRows

ROWS = 6000
PLAIN = "--solver adam --hidden 16 --max-iter 2 --learning-rate-init 0.01 --seed 0"


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    for module, name, value in [
        (streams, "SAMPLE_ROWS", 1000),
        (streams, "PIECE_CELLS", 3000),
        (delimited, "PIECE_BYTES", 30_000),
        (shuffling, "BLOCK_CELLS", 8000),
    ]:
        monkeypatch.setattr(module, name, value)


def simulated(rows, seed=0):
    """Sorted by class."""
    rng = np.random.default_rng(seed)
    x, site = rng.normal(size=(rows, 3)).round(4), rng.choice(["roof", "yard, east", "café"], rows)
    level = x[:, 0] * x[:, 1] + (site == "roof")
    frame = pl.DataFrame(
        {
            "a": x[:, 0],
            "b": 1.7e9 + x[:, 1],
            "c": np.where(x[:, 2] > 2, np.nan, x[:, 2]),
            "site": site,
        }
    )
    odor = np.array(["air", "gas", "smoke"])[np.digitize(level, [0, 0.8])]
    return frame.fill_nan(None).with_columns(odor=odor).sort("odor", maintain_order=True)


@pytest.fixture
def fitted_values(monkeypatch):
    """The targets that each epoch takes from disk."""
    epochs, blocks = [], SpilledRows.blocks

    def watched(self, key=None):
        made = list(blocks(self, key))
        epochs.append(np.concatenate([block.targets[block.rows] for block in made]).ravel())
        assert len(epochs[-1]) == self.count
        return made

    monkeypatch.setattr(SpilledRows, "blocks", watched)
    return epochs


@pytest.mark.parametrize(("count", "width"), [(1, 3), (5000, 7), (4999, 1000), (70_001, 1)])
def test_dealing_gives_every_row_once_and_mixes_each_block(count, width):
    blocks = list(rows_module.row_blocks(count, width, 1))
    assert np.array_equal(np.sort(np.concatenate(blocks)), np.arange(count))
    assert all(abs(block.mean() - count / 2) <= max(0.1 * count, 1) for block in blocks)
    assert np.array_equal(
        np.concatenate(list(rows_module.row_blocks(count, width, None))), np.arange(count)
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"n_members": 3},
        {"solver": "adam", "max_iter": 15, "learning_rate_init": 0.01},
        {"solver": "lbfgs", "max_iter": 40},
    ],
    ids=str,
)
def test_a_sorted_lazy_frame_trains_as_well_as_a_shuffled_table(settings, fitted_values):
    frame, new = simulated(ROWS), simulated(2000, 1)
    streamed = MLPClassifier(16, random_state=0, **settings).fit(frame.lazy(), "odor")
    assert min(map(len, fitted_values)) >= 0.98 * ROWS
    shuffled = frame.sample(fraction=1, shuffle=True, seed=0)
    whole = MLPClassifier(16, random_state=0, **settings).fit(
        shuffled.drop("odor"), shuffled["odor"]
    )
    assert streamed.score(new, new["odor"]) > max(whole.score(new, new["odor"]) - 0.02, 0.85)
    assert streamed.predict_proba(new.lazy()) == pytest.approx(
        streamed.predict_proba(new), abs=1e-6
    )


def test_every_way_to_give_y_trains_one_model():
    frame, model = simulated(ROWS), MLPClassifier(4, solver="adam", max_iter=1, random_state=0)
    X, y = frame.lazy().drop("odor"), frame["odor"]
    expected = model.fit(frame.lazy(), "odor").coefs_[0]
    for given in (y, y.to_numpy(), y.to_list(), y.to_pandas(), frame.lazy().select("odor")):
        assert np.array_equal(model.fit(X, given).coefs_[0], expected)
    with pytest.raises(CeptronError, match="inconsistent numbers"):
        model.fit(X, y[:-1])
    with pytest.raises(CeptronError, match="'smell'"):
        model.fit(X, "smell")


def test_a_query_that_changes_its_order_is_refused(rng):
    frame = simulated(ROWS)
    shuffled = register_io_source(
        lambda *_: iter([frame[rng.permutation(ROWS)]]), schema=frame.schema
    )
    with pytest.raises(CeptronError, match="fixed order"):
        MLPClassifier(4, solver="adam", max_iter=1).fit(shuffled, "odor")


def test_a_small_lazy_frame_is_the_table_itself():
    frame, model = simulated(500), MLPClassifier(4, solver="adam", max_iter=1, random_state=0)
    assert np.array_equal(
        model.fit(frame.lazy(), "odor").coefs_[0], model.fit(frame[:, :4], frame["odor"]).coefs_[0]
    )


@pytest.mark.parametrize("kept", ["rows", "groups", "times"])
def test_no_held_out_row_group_or_later_time_is_fitted(kept, fitted_values, monkeypatch):
    held, judge = [], rows_module.EncodedTable.rows
    monkeypatch.setattr(
        rows_module.EncodedTable,
        "rows",
        lambda s, rows: held.append(s.targets[rows]) or judge(s, rows),
    )
    frame = pl.DataFrame(
        {"x": np.zeros(ROWS), "row": np.arange(ROWS), "five": np.arange(ROWS) // 5}
    )
    model = MLPRegressor((), solver="adam", max_iter=1, preprocessing=None, early_stopping=True)
    model.fit(frame.lazy(), "row", **{} if kept == "rows" else {kept: "five"})
    out, every = held[0].ravel(), np.arange(ROWS)
    allowed = {
        "rows": ~np.isin(every, out),
        "groups": ~np.isin(every // 5, out // 5),
        "times": every // 5 < out.min() // 5,
    }
    assert set(fitted_values[0]) <= set(every[allowed[kept]])
    assert len(fitted_values[0]) >= allowed[kept].sum() - 100 * (kept == "times")


def test_weights_blank_targets_and_a_rare_class(fitted_values):
    index = pl.int_range(pl.len())
    odor = pl.when(index == 4321).then(pl.lit("rare")).when(index % 10 > 0).then("odor")
    frame = simulated(ROWS).with_columns(odor=odor, weight=(index % 10 != 2) * 2)
    model = MLPClassifier(8, solver="adam", max_iter=3, class_weight={"smoke": 100}, random_state=0)
    model.fit(frame.lazy(), "odor", "weight")
    assert "rare" in model.classes_
    assert len(fitted_values[0]) == 0.8 * ROWS
    assert "Left out 600 rows with a blank target." in model.notices_
    assert np.mean(model.predict(frame) == "smoke") > 0.8


def test_a_large_table_in_memory_is_never_encoded_whole(monkeypatch, rng):
    monkeypatch.setattr(rows_module, "STORED_CELLS", 0)
    sizes, encoded = [], rows_module.encoded
    monkeypatch.setattr(
        rows_module, "encoded", lambda *args: sizes.append((x := encoded(*args)).size) or x
    )
    X = rng.normal(size=(ROWS, 20))
    X = X[np.argsort(X[:, 0])]
    for form in (X, scipy.sparse.csr_array(X)):
        model = MLPClassifier(8, solver="adam", max_iter=5, learning_rate_init=0.02, random_state=0)
        assert model.fit(form, X[:, 0] > 0).score(X, X[:, 0] > 0) > 0.97
    assert max(sizes) < X.size / 4


def _german(frame):
    return "Messung 7\n\n" + frame.write_csv(separator=";", decimal_comma=True) + "Total;;;;\n"


SPELLINGS = {
    "plain": lambda frame: frame.write_csv().encode(),
    "gzip": lambda frame: gzip.compress(frame.write_csv().encode()),
    "german": lambda frame: _german(frame).replace("\n", "\r\n").encode("cp1252"),
    "joined": lambda frame: "\n".join(
        part.write_csv(null_value="NA") for part in frame.iter_slices(1700)
    ).encode("utf-8-sig"),
    "spaces": lambda frame: frame.write_csv(separator=" ", null_value="?").encode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_streamed_text_file_gives_the_model_and_the_predictions_of_a_clean_one(
    spelling, run, monkeypatch
):
    frame = simulated(ROWS)
    frame.write_parquet("t.parquet")
    Path("t.csv").write_bytes(SPELLINGS[spelling](frame))
    for name in ("parquet", "csv"):
        assert run(f"train t.{name} --stream {PLAIN} --out {name}.ceptron --json")["rows"] == ROWS
    assert load("csv.ceptron").coefs_[0] == pytest.approx(
        load("parquet.ceptron").coefs_[0], abs=1e-6
    )

    outputs = []
    for least in (1e9, 0):
        monkeypatch.setattr(read, "PREDICTION_BYTES", least)
        run("predict csv.ceptron t.csv --out p.parquet")
        printed = pl.read_csv(run("predict csv.ceptron t.csv").stdout.encode(), infer_schema=False)
        outputs.append((printed, pl.read_parquet("p.parquet")))
    for whole, streamed in zip(*outputs, strict=True):
        assert streamed[:, :6].equals(whole[:, :6])
        assert streamed[:, 6].cast(float).to_numpy() == pytest.approx(
            whole[:, 6].cast(float).to_numpy(), abs=1e-5
        )
    assert sorted(path.name for path in Path().iterdir()) == [
        "csv.ceptron",
        "p.parquet",
        "parquet.ceptron",
        "t.csv",
        "t.parquet",
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("OVER,1,1,roof,gas", "Row 5000 of column 'a'"),
        ("1,1,roof,gas", "Line 5001"),
        ("1,1,1,roof", "Line 5001"),
    ],
)
def test_a_fault_deep_in_a_file_is_placed(line, message, run, monkeypatch):
    lines = simulated(ROWS).write_csv().splitlines()
    Path("good.csv").write_text("\n".join(lines), encoding="utf-8")
    Path("bad.csv").write_text("\n".join([*lines[:5000], line, *lines[5000:]]), encoding="utf-8")
    assert message in run(f"train bad.csv --stream {PLAIN} --out m.ceptron", fails=True)
    run(f"train good.csv --stream {PLAIN} --out m.ceptron")
    monkeypatch.setattr(read, "PREDICTION_BYTES", 0)
    assert message in run("predict m.ceptron bad.csv --out p.csv", fails=True)
    assert not Path("p.csv").exists()


def test_other_spellings_of_a_label_are_merged_as_in_a_whole_file(run):
    frame = simulated(ROWS)
    for row, label in ((7, "AIR"), (900, " air"), (1800, "ａｉｒ")):
        frame[row, "odor"] = label
    frame.write_csv("t.csv")
    assert run(f"train t.csv --stream {PLAIN} --out m.ceptron --json")["classes"] == [
        "air",
        "gas",
        "smoke",
    ]


@pytest.mark.usefixtures("unrendered")
def test_the_command_streams_with_roles_and_a_report(run):
    day = np.datetime64("2024-01-01") + np.random.default_rng(0).integers(0, 300, ROWS).astype(
        "m8[D]"
    )
    simulated(ROWS).with_row_index("n").with_columns(day=day, batch=pl.col("n") % 700).write_csv(
        "t.csv"
    )
    for role in ("--group batch --ignore day", "--time day --ignore batch"):
        result = run(
            f"train t.csv --stream --target odor {role} --n-members 2 --hidden 16 --out m.ceptron "
            "--report r.html --json"
        )
        assert result["features"] == ["a", "b", "c", "site"]
        assert result["score"]["accuracy"] > 0.8


def test_the_temporary_file_may_be_of_the_kind_that_windows_has(monkeypatch):
    def fitted():
        model = MLPClassifier(8, solver="adam", max_iter=2, random_state=0)
        return model.fit(simulated(ROWS).lazy(), "odor").coefs_[0]

    expected = fitted()
    monkeypatch.setattr(tempfile, "TemporaryFile", tempfile.NamedTemporaryFile)
    assert np.array_equal(fitted(), expected)
