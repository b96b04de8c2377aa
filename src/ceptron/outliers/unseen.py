"""Unseen values: a category, or a blank, that training never had."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ceptron.base.primitives import Node, cells_node, joined
from ceptron.data.inputs import kind_of
from ceptron.data.schema import UNSEEN
from ceptron.outliers.check import Check, Context, Sample, nothing


@dataclass(frozen=True, eq=False)
class Unseen(Check):
    """The distance is 1 for a row with such a value, and 0 for any other."""

    name, reason = "unseen", "a category, or a blank, that training never had"
    false_alarms, bare, compact = 0, True, True
    columns: np.ndarray  # of categories, in which a new one would be a surprise

    @classmethod
    def suits(cls, sample: Sample) -> bool:
        return True

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        # Where most categories are rare, a new one is nothing unusual. Nor is it where one training
        # row in twenty had a category too rare to keep, as the second quantile shows.
        schema, quantiles = sample.context.schema, sample.context.summary.quantiles
        closed = [
            at
            for at in schema.positions("category")
            if 0 < len(schema.columns[at].categories) <= max(sample.n_rows / 5, 10)
            and quantiles[1, at] > UNSEEN
        ]
        return cls(np.array(closed, np.int64), limit=0.5)

    def distance(self, context: Context) -> Node:
        complete = np.flatnonzero(context.summary.blank_share == 0)
        complete = np.intersect1d(complete, kind_of(context.schema).blank_columns)
        new = cells_node(self.columns).apply("equals", UNSEEN)
        return joined(nothing(), new, cells_node(complete).apply("is_blank")).max()

    def alarm(self, n_rows: int, n_held: int) -> float:
        return math.inf  # such values are warned of as they are read
