"""The range: how far a row's values pass those of training, column by column."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ceptron.base.errors import listing
from ceptron.base.primitives import Node, Rescale, cells_node, joined
from ceptron.data.inputs import kind_of
from ceptron.outliers.check import Check, Context, Sample, nothing

FAR = 20  # times the limit, beyond which a value is a fault and no extrapolation
DATE_RANGES = 10  # later dates are to be expected, so their unit is this many training ranges


@dataclass(frozen=True, eq=False)
class Range(Check):
    """The greatest excess, each in a unit of about the length of the tail that it continues."""

    name, reason = "range", "a value outside the training range"
    false_alarms, least_limit, bare, compact = 0.003, 0.5, True, True
    columns: np.ndarray  # besides those that the kind of input always keeps in range

    @classmethod
    def suits(cls, sample: Sample) -> bool:
        return True

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        # The fewer the rows for each column, the further ordinary rows pass the range.
        beyond = math.log1p(10 * sample.context.schema.n_features / sample.n_rows)
        limit = cls.least_limit * (1 + beyond)
        return cls(sample.columns, limit=limit, greatest=2 * limit)

    def distance(self, context: Context) -> Node:
        columns, ends, units = self._extent(context)
        return _excess(context, columns, ends, units).max() if len(columns) else nothing()

    def explain(self, context: Context, reason: str, cells: np.ndarray, least: float) -> str:
        columns, ends, units = self._extent(context)
        excess = _excess(context, columns, ends, units)(cells).reshape(-1, len(columns)).max(axis=0)
        order = np.argsort(-excess, kind="stable")
        names = [context.schema.names[at] for at in columns[order[excess[order] > self.limit]]]
        reason = reason.replace("outside", "far outside") if least > FAR else reason
        return f"{reason}, in {listing(names, 4)}"

    def _extent(self, context: Context) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """List the columns that it checks, their two ends, and the units of excess beyond each."""
        schema, summary = context.schema, context.summary
        low, lower, upper, high = summary.quantiles[[0, 1, -2, -1]]
        half_span = high / 2 - low / 2
        varies = (half_span > 1e-300) & (high > np.nextafter(low, np.inf))
        least = np.where(varies, half_span / 10, np.where(np.abs(low) > 1e-300, np.abs(low), 1) / 4)
        units = least + np.array([lower - low, high - upper]).clip(0)
        dates = schema.positions("date")
        units[:, dates] = 20 * DATE_RANGES * least[dates]
        columns = np.union1d(kind_of(schema).range_columns, self.columns)
        columns = columns[summary.blank_share[columns] < 1]
        return columns, np.array([low, high])[:, columns], units[:, columns]


def _excess(context: Context, columns: np.ndarray, ends: np.ndarray, units: np.ndarray) -> Node:
    """Describe how far each of the columns lies below the range, and then how far above it."""
    (low, high), (below, above) = ends, units

    def of(x: Node) -> Node:
        sides = Rescale(low, low, -1 / below), Rescale(high, high, 1 / above)
        return joined(*(Node(side, x) for side in sides))

    plain = of(cells_node(columns))
    return plain.apply("minimum", of(context.cells(columns))) if context.summary.states else plain
