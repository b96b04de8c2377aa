"""The default recipe: which kinds of member a table gets, and how large and how many.
docs/recipe.md has the evidence.

Every rule depends only on the table's size and on statistics that any table has.
"""

from dataclasses import replace

import numpy as np

from ceptron.base.units import count_parameters
from ceptron.data.profile import Profile
from ceptron.preprocessing.columns import assemble, binned, make_encoder, markers, one_hots, scaled
from ceptron.preprocessing.encoder import Encoder, Projected, Scaled
from ceptron.preprocessing.whiten import principal_axes
from ceptron.training.ensemble.members import Design
from ceptron.training.settings import Settings, layer_activations

MOST_CURVES = 256  # columns; a wider table is left to the smooth members
MOST_COMPONENTS = 128
WEIGHT_VISITS_PER_SECOND = (
    5e9  # a cautious speed of one thread, in weights x rows, to plan for a time limit
)


def member_count(rows: int) -> int:
    """Members of each kind. The more rows, the less that members differ and the more each costs."""
    return 10 if rows < 1000 else 6 if rows < 2500 else 4 if rows < 200_000 else 2


def held_share(rows: int, count: int) -> float:
    """What each member leaves out: between them every row of a small table, and enough of a large
    one.
    """
    return min(1 / max(count, 5), max(4000 / count / rows, 0.01))


def designs(profile: Profile, settings: Settings, rows: int) -> list[Design]:
    """The kinds of member, with the user's settings in force.

    The last is linear, and is also the baseline.
    """
    batch = int(np.clip(rows // 10, 16, 128 if rows < 200_000 else 256))

    def epochs(usual: int, least_steps: int) -> int:
        fewer = min(1, (12_000 / rows) ** 0.7)  # work still grows with the rows, but more slowly
        return max(round(usual * fewer), 2, -(-least_steps // -(-rows * 5 // 6 // batch or 1)))

    width = 96
    if settings.preprocessing != "auto":
        plain = make_encoder(profile, settings.preprocessing)
        kinds = [Design("as told", plain, (width + 32,) * 2, ("silu",) * 2, epochs(60, 800), batch)]
    else:
        numbers, rest = scaled(profile, "robust"), [*markers(profile), *one_hots(profile)]
        varied = varied_columns(profile, numbers)
        kinds = []
        if 0 < len(varied) <= MOST_CURVES:
            for name, bins, activation, usual, pace in (
                ("fine curves", int(np.clip(rows // 16, 4, 192)), "relu", 40, 8.0),
                ("coarse curves", int(np.clip(rows // 24, 3, 12)), "silu", 50, 3.0),
            ):
                encoder = assemble(binned(profile, varied, bins), numbers, *rest)
                design = Design(
                    name, encoder, (width,) * 2, (activation,) * 2, epochs(usual, 600), batch
                )
                kinds.append(
                    replace(design, curve_units=4 if len(varied) <= 32 else 2, curve_pace=pace)
                )
        plain = assemble(numbers, *_components(profile, numbers, MOST_COMPONENTS, 0.1), *rest)
        deep = (width,) * 2 if rows < 2000 else (width + 32,) * 3
        kinds.append(
            Design("smooth", plain, deep, ("silu",) * len(deep), epochs(36, 400), batch, prior=0.4)
        )
        if rows < 25_000:  # the others memorise a noisy table, unless it is large
            simple = assemble(numbers, *rest)
            kinds.append(
                Design(
                    "gentle", simple, (48,), ("silu",), epochs(15, 250), batch, 0.2, 0.3, prior=0.4
                )
            )
        if leading := leading_components(profile, len(varied), rest):
            kinds.append(
                Design(
                    "components",
                    leading,
                    (32,),
                    ("squareplus",),
                    epochs(100, 2000),
                    batch,
                    0,
                    0.003,
                    prior=0.25,
                )
            )
    linear = Design(
        "linear", plain, (), (), epochs(6, 250), batch, 0, 0, alpha=batch / rows, prior=0.1
    )
    return [*(_as_told(design, settings, rows) for design in kinds), linear]


def varied_columns(profile: Profile, numbers: Scaled) -> np.ndarray:
    """Those with three values or more, where a curve can do more than a weight."""
    cells = profile.sample
    return numbers.columns[
        ((cells > np.fmin.reduce(cells)) & (cells < np.fmax.reduce(cells))).any(axis=0)[
            numbers.columns
        ]
    ]


def _components(profile: Profile, numbers: Scaled, most: int, floor: float) -> list[Projected]:
    """Whitened principal components.

    Those weaker than `floor` times the mean variance are not magnified in full.
    """
    if numbers.width < 2:
        return []
    mean, variances, axes = principal_axes(profile, numbers)
    matrix = (axes / np.sqrt(variances + floor * variances.sum() / numbers.width))[:, :most]
    return [Projected(numbers, matrix, -mean @ matrix)]


def leading_components(profile: Profile, varied: int, rest: list) -> Encoder | None:
    """The directions above the noise, whitened.

    The signal of spectra and arrays may lie in the weaker ones.
    """
    if varied < 16 or len(profile.rows) >= 20 * varied:
        return None
    numbers = scaled(profile, "standard")
    mean, variances, axes = principal_axes(profile, numbers)
    if not len(variances):
        return None
    # Noise alone spreads its eigenvalues up to a few times their median.
    count = min(np.count_nonzero(variances > 6 * np.median(variances)), len(profile.rows) // 6, 24)
    matrix = axes[:, :count] / np.sqrt(variances[:count])
    return assemble(Projected(numbers, matrix, -mean @ matrix), *rest) if count else None


def _as_told(design: Design, settings: Settings, rows: int) -> Design:
    hidden = design.hidden if settings.hidden_layer_sizes is None else settings.hidden_layer_sizes
    if isinstance(settings.activation, list | tuple) and settings.hidden_layer_sizes is None:
        hidden = hidden[:1] * len(settings.activation)
    shape = replace(settings, hidden_layer_sizes=hidden).with_defaults(
        {"activation": design.activations[0]}
    )
    told = {
        "epochs": settings.max_iter,
        "batch": rows if settings.batch_size == "full" else settings.batch_size,
        "dropout": design.dropout * (min(hidden, default=0) >= 32)
        if settings.dropout is None
        else settings.dropout,
        "rate": settings.learning_rate_init,
        "alpha": settings.alpha,
        "decay": None if settings.alpha is None else 0.0,
    }
    changes = {name: value for name, value in told.items() if value is not None}
    return replace(design, hidden=hidden, activations=layer_activations(shape), **changes)


def shortened(
    kinds: list[Design], networks: int, rows: int, outputs: int, thread_seconds: float
) -> list[Design]:
    """With fewer epochs, if `networks` of each kind would not otherwise finish their schedules in
    time.
    """
    work = (
        networks * rows * sum(d.epochs * (count_parameters(d.sizes(outputs)) + 1000) for d in kinds)
    )
    share = min(1, thread_seconds * WEIGHT_VISITS_PER_SECOND / work)
    return [replace(design, epochs=max(1, int(design.epochs * share))) for design in kinds]
