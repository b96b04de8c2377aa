"""The losses in float64, from their definitions, and gradients by finite differences."""

from itertools import pairwise

import numpy as np
from scipy.special import xlogy

from ceptron.base.activations import ACTIVATIONS
from ceptron.model.network import Network


def random_network(rng, sizes, activations, scale=1.0):
    network = Network.zeros(sizes, activations)
    spread = np.concatenate([np.full((p + 1) * q, scale / np.sqrt(p)) for p, q in pairwise(sizes)])
    return network.with_flat(
        (rng.normal(size=network.n_parameters) * spread).astype(np.float32).astype(float)
    )


def log_loss(y, t, output):
    if output == "softmax":
        return -t * np.log(y)
    if output == "tanh":
        y, t = (y + 1) / 2, (t + 1) / 2
    return -t * np.log(y) - (1 - t) * np.log(1 - y)


def huber(y, t, threshold=1.0):
    error = np.abs(y - t)
    return np.where(error < threshold, error**2 / 2, threshold * (error - threshold / 2))


# Each takes the outputs and the targets, and then any parameter of its own.
POINTWISE = {
    "squared_error": lambda y, t: (y - t) ** 2 / 2,
    "absolute_error": lambda y, t: np.abs(y - t),
    "huber": huber,
    "poisson": lambda y, t: xlogy(t, t / y) - t + y,
    "quantile": lambda y, t, level=0.5: np.where(t > y, level * (t - y), (1 - level) * (y - t)),
    "injected": lambda y, t: t * y,
}


def _mean_loss(y, output, t, loss, sample_weight=None, *parameter):
    cells = log_loss(y, t, output) if loss == "log_loss" else POINTWISE[loss](y, t, *parameter)
    return np.average(np.nansum(cells, axis=-1), axis=-1, weights=sample_weight)


def mean_loss(network, x, *arguments):
    """The arguments are the targets, the loss, and any weights of the rows and parameter."""
    output = network.activations[-1]
    return _mean_loss(ACTIVATIONS[output](network.forward(x)), output, *arguments)


def differences(function, point, step=1e-6):
    return np.array(
        [
            (function(point + d) - function(point - d)) / (2 * step)
            for d in step * np.eye(len(point))
        ]
    )


def _outputs(network, flats, x):
    """Networks x rows x outputs, for the network with each row of `flats` as its parameters."""
    y, at = np.asarray(x, float), 0
    if network.embedding:
        y = np.stack([network.with_flat(flat).embedding(y) for flat in flats])
    for (p, q), name in zip(pairwise(network.sizes), network.activations, strict=True):
        layer = flats[:, at : (at := at + (p + 1) * q)].reshape(-1, p + 1, q)
        z = y @ layer[:, :-1] + layer[:, -1:]
        y = ACTIVATIONS[name](z.reshape(-1, q)).reshape(z.shape)
    return y


def gradient(network, x, *arguments, step=1e-6):
    """Of `mean_loss` with the same arguments: its `differences`, many parameters at a time."""
    flat, output, slopes = network.flat(), network.activations[-1], []
    for first in range(0, len(flat), 64):
        steps = step * np.eye(min(64, len(flat) - first), len(flat), first)
        above, below = (
            _mean_loss(_outputs(network, flats, x), output, *arguments)
            for flats in (flat + steps, flat - steps)
        )
        slopes.append((above - below) / (2 * step))
    return np.concatenate(slopes)


# scikit-learn's checks that we cannot pass. test_reported_cases.py has our own test of weights.
EXEMPT = {
    f"check_sample_weight_equivalence_on_{kind}_data": "needs a relative tolerance of 1e-7"
    for kind in ("dense", "sparse")
}
