"""The default recipe: which members a table gets, and how large and how many.

docs/recipe.md has the evidence. Every rule depends only on the table's size and on statistics that
any table has. A kind of member is one function here, listed in `RECIPE`.
"""

from dataclasses import replace

import numpy as np

from ceptron.preprocessing.encoder import Encoder
from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members import MemberSpec
from ceptron.training.ensemble.recordings import chosen_columns, rescaled
from ceptron.training.settings import Settings, layer_activations

MOST_EMBEDDED = 256  # columns; a wider table is left to the smooth members
LONG_ROWS = 2  # for each column; with fewer, long training has nothing left to learn


def coarse_curves(inputs: Inputs) -> MemberSpec | None:
    spec = _curves(inputs, "coarse curves", 24, inputs.layers(48, 32), inputs.epochs(30, 400))
    return spec and replace(spec, embedding_pace=3.0)


def fine_curves(inputs: Inputs) -> MemberSpec | None:
    """Sharp steps in a few columns, as boosted trees find them."""
    spec = _curves(inputs, "fine curves", 192, inputs.layers(64, 32), inputs.epochs(14, 180))
    return spec and replace(spec, activation="relu", embedding_pace=8.0)


def long_curves(inputs: Inputs) -> MemberSpec | None:
    """Where curves do well, there is little noise, and more training goes on paying."""
    spec = _curves(inputs, "long curves", 48, inputs.layers(96, 64), inputs.epochs(64, 900))
    units = 4 if len(inputs.varied) <= 16 else 2
    return spec and replace(spec, embedding_units=units, embedding_pace=3.0, follows="curves")


def _curves(
    inputs: Inputs, name: str, most_bins: int, hidden: tuple[int, ...], epochs: int
) -> MemberSpec | None:
    if not 0 < len(inputs.varied) <= MOST_EMBEDDED:
        return None
    encoder = inputs.binned(int(np.clip(inputs.n_rows // 16, 3, most_bins)))
    return MemberSpec(name, encoder, hidden, "silu", epochs, dropout=0, embedding_units=2)


def gentle(inputs: Inputs) -> MemberSpec:
    """The others memorise a noisy table."""
    spec = MemberSpec(
        "gentle", inputs.scaled, inputs.layers(32, 32), "relu", inputs.epochs(15, 200)
    )
    return replace(spec, dropout=0, weight_decay=0.05, pace=0.5)


def smooth(inputs: Inputs) -> MemberSpec:
    spec = MemberSpec("smooth", inputs.plain, inputs.layers(48, 48), "silu", inputs.epochs(16, 200))
    return replace(spec, weight_decay=0.03)


def long_smooth(inputs: Inputs) -> MemberSpec:
    hidden, epochs = inputs.layers(80, 80, 80), inputs.epochs(40, 500)
    spec = MemberSpec("long smooth", inputs.plain, hidden, "silu", epochs, follows="smooth")
    return replace(spec, weight_decay=0.02)


def components(inputs: Inputs) -> MemberSpec | None:
    if inputs.leading_components is None:
        return None
    spec = MemberSpec(
        "components", inputs.leading_components, (32,), "squareplus", inputs.epochs(100, 2000)
    )
    return replace(spec, dropout=0, weight_decay=0.003, prior=0.25)


def as_told(inputs: Inputs) -> MemberSpec:
    return MemberSpec("as told", inputs.plain, (128, 128), "silu", inputs.epochs(60, 800))


def by_heart(inputs: Inputs) -> MemberSpec:
    """For a truth table, which has no noise to resist."""
    width = 64 if inputs.n_rows <= 64 else 128  # which is enough for parity, the hardest
    spec = MemberSpec("by heart", inputs.scaled, (width, width), "relu", inputs.epochs(100, 300))
    return replace(spec, dropout=0, weight_decay=0, pace=0.3)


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
    hidden = (48,) if inputs.n_rows < 1000 else (96, 96)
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


# The most useful come first, since `n_members` and a time limit keep only so many.
RECIPE = (
    coarse_curves,
    gentle,
    pretreated,
    smooth,
    fine_curves,
    components,
    long_curves,
    long_smooth,
)
QUICK_RECIPE = (coarse_curves, smooth, pretreated)
RECIPE_AFTER_STEPS = (as_told, pretreated)  # where the user has chosen the preprocessing
RECIPE_OF_SPECTRA = (pretreated,)  # where the channels are too many to learn from one by one


def member_specs(
    inputs: Inputs, settings: Settings, quick: bool, truth_table: bool = False
) -> list[MemberSpec]:
    """Those that suit the table, with the user's settings in force."""
    if truth_table and inputs.steps is None:
        return [_overridden(by_heart(inputs), inputs, settings)]
    if inputs.recordings:
        return [_overridden(spec, inputs, settings) for spec in on_recordings(inputs)]
    recipe = (QUICK_RECIPE if quick else RECIPE) if inputs.steps is None else RECIPE_AFTER_STEPS
    specs = (make(inputs) for make in (RECIPE_OF_SPECTRA if inputs.only_spectra else recipe))
    wide = inputs.n_rows < LONG_ROWS * len(inputs.varied)
    suited = (spec for spec in specs if spec is not None and not (wide and spec.follows))
    return [_overridden(spec, inputs, settings) for spec in suited]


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
