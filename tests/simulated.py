"""Simulated spectra: overlapping bands, under a gain and a baseline that differ in every row."""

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
