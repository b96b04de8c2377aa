"""Getting at the model and the rows that a diagnostic is about."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ceptron.base.errors import CeptronError, listing
from ceptron.data.dataset import Dataset, RawRows, labelled
from ceptron.data.inputs import conform_inputs
from ceptron.data.sources import Tabular
from ceptron.data.table import Table
from ceptron.evaluation.judge import judging_dataset
from ceptron.model import predict
from ceptron.model.model import Member, Model

BATCH_CELLS = 2_000_000

ColumnKey: TypeAlias = str | int  # a name, or a position from 0


class FittedEstimator(Protocol):
    """An `MLPClassifier` or `MLPRegressor`. Naming those would import scikit-learn."""

    @property
    def _model(self) -> Model: ...


Subject: TypeAlias = FittedEstimator | Model


class Representative(NamedTuple):
    """The network that speaks for a model where a diagnostic needs just one."""

    member: Member
    note: str  # says so, if there are others


def model_of(subject: Subject) -> Model:
    if isinstance(subject, Model):
        return subject
    if not hasattr(type(subject), "_model"):
        raise CeptronError(
            f"Diagnostics need a fitted ceptron estimator, not a {type(subject).__name__}."
        )
    return subject._model


def dataset_of(model: Model, X: Tabular, y: Tabular = None) -> Dataset:
    """The labelled rows; or without `y`, all of them, with blank targets."""
    if isinstance(X, Dataset):
        return X
    if y is not None:
        return judging_dataset(model, RawRows(X, y))
    table = conform_inputs(X, model.schema, [])
    if not table.n_rows:
        raise CeptronError("X has no rows.")
    return Dataset.unlabelled(table, model.labels)


def has_targets(data: Dataset) -> bool:
    return bool(labelled(data.y).any())


def first_target(y: np.ndarray) -> np.ndarray:
    return y if y.ndim == 1 else y[:, 0]


def column_position(model: Model, column: ColumnKey) -> int:
    names = model.schema.names
    if column in names:
        return names.index(column)
    if isinstance(column, int | np.integer) and 0 <= column < len(names):
        return int(column)
    raise CeptronError(
        f"The model has no column {column!r}. Give a position from 0, or one of {listing(names)}."
    )


def ranked(model: Model, values: np.ndarray) -> dict[str, float]:
    """A value for each column, by name, the greatest first."""
    return {model.schema.names[at]: float(values[at]) for at in np.argsort(-values, kind="stable")}


def representative(model: Model) -> Representative:
    members = model.members
    member = max(
        members, key=lambda one: (len(one.network.weights) > 1, np.mean(one.stacking_weight))
    )
    note = (
        f"This describes members_[{members.index(member)}], the weightiest of {len(members)} "
        "networks."
    )
    return Representative(member, note if len(members) > 1 else "")


def with_columns(cells: np.ndarray, columns: ArrayLike, values: ArrayLike) -> np.ndarray:
    changed = cells.copy()
    changed[:, np.asarray(columns)] = values
    return changed


def estimate_variants(model: Model, variants: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The estimates for each of many blocks of cells, in batches large enough for the kernels."""
    variants = iter(variants)
    for first in variants:
        batch = [first, *islice(variants, max(BATCH_CELLS // first.size - 1, 0))]
        table = Table.of(np.concatenate(batch), model.schema)
        yield from np.split(predict.estimates(model, table), len(batch))
