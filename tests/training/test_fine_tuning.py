from copy import copy

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from ceptron import MLPClassifier, MLPRegressor


def test_drift_is_reported_and_adapted_to(run, rng):
    def batch(name, rows, shift):
        y = np.arange(rows) % 3
        X = rng.normal(size=(rows, 4)) + 4 * np.eye(3, 4)[y] + [shift, -shift, 0, shift]
        pl.DataFrame(X).with_columns(gas=np.array(["a", "b", "c"])[y]).write_csv(name)

    for arguments in (
        ("early.csv", 450, 0),
        ("same.csv", 450, 0),
        ("later.csv", 450, 4),
        ("few.csv", 24, 4),
    ):
        batch(*arguments)
    run("train early.csv --out m --seed 0 --effort fast")
    assert not run("evaluate m same.csv --json")["notices"]
    drifted = run("evaluate m later.csv")
    assert "coverage achieved" in drifted.stdout
    assert "drifted" in drifted.stderr
    run("adapt m few.csv --out new")
    before, after = (
        run(f"evaluate {name} later.csv --json")["score"]["accuracy"] for name in ("m", "new")
    )
    assert before < 0.75 < 0.9 < after


@pytest.mark.parametrize(
    "options", [{"effort": "fast"}, {"solver": "lbfgs", "hidden_layer_sizes": 8, "alpha": 1}]
)
def test_adapt_corrects_an_offset_and_does_no_harm_without_one(rng, options):
    X = rng.normal(size=(900, 3))
    y = X[:, 0] + np.sin(X[:, 1]) + rng.normal(0, 0.1, 900)
    fitted = MLPRegressor(random_state=0, **options).fit(X[:500], y[:500])
    for offset, least in ((0, 0.97), (1.5, 0.9)):
        model = copy(fitted)
        assert model.adapt(X[500:530], y[500:530] + offset).score(X[530:], y[530:] + offset) > least


def test_ten_rows_per_gas_undo_the_drift_of_a_real_nose(public_data):
    table = pl.read_csv(public_data / "gas_drift.csv.gz", infer_schema_length=None)
    early, late = (
        table.filter(pl.col("batch") <= 4),
        table.filter(batch=9).sample(fraction=1, shuffle=True, seed=0),
    )
    chosen = pl.int_range(pl.len()).over("gas") < 10
    model = MLPClassifier(effort="fast", random_state=0).fit(
        early.drop("batch", "gas"), early["gas"]
    )
    few, rest = late.filter(chosen), late.filter(~chosen)
    assert model.score(rest, rest["gas"]) < 0.85
    assert model.adapt(few, few["gas"]).score(rest, rest["gas"]) > 0.9


@pytest.mark.parametrize(
    "options", [{"effort": "fast"}, {"solver": "lbfgs", "hidden_layer_sizes": 8, "alpha": 0.1}]
)
@pytest.mark.parametrize(("slope", "correction"), [(1, "bias"), (1.4, "slope and bias")])
def test_ten_rows_are_enough_for_a_slope_and_a_bias(rng, options, slope, correction):
    X = rng.normal(size=(900, 3))
    y = np.column_stack([X[:, 0] + np.sin(X[:, 1]), 100 * X[:, 2]])
    y += rng.normal(0, [0.05, 5], y.shape)
    model = MLPRegressor(random_state=0, **options).fit(X[:500], y[:500])
    old, changed = model.predict(X), slope * y + [30, -2000]
    model.adapt(X[500:510], changed[500:510])
    assert (model.settings_["correction"], model.settings_["adaptation_steps"]) == (correction, 0)
    for before, after, wanted in zip(old.T, model.predict(X).T, changed.T, strict=True):
        line = [1, np.mean((wanted - before)[500:510])]
        if slope != 1:
            line = np.polyfit(before[500:510], wanted[500:510], 1)
        assert_allclose(after, np.polyval(line, before), atol=0.01 * before.std())
