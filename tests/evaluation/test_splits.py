import numpy as np
import pytest

from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.evaluation import splits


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
    data = learn_dataset(
        RawRows(rng.normal(size=(n, 2)), np.arange(n) % 3, None, groups, times), True
    )
    for fitted, held in [*splits.folds(data, 5, seed), splits.hold_out(data, 0.1, seed)]:
        assert len(fitted)
        assert len(held)
        assert not set(specimen[fitted]) & set(specimen[held])
        assert times is None or times[fitted].max() < times[held].min()
