"""Putting a network on the kernels. Importing this loads Numba."""

from ceptron.features.target import Target
from ceptron.kernels.engine import CHUNK, Engine
from ceptron.model.network import Network


def engine_for(network: Network, target: Target | None = None, chunk: int = CHUNK) -> Engine:
    """An engine that holds `network`. It needs the `target` to compute a loss."""
    if target is None:
        engine = Engine(network.sizes, network.activations, chunk=chunk)
    else:
        engine = Engine(network.sizes, network.activations, target.loss, coding=target.coding, chunk=chunk)
    engine.write(network.flat())
    return engine
