"""Putting a network on the kernels."""

from typing import TYPE_CHECKING

from ceptron.features.target import Target
from ceptron.kernels.optimiser import CHUNK
from ceptron.model.network import Network

if TYPE_CHECKING:
    from ceptron.kernels.engine import Engine


def engine_for(network: Network, target: Target | None = None, chunk: int = CHUNK, loss: str | None = None) -> "Engine":
    """An engine that holds `network`. It needs the `target`, or at least a `loss`, to go beyond the forward pass."""
    from ceptron.kernels.engine import Engine  # this is what loads Numba

    loss, coding = (target.loss, target.coding) if target else (loss or "squared_error", (0.0, 1.0))
    knots, units = (network.curves.knots, network.curves.units) if network.curves else ((), 0)
    engine = Engine(
        network.sizes, network.activations, loss, coding=coding, chunk=chunk, knots=knots, curve_units=units
    )
    engine.write(network.flat())
    return engine
