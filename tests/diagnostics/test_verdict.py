import numpy as np
import polars as pl
import pytest

from ceptron import MLPClassifier
from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.diagnostics.evidence import gather
from ceptron.diagnostics.verdict import findings
from ceptron.evaluation.judge import judging_dataset
from ceptron.training.arguments import make_settings
from ceptron.training.fit import fit_model

SETTINGS = {
    "underfitting": {"solver": "lbfgs", "hidden_layer_sizes": ()},
    "overfitting": {"solver": "lbfgs", "alpha": 0},
    "healthy plain": {"solver": "lbfgs", "hidden_layer_sizes": 3, "alpha": 1},
}
FAULTS = ["underfitting", "overfitting", "noise", "imbalance", "drift", "leak", "replicates"]


def simulate(case, rng, rows=900):
    X, noise = rng.normal(size=(rows, 8)), rng.normal(size=rows)
    signal = X[:, 0] + X[:, 1] - X[:, 2]
    y = signal + 0.4 * noise > 0
    match case:
        case "healthy numbers":
            y = signal + X[:, 3] ** 2 + 0.5 * noise
        case "healthy but hard":
            y = signal + 1.5 * noise > 0
        case "underfitting":
            y = X[:, 0] * X[:, 1] > 0
        case "overfitting":
            y = signal + 1.3 * noise > 0
        case "noise":
            y = noise > 0
        case "imbalance":
            y = signal + 2 * noise > 4.2
        case "drift":
            X[rows * 2 // 3 :, :2] += 1.5
        case "leak":
            y = signal + 1.5 * noise > 0
            X[:, 5] = y + rng.normal(0, 0.02, rows)
        case "replicates":
            specimen = rng.integers(0, rows // 6, rows)
            X, y = X[specimen] + rng.normal(0, 0.03, X.shape), y[specimen] ^ (noise[specimen] > 0.7)
    return pl.DataFrame(X).with_columns(y=y)


@pytest.mark.parametrize(
    "case", ["healthy", "healthy plain", "healthy numbers", "healthy but hard", *FAULTS]
)
def test_the_verdict_names_the_cause(rng, case):
    table = simulate(case, rng)
    training = learn_dataset(
        RawRows(table[:600, :-1], table[:600, -1]), classify=case != "healthy numbers"
    )
    model = fit_model(
        training, make_settings(SETTINGS.get(case, {}) | {"random_state": 0}), scored=True
    )
    own, new = (
        findings(gather(model, data))
        for data in (training, judging_dataset(model, RawRows(table[600:], table[600:, -1])))
    )
    expected = [case] if case in FAULTS else []
    assert [finding.code for finding in new] == expected, new
    assert [finding.code for finding in own] == ([] if case == "drift" else expected), own


def test_groups_settle_the_repeats(run, rng, unrendered):
    table = simulate("healthy", rng, 100)[np.arange(500) // 5].with_columns(
        specimen=np.arange(500) // 5
    )
    table.write_csv("t.csv")
    verdict = run(
        "train t.csv --target y --group specimen --out m --seed 0 --report r.html --json"
    )["verdict"]
    assert "replicates" not in [finding["cause"] for finding in verdict]


def test_training_rows_never_pass_for_a_test(run, rng, unrendered):
    table = simulate("overfitting", rng, 300)
    table.write_csv("t.csv")
    MLPClassifier(solver="lbfgs").fit(table.drop("y"), table["y"]).save("m")
    assert run("report m t.csv --out r.html --json")["verdict"][0]["cause"] == "untested"
    validated = run("train t.csv --out m --solver lbfgs --json")["score"]
    assert run("report m t.csv --out r.html --json")["score"] == validated
