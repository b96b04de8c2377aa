"""Starting weights."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ceptron.base import limits
from ceptron.base.activations import Activation
from ceptron.base.errors import CeptronError
from ceptron.base.limits import count_parameters
from ceptron.model.model import TrainState
from ceptron.model.network import Network


class Start(NamedTuple):
    network: Network
    state: TrainState


def derive_seed(seed: int, number: int) -> int:
    """The seed of one of several networks.

    The first keeps the user's, so more starts never give a worse fit.
    """
    return int(np.random.SeedSequence([seed, number]).generate_state(1)[0]) if number else seed


def check_size(sizes: Sequence[int]) -> None:
    limits.enforce(
        count_parameters(sizes),
        limits.WEIGHTS,
        "weights in one network",
        "Use smaller hidden layers or fewer columns.",
    )


def random_network(
    sizes: Sequence[int],
    activations: Sequence[Activation],
    rng: np.random.Generator,
    bound: Callable[[int, int], float],
) -> Network:
    """Weights and biases drawn uniformly within ± bound(inputs, units)."""
    check_size(sizes)
    layers = [
        (rng.random((inputs + 1, units), np.float32) * 2 - 1) * np.float32(bound(inputs, units))
        for inputs, units in pairwise(sizes)
    ]
    return Network(
        tuple(layer[:-1] for layer in layers),
        tuple(layer[-1] for layer in layers),
        tuple(activations),
    )


def given_arrays(
    name: str, arrays: Iterable[ArrayLike] | None, dimensions: int
) -> list[np.ndarray] | None:
    if arrays is None:
        return None
    try:
        result = [np.array(array, np.float32, ndmin=1) for array in arrays]
    except (TypeError, ValueError):
        result = []
    if not result or any(
        array.ndim != dimensions or not np.isfinite(array).all() for array in result
    ):
        shape = "(inputs, units)" if dimensions == 2 else "(units,)"
        raise CeptronError(
            f"{name} must be a list with one finite array of shape {shape} for each layer."
        )
    return result


def with_given(
    network: Network, weights: list[np.ndarray] | None, biases: list[np.ndarray] | None
) -> Network:
    """`network` with the user's starting values.

    Weights given without biases start with biases of zero.
    """
    for name, given, own in (
        ("coef_init", weights, network.weights),
        ("intercept_init", biases, network.biases),
    ):
        if given is not None and [array.shape for array in given] != [array.shape for array in own]:
            raise CeptronError(
                f"{name} has shapes {[array.shape for array in given]}, but this network needs "
                f"{[array.shape for array in own]}."
            )
    fallback = network.biases if weights is None else map(np.zeros_like, network.biases)
    return replace(
        network, weights=tuple(weights or network.weights), biases=tuple(biases or fallback)
    )
