"""Ridge regression on the parts of a spectrum that matter: in bands, and by smooth relevances."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.linear import MOST_OUTPUTS
from ceptron.training.ensemble.members.ridge import RidgeSpec, spectrum_stacks
from ceptron.training.ensemble.spectrum import Spectrum
from ceptron.training.linear.relevance import relevances
from ceptron.training.linear.views import ViewStack

PRIOR = 10.0  # it chooses on every row, and so more surely than the stacking does
MOST_WORK = 1500  # rows x outputs; with more rows, little is gained by leaving channels out
RELEVANCE_WORK = 2e7  # bounds rows² x channels, and so the time of the relevances


@dataclass(frozen=True, eq=False, kw_only=True)
class BandSpec(RidgeSpec):
    """Its rows also choose views of their own, if it has the `spectrum`."""

    spectrum: Spectrum | None

    def _own_stacks(
        self, at: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> list[tuple[ViewStack, np.ndarray]]:
        if self.spectrum is None:
            return []
        treatments = [one for one in self.spectrum.treatments if one.for_networks]
        x = np.array([self.spectrum.treated[one][at] for one in treatments])
        scales = relevances(x, y, weights)
        views = map(self.spectrum.scaled_view, treatments, scales)
        return [(ViewStack(list(views), pls=False), x * scales[:, None])]


def bands(inputs: Inputs) -> Iterator[BandSpec]:
    """Leave out the channels that only add noise, which matters where rows are few."""
    spectrum, rows, width = inputs.spectrum, inputs.linear_rows, inputs.target.width
    if len(rows) * width > MOST_WORK or width > MOST_OUTPUTS or not spectrum.bands:
        return
    affordable = len(rows) ** 2 * len(spectrum.axis) <= RELEVANCE_WORK and not inputs.quick
    alone = not any(one.width for one in spectrum.others)
    yield BandSpec(
        name="bands",
        encoder=spectrum.linear_encoder,
        table=inputs.profile.table,
        rows=rows,
        stacks=spectrum_stacks(inputs, banded=True),
        spectrum=spectrum if affordable and alone else None,
        prior=PRIOR,
        baseline=False,
        leaves_out=True,
    )
