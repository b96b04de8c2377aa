"""Getting at the model and the rows that a diagnostic is about."""

from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.data.dataset import Dataset, RawRows
from ceptron.data.table import Table, conform_table
from ceptron.evaluation.judge import judging_dataset
from ceptron.model.model import Member, Model
from ceptron.model.predict import estimates


def model_of(estimator: Any) -> Model:
    if isinstance(estimator, Model):
        return estimator
    if not hasattr(type(estimator), "_model"):
        raise CeptronError(
            f"Diagnostics need a fitted ceptron estimator, not a {type(estimator).__name__}."
        )
    return estimator._model


def rows_of(model: Model, X: Any, y: Any = None) -> Dataset:
    """The labelled rows; or without `y`, all of them, with blank targets."""
    if isinstance(X, Dataset):
        return X
    if y is not None:
        return judging_dataset(model, RawRows(X, y))
    table = conform_table(X, model.schema, [])
    if not table.n_rows:
        raise CeptronError("X has no rows.")
    return Dataset(table, model.labels, np.full(table.n_rows, np.nan), np.arange(table.n_rows))


def is_labelled(data: Dataset) -> bool:
    return not np.isnan(data.all_y[data.rows[0]]).all()


def leading_member(model: Model) -> tuple[Member, str]:
    """The network that speaks for a model where a diagnostic needs just one, and a note that says
    so.
    """
    member = max(model.members, key=lambda one: (len(one.network.weights) > 1, one.stacking_weight))
    if len(model.members) == 1:
        return member, ""
    return (
        member,
        f"This describes members_[{model.members.index(member)}], the weightiest of "
        f"{len(model.members)} networks.",
    )


def estimate_cells(model: Model, cells: np.ndarray) -> np.ndarray:
    return estimates(model, Table(model.schema, len(cells), cells))
