import numpy as np
import pytest

from ceptron.training import splits
from ceptron.training.data import learn_data


@pytest.mark.parametrize("seed", range(30))
def test_inner_splits_honour_groups_and_times(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(20, 200))
    specimen = rng.integers(0, rng.integers(3, 40), n)
    groups, times = [
        (specimen, None),
        (None, specimen),
        (specimen, specimen + rng.integers(0, 2, n) / 2),
    ][seed % 3]
    data = learn_data(rng.normal(size=(n, 2)), np.arange(n) % 3, True, None, groups, times)
    for fitted, held in [*splits.folds(data, 5, seed), splits.hold_out(data, 0.1, seed)]:
        assert len(fitted)
        assert len(held)
        assert not set(specimen[fitted]) & set(specimen[held])
        assert times is None or times[fitted].max() < times[held].min()
