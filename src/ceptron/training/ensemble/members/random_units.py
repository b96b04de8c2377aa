"""A hidden layer of fixed, random units on a spectrum's components, under a closed-form output.

Many rectified units act as the arc-cosine kernel, and hold no training row. See Cho and Saul
(2009), "Kernel Methods for Deep Learning".
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.primitives import Affine, Known, Node, joined
from ceptron.preprocessing.encoder import Encoder
from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.linear import MOST_OUTPUTS
from ceptron.training.ensemble.members.protocol import Fit
from ceptron.training.ensemble.members.ridge import RidgeSpec
from ceptron.training.linear.heads import Layer
from ceptron.training.linear.views import View, ViewStack

PRIOR, UNITS = 3.0, 512  # the units of each view
LEAST_ROWS, MOST_ROWS = 24, 1000  # fewer show no bend, and with more a trained network does as well


@dataclass(frozen=True, eq=False, kw_only=True)
class UnitSpec(RidgeSpec):
    """Ridge regression on each part of its encoder."""

    def _finished(self, fit: Fit, linear: Layer) -> Fit:
        """Keep only the views that have a say."""
        used = np.array([own.any() for own in np.split(linear[0], len(self.encoder.parts))])
        used[0] |= not used.any()
        first, *later = (network := fit.member.network).weights
        network = replace(network, weights=(first[used.repeat(UNITS)], *later))
        encoder = Encoder(*(self.encoder.parts[at] for at in np.flatnonzero(used)))
        return replace(fit, member=replace(fit.member, network=network), encoder=encoder)


def random_units(inputs: Inputs) -> Iterator[UnitSpec]:
    """Follow a response that bends, or that differs between kinds of sample."""
    rows, width, spectrum = inputs.linear_rows, inputs.target.width, inputs.spectrum
    if inputs.quick or width > MOST_OUTPUTS or not LEAST_ROWS <= inputs.n_rows <= MOST_ROWS:
        return
    cells = inputs.profile.table.cells(rows).astype(float, copy=False)
    rng, layers, known = np.random.default_rng(inputs.settings.seed), [], Known()
    whitened = spectrum.components
    for z in [joined(*whitened), *whitened[1:], *spectrum.scaled_components()]:
        values = z(cells, known)
        if spread := np.sqrt(values.var(axis=0).sum()):
            matrix = rng.normal(size=(z.width, UNITS)) / 2 ** np.round(np.log2(spread))
            matrix = matrix.astype(np.float16).astype(np.float32)  # which halves the file
            biases = rng.normal(size=UNITS) - values.mean(axis=0) @ matrix
            layers.append(Node(Affine(matrix, biases), z).apply("relu"))
    views = [View("random units", at * UNITS + np.arange(UNITS)) for at in range(len(layers))]
    if views:
        yield UnitSpec(
            name="random units",
            encoder=Encoder(*layers),
            table=inputs.profile.table,
            rows=rows,
            stacks=[ViewStack(views, pls=False)],
            prior=PRIOR,
            baseline=False,
            leaves_out=True,
        )
