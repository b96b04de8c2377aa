"""Other laboratory values beside the channels of a spectrum, which a new sample will not have."""

import re

import numpy as np

from ceptron.data.channels import recognised_channels
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.leakage.likeness import targets_of
from ceptron.leakage.sample_numbers import in_words


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![a-z])({words.replace(' ', '|')})s?(?![a-z])")


ANALYTE = _any_word(
    "acid(ity)? adf alcohol ash brix carbon caffeine cellulose clay ethanol fat fib(er|re) "
    "fructose glucose gluten iodine lactose lignin lipid moisture ndf nitrogen octane oil protein "
    "sand silt starch sucrose sugar water dry.?matter organic.?matter"
)
# What is known while a spectrum is measured. It comes first, for a name such as "oil temperature".
CONDITION = _any_word(
    "age angle batch day depth exposure flow gain humidity instrument integration path.?length "
    "power pressure rh speed temp[a-z]* thickness time year (?-i:^[tT]$)"
)
MOST_ROWS, MOST_CHANNELS, MOST_COMPONENTS = 500, 200, 20  # these bound the time
FLATTERING = 0.6  # of the squared error, which makes the error of new samples 1.3 times as large


def lab_values(data: Dataset) -> tuple[list[str], list[str]]:
    """Name the numbers beside a spectrum that are analytes, and those that may be and matter."""
    schema = data.table.schema
    if not schema.named or schema.axis is None or not (axis := recognised_channels(data.profile())):
        return [], []
    others = [
        at
        for at in np.setdiff1d(schema.positions("number"), schema.axis.columns).tolist()
        if schema.names[at] not in data.kept and not CONDITION.search(in_words(schema.names[at]))
    ]
    analytes = [at for at in others if ANALYTE.search(in_words(schema.names[at]))]
    unknown = [at for at in others if at not in analytes]
    doubtful = _flattering(data, evenly(axis.columns, MOST_CHANNELS), unknown) if unknown else []
    return [schema.names[at] for at in analytes], [schema.names[at] for at in doubtful]


def _flattering(data: Dataset, channels: np.ndarray, others: list[int]) -> list[int]:
    """Return the measured ones of `others`, if they clearly improve on the spectrum alone."""
    rows = evenly(data.rows, MOST_ROWS)
    cells, y = data.table.cells(rows).astype(float), targets_of(data, rows)
    # A few levels are a setting or a code.
    others = [at for at in others if len(np.unique(cells[:, at])) > min(10, len(rows) / 4)]
    spectra, values = _centred(cells[:, channels]), _centred(cells[:, others])
    scores = np.linalg.svd(spectra, full_matrices=False)[0]
    sizes = range(1, min(MOST_COMPONENTS, len(rows) // 3, scores.shape[1]) + 1, 2)
    if not others or len(others) > len(rows) / 3 or not sizes:
        return []
    alone = min(_left_out_error(scores[:, :size], y) for size in sizes)
    helped = min(_left_out_error(np.hstack([scores[:, :size], values]), y) for size in sizes)
    return others if helped < FLATTERING * alone else []


def _centred(cells: np.ndarray) -> np.ndarray:
    cells = cells / np.fmax.reduce(np.abs(cells), axis=None, initial=1e-300)
    means = np.nansum(cells, axis=0) / np.maximum(np.isfinite(cells).sum(axis=0), 1)
    return np.nan_to_num(cells - means)


def _left_out_error(x: np.ndarray, y: np.ndarray) -> float:
    """Give the mean squared error of least squares on each row that is left out in turn."""
    basis = np.linalg.qr(np.column_stack([np.ones(len(x)), x]))[0]
    rest = np.maximum(1 - np.square(basis).sum(axis=1, keepdims=True), 1e-6)
    return float(np.square((y - basis @ (basis.T @ y)) / rest).mean())
