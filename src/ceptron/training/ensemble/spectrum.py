"""A spectrum as the default's members see it: under several pre-treatments, whole and in bands.

A filter is a matrix, so it folds into whatever comes next. A model therefore holds only the
spectrum as it is and after SNV, however many filters were tried.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.primitives import Affine, Filter, Node
from ceptron.data.axis import Axis
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.pretreatment import centred, other_numbers
from ceptron.preprocessing.savgol import SavitzkyGolay
from ceptron.preprocessing.scalers import RobustScaler, StandardScaler
from ceptron.preprocessing.scatter import SNV
from ceptron.preprocessing.step import Features
from ceptron.preprocessing.whiten import eigenpairs
from ceptron.training.ensemble.votes import Vote, ranked
from ceptron.training.linear.views import View, principal_axes

WINDOW = 15  # channels of a derivative, which smooths over them
BAND_PARTS = (2, 6)  # a band is a half or a sixth of the axis, and overlaps the next by half
LEAST_BAND = 10  # channels; bounds how finely a short spectrum is cut
BAND_COMPONENTS, NETWORK_COMPONENTS = 24, 30  # bound a band's time, and a network's inputs
LONG_SPECTRUM, FEW_OTHERS = 100, 32  # bound the channels and the other inputs of a lone spectrum


@dataclass(frozen=True, eq=False)
class Treatment:
    """A pre-treatment: a filter on the spectrum as it is, or on its SNV."""

    name: str  # as the command spells its steps
    source: int  # among `Spectrum.sources`
    filter: Filter
    for_networks: bool = True

    def folded(self, axes: np.ndarray, band: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """Give the source's channels, and loadings on them that equal `axes` on a treated band."""
        from scipy.sparse import csr_array

        windows, weights = self.filter.windows[band], self.filter.weights[band]
        channels = np.arange(windows.min(), windows.max() + 1)
        row_starts = np.arange(len(windows) + 1) * windows.shape[1]
        matrix = csr_array((weights.ravel(), windows.ravel() - channels[0], row_starts))
        return channels, matrix.T @ axes


