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
from ceptron.base.remedies import remedy
from ceptron.model.model import TrainState
from ceptron.model.network import Network


class Start(NamedTuple):
    """Where the training of a network begins."""

    network: Network
    state: TrainState


def derive_seed(seed: int, number: int) -> int:
    """Give the seed of one of several networks.

    The first keeps the user's, so more starts never give a worse fit.
    """
    return int(np.random.SeedSequence([seed, number]).generate_state(1)[0]) if number else seed


def check_size(sizes: Sequence[int]) -> None:
    """Refuse a network with too many weights."""
    advice = remedy("Use smaller hidden layers ({hidden_layer_sizes}) or fewer columns.")
    limits.enforce(count_parameters(sizes), limits.WEIGHTS, "weights in one network", advice)


def random_network(
    sizes: Sequence[int],
    activations: Sequence[Activation],
    rng: np.random.Generator,
    bound: Callable[[int, int], float],
) -> Network:
    """Draw weights and biases uniformly within ± bound(inputs, units)."""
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
    """Convert the user's starting values, which the argument `name` gave."""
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
        rule = f"{{{name}}} must be a list with one finite array of shape {shape} for each layer."
        raise CeptronError(remedy(rule), code="bad setting")
    return result


def with_given(
    network: Network, weights: list[np.ndarray] | None, biases: list[np.ndarray] | None
) -> Network:
    """Put the user's starting values in `network`.

    Weights given without biases start with biases of zero.
    """
    for name, given, own in (
        ("coef_init", weights, network.weights),
        ("intercept_init", biases, network.biases),
    ):
        shapes, needed = ([array.shape for array in arrays] for arrays in (given or own, own))
        if shapes != needed:
            rule = f"{{{name}}} has shapes {shapes}, but this network needs {needed}."
            raise CeptronError(remedy(rule), code="bad setting")
    fallback = network.biases if weights is None else map(np.zeros_like, network.biases)
    return replace(
        network, weights=tuple(weights or network.weights), biases=tuple(biases or fallback)
    )
