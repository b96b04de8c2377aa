"""Putting a network on the kernels."""

from typing import TYPE_CHECKING

import numpy as np

from ceptron.base.blocks import Block
from ceptron.base.losses import EngineLoss
from ceptron.kernels.optimiser import CHUNK, Optimiser
from ceptron.model.network import Network
from ceptron.model.target import Target

if TYPE_CHECKING:
    from ceptron.kernels.engine import Engine


def engine_for(
    network: Network,
    target: Target | None = None,
    chunk: int = CHUNK,
    loss: EngineLoss = "squared_error",
) -> "Engine":
    """Make an engine for `network`. Beyond the forward pass, it needs a `target` or a `loss`."""
    from ceptron.kernels.engine import Engine  # this is what loads Numba

    embedding = network.embedding
    engine = Engine(
        network.sizes,
        network.activations,
        target.loss if target else loss,
        loss_parameter=target.output_level if target else None,
        coding=target.coding if target else (0.0, 1.0),
        chunk=chunk,
        edge_counts=embedding.edge_counts if embedding else (),
        embedding_units=embedding.units if embedding else 0,
    )
    engine.write(network.flat())
    return engine


def load_kernels() -> None:
    """Compile the kernels now, or fetch them from the cache."""
    engine = engine_for(Network.zeros((1, 1), ("identity",)))
    engine.configure(Optimiser("adam", 0.1, 1))
    engine.train([Block.of(np.zeros((1, 1)), np.zeros((1, 1)))], 0)
