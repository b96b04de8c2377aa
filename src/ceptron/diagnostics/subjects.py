"""Getting at the model and the rows that a diagnostic is about."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ceptron.base.errors import CeptronError, listing
from ceptron.base.remedies import Remedy, escaped
from ceptron.data.dataset import Dataset, RawRows, labelled
from ceptron.data.inputs import conform_inputs
from ceptron.data.sources import Tabular
from ceptron.data.table import Table
from ceptron.evaluation.judge import judging_dataset
from ceptron.model import predict
from ceptron.model.model import Member, Model

BATCH_CELLS = 2_000_000  # predicted at once: 16 MB

ColumnKey: TypeAlias = str | int  # a name, or a position from 0


class FittedEstimator(Protocol):
    """An `MLPClassifier` or `MLPRegressor`. Naming those would import scikit-learn."""

    @property
    def _model(self) -> Model: ...


Subject: TypeAlias = FittedEstimator | Model


def model_of(subject: Subject) -> Model:
    """Return the model behind a fitted estimator, or a model as it is."""
    if isinstance(subject, Model):
        return subject
    if not hasattr(type(subject), "_model"):
        raise CeptronError(
            f"Diagnostics need a fitted ceptron estimator, not a {type(subject).__name__}."
        )
    return subject._model


def dataset_of(model: Model, X: Tabular, y: Tabular = None) -> Dataset:
    """Read the labelled rows; or without `y`, all of them, with blank targets."""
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
    advice = Remedy(escaped(f"Give a position from 0, or one of {listing(names)}."))
    text = f"The model has no column {column!r}."
    raise CeptronError(text, advice, "unknown column", column=column)


def ranked(model: Model, values: np.ndarray) -> dict[str, float]:
    """Give each column's value its name, the greatest first."""
    return greatest_first(dict(zip(model.schema.names, values.tolist(), strict=True)))


def greatest_first(sizes: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(sizes.items(), key=lambda entry: -entry[1]))


def spell_sizes(heading: str, sizes: Mapping[str, str]) -> str:
    """List names and their figures in two columns, below a heading."""
    width = max(map(len, sizes))
    return "\n".join([heading, *(f"  {name:<{width}}  {size}" for name, size in sizes.items())])


def representative(model: Model) -> tuple[Member, str]:
    """Choose the weightiest member, with a hidden layer if any has, and a note that says so."""
    members = model.members
    member = max(members, key=lambda m: (len(m.network.weights) > 1, np.mean(m.stacking_weight)))
    note = f"This describes members_[{members.index(member)}], the weightiest of {len(members)}"
    return member, f"{note} networks." if len(members) > 1 else ""


def with_columns(cells: np.ndarray, columns: ArrayLike, values: ArrayLike) -> np.ndarray:
    """Return a copy of the cells in which some columns have other values."""
    changed = cells.copy()
    changed[:, np.asarray(columns)] = values
    return changed


def estimate_variants(model: Model, variants: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield the estimates for each of many blocks of cells, predicted in batches for speed."""
    variants = iter(variants)
    for first in variants:
        batch = [first, *islice(variants, max(BATCH_CELLS // first.size - 1, 0))]
        table = Table.of(np.concatenate(batch), model.schema)
        yield from np.split(predict.estimates(model, table), len(batch))
