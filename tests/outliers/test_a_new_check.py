"""A check that is written here, and needs nothing but its line in the list."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from runners import by_onnx, unusual_by_c

from ceptron import CeptronError, CeptronWarning, MLPRegressor, load
from ceptron.outliers import CHECKS
from ceptron.outliers.check import Check


@dataclass(frozen=True, eq=False)
class Radius(Check):
    """How far a row's length is from the usual one."""

    name, reason = "radius", "a length that is not the usual one"
    columns: np.ndarray
    usual: float

    @classmethod
    def fit(cls, sample):
        lengths = np.linalg.norm(sample.cells[:, sample.columns], axis=1)
        return cls(sample.columns, float(lengths.mean()))

    def distance(self, context):
        x = context.cells(self.columns).apply("fill", 0)
        excess = (x * x).sum().apply("sqrt") - self.usual
        return excess.apply("maximum", 0 - excess)


def sphere(rng, rows, radius=1.0):
    X = rng.normal(size=(rows, 4))
    return X / np.linalg.norm(X, axis=1, keepdims=True) * rng.normal(radius, 0.002, (rows, 1))


def test_it_is_fitted_explained_saved_and_exported(monkeypatch, rng, run, tmp_path):
    X, ordinary, larger = sphere(rng, 600), sphere(rng, 2000), sphere(rng, 50, 1.03)
    model = MLPRegressor(4, solver="adam", max_iter=3, random_state=0)
    assert model.fit(X, X[:, 0]).unusual(larger).mean() < 0.2
    monkeypatch.setitem(CHECKS, Radius, 5)
    model.fit(X, X[:, 0]).save("m")

    for own in (model, load("m")):
        assert own.unusual(larger).all()
        with pytest.warns(CeptronWarning, match=Radius.reason):
            own.predict(larger[:8])
        found = own.unusual(ordinary, distances=True)
        expected = np.abs(np.linalg.norm(ordinary, axis=1) - 1)
        assert found.distances["radius"] == pytest.approx(expected, abs=5e-4)
        assert 0.001 < np.mean(expected > found.limits["radius"]) < 0.03

    rows = np.vstack([larger, ordinary[:50]])
    flags = model.unusual(rows)
    pl.DataFrame(rows).write_csv("t.csv")
    assert Radius.reason in run("predict m t.csv").stderr
    for suffix in (".c", ".onnx"):
        load("m").export(tmp_path / f"m{suffix}")
    codes = unusual_by_c(tmp_path / "m.c", rows)
    assert ((codes > 0) == flags).all() and np.mean(codes[:50] == 5) > 0.8
    assert f"5  {Radius.reason}" in (tmp_path / "m.c").read_text(encoding="utf-8")
    assert (by_onnx(tmp_path / "m.onnx", rows)["unusual"] == flags).all()

    assert model.adapt(larger, larger[:, 0]).unusual(sphere(rng, 50, 1.03)).mean() < 0.3
    monkeypatch.delitem(CHECKS, Radius)
    with pytest.raises(CeptronError, match="newer ceptron"):
        load("m")
