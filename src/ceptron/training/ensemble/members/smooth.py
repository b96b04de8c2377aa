"""Networks with SiLU units on the scaled numbers, or on what the user's steps give."""

from collections.abc import Iterator

from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.network import NetworkSpec


def smooth(inputs: Inputs) -> Iterator[NetworkSpec]:
    """Follow smooth functions of many columns at once."""
    hidden, epochs = inputs.layers(48, 32), inputs.epochs(11, 140)
    if inputs.quick:
        hidden, epochs = inputs.layers(48, 48), inputs.epochs(8, 120)
    yield NetworkSpec(
        hidden, epochs, name="smooth", encoder=inputs.plain, weight_decay=0.03, family="smooth"
    ).obeying(inputs)


def long_smooth(inputs: Inputs) -> Iterator[NetworkSpec]:
    """Train a deeper network for longer, where the smooth one does well."""
    hidden, epochs = inputs.layers(64, 48, 48, long=True), inputs.epochs(32, 400)
    if inputs.rewards_long_training:
        yield NetworkSpec(
            hidden,
            epochs,
            name="long smooth",
            encoder=inputs.plain,
            weight_decay=0.02,
            follows="smooth",
        ).obeying(inputs)


def as_told(inputs: Inputs) -> Iterator[NetworkSpec]:
    """Learn from the user's own preprocessing, with one large network in place of several kinds."""
    epochs = inputs.epochs(60, 800)
    yield NetworkSpec((128, 128), epochs, name="as told", encoder=inputs.plain).obeying(inputs)
