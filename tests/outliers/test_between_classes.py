"""A class that training never met, on simulated rows."""

import numpy as np
import pytest

from ceptron import MLPClassifier, MLPRegressor, load

pytestmark = pytest.mark.filterwarnings("ignore::ceptron.CeptronWarning")


def test_a_new_class_between_two_known_ones_is_unusual(rng, tmp_path):
    """It lies about as far from either as their own stragglers do."""
    centres, y = 3 * rng.normal(size=(5, 12)), np.arange(1500) % 5

    def drawn(at):
        return at + rng.normal(size=at.shape) * rng.lognormal(0, 0.35, (len(at), 1))

    X, between = drawn(centres[y]), drawn(np.tile(centres[:2].mean(axis=0), (300, 1)))
    MLPClassifier(effort="fast", random_state=0).fit(X, y).save(tmp_path / "m")
    model, classless = load(tmp_path / "m"), MLPRegressor(effort="fast", random_state=0).fit(X, y)
    assert model.unusual(between).mean() > 1.5 * classless.unusual(between).mean() > 0.1
    assert model.unusual(drawn(centres[y])).mean() < 0.08
    assert model.unusual(3 * centres).all()  # though each is then far nearer to one class
