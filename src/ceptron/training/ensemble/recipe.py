"""The default recipe: which members a table gets, and how large and how many.

docs/recipe.md has the evidence. Every rule depends only on the table's size and on statistics that
any table has. A kind of member is one function here, listed in `RECIPE`.
"""

from dataclasses import replace

import numpy as np

from ceptron.base.activations import Activation
from ceptron.base.limits import count_parameters
from ceptron.preprocessing.encoder import Encoder
from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members import MemberSpec
from ceptron.training.ensemble.recordings import chosen_columns, rescaled
from ceptron.training.settings import Settings, layer_activations

WIDTH = 96
MOST_EMBEDDED = 256  # columns; a wider table is left to the smooth members
WEIGHT_VISITS_PER_SECOND = 5e9  # weights x rows: a cautious speed of one thread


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


def pretreated(inputs: Inputs) -> MemberSpec | None:
    if inputs.spectrum is None:
        return None
    parts = [*inputs.spectrum.components(), *inputs.spectrum.others]
    if not any(part.width for part in parts):  # the spectra are all the same
        parts = [inputs.plain.output]
    return MemberSpec("pre-treated", Encoder(*parts), (64, 64), "silu", inputs.epochs(30, 1000))


def on_recordings(inputs: Inputs) -> list[MemberSpec]:
    """One for each of several sets of features, so that the stacking chooses among them.

    Soft clipping tames a feature with long tails, but blurs levels that lie in distant clusters.
    """
    kinds = [
        ("all features", inputs.robust, 1.0),
        ("levels and dynamics", inputs.standard, 3.0),
        ("levels", inputs.standard, 1.0),
        ("levels", inputs.robust, 1.0),
        ("shapes and dynamics", inputs.robust, 0.5),
        ("dynamics", inputs.robust, 0.3),
    ]
    if len(inputs.profile.schema.raw.columns) > 1:
        kinds.append(("patterns of changes", inputs.robust, 0.3))
    hidden = (48,) if inputs.n_rows < 1000 else (WIDTH, WIDTH)
    return [
        MemberSpec(
            name,
            Encoder(rescaled(features, chosen_columns(features, name))),
            hidden,
            "silu",
            inputs.epochs(30, 300),
            dropout=0.05,
            prior=prior,
        )
        for name, features, prior in kinds
    ]


RECIPE = (fine_embedding, coarse_embedding, smooth, gentle, components, pretreated)
RECIPE_AFTER_STEPS = (as_told, pretreated)  # where the user has chosen the preprocessing
RECIPE_OF_SPECTRA = (pretreated,)  # where the channels are too many to learn from one by one


def member_specs(inputs: Inputs, settings: Settings) -> list[MemberSpec]:
    """Those that suit the table, with the user's settings in force."""
    if inputs.recordings:
        return [_overridden(spec, inputs, settings) for spec in on_recordings(inputs)]
    recipe = RECIPE if inputs.steps is None else RECIPE_AFTER_STEPS
    specs = (make(inputs) for make in (RECIPE_OF_SPECTRA if inputs.only_spectra else recipe))
    return [_overridden(spec, inputs, settings) for spec in specs if spec is not None]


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


def fold_count(inputs: Inputs) -> int:
    """Networks of each kind. The more rows, the less that they differ and the more each costs."""
    few = 300 if inputs.only_spectra else 1000  # whose folds each try many pre-treatments
    for below, folds in ((few, 10), (2500, 6), (200_000, 4)):
        if inputs.n_rows < below:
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
