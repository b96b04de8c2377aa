import numpy as np
import pandas as pd
import pytest
from runners import by_onnx
from sklearn import neural_network, preprocessing
from sklearn.base import is_classifier
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from ceptron import CeptronError, CeptronWarning, diagnostics, distill, from_sklearn, load

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
TASKS = ["two", "three", "tags", "number", "numbers", "counts"]


def problem(task, blobs):
    X, y = blobs
    targets = {
        "two": np.where(y == 1, "yes", "no"),
        "three": y * 10,
        "tags": np.column_stack([y == 0, X[:, 4] > 0]) * 1,
        "number": np.sin(X[:, 0]) + X[:, 1],
        "numbers": X[:, :2] * X[:, 3:],
        "counts": np.abs(X[:, 0]).round(),
    }
    name = "MLPClassifier" if task in TASKS[:3] else "MLPRegressor"
    return name, {"loss": "poisson"} if task == "counts" else {}, X, targets[task]


def outputs(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
def test_an_adopted_model_predicts_saves_exports_and_trains_on(task, solver, blobs, tmp_path):
    name, loss, X, y = problem(task, blobs)
    theirs = getattr(neural_network, name)(
        hidden_layer_sizes=6, solver=solver, max_iter=3, random_state=0, **loss
    )
    expected = outputs(theirs.fit(X, y), X)
    from_sklearn(theirs).save(tmp_path / "m.ceptron")
    ours = load(tmp_path / "m.ceptron")
    assert outputs(ours, X) == pytest.approx(expected, abs=1e-12)
    assert ours.predict(X) == pytest.approx(theirs.predict(X))
    assert ours.predict(X).dtype == theirs.predict(X).dtype
    ours.export(tmp_path / "m.onnx")
    found = by_onnx(tmp_path / "m.onnx", X)
    assert found.get("probabilities", found.get("prediction")) == pytest.approx(expected, abs=1e-4)
    ours.set_params(warm_start=True, max_iter=30).fit(X, y)
    assert ours.loss_ < ours.loss_curve_[2]
    assert ours.loss_curve_[3] < 1.05 * ours.loss_curve_[2]
    assert (outputs(theirs, X) == expected).all()


@pytest.mark.parametrize(
    "scaler", ["StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler"]
)
def test_a_pipeline_brings_its_scaling_and_names(scaler, blobs):
    X, y = pd.DataFrame(blobs[0] * 50 + 300, columns=list("abcde")), blobs[1]
    steps = getattr(preprocessing, scaler)(), preprocessing.StandardScaler(with_std=False)
    theirs = make_pipeline(*steps, neural_network.MLPClassifier(5, max_iter=20)).fit(X, y)
    assert from_sklearn(theirs).predict_proba(X[list("edcba")]) == pytest.approx(
        theirs.predict_proba(X), abs=1e-10
    )


@pytest.mark.parametrize(("task", "with_rows"), [("three", True), ("number", False)])
@pytest.mark.usefixtures("unrendered")
def test_an_adopted_model_is_diagnosed(task, with_rows, blobs, run):
    name, _, X, y = problem(task, blobs)
    theirs = getattr(neural_network, name)(
        hidden_layer_sizes=6, solver="lbfgs", random_state=0
    ).fit(X, y)
    ours = from_sklearn(theirs, X if with_rows else None)
    assert repr(diagnostics.sensitivity(ours, X, y))
    ours.save("m.ceptron")
    np.savetxt("t.csv", np.column_stack([X, y]), delimiter=",")
    guess = run("evaluate m.ceptron t.csv --json")["score"]["guess"]
    assert guess == pytest.approx(1 / 3 if task == "three" else y.std())
    assert run("report m.ceptron t.csv --out r.html").stdout
    assert run("inspect m.ceptron").stdout
    assert run("adapt m.ceptron t.csv --out a.ceptron").stdout
    assert distill(ours, X, 1500).distillation_.bytes <= 1500
    with pytest.warns(CeptronWarning, match="blank"):
        ours.predict(X * [np.nan, 1, 1, 1, 1])
    if with_rows:
        assert repr(diagnostics.drift(ours, X)), repr(diagnostics.capacity(ours))
    else:
        with pytest.raises(CeptronError, match="from_sklearn"):
            diagnostics.drift(ours, X)
        assert diagnostics.capacity(ours, X).rows == len(X)


def test_what_cannot_be_adopted_is_named(blobs):
    mlp = neural_network.MLPClassifier(3, max_iter=2, solver="sgd", learning_rate="adaptive")
    with pytest.raises(CeptronError, match="not fitted"):
        from_sklearn(mlp)
    with pytest.raises(CeptronError, match="PCA"):
        from_sklearn(make_pipeline(PCA(2), mlp).fit(*blobs))
    with pytest.warns(CeptronWarning, match="adaptive"):
        from_sklearn(mlp)
