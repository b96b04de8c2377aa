"""Putting a network on the kernels."""

from typing import TYPE_CHECKING

import numpy as np

from ceptron.base.blocks import Block
from ceptron.kernels.optimiser import CHUNK, Optimiser
from ceptron.model.network import Network
from ceptron.model.target import Target

if TYPE_CHECKING:
    from ceptron.kernels.engine import Engine


def engine_for(
    network: Network, target: Target | None = None, chunk: int = CHUNK, loss: str | None = None
) -> "Engine":
    """An engine that holds `network`.

    It needs the `target`, or at least a `loss`, to go beyond the forward pass.
    """
    from ceptron.kernels.engine import Engine  # this is what loads Numba

    loss, coding = (target.loss, target.coding) if target else (loss or "squared_error", (0.0, 1.0))
    knots, units = (network.curves.knots, network.curves.units) if network.curves else ((), 0)
    engine = Engine(
        network.sizes,
        network.activations,
        loss,
        coding=coding,
        chunk=chunk,
        knots=knots,
        curve_units=units,
    )
    engine.write(network.flat())
    return engine


def load_kernels() -> None:
    """Compile the kernels now, or fetch them from the cache."""
    engine = engine_for(Network.zeros((1, 1), ("identity",)))
    engine.configure(Optimiser("adam", 0.1, 1))
    engine.train([Block.of(np.zeros((1, 1)), np.zeros((1, 1)))], 0)
