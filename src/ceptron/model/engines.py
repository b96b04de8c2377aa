"""Putting a network on the kernels."""

from typing import TYPE_CHECKING

from ceptron.base.losses import EngineLoss
from ceptron.kernels.optimiser import CHUNK
from ceptron.model.network import Network
from ceptron.model.target import Target

if TYPE_CHECKING:
    from ceptron.kernels.engine import Engine

KERNEL_ROWS = 2048


def engine_for(
    network: Network,
    target: Target | None = None,
    chunk: int = CHUNK,
    loss: EngineLoss = "squared_error",
) -> "Engine":
    """Make an engine for `network`. Beyond the forward pass, it needs a `target` or a `loss`."""
    from ceptron.kernels.engine import Engine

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


def on_kernels(n_rows: int) -> bool:
    """Tell whether to predict by the kernels. For a few rows, they are not worth compiling."""
    from ceptron.kernels.library import is_compiled

    return n_rows >= KERNEL_ROWS or is_compiled()
