"""A network on the principal components that stand above the noise."""

from collections.abc import Iterator

from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.network import NetworkSpec


def components(inputs: Inputs) -> Iterator[NetworkSpec]:
    """Find a signal that lies in weak directions of a wide table."""
    if inputs.leading_components is not None:
        yield NetworkSpec(
            (32,),
            inputs.epochs(70, 1400),
            name="components",
            encoder=inputs.leading_components,
            activation="squareplus",
            dropout=0,
            weight_decay=0.003,
            prior=0.25,
        ).obeying(inputs)
