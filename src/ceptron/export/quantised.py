"""Weights in 8 bits. A model keeps them as floats, so that it answers exactly as its C does."""

from dataclasses import replace

import numpy as np

from ceptron.model.network import Network

LEVELS = 127  # the greatest signed byte
LEAST_UNITS = 8  # in a narrower layer, each input's unit would take up the saving


def _rounded(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    units = (np.abs(matrix).max(axis=1) / LEVELS).astype(np.float32)
    return np.round(matrix / np.where(units > 0, units, 1)[:, None]).astype(np.int8), units


def as_bytes(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Split weights into whole numbers and a unit for each input, if they are such products."""
    if matrix.dtype != np.float32 or matrix.shape[1] < LEAST_UNITS or not matrix.any():
        return None
    whole, units = _rounded(matrix)
    exact = np.allclose(whole * units[:, None], matrix, rtol=1e-6, atol=0)
    return (whole, units) if exact else None


def quantised(network: Network) -> Network:
    """Round the weights of every layer that is wide enough to 8 bits."""
    weights = []
    for matrix in network.weights:
        whole, units = _rounded(matrix)
        weights.append(whole * units[:, None] if matrix.shape[1] >= LEAST_UNITS else matrix)
    return replace(network, weights=tuple(weights))


def stored_like(network: Network, earlier: Network) -> Network:
    """Round a network to 8 bits if the `earlier` one was, so that it still fits its chip."""
    return quantised(network) if any(map(as_bytes, earlier.weights)) else network
