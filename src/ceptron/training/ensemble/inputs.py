"""What the members of one table are made from: its encoders, each fitted when first needed."""

from collections.abc import Sequence

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.integers import ceil_div, round_up
from ceptron.data.channels import recognised_channels
from ceptron.data.profile import Profile, evenly
from ceptron.preprocessing.columns import (
    bin_positions,
    fit_features,
    indicators,
    network_inputs,
    read_channels,
    varied_columns,
)
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.primitives import Node
from ceptron.preprocessing.scalers import RobustScaler, StandardScaler
from ceptron.preprocessing.step import Features, Step
from ceptron.preprocessing.whiten import PrincipalComponents
from ceptron.training.ensemble.spectrum import Spectrum

MOST_COMPONENTS = 128
VECTOR = 16  # units or rows; the widest processors take no less time for fewer
LONG_SPECTRUM, FEW_OTHERS = 100, 32  # columns
LINEAR_CELLS, LINEAR_ROWS = 4_000_000, 20_000


class Inputs:
    def __init__(
        self,
        profile: Profile,
        n_rows: int,
        steps: Sequence[Step] | None = None,
        statistics: Sequence[Node] = (),
        outputs: int = 1,
    ) -> None:
        self.profile, self.n_rows, self.steps, self.outputs = profile, n_rows, steps, outputs
        most = 64 if n_rows < 20_000 else 128 if n_rows < 200_000 else 256
        self.batch_size = min(round_up(n_rows // 20 + 1, VECTOR), most)
        self.statistics = statistics
        self.axis = recognised_channels(profile) if steps is None else read_channels(profile, steps)
        self.recordings = profile.schema.recordings is not None and steps is None  # to choose among
        self.indicators = [*indicators(profile, statistics, self.axis), *statistics]

    @cached_property
    def robust(self) -> Features:
        return Features.of(self.profile).then(RobustScaler())

    @cached_property
    def standard(self) -> Features:
        return Features.of(self.profile).then(StandardScaler())

    @cached_property
    def stepped(self) -> Features:
        """After the user's steps."""
        return fit_features(self.profile, self.steps or ())

    @cached_property
    def spectrum(self) -> Spectrum | None:
        if self.steps is None:
            features = Features.of(self.profile, spectrum=self.axis)
        else:
            features = self.stepped
        if features.channels is None:
            return None
        return Spectrum(features, self.indicators, self.linear_rows, self.steps is None)

    @cached_property
    def only_spectra(self) -> bool:
        """Whether the table is a long spectrum in few rows, with few other columns beside it."""
        if self.spectrum is None:
            return False
        channels, others = len(self.spectrum.axis), sum(one.width for one in self.spectrum.others)
        return channels >= max(LONG_SPECTRUM, self.n_rows / 3) and others <= FEW_OTHERS

    @cached_property
    def varied(self) -> np.ndarray:
        return varied_columns(self.profile)

    @cached_property
    def scaled(self) -> Encoder:
        return Encoder(self.robust.x, *self.indicators)

    def binned(self, bins: int) -> Encoder:
        return Encoder(bin_positions(self.profile, self.varied, bins), *self.scaled.parts)

    @cached_property
    def plain(self) -> Encoder:
        """The user's steps; or the scaled numbers beside their whitened principal components."""
        if self.steps is not None:
            return Encoder(*network_inputs(self.stepped, self.steps), *self.indicators)
        if self.robust.x.width < 2:
            return self.scaled
        whitened = PrincipalComponents(self.robust).whitened(MOST_COMPONENTS, floor=0.1)
        return Encoder(self.robust.x, whitened, *self.indicators)

    @cached_property
    def leading_components(self) -> Encoder | None:
        """The directions above the noise, whitened. The signal may lie in weak ones."""
        n_rows = len(self.profile.rows)
        if len(self.varied) < 16 or n_rows >= 20 * len(self.varied):
            return None
        components = PrincipalComponents(self.standard)
        if not len(components.variances):
            return None
        # Noise alone spreads its eigenvalues up to a few times their median.
        signals = np.count_nonzero(components.variances > 6 * np.median(components.variances))
        kept = min(int(signals), n_rows // 6, 24)
        return Encoder(components.whitened(kept), *self.indicators) if kept else None

    @cached_property
    def linear_rows(self) -> np.ndarray:
        """Those on which linear models are solved: all, unless the table is large."""
        width = self.profile.width + sum(part.width for part in self.indicators)
        return evenly(self.profile.rows, int(np.clip(LINEAR_CELLS // width, 200, LINEAR_ROWS)))

    def layers(self, *units: int) -> tuple[int, ...]:
        """Wider if there are many outputs, since each needs units of its own."""
        growth = np.clip(np.sqrt(self.outputs / 3), 1, 2)
        return tuple(VECTOR * round(growth * own / VECTOR) for own in units)

    def epochs(self, usual: int, least_steps: int) -> int:
        fewer = min(1, (12_000 / self.n_rows) ** 0.7)  # work still grows with the rows, but slowly
        steps_per_epoch = max(1, ceil_div(self.n_rows * 5 // 6, self.batch_size))
        return max(round(usual * fewer), 2, ceil_div(least_steps, steps_per_epoch))
