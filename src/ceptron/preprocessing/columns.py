"""Making an encoder from the training rows."""

import numpy as np

from ceptron.base.errors import CeptronError, Notice, count, listing
from ceptron.data.profile import Profile, evenly
from ceptron.preprocessing.encoder import Binned, Blanks, Cycle, Encoder, OneHot, Operation, Scaled
from ceptron.preprocessing.whiten import Whiten, whitened

METHODS = ("standard", "robust", "range", "whiten")
MOST_CATEGORIES = 256  # one-hot inputs for one column; rarer categories share the all-zero code
DAY = 86_400.0
PERIODS = (DAY, 7 * DAY, 365.2425 * DAY)
SOFTNESS = 3.0
IQR_PER_DEVIATION = 1.349  # of a normal distribution


def make_encoder(
    profile: Profile, method: str | Whiten | None, more_to_come: bool = False
) -> Encoder:
    method = Whiten() if method == "whiten" else method
    numbers: Operation = (
        whitened(profile, scaled(profile, "standard"), method.n_components)
        if isinstance(method, Whiten)
        else scaled(profile, method, more_to_come)
    )
    return assemble(numbers, *markers(profile), *one_hots(profile))


def assemble(*parts: Operation) -> Encoder:
    encoder = Encoder(tuple(part for part in parts if part.width))
    if not encoder.width:
        raise CeptronError(
            "Every column is blank, so there is nothing to learn from. Check the table."
        )
    return encoder


def scaled(profile: Profile, method: str | None, more_to_come: bool = False) -> Scaled:
    """The numbers and dates.

    A constant column is multiplied by zero, unless later rows may yet vary it.
    """
    columns = profile.schema.positions("number", "date")
    if method is None:
        # With no blank to fill in training, a few rows give a typical value at no cost.
        fill = (
            profile.moments.mean
            if profile.blanks.any()
            else profile.table.cells(evenly(profile.rows, 256)).mean(0)
        )
        return Scaled(
            columns, fill[columns].astype(float), np.zeros(len(columns)), np.ones(len(columns))
        )
    moments = profile.moments
    fill, center, spread, softness = moments.mean, moments.mean, moments.deviation, 0.0
    if method == "range":
        center, spread = moments.low / 2 + moments.high / 2, moments.high / 2 - moments.low / 2
    elif method == "robust":
        lower, center, upper = profile.quartiles
        fill, softness = center, SOFTNESS
        spread = np.where(upper > lower, (upper - lower) / IQR_PER_DEVIATION, spread)
    # A spread at the level of rounding is no signal, and would be magnified into noise.
    varies = spread > np.maximum(1e-14 * np.abs(center), 1e-300)
    scale = np.divide(1, spread, out=more_to_come / np.maximum(np.abs(center), 1), where=varies)
    return Scaled(columns, fill[columns], center[columns], scale[columns], softness)


def binned(profile: Profile, columns: np.ndarray, bins: int) -> Binned:
    """Knots at quantiles. A repeated value counts by the root of its count, so a spike cannot take
    all the bins.
    """
    knots = []
    for values in profile.sample[:, columns].T:
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        mass = np.cumsum(np.sqrt(counts))
        picks = np.searchsorted(mass, np.linspace(mass[0], mass[-1], bins + 1)).clip(
            max=len(mass) - 1
        )
        knots.append(distinct if len(distinct) <= bins + 1 else distinct[np.unique(picks)])
    return Binned(columns, profile.quartiles[1, columns], tuple(knots))


def markers(profile: Profile) -> list[Operation]:
    """Where cells were blank, and each date's phase in every cycle that the training rows went
    through twice.
    """
    parts: list[Operation] = [
        Blanks(np.flatnonzero((profile.blanks > 0) & (profile.blanks < len(profile.rows))))
    ]
    for column in profile.schema.positions("date").tolist():
        seconds = np.unique(profile.sample[:, column])
        seconds = seconds[~np.isnan(seconds)]
        if len(seconds) > 1:
            clock = seconds[0] >= 0 and seconds[-1] < DAY  # times of day, with no date
            periods = (
                [DAY]
                if clock
                else [p for p in PERIODS if np.ptp(seconds) >= 2 * p > 4 * np.diff(seconds).min()]
            )
            parts += [Cycle(column, period) for period in periods]
    return parts


def common_codes(profile: Profile, column: int, most: int) -> np.ndarray:
    known = profile.sample[:, column] >= 0
    weights = None if profile.sample_weights is None else profile.sample_weights[known]
    counts = np.bincount(profile.sample[known, column].astype(np.int64), weights)
    return np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))])


def one_hots(profile: Profile) -> list[Operation]:
    columns = profile.schema.positions("category").tolist()
    return [OneHot(column, common_codes(profile, column, MOST_CATEGORIES)) for column in columns]


def blank_notices(profile: Profile, rows: int) -> list[Notice]:
    names, blanks, notices = np.array(profile.schema.names, object), profile.blanks, []
    if (empty := blanks == len(profile.rows)).any():
        notices.append(
            Notice(
                "empty columns", f"Dropped because every cell is blank: {listing(names[empty])}."
            )
        )
    if (partly := (blanks > 0) & ~empty).any():
        cells = count(round(blanks[partly].sum() * rows / len(profile.rows)), "blank cell")
        cells = cells if rows == len(profile.rows) else f"about {cells}"  # judged by a sample
        text = (
            f"Filled {cells} in {listing(names[partly])}, and marked them so that the model can "
            "tell."
        )
        notices.append(Notice("blank cells", text))
    return notices
