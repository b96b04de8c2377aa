"""A new kind of input is one class and a line in the list. Here it is small images."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ceptron import CeptronError, MLPClassifier, load
from ceptron.data import inputs
from ceptron.data.table import conform_table, learn_table
from ceptron.diagnostics import explain
from ceptron.selection import cross_validate


def pooled(X, side):
    n, height, width, _ = X.shape
    return X.reshape(n, height // side, side, width // side, side).mean(axis=(2, 4)).reshape(n, -1)


class Images(inputs.Rows):
    name, sample_noun, read_as_given = "images", "image", False

    @classmethod
    def holds(cls, X, windowing):
        return getattr(X, "ndim", 0) == 4

    @classmethod
    def indexable(cls, X):
        return X

    @classmethod
    def learn(cls, X, windowing, notices):
        side = X.shape[1] // 2
        table = learn_table(pooled(X, side), notices)
        return replace(table, schema=replace(table.schema, kinds={cls.name: {"side": side}}))

    def conform(self, X, notices, reader):
        side = self.schema.kinds[self.name]["side"]
        return conform_table(pooled(X, side), self.schema, notices, reader)


def images(n, rng):
    """Simulated: the class is the quarter that is brighter."""
    y = np.arange(n) % 4
    quarters = np.eye(4)[y].reshape(n, 2, 2).repeat(3, axis=1).repeat(3, axis=2)
    return (quarters + rng.normal(0, 0.5, quarters.shape))[..., None], y


def test_it_is_trained_saved_checked_explained_and_cross_validated(monkeypatch, rng, tmp_path):
    monkeypatch.setattr(inputs, "KINDS", [Images, *inputs.KINDS])
    (X, y), (new, truth) = images(120, rng), images(80, rng)
    model = MLPClassifier(effort="fast", random_state=0).fit(X, y)
    assert "120 images" in repr(model.validation_)
    model.save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert_array_equal(loaded.predict_proba(new), model.predict_proba(new))
    assert loaded.score(new, truth) > 0.9
    assert loaded.unusual(new).mean() < 0.2 < 0.9 < loaded.unusual(new + 5).mean()
    assert explain(loaded, new[:3]).values.shape == (3, 4, 4)
    assert cross_validate(MLPClassifier(4, solver="lbfgs"), X, y, cv=2).error < 0.1

    # An export would take the pooled values for the image, until the kind has a front stage.
    with pytest.raises(CeptronError, match="images cannot be exported"):
        loaded.export(tmp_path / "m.c")
    with pytest.raises(CeptronError, match="holds images, but the model was trained on rows"):
        MLPClassifier(2, solver="lbfgs").fit(pooled(X, 3), y).predict(new)
