"""Simulated tables whose rows are not independent, and what the checks make of them."""

import numpy as np
import polars as pl
from scipy.signal import lfilter

from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.leakage import without_leaks


def checked(X, y, **per_row):
    data = learn_dataset(RawRows(X, y, **per_row), classify=np.asarray(y).dtype.kind in "bU")
    return without_leaks(data, columns=True)


def frame(x, **more):
    return pl.from_numpy(x, orient="row").with_columns(**more)


def repeats(rng, specimens=60, times=4, columns=8, scatter=0.1):
    """Shuffled rows, each one's specimen, and a coin flip for each specimen."""
    owners = rng.permutation(np.repeat(np.arange(specimens), times))
    x = rng.normal(size=(specimens, columns))[owners]
    flips = rng.permutation(specimens) % 2 == 1
    return x + rng.normal(0, scatter, x.shape), owners, flips[owners]


def wandering(rng, shape, memory=0.97):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=shape), axis=0)


def log(rng, rows=600):
    """A process whose inputs wander, as does a disturbance that none of them shows."""
    x = wandering(rng, (rows, 5))
    return x, x[:, 0] + np.sin(x[:, 1]) + 0.7 * wandering(rng, rows)


def parted(owners, folds):
    """The share of the held-out rows whose specimen was fitted too."""
    return np.concatenate([np.isin(owners[held], owners[fitted]) for fitted, held in folds]).mean()
