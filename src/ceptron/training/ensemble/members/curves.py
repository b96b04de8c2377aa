"""Networks that see each number through a learned piecewise-linear embedding, a "curve"."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.network import NetworkSpec

MOST_EMBEDDED = 256  # columns; a wider table is left to the smooth members
ROWS_PER_BIN = 16  # so that no piece of a curve rests on a row or two


def coarse_curves(inputs: Inputs) -> Iterator[NetworkSpec]:
    """Follow each column's own shape."""
    hidden, epochs = inputs.layers(32, 32), inputs.epochs(20, 270)
    if inputs.quick:  # with no long kind to follow it, width serves better than time
        hidden, epochs = inputs.layers(48, 32), inputs.epochs(14, 240)
    return _curves(inputs, 24, name="coarse curves", hidden=hidden, epochs=epochs)


def fine_curves(inputs: Inputs) -> Iterator[NetworkSpec]:
    """Find sharp steps in a few columns, as boosted trees do."""
    hidden, epochs = inputs.layers(48, 32), inputs.epochs(10, 125)
    sharp = {"activation": "relu", "embedding_pace": 8.0}
    return _curves(inputs, 192, name="fine curves", hidden=hidden, epochs=epochs, **sharp)


def long_curves(inputs: Inputs) -> Iterator[NetworkSpec]:
    """Train for longer where curves do well, since there is little noise there."""
    hidden, epochs = inputs.layers(64, 48, long=True), inputs.epochs(48, 660)
    own = {"embedding_units": 4 if len(inputs.varied) <= 16 else 2, "follows": "curves"}
    if inputs.rewards_long_training:
        yield from _curves(inputs, 48, name="long curves", hidden=hidden, epochs=epochs, **own)


def _curves(inputs: Inputs, most_bins: int, **own: Any) -> Iterator[NetworkSpec]:
    if 0 < len(inputs.varied) <= MOST_EMBEDDED:
        encoder = inputs.binned(int(np.clip(inputs.n_rows // ROWS_PER_BIN, 3, most_bins)))
        own = {"embedding_units": 2, "embedding_pace": 3.0} | own
        yield NetworkSpec(encoder=encoder, family="curves", dropout=0, **own).obeying(inputs)
