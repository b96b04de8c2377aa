"""A table's encoder: the steps on its numbers, beside its blanks, dates and categories."""

from collections.abc import Sequence
from functools import reduce
from itertools import takewhile

import numpy as np

from ceptron.base.errors import Notice, count, listing
from ceptron.base.primitives import Cells, Node, cells_node, walk
from ceptron.data.axis import Axis
from ceptron.data.channels import LEAST_SMOOTH, stated_channels
from ceptron.data.dates import DAY_SECONDS
from ceptron.data.inputs import kind_of
from ceptron.data.profile import Profile
from ceptron.preprocessing.crop import Crop
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.pretreatment import centred, other_numbers
from ceptron.preprocessing.scalers import StandardScaler
from ceptron.preprocessing.step import Features, Step

MOST_CATEGORIES = 256  # one-hot inputs for one column, which bounds the first layer
COMMON_ROWS = 30  # where a column has target statistics, a rarer category has no input of its own
PERIODS = (DAY_SECONDS, 7 * DAY_SECONDS, 365.2425 * DAY_SECONDS)  # a day, a week and a year


def fit_encoder(
    profile: Profile,
    steps: Sequence[Step],
    provisional: bool = False,
    statistics: Sequence[Node] = (),
) -> Encoder:
    """Fit the steps, and add the indicators and any target `statistics` of categories."""
    numbers = network_inputs(fit_features(profile, steps, provisional), steps)
    others = indicators(profile, statistics, read_channels(profile, steps))
    return Encoder(*numbers, *others, *statistics)


def fit_features(profile: Profile, steps: Sequence[Step], provisional: bool = False) -> Features:
    """Fit the steps to the numbers and dates, each to what the one before gave."""
    spectral = any(step._spectral for step in steps)
    spectrum = stated_channels(profile.schema) if spectral else None
    return reduce(Features.then, steps, Features.of(profile, provisional, spectrum))


def network_inputs(features: Features, steps: Sequence[Step]) -> list[Node]:
    """Return the steps' result, scaled if they are all pre-treatments: a derivative is tiny."""
    if features.channels is None or not all(step._spectral for step in steps):
        return [features.x]
    spectra = features.x.take(features.channels.places)
    return [centred(spectra, features.training), *other_numbers(features, StandardScaler())]


def read_channels(profile: Profile, steps: Sequence[Step]) -> Axis | None:
    """Find the channels that these steps need, which are not those cropped at the start."""
    if not any(step._spectral for step in steps):
        return None
    axis = stated_channels(profile.schema)
    for crop in takewhile(lambda step: isinstance(step, Crop), steps):
        axis = crop._reads(axis)
    return axis


def indicators(profile: Profile, statistics: Sequence[Node], spectrum: Axis | None) -> list[Node]:
    """Make the inputs that no step touches: marks for blanks, phases of dates, and categories."""
    summarised = [
        node.primitive.columns[0] for node in walk(statistics) if isinstance(node.primitive, Cells)
    ]
    sometimes_blank = (profile.blanks > 0) & (profile.blanks < len(profile.rows))
    sometimes_blank &= ~_is_bridged(profile, spectrum)
    sometimes_blank[profile.schema.positions("sample")] = False
    parts = [cells_node(np.flatnonzero(sometimes_blank)).apply("is_blank")]
    for column in profile.schema.positions("date"):
        parts += [_phase(column, period) for period in _periods(profile.sample[:, column])]
    for column in profile.schema.positions("category"):
        codes = _common_codes(profile, column, COMMON_ROWS if column in summarised else 1)
        if len(codes):
            parts.append(cells_node(column).apply("equals", codes))
    return parts


def _is_bridged(profile: Profile, spectrum: Axis | None) -> np.ndarray:
    """Mark the columns whose blanks are filled from their neighbours, and so need no input."""
    bridged = np.zeros(profile.width, bool)
    if spectrum and len(spectrum) >= LEAST_SMOOTH:
        bridged[spectrum.columns] = True
    return bridged


def _periods(seconds: np.ndarray) -> list[float]:
    """List the cycles that these dates go through twice, in fine enough steps."""
    seconds = np.unique(seconds[~np.isnan(seconds)])
    if len(seconds) < 2:
        return []
    if seconds[0] >= 0 and seconds[-1] < DAY_SECONDS:  # times of day, with no date
        return [DAY_SECONDS]
    return [one for one in PERIODS if np.ptp(seconds) >= 2 * one > 4 * np.diff(seconds).min()]


def _phase(column: int, period: float) -> Node:
    """Encode a date by the sine and cosine of its phase, or a blank by two zeros."""
    angle = cells_node(column).apply("fmod", period) * (2 * np.pi / period)
    return (angle + np.array([0, np.pi / 2])).apply("sin").apply("fill", 0)


def _common_codes(profile: Profile, column: int, least_rows: int) -> np.ndarray:
    known = profile.sample[:, column] >= 0
    weights = None if profile.sample_weights is None else profile.sample_weights[known]
    codes = profile.sample[known, column].astype(np.int64)
    counts = np.bincount(codes, weights) * (np.bincount(codes) >= least_rows)
    kept = min(MOST_CATEGORIES, np.count_nonzero(counts))
    return np.sort(np.argsort(-counts, kind="stable")[:kept])


def varied_columns(profile: Profile) -> np.ndarray:
    """Find the numbers with three values or more, where an embedding can do more than a weight."""
    cells, columns = profile.sample, profile.schema.positions("number", "date")
    inner = (cells > np.fmin.reduce(cells)) & (cells < np.fmax.reduce(cells))
    return columns[inner.any(axis=0)[columns]]


def blank_notices(profile: Profile, n_rows: int, spectrum: Axis | None) -> list[Notice]:
    """Tell what became of the blanks in `n_rows` rows, of which the profile may be a sample."""
    names, notices = np.array(profile.schema.names, object), []
    given = np.isin(np.arange(len(names)), kind_of(profile.schema).given_columns)
    empty = given & (profile.blanks == len(profile.rows))
    if (dropped := empty & [not column.unused for column in profile.schema.columns]).any():
        text = f"Dropped because every cell is blank: {listing(names[dropped])}."
        notices.append(Notice("empty columns", text))
    partly, bridged = given & (profile.blanks > 0) & ~empty, _is_bridged(profile, spectrum)
    for columns, how in (
        (partly & ~bridged, ", and marked them so that the model can tell"),
        (partly & bridged, " from their neighbours in the spectrum"),
    ):
        if columns.any():
            share = profile.blanks[columns].sum() / len(profile.rows)
            cells = count(round(share * n_rows), "blank cell")
            about = "" if n_rows == len(profile.rows) else "about "
            text = f"Filled {about}{cells} in {listing(names[columns])}{how}."
            notices.append(Notice("blank cells", text))
    return notices
