"""Simulated spectra, recordings and logs. Spectra are bands under a varying gain and baseline."""

import numpy as np
import polars as pl

AXIS = np.arange(1100, 1340, 2.0)
COARSE = AXIS[::3]  # much quicker to read and to fit, where the channels are not the point
CENTRES, WIDTH = np.array([1150, 1200, 1225, 1290]), 16


def amounts(rows, rng):
    return rng.uniform(0.5, 1.5, (rows, len(CENTRES)))


def measure(amounts, rng=None, axis=AXIS, shift=0.0, scatter=0.05, noise=3e-4):
    """Without `rng`, there is neither scatter nor noise."""
    spectra = amounts @ np.exp(-0.5 * np.square((axis + shift - CENTRES[:, None]) / WIDTH))
    if rng is None:
        return spectra
    gain, offset = rng.normal([1, 0], scatter, (len(amounts), 2)).T
    return gain[:, None] * spectra + offset[:, None] + rng.normal(0, noise, spectra.shape)


def share(amounts):
    """A target that the gain does not change."""
    return amounts[:, 1] / amounts.sum(axis=1)


def framed(spectra, axis=AXIS, spelling="{:g}"):
    return pl.DataFrame(spectra, [spelling.format(place) for place in axis], orient="row")


def rmse(predicted, y):
    return np.sqrt(np.mean(np.square(predicted - y)))


def motifs(n, rng, length=80, sensors=2):
    """Noise with a brief peak, dip or swing in the last sensor. Also its class, and its start."""
    shapes = {"peak": np.hanning(10), "dip": -np.hanning(10), "swing": np.sin(np.arange(10) * 1.4)}
    X, y = rng.normal(0, 0.25, (n, length, sensors)), np.resize(list(shapes), n)
    starts = rng.integers(5, length - 15, n)
    for x, name, start in zip(X, y, starts, strict=True):
        x[start : start + 10, -1] += 2 * shapes[name]
    return X + 5, y, starts


def plant(n, rng, delay=4):
    """A log with a clock, and a target that follows the feed some rows later."""
    feed, heat = rng.normal(size=(2, n))
    table = pl.DataFrame({"time": 60.0 * np.arange(n), "feed": 50 + feed, "heat": 80 + heat})
    return table, np.roll(feed, delay) + 0.5 * heat + rng.normal(0, 0.05, n)
