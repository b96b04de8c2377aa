"""A small network that is trained slowly and briefly."""

from collections.abc import Iterator

from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.network import NetworkSpec


def gentle(inputs: Inputs) -> Iterator[NetworkSpec]:
    """Learn the little that a noisy table holds, which the other kinds would memorise."""
    yield NetworkSpec(
        inputs.layers(32, 32),
        inputs.epochs(11, 140),
        name="gentle",
        encoder=inputs.scaled,
        activation="relu",
        dropout=0,
        weight_decay=0.05,
        pace=0.5,
    ).obeying(inputs)
