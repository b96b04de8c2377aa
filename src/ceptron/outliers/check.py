"""The protocol of a check for unusual rows: a distance, described in primitives, and its limit."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from ceptron.base.primitives import Node, cells_node
from ceptron.data.schema import Schema
from ceptron.outliers.summary import Summary
from ceptron.outliers.tails import limit_of

MARGIN = 1.25  # beyond the farthest of the few rows that raise a limit
MOST_GAIN = 1e4  # by which float32's rounding may grow, and leave three digits
Method = TypeVar("Method", bound="Check")


class Context:
    """What a fitted check can refer to: the columns, their summary and the model's other checks."""

    def __init__(self, schema: Schema, summary: Summary, checks: Sequence["Check"] = ()) -> None:
        self.schema, self.summary, self.checks = schema, summary, checks
        self._distances: dict[Check, Node] = {}
        self._cells: dict[bytes, Node] = {}

    def cells(self, columns: np.ndarray) -> Node:
        """Describe the cells of these columns, less the shift of any rare state."""
        states = self.summary.states
        if (key := columns.tobytes()) not in self._cells:
            self._cells[key] = states.undone(columns) if states else cells_node(columns)
        return self._cells[key]

    def distance(self, check: "Check") -> Node:
        """Describe a check's distance, always by the same node, so that it is computed once."""
        if check not in self._distances:
            self._distances[check] = check.distance(self)
        return self._distances[check]

    def find(self, method: type[Method]) -> Method | None:
        return next((check for check in self.checks if isinstance(check, method)), None)


class Size(NamedTuple):
    """Bounds on the tables of the checks, and so on their time and memory."""

    axes: int = 32
    clusters: int = 384


class Sample(NamedTuple):
    """The training rows that a check is fitted on. None of them is far from the rest."""

    context: Context
    cells: np.ndarray
    columns: np.ndarray  # the numbers that matter to the model
    n_rows: int  # of the whole table
    classes: np.ndarray | None = None  # of the rows, if they have any
    size: Size = Size()


@dataclass(frozen=True, eq=False, kw_only=True)
class Check(ABC):
    """A fitted check. A row is unusual if its distance passes the limit.

    A subclass needs a name, a reason, `fit` and `distance`. Its fields are arrays and numbers. A
    model file keeps them under their names, so those never change, and none may give a row away.
    """

    name: ClassVar[str]
    reason: ClassVar[str]  # why a row that fails it is unusual
    false_alarms: ClassVar[float] = 0.01  # the share of ordinary rows that fail; 0 fixes the limit
    least_limit: ClassVar[float] = 1e-6  # however tidy the training rows are
    bare: ClassVar[bool] = False  # it reads each column's summary alone, and so needs no folds
    compact: ClassVar[bool] = False  # it is quick to fit, and stays on the smallest chip

    limit: float = math.inf  # which switches it off
    greatest: float = 0.0  # the distance of the farthest ordinary row that was held out

    @classmethod
    def suits(cls, sample: Sample) -> bool:
        """Tell whether the check is worth fitting on folds of these rows."""
        return bool(len(sample.columns))

    @classmethod
    @abstractmethod
    def fit(cls, sample: Sample) -> Self | None:
        """Fit the check on these rows, if they allow it."""

    @abstractmethod
    def distance(self, context: Context) -> Node:
        """Describe each row's distance, as one column."""

    def score(self, context: Context) -> Node:
        """Describe each row's distance in units of the limit."""
        return context.distance(self) * (1 / self.limit)

    def limited(self, held: np.ndarray, allowance: float, sample: Sample) -> Self:
        """Set the limit by the distances of held-out rows, with this share of its false alarms."""
        if not self.false_alarms:
            return self
        limit = max(limit_of(held, self.false_alarms * allowance), self.least_limit)
        return replace(self, limit=limit, greatest=float(held.max()))

    def raised(self, held: np.ndarray) -> Self:
        """Raise the limit to take in rows at these distances."""
        if not self.false_alarms:
            return self
        greatest = float(held.max())
        limit = min(limit_of(held, self.false_alarms), MARGIN * greatest)
        return replace(self, limit=max(self.limit, limit), greatest=max(self.greatest, greatest))

    def alarm(self, n_rows: int, n_held: int) -> float:
        """Compute the score that chance would hardly give even one of this many ordinary rows."""
        return max(self.greatest / self.limit, 1) * self._growth(n_rows / n_held)

    def _growth(self, times: float) -> float:
        """Bound how much farther the farthest of so many times the rows lies, in a long tail."""
        return 1 + 5 * math.sqrt(times)

    def explain(self, context: Context, reason: str, cells: np.ndarray, least: float) -> str:
        """Add any details to the `reason` of these rows, of which the lowest score is `least`."""
        return reason

    @property
    def cancels(self) -> bool:
        """Whether its distance is so small a difference of sums that float32 could not tell it."""
        return False


def nothing() -> Node:
    """Describe a distance of 0 for every row."""
    return cells_node(0).apply("is_blank") * 0
