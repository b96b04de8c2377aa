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


@pytest.mark.parametrize("seed", range(10))
def test_a_rare_class_in_mixed_groups_reaches_every_fold(seed):
    rng = np.random.default_rng(seed)
    groups, y = np.arange(400) // 10, rng.integers(0, 2, 400)
    for group in rng.choice(40, 10, replace=False):
        y[10 * group + 5 : 10 * group + 8] = 2
    data = learn_dataset(RawRows(np.zeros((400, 1)), y, groups=groups), classify=True)
    for fold in splits.folds(data, 5, seed):
        assert 3 <= np.sum(y[fold.held] == 2) <= 9
        assert 70 <= len(fold.held) <= 90
