"""What every check for a leak can do: prevent it before a split, or find it afterwards."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.table import Table
from ceptron.evaluation.splits import Split
from ceptron.model.model import Model


class Validation(NamedTuple):
    """A model with its score, the rows that trained it, and its estimates for held-out rows."""

    model: Model
    data: Dataset
    held: Dataset
    estimates: np.ndarray
    linear: np.ndarray | None  # a linear model's estimates


class Retest(NamedTuple):
    """The estimates of a fit on the stricter folds that a leak asked for."""

    held: Dataset
    estimates: np.ndarray
    usual_error: float  # of the same kind of fit, on the usual folds


class Leak:
    """One way in which rows can leak. An instance is a suspicion about one validation."""

    code: ClassVar[str]  # of its notice
    headline: ClassVar[str] = ""  # under which the verdict of a report repeats that notice
    folds: Sequence[Split] = ()  # without the leak, if a score on them would confirm it

    @classmethod
    def prevent(cls, data: Dataset, table: Table) -> Dataset:
        """Join into one unit any rows that would leak into each other. `table` has their inputs."""
        return data

    @classmethod
    def suspect(cls, validation: Validation) -> Self | None:
        """Look for signs of the leak in a finished validation."""
        return None

    def recorded(self, model: Model, retest: Retest | None) -> Model:
        """Add the conclusion to the model's record. Without `folds` or time there is no retest."""
        return model