class Spectrum:
    """A table's spectrum. Without `choose`, the user's steps have treated it already."""

    def __init__(
        self, features: Features, indicators: Sequence[Node], rows: np.ndarray, choose: bool
    ) -> None:
        assert features.channels is not None
        self.features, self.indicators, self.choose = features, indicators, choose
        self.axis, places = features.channels.axis, features.channels.places
        self.sources = [features.x.take(places)]
        if choose:
            self.sources.append(SNV()._treat(self.sources[0], features))
        self.sources = [centred(source, features.training) for source in self.sources]
        cells = features.training.table.cells(rows).astype(float, copy=False)
        self._samples = [source(cells) for source in self.sources]
        self._components: dict[Treatment, tuple[np.ndarray, np.ndarray]] = {}

    def dominates(self, n_rows: int) -> bool:
        """Tell whether it is long beside the table's rows, and has few other inputs beside it."""
        long = len(self.axis) >= max(LONG_SPECTRUM, n_rows / 3)
        return long and sum(one.width for one in self.others) <= FEW_OTHERS

    @cached_property
    def treatments(self) -> list[Treatment]:
        """The pre-treatments to choose among."""
        width = len(self.axis)
        as_it_is = Filter(np.arange(width), np.ones((width, 1)))
        if not self.choose:
            return [Treatment("as told", 0, as_it_is)]
        window = int(np.clip(width // 6 | 1, 5, WINDOW))
        treatments = []
        for source, names in enumerate([[], ["snv"]]):
            treatments.append(Treatment(",".join(names) or "none", source, as_it_is))
            for order in (1, 2):
                name = ",".join([*names, f"savgol:{window}:2:{order}"])
                derivative = SavitzkyGolay(window, 2, order)._filter(width)
                treatments.append(Treatment(name, source, derivative, for_networks=order == 1))
        return treatments

    @cached_property
    def treated(self) -> dict[Treatment, np.ndarray]:
        return {one: one.filter(self._samples[one.source]) for one in self.treatments}

    def _eigenpairs(self, treatment: Treatment) -> tuple[np.ndarray, np.ndarray]:
        if treatment not in self._components:
            x = self.treated[treatment]
            self._components[treatment] = eigenpairs((x - x.mean(axis=0)) / np.sqrt(len(x)))
        return self._components[treatment]

    @cached_property
    def linear_encoder(self) -> Encoder:
        """The encoder of the linear member, with the sources first, as the views expect."""
        others = other_numbers(self.features, StandardScaler())
        return Encoder(*self.sources, *others, *self.indicators)

    def whole_views(self, most: int) -> list[View]:
        """View the leading components of the whole spectrum under each pre-treatment."""
        return [self._view(one, self._eigenpairs(one)[1][:, :most]) for one in self.treatments]

    def standard_view(self, most: int) -> View:
        """View each channel at unit variance, which magnifies quiet noise but tames loud noise."""
        x = self._samples[0]
        scale = np.divide(
            1, spread := x.std(axis=0), out=np.zeros(len(spread)), where=spread > 1e-9
        )
        loadings = scale[:, None] * principal_axes(x * scale, most) / np.sqrt(len(scale))
        return View("standard", np.arange(len(scale)), loadings)

    def band_views(self) -> list[View]:
        """View the leading components of each band under each pre-treatment."""
        return [
            self._view(one, principal_axes(x[:, band], BAND_COMPONENTS), band)
            for one, x in self.treated.items()
            for band in self.bands
        ]

    @cached_property
    def bands(self) -> list[slice]:
        width, found = len(self.axis), list[slice]()
        for parts in BAND_PARTS:
            if width // parts >= LEAST_BAND:
                edges = np.linspace(0, width, 2 * parts + 1).astype(int)
                found += map(slice, edges[:-2], edges[2:])
        return found

    def scaled_view(self, treatment: Treatment, scales: np.ndarray) -> View:
        """View every treated channel, times its scale. Its band is that of the greatest scales."""
        from scipy.sparse import diags_array

        channels, loadings = treatment.folded(diags_array(scales))
        band = max(self.bands[::-1], key=lambda own: np.square(scales[own]).mean())
        inputs = treatment.source * len(self.axis) + channels
        return View(treatment.name, inputs, loadings, (band.start, band.stop))

    def _view(self, treatment: Treatment, axes: np.ndarray, band: slice | None = None) -> View:
        """Make a view with a total variance of 1, like any one column that stands beside it."""
        within = band or slice(None)
        spread = np.sqrt(self.treated[treatment][:, within].var(axis=0).sum())
        channels, loadings = treatment.folded(axes / (spread or 1), within)
        inputs = treatment.source * len(self.axis) + channels
        return View(treatment.name, inputs, loadings, band and (band.start, band.stop))

    def scaled_components(self) -> Iterator[Node]:
        """Yield the leading components under each pre-treatment, of channels at unit variance."""
        for treatment, x in self.treated.items():
            spread = x.std(axis=0)
            scale = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 1e-9)
            axes = scale[:, None] * principal_axes(x * scale, NETWORK_COMPONENTS)
            matrix = treatment.folded(axes)[1].astype(np.float32)
            yield Node(Affine(matrix, np.zeros(matrix.shape[1])), self.sources[treatment.source])

    @cached_property
    def components(self) -> list[Node]:
        """Give the leading principal components under each pre-treatment, for a network.

        The first three are evened out. Whitening the weaker ones too would magnify their noise.
        """
        count, parts = int(np.clip(len(self._samples[0]) // 3, 1, NETWORK_COMPONENTS)), []
        for at, source in enumerate(self.sources):
            matrices = [np.zeros((source.width, 0))]
            for treatment in self.treatments:
                variances, axes = self._eigenpairs(treatment)
                if treatment.source == at and treatment.for_networks and len(variances):
                    scale = np.sqrt(variances + variances[:3][-1])[:count]
                    matrices.append(treatment.folded(axes[:, :count] / scale)[1])
            matrix = np.hstack(matrices, dtype=np.float32)  # it is most of the model's file
            parts.append(Node(Affine(matrix, np.zeros(matrix.shape[1])), source))
        return parts

    @cached_property
    def others(self) -> list[Node]:
        """The inputs of a network besides the spectrum."""
        return [*other_numbers(self.features, RobustScaler()), *self.indicators]


def describe_spectrum(axis: Axis, votes: list[Vote]) -> dict[str, object]:
    """Give `settings_["spectrum"]`: the axis, the pre-treatments and the best band."""
    found: dict[str, object] = {
        "channels": len(axis),
        "axis": (axis.positions[0], axis.positions[-1]),
    }
    treatments, bands = defaultdict[str, float](float), defaultdict[tuple[int, int], float](float)
    chosen = [one for one in votes if one.name == "bands"] or [one for one in votes if one.baseline]
    for choice, share in (pair for one in chosen for pair in one.choices.items()):
        treatments[choice.name] += share
        bands[choice.band or (0, len(axis))] += share
    if bands:
        first, end = max(bands, key=bands.__getitem__)
        found["pretreatments"] = ranked(treatments)
        found["band"] = axis.positions[first], axis.positions[end - 1]
    return {"spectrum": found}
