"""Each export against `predict`, on rows with blanks, unseen categories and extreme values."""

import re
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import polars as pl
import pytest
from runners import STRICT, by_c, by_hand, by_onnx, unusual_by_c
from sklearn.base import is_classifier

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, Whiten
from ceptron.base.activations import HIDDEN_ACTIVATIONS
from ceptron.data.inputs import KINDS
from ceptron.export import has_formula, write_export
from ceptron.export.fronts import FRONTS
from ceptron.solvers import Adam, Hybrid

QUICK = {"solver": "adam", "max_iter": 15, "learning_rate_init": 0.02, "random_state": 0}
NASTY = [
    "*/ #error",
    "/* a",
    'q"; x\\',
    "new\nline",
    "what??/",
    "µ°\u202e",
    "%s$p{0}",
    "label",
    "t0",
]


def awkward(X):
    """Some rows of `X`, and the same with each column in turn blank, unseen or extreme."""
    if isinstance(X, np.ndarray):
        changed = np.eye(X.shape[1], dtype=bool)
        return np.vstack(
            [X[:40], *(np.where(changed, value, X[0]) for value in (np.nan, 1e3, -1e6))]
        )
    parts = [X.head(40)]
    for column in X:
        odd = {pl.String: ["attic"], pl.Float64: [1e3, -1e6]}.get(column.dtype, [])
        parts += [
            X.head(2).with_columns(pl.lit(value, column.dtype).alias(column.name))
            for value in [None, *odd]
        ]
    return pl.concat(parts)


def check(model, X, folder, formula=True):
    rows = awkward(X)
    expected = (
        model.predict_proba(rows)
        if is_classifier(model)
        else model.predict(rows).reshape(len(rows), -1)
    )
    # A prediction that is thousands of spreads out can only agree to float32's seven digits.
    middle, spread = (
        (0, 1) if is_classifier(model) else (np.median(expected[:40], 0), expected[:40].std(axis=0))
    )
    allowed = 1e-4 * spread + 1e-5 * np.abs(expected - middle)
    for suffix in (".onnx", ".c", ".txt")[: 2 + formula]:
        model.export(folder / f"model{suffix}")
    outputs = by_onnx(folder / "model.onnx", rows)
    last, flags = outputs.popitem()
    if is_classifier(model):
        assert list(outputs) == ["label", "probabilities"]
        assert outputs["label"][:40].tolist() == model.predict(rows)[:40].tolist()
    else:
        assert outputs["prediction"].shape == model.predict(rows).shape
    results = [[*outputs.values()][-1].reshape(expected.shape), by_c(folder / "model.c", rows)]
    results += [by_hand(folder / "model.txt", rows)] if formula else []
    for result in results:
        assert (np.abs(result - expected) <= allowed).all()

    assert last == "unusual"
    assert (flags == model.unusual(rows)).all()
    assert (flags == (unusual_by_c(folder / "model.c", rows) > 0)).all()
    return results


@pytest.mark.parametrize("activation", HIDDEN_ACTIVATIONS)
def test_every_activation(activation, blobs, tmp_path):
    check(MLPClassifier((6, 5), activation=activation, **QUICK).fit(*blobs), blobs[0], tmp_path)


@pytest.mark.parametrize(
    ("preprocessing", "dated"),  # a date needs double; the scalers differ only by the soft clip
    [
        ("standard", True),
        ("range", False),
        (None, False),
        *((step, dated) for step in ("robust", Whiten(2)) for dated in (False, True)),
    ],
)
def test_every_encoding(preprocessing, dated, mixed, tmp_path):
    X = mixed.drop("level", "odor", *["day"] * (not dated))
    model = MLPRegressor(6, activation="tanh", preprocessing=preprocessing, **QUICK)
    check(model.fit(X, mixed["level"]), X, tmp_path)


@pytest.mark.parametrize("task", ["two", "three", "multilabel"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"output_activation": "tanh"},
        {"output_activation": "identity"},
        {"output_activation": "exp"},
        {"solver": Adam(target_margin=0.1), "calibration": True, "n_members": 2},
        {"solver": Hybrid(), "learning_rate_init": "auto"},
    ],
    ids=str,
)
def test_every_class_output(task, settings, blobs, tmp_path):
    X, y = blobs
    y = {
        "two": y == 1,
        "three": np.array(["a", "b", "c"])[y],
        "multilabel": np.column_stack([y == 0, X[:, 4] > 0]) * 1,
    }[task]
    check(MLPClassifier(4, activation="tanh", **QUICK | settings).fit(X, y), X, tmp_path)


