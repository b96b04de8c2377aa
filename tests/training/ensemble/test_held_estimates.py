"""With few groups or later rows, no row is scored by stacking weights that it helped to choose."""

from dataclasses import replace

import numpy as np
import pytest

from ceptron import MLPRegressor
from ceptron.training.ensemble import fit


@pytest.mark.parametrize("given", ["groups", "times", None])
def test_a_rows_own_target_does_not_shape_its_estimate(given, rng, monkeypatch):
    calls, held_estimates = [], fit.held_estimates
    monkeypatch.setattr(
        fit, "held_estimates", lambda *own: calls.append(own) or held_estimates(*own)
    )
    X = rng.normal(size=(120, 3))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.3, 120)
    per_row = {given: np.arange(120) // 4} if given else {}
    MLPRegressor(effort="fast", random_state=0).fit(X, y, **per_row)
    stacked, model, seed = calls[-1]
    changed = stacked.held.all_y.copy()
    changed[stacked.held.rows[0]] += 10
    other = replace(stacked, held=replace(stacked.held, all_y=changed))
    before, after = (held_estimates(one, model, seed) for one in (stacked, other))
    assert before[0] == after[0]
    # The other parts do feel it. Independent rows keep the model's own weights.
    assert (before != after).any() == bool(given)
