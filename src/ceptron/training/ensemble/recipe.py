"""The default recipe: which members a table gets, and how large and how many.

docs/recipe.md has the evidence. Every rule depends only on the table's size and on statistics that
any table has. A kind of member is one function here, listed in `RECIPE`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ceptron.base.activations import Activation
from ceptron.base.caching import cached_property
from ceptron.base.integers import ceil_div
from ceptron.base.limits import count_parameters
from ceptron.data.profile import Profile
from ceptron.preprocessing.columns import bin_positions, fit_encoder, indicators, varied_columns
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.scalers import RobustScaler, StandardScaler
from ceptron.preprocessing.step import Features, Step
from ceptron.preprocessing.whiten import PrincipalComponents
from ceptron.training.ensemble.members import MemberSpec
from ceptron.training.settings import Settings, layer_activations

WIDTH = 96
MOST_EMBEDDED = 256  # columns; a wider table is left to the smooth members
MOST_COMPONENTS = 128
WEIGHT_VISITS_PER_SECOND = 5e9  # weights x rows: a cautious speed of one thread


class Inputs:
    """What the members of one table are made from."""

    def __init__(self, profile: Profile, n_rows: int, steps: Sequence[Step] | None = None) -> None:
        self.profile, self.n_rows, self.steps = profile, n_rows, steps
        self.batch_size = int(np.clip(n_rows // 10, 16, 128 if n_rows < 200_000 else 256))
        self.indicators = indicators(profile)

    @cached_property
    def robust(self) -> Features:
        return Features.of(self.profile).then(RobustScaler())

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
            return fit_encoder(self.profile, self.steps)
        if self.robust.x.width < 2:
            return self.scaled
        whitened = PrincipalComponents(self.robust).whitened(MOST_COMPONENTS, floor=0.1)
        return Encoder(self.robust.x, whitened, *self.indicators)

    @cached_property
    def leading_components(self) -> Encoder | None:
        """The directions above the noise, whitened. A spectrum's signal may lie in weak ones."""
        n_rows = len(self.profile.rows)
        if len(self.varied) < 16 or n_rows >= 20 * len(self.varied):
            return None
        components = PrincipalComponents(Features.of(self.profile).then(StandardScaler()))
        if not len(components.variances):
            return None
        # Noise alone spreads its eigenvalues up to a few times their median.
        signals = np.count_nonzero(components.variances > 6 * np.median(components.variances))
        kept = min(int(signals), n_rows // 6, 24)
        return Encoder(components.whitened(kept), *self.indicators) if kept else None

    def epochs(self, usual: int, least_steps: int) -> int:
        fewer = min(1, (12_000 / self.n_rows) ** 0.7)  # work still grows with the rows, but slowly
        steps_per_epoch = max(1, ceil_div(self.n_rows * 5 // 6, self.batch_size))
        return max(round(usual * fewer), 2, ceil_div(least_steps, steps_per_epoch))


def fine_embedding(inputs: Inputs) -> MemberSpec | None:
    bins = int(np.clip(inputs.n_rows // 16, 4, 192))
    return _embedded(inputs, "fine curves", bins, "relu", inputs.epochs(40, 600), pace=8.0)


def coarse_embedding(inputs: Inputs) -> MemberSpec | None:
    bins = int(np.clip(inputs.n_rows // 24, 3, 12))
    return _embedded(inputs, "coarse curves", bins, "silu", inputs.epochs(50, 600), pace=3.0)


def _embedded(
    inputs: Inputs, name: str, bins: int, activation: Activation, epochs: int, pace: float
) -> MemberSpec | None:
    if not 0 < len(inputs.varied) <= MOST_EMBEDDED:
        return None
    spec = MemberSpec(name, inputs.binned(bins), (WIDTH, WIDTH), activation, epochs)
    return replace(spec, embedding_units=4 if len(inputs.varied) <= 32 else 2, embedding_pace=pace)


def smooth(inputs: Inputs) -> MemberSpec:
    hidden = (WIDTH, WIDTH) if inputs.n_rows < 2000 else (128, 128, 128)
    return MemberSpec("smooth", inputs.plain, hidden, "silu", inputs.epochs(36, 400), prior=0.4)


def gentle(inputs: Inputs) -> MemberSpec | None:
    """The others memorise a noisy table, unless it is large."""
    if inputs.n_rows >= 25_000:
        return None
    spec = MemberSpec("gentle", inputs.scaled, (48,), "silu", inputs.epochs(15, 250))
    return replace(spec, dropout=0.2, weight_decay=0.3, prior=0.4)


def components(inputs: Inputs) -> MemberSpec | None:
    if inputs.leading_components is None:
        return None
    spec = MemberSpec(
        "components", inputs.leading_components, (32,), "squareplus", inputs.epochs(100, 2000)
    )
    return replace(spec, dropout=0, weight_decay=0.003, prior=0.25)


def as_told(inputs: Inputs) -> MemberSpec:
    return MemberSpec("as told", inputs.plain, (128, 128), "silu", inputs.epochs(60, 800))


RECIPE = (fine_embedding, coarse_embedding, smooth, gentle, components)
RECIPE_AFTER_STEPS = (as_told,)  # where the user has chosen the preprocessing


def member_specs(inputs: Inputs, settings: Settings) -> list[MemberSpec]:
    """Those that suit the table, with the user's settings in force."""
    specs = (make(inputs) for make in (RECIPE if inputs.steps is None else RECIPE_AFTER_STEPS))
    return [_overridden(spec, inputs, settings) for spec in specs if spec is not None]


def linear_baseline(inputs: Inputs) -> MemberSpec:
    spec = MemberSpec("linear", inputs.plain, (), (), inputs.epochs(6, 250), inputs.batch_size)
    return replace(
        spec,
        dropout=0,
        weight_decay=0,
        alpha=inputs.batch_size / inputs.n_rows,
        prior=0.1,
        baseline=True,
    )


def _overridden(spec: MemberSpec, inputs: Inputs, settings: Settings) -> MemberSpec:
    activation = spec.activation if settings.activation is None else settings.activation
    hidden = settings.hidden_layer_sizes
    if hidden is None:
        hidden = spec.hidden if isinstance(activation, str) else spec.hidden[:1] * len(activation)
    if settings.dropout is not None:
        spec = replace(spec, dropout=settings.dropout)
    elif min(hidden, default=0) < 32:  # a narrow layer has no units to spare
        spec = replace(spec, dropout=0.0)
    if settings.alpha is not None:
        spec = replace(spec, alpha=settings.alpha, weight_decay=0.0)
    return replace(
        spec,
        hidden=hidden,
        activation=layer_activations(activation, len(hidden)),
        epochs=settings.max_iter or spec.epochs,
        batch_size=settings.rows_per_batch(inputs.n_rows, inputs.batch_size),
        learning_rate=settings.learning_rate_init or 0.0,
    )


def fold_count(n_rows: int) -> int:
    """Networks of each kind. The more rows, the less that they differ and the more each costs."""
    for below, folds in ((1000, 10), (2500, 6), (200_000, 4)):
        if n_rows < below:
            return folds
    return 2


def held_share(n_rows: int, folds: int) -> float:
    """What each fold leaves out: between them all of a small table, and enough of a large one."""
    return min(1 / max(folds, 5), max(4000 / folds / n_rows, 0.01))


def shortened(
    specs: list[MemberSpec], n_rows: int, outputs: int, seconds: float
) -> list[MemberSpec]:
    """With fewer epochs, if one thread could not train a network of each in that time."""
    visits = sum(spec.epochs * (count_parameters(spec.sizes(outputs)) + 1000) for spec in specs)
    share = min(1, seconds * WEIGHT_VISITS_PER_SECOND / (n_rows * visits))
    return [replace(spec, epochs=max(1, int(spec.epochs * share))) for spec in specs]