@pytest.mark.parametrize(
    ("bounds", "targets"),
    [(None, 2), ((0.1, None), 1), ((None, 30.1), 2), ((0.1, 30.1), 1), ((0.1, 30.1), 2)],
)
def test_every_number_output_and_its_bounds(bounds, targets, blobs, tmp_path):
    X = blobs[0]
    model = MLPRegressor(5, bounds=bounds, **QUICK).fit(X, np.abs(X[:, :targets]).squeeze() + 1)
    low, high = bounds or (None, None)
    for result in check(model, X, tmp_path):
        assert (low or -np.inf) <= float(result.min()) <= float(result.max()) <= (high or np.inf)


@pytest.mark.parametrize("target", ["odor", "level"])
def test_the_default_ensemble_and_its_student(target, mixed, tmp_path):
    X = mixed.drop("level", "odor")
    model = (MLPClassifier if target == "odor" else MLPRegressor)(n_members=4, random_state=0).fit(
        X, mixed[target]
    )
    check(model, X, tmp_path, formula=False)
    assert not has_formula(model._model)
    with pytest.raises(CeptronError, match=r"formula of .* weights.*distill"):
        model.export(tmp_path / "big.txt")
    assert not (tmp_path / "big.txt").exists()
    (tmp_path / "small").mkdir()
    check(
        MLPRegressor(4, n_members=3, random_state=0).fit(X, mixed["level"]), X, tmp_path / "small"
    )


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (1.7e9, 10), (0, 1e-35), (0, 1e35)])
def test_float32_is_used_only_where_it_suffices(shift, scale, blobs, tmp_path):
    X = shift + scale * blobs[0]
    check(MLPRegressor(5, activation="tanh", **QUICK).fit(X, X[:, 0]), X, tmp_path, formula=False)
    (only,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").get_inputs()
    assert (only.name, only.shape[1], only.type) == (
        "X",
        5,
        "tensor(float)" if scale == 1 else "tensor(double)",
    )


def test_whitened_collinear_channels(rng, tmp_path):
    hidden = rng.normal(size=(150, 3))
    X = 2 + hidden * [1, 1e-2, 1e-4] @ rng.normal(size=(3, 20))
    check(
        MLPRegressor(4, activation="tanh", preprocessing=Whiten(3), **QUICK).fit(X, hidden[:, 2]),
        X,
        tmp_path,
    )


def test_huge_scores_give_finite_probabilities(blobs, tmp_path):
    X, y = blobs
    for labels, weights in ((y, 500 * np.eye(5, 3)), (y == 0, 500 * np.eye(5, 1))):
        model = MLPClassifier(
            (), solver="sgd", max_iter=1, learning_rate_init=1e-9, preprocessing=None
        )
        (folder := tmp_path / str(labels.dtype)).mkdir()
        check(model.fit(X, labels, coef_init=[weights]), X, folder)


@pytest.fixture
def nasty(rng):
    X = pl.DataFrame(
        {name: rng.choice(NASTY, 90) if at % 2 else rng.random(90) for at, name in enumerate(NASTY)}
    )
    return MLPClassifier(3, **QUICK).fit(X, np.array(NASTY * 10)), X


def test_no_name_breaks_out(nasty, tmp_path):
    with pytest.warns(CeptronWarning, match="input is 'label_'"):
        check(*nasty, tmp_path)
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "model.c"\n'
        "int main(void) { for (int k = 0; k < 9; k++) { fputs(model_classes[k], stdout); "
        "putchar(0); } }"
    )
    subprocess.run(["gcc", "-std=c99", "main.c", "-lm"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out").decode().split("\0")[:-1] == sorted(NASTY)


@pytest.mark.parametrize("compiler", [["gcc", "-std=c99"], ["g++", "-x", "c++", "-std=c++11"]])
def test_two_models_link_together(compiler, nasty, mixed, tmp_path):
    nasty[0].export(tmp_path / "1st model.c")
    MLPRegressor(4, n_members=4, max_iter=2, random_state=0).fit(
        mixed.drop("level"), mixed["level"]
    ).export(tmp_path / "level.c")
    (tmp_path / "main.c").write_text(
        "int model_1st_model_predict(const float *, float *); "
        "void level_predict(const double *, double *);\n"
        "int main(void) { float a[9] = {0}, p[9]; double b[6] = {0}, y; level_predict(b, &y);\n"
        "return model_1st_model_predict(a, p) < 0 || y != y; }"
    )
    subprocess.run(
        [*compiler, *STRICT, "-O2", "-c", "1st model.c", "level.c"], cwd=tmp_path, check=True
    )
    subprocess.run(["gcc", "main.c", "1st model.o", "level.o", "-lm"], cwd=tmp_path, check=True)
    subprocess.run(tmp_path / "a.out", check=True)
    included = re.findall("#include (.*)", (tmp_path / "level.c").read_text())
    assert included == ["<math.h>", "<stdint.h>", "<avr/pgmspace.h>"]


def test_a_decimal_comma_locale_changes_no_byte(blobs, tmp_path, german_locale):
    model = MLPClassifier(3, **QUICK).fit(*blobs)
    for path in (tmp_path / "m.c", tmp_path / "m.txt", tmp_path / "m.onnx"):
        model.export(path)
        usual = path.read_bytes()
        with german_locale():
            model.export(path)
        assert path.read_bytes() == usual


def test_an_export_returns_its_facts(mixed, tmp_path):
    model = MLPRegressor(3, **QUICK).fit(mixed["volts", "site"], mixed["level"])._model
    assert has_formula(model)
    c, as_onnx, text = (write_export(model, tmp_path / name) for name in ("m.c", "m.onnx", "m.txt"))
    assert {*c.files, *as_onnx.files, *text.files} == set(tmp_path.iterdir())
    assert (c.takes, c.inputs) == ("values", {"volts": "a number", "site": "a category"})
    assert (c.checked, as_onnx.checked, text.checked) == (True, True, False)
    assert as_onnx.memory is text.memory is None
    for file in c.files:
        assert " ".join(c.memory.lines()) in file.read_text().replace("\n * ", " ")
    assert write_export(model, tmp_path / "m.c", unusual=False).memory.flash < c.memory.flash


def test_every_kind_of_input_has_a_front_stage():
    assert set(FRONTS) == set(KINDS)


def test_refusals(blobs, tmp_path, monkeypatch):
    model = MLPClassifier(3, **QUICK).fit(*blobs)
    with pytest.raises(CeptronError, match=r"\.onnx, \.c or \.txt"):
        model.export(tmp_path / "m.h5")
    monkeypatch.setitem(sys.modules, "onnx", None)
    for module in ("onnx.file", "onnx.builder"):
        monkeypatch.delitem(sys.modules, f"ceptron.export.{module}", raising=False)
    with pytest.raises(CeptronError, match=r'pip install "\.\[onnx\]"'):
        model.export(tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())


def test_the_command(run, mixed, tmp_path):
    mixed.drop("level").write_csv("t.csv")
    run("train t.csv --n-members 3 --out m.ceptron")
    assert "site" in run("export m.ceptron --out m.onnx").stdout
    assert (
        run("export m.ceptron --out m.c --max-bytes 8kB --data t.csv --json")["distillation"][
            "bytes"
        ]
        <= 8000
    )
    assert "--data" in run("export m.ceptron --out m.c --max-bytes 8000", fails=True)
    assert "--max-bytes" in run("export m.ceptron --out m.c --data t.csv", fails=True)
    assert "--data" in run("export m.ceptron --out m.c --separator ;", fails=True)
    assert ".onnx" in run("export m.ceptron --out m.pb", fails=True)
    assert "would replace" in run("export m.ceptron --out m.ceptron", fails=True)


@pytest.mark.parametrize("kind", [MLPClassifier, MLPRegressor])
def test_onnx_of_ordinary_numbers_suits_any_runtime(kind, blobs, tmp_path):
    """OpenVINO has no float64 and no ai.onnx.ml, and may round the integers of a Where."""
    kind(random_state=0, max_iter=2).fit(*blobs).export(tmp_path / "m.onnx")
    graph = onnx.shape_inference.infer_shapes(onnx.load(tmp_path / "m.onnx")).graph
    values = [*graph.input, *graph.value_info, *graph.output]
    types = {value.name: value.type.tensor_type.elem_type for value in values}
    assert onnx.TensorProto.DOUBLE not in types.values()
    assert {node.domain for node in graph.node} == {""}
    chosen = {types[node.output[0]] for node in graph.node if node.op_type == "Where"}
    assert chosen == {onnx.TensorProto.FLOAT}
