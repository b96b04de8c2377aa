"""A network without any regularisation."""

from collections.abc import Iterator

from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.network import NetworkSpec


def by_heart(inputs: Inputs) -> Iterator[NetworkSpec]:
    """Memorise a truth table, which has no noise to resist."""
    width = 64 if inputs.n_rows <= 64 else 128  # which is enough for parity, the hardest
    yield NetworkSpec(
        (width, width),
        inputs.epochs(100, 300),
        name="by heart",
        encoder=inputs.scaled,
        activation="relu",
        dropout=0,
        weight_decay=0,
        pace=0.3,
    ).obeying(inputs)
