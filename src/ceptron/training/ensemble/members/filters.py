"""A bank of random filters on the traces of recordings, under a closed-form output layer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.filter_bank import TAPS, FilterBank
from ceptron.base.primitives import Node, cells_node
from ceptron.base.rounding import rounded
from ceptron.data.profile import evenly
from ceptron.preprocessing.encoder import Encoder
from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.linear import MOST_OUTPUTS
from ceptron.training.ensemble.members.protocol import Fit
from ceptron.training.ensemble.members.ridge import MOST_WIDTH, RidgeSpec
from ceptron.training.ensemble.recordings import FILTERS
from ceptron.training.linear.heads import Layer
from ceptron.training.linear.views import View, ViewStack, principal_axes

PRIOR = 30.0  # several times that of all the other members together
MOST_FILTERS, QUICK_FILTERS, LEAST_FILTERS = 4000, 1500, 800
MOST_CELLS = 6_000_000  # of rows x filters, which bounds the memory and the time of the solution
SPAN = 7  # the places, a dilation apart, among which the taps lie
# The shares of the filters that see the steps between neighbours; that lack a tap, and so see the
# level too; and that are pooled only where all their taps lie within the recording.
STEPPING, LEVEL, WITHIN = 0.4, 0.1, 0.5
DRAWS, RAMP = 16, 0.03  # outputs that place a threshold; the ramp's width, in their deviations


@dataclass(frozen=True, eq=False, kw_only=True)
class FilterSpec(RidgeSpec):
    """Ridge regression on the pooled filters."""

    values: np.ndarray  # of its one view, for its `rows`

    @cached_property
    def _stack_values(self) -> list[np.ndarray]:
        return [self.values[None]]

    def _finished(self, fit: Fit, linear: Layer) -> Fit:
        return fit  # shares are too coarse for large weights to cancel


def filters(inputs: Inputs) -> Iterator[FilterSpec]:
    """Find a motif wherever it comes, and at whatever scale."""
    table, schema = inputs.profile.table, inputs.profile.schema
    columns = schema.positions("sample")
    if not len(columns) or inputs.target.width > MOST_OUTPUTS:
        return
    most = QUICK_FILTERS if inputs.quick else MOST_FILTERS
    count = int(np.clip(MOST_CELLS // inputs.n_rows, LEAST_FILTERS, most))
    rows = evenly(inputs.profile.rows, MOST_CELLS // max(count, len(schema.columns)))
    cells, rng = table.cells(rows), np.random.default_rng(inputs.settings.seed)
    bank = random_bank(cells[:, columns], len(schema.raw.columns), count, rng)

    x = Encoder(Node(bank, cells_node(columns))).program(cells)
    usual, spread = x.mean(axis=0), x.std(axis=0)
    if not len(varied := np.flatnonzero(spread > 1e-4)):
        return
    bank = replace(bank, terms=np.column_stack([bank.terms[:, :2], usual])).take(varied)
    scale = 1 / (spread[varied] * np.sqrt(len(varied)))
    loadings = scale[:, None] * principal_axes(x[:, varied] * scale.astype(float), MOST_WIDTH)
    yield FilterSpec(
        name=FILTERS,
        encoder=Encoder(Node(bank, cells_node(columns))),
        table=table,
        rows=rows,
        values=(x - usual)[:, varied] @ loadings,
        stacks=[ViewStack([View(FILTERS, np.arange(len(varied)), loadings)], pls=False)],
        prior=PRIOR,
        baseline=False,
        mixed=False,
    )


def random_bank(x: np.ndarray, n_sensors: int, count: int, rng: np.random.Generator) -> FilterBank:
    """Draw filters for these traces. Each threshold lies between two outputs that they give."""
    length, half = x.shape[1] // n_sensors, TAPS // 2
    dilations = (max((length - 1) / (SPAN - 1), 1) ** rng.random((count, 1))).astype(np.int64)
    taps = (rng.random((count, SPAN)).argsort(axis=1)[:, :TAPS] - SPAN // 2) * dilations
    stepping, level, within = rng.random((3, count)) < [[STEPPING], [LEVEL], [WITHIN]]
    taps[stepping, half:] = (taps[:, :half] + rng.choice([-1, 1], (count, half)))[stepping]
    first = (within * -taps.min(axis=1)).clip(0, length - 1)
    stop = (length - within * taps.max(axis=1)).clip(first + 1, length)
    taps[level, -1] = length  # where there are only zeros
    places = np.column_stack([np.arange(count) * n_sensors // count, first, stop, taps])
    bank = FilterBank(n_sensors, places, np.zeros((count, 3)))

    padded = bank.padded(evenly(x, count))
    starts = rng.integers(len(padded), size=(DRAWS, count)) * padded.shape[1]
    starts += rng.integers(first, stop, (DRAWS, count))
    values = [padded.take(starts + own) for own in bank.taps(length).T]
    outputs = np.sort(sum(values[:half]) - sum(values[half:]), axis=0)
    below = rng.integers(DRAWS - 1, size=count), np.arange(count)
    thresholds = outputs[below] + rng.random(count) * np.diff(outputs, axis=0)[below]
    # A sensor that is mostly at rest must not get a ramp as steep as its rounding.
    spreads = np.nan_to_num(x.reshape(-1, n_sensors)).std(axis=0)[bank.sensors]
    widths = RAMP * np.maximum(outputs.std(axis=0), spreads / 100)
    gains = np.divide(1, widths, out=np.zeros(count), where=widths > 1e-300)
    terms = np.column_stack([gains, 0.5 - thresholds * gains, np.zeros(count)])
    return replace(bank, terms=rounded(terms, np.float32, 1e-6 * np.abs(terms)))
