"""The user's X, y, weights, groups and times, read and checked against one another."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError, Notice, count, listing
from ceptron.data.columns import describe, locate, to_cells
from ceptron.data.labels import Labels, factorise, learn_labels, refuse_unseen
from ceptron.data.schema import UNSEEN, Column, Schema
from ceptron.data.sources import as_array, from_array
from ceptron.data.table import Table, conform_table, learn_table
from ceptron.evaluation.scoring import labelled
from ceptron.model.model import Model
from ceptron.model.target import Target
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.rows import EncodedTable, LazyRows, Rows
from ceptron.training.spill import Spill, SpilledRows


@dataclass(frozen=True)
class Data:
    """Every array has one entry per row of the table.

    `rows` picks those in use, so a fold copies nothing.
    """

    table: Table
    labels: Labels
    values: np.ndarray  # as `Labels.read` gives them
    rows: np.ndarray
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None  # whole numbers
    times: np.ndarray | None = None
    notices: tuple[Notice, ...] = ()
    spill: Spill | None = None  # all the rows, where `table` is only a sample of them

    @property
    def count(self) -> int:
        """The rows in use, with those that wait on disk."""
        if self.spill is None:
            return len(self.rows)
        return self.spill.file.count - int((self.spill.places >= 0).sum()) + len(self.rows)

    def take(self, rows: np.ndarray) -> "Data":
        return replace(self, rows=rows)

    def used(self, array: np.ndarray | None) -> Any:
        """The entries of `array` for the rows in use."""
        return None if array is None else array[self.rows]


@dataclass(frozen=True)
class Extras:
    """What `fit` may be given besides its rows."""

    validation: Data | None = None
    coef_init: Any = None
    intercept_init: Any = None
    previous: Model | None = None  # a model to train further
    partial: bool = False  # one epoch, and more rows will follow
    source: Any = None  # X as the user gave it, for hints to transform


def encode(data: Data, encoder: Encoder, target: Target) -> EncodedTable:
    return EncodedTable(data.table, encoder, target.encode(data.values), data.weights)


def fitted_rows(data: Data, table: EncodedTable, target: Target) -> Rows:
    rows = table.rows(data.rows) if data.spill is None else LazyRows(table, data.rows)
    return (
        rows
        if data.spill is None
        else SpilledRows(data.spill, data.table.schema, table.encoder, target, data.rows, rows)
    )


def informed(model: Model, data: Data) -> Model:
    return replace(
        model, target=model.target.informed(data.used(data.values), data.used(data.weights))
    )


def learn_data(
    X: Any,
    y: Any,
    classify: bool,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    classes: Any = None,
) -> Data:
    """Read training data, deciding what its columns and classes are."""
    notices: list[Notice] = []
    labels, values = learn_labels(y, classify, classes)
    refuse_unseen(labels, values, y)
    data = _assemble(learn_table(X, notices), labels, values, sample_weight, groups, times, notices)
    if labels.task == "classes":
        counts = np.bincount(data.used(values).astype(np.int64), minlength=len(labels.classes))
        if (len(counts) if classes is not None else np.count_nonzero(counts)) < 2:
            raise CeptronError(
                f"The target {labels.names[0]!r} has only one class, "
                f"{labels.classes[counts.argmax()]!r}, in {count(len(data.rows), 'sample')}. "
                "Add rows of another class, or check the target column."
            )
        if classes is None and (counts == 1).any() and len(data.rows) > 2 * len(counts):
            rare = listing(labels.classes[at] for at in np.flatnonzero(counts == 1))
            text = (
                f"Only one row has the class {rare}, too few to learn or to test. "
                "Add rows, or check for a typo."
            )
            data = replace(data, notices=(*data.notices, Notice("rare class", text)))
    elif (empty := np.isnan(data.used(values)).all(axis=0)).any():
        raise CeptronError(
            f"The target {labels.names[empty.argmax()]!r} is blank in every row. Leave it out."
        )
    return data


def conform_data(
    schema: Schema,
    labels: Labels,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    *,
    reader: str = "the model",
    new_classes: bool = False,
) -> Data:
    """Read more data as the training data was read."""
    notices: list[Notice] = []
    table, values = conform_table(X, schema, notices, reader), labels.read(y)
    if not new_classes:
        refuse_unseen(labels, values, y)
    elif labels.task == "classes" and (strangers := int((values == UNSEEN).sum())):
        text = (
            f"The class of {count(strangers, 'row')} is one that the model does not know. "
            "They count as errors."
        )
        notices.append(Notice("new class", text))
    return _assemble(table, labels, values, sample_weight, groups, times, notices)


def judging_data(
    model: Model, X: Any, y: Any, sample_weight: Any = None, reader: str = "the model"
) -> Data:
    """Labelled rows on which to judge `model`."""
    data = conform_data(
        model.schema, model.target.labels, X, y, sample_weight, reader=reader, new_classes=True
    )
    unusual = model.reference.check(data.table) if model.reference else []
    return replace(data, notices=(*data.notices, *unusual))


def _assemble(
    table: Table,
    labels: Labels,
    values: np.ndarray,
    sample_weight: Any,
    groups: Any,
    times: Any,
    notices: list[Notice],
) -> Data:
    if len(values) != table.n_rows:
        raise CeptronError(
            f"Found input variables with inconsistent numbers of samples: X has {table.n_rows:,} "
            f"rows and y has {len(values):,}. Give one target per row."
        )
    use = labelled(values)
    if not use.any():
        raise CeptronError(
            f"The target {labels.names[0]!r} is blank (NaN) in every row. Check the target column."
        )
    if blank := int((~use).sum()):
        notices.append(
            Notice("blank targets", f"Left out {count(blank, 'row')} with a blank target.")
        )
    if values.ndim == 2 and (unmeasured := int(np.isnan(values[use]).sum())):
        text = (
            f"The targets have {count(unmeasured, 'blank cell')}. "
            "The measured cells of those rows are used."
        )
        notices.append(Notice("unmeasured targets", text))
    weights = None if sample_weight is None else read_weights(sample_weight, table.n_rows)
    if weights is not None and not (use := use & (weights > 0)).any():
        raise CeptronError(
            "Sample weights must contain at least one non-zero number. Every row has weight zero."
        )
    if groups is not None:
        groups = factorise(_vector("groups", groups, table.n_rows))[1]
        check_complete("groups", groups < 0)
    if times is not None:
        times = read_times(times, table.n_rows)
    return Data(table, labels, values, np.flatnonzero(use), weights, groups, times, tuple(notices))


def _vector(name: str, given: Any, n_rows: int) -> np.ndarray:
    array = as_array(given)
    if array.shape != (n_rows,):
        raise CeptronError(
            f"{name} must have one value for each of the {n_rows:,} rows, not shape {array.shape}."
        )
    return array


def check_complete(name: str, blank: np.ndarray) -> None:
    if blank.any():
        raise CeptronError(
            f"Row {blank.argmax() + 1} has a blank in {name}. Fill it in, or remove the row."
        )


def read_times(times: Any, n_rows: int) -> np.ndarray:
    values = from_array(_vector("times", times, n_rows))
    column = describe("times", values, [])
    if column.kind == "category":
        raise CeptronError(
            "times must be numbers or dates, so that they have an order, not "
            f"{column.categories[0]!r}."
        )
    moments = np.asarray(to_cells(column, values, []), float)
    check_complete("times", np.isnan(moments))
    return moments


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    given = np.full(n_rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    values = from_array(_vector("sample_weight", given, n_rows))
    weights = np.array(to_cells(Column("sample_weight"), values, []), float)
    if (wrong := ~((weights >= 0) & (weights < 1e30))).any():
        row = int(wrong.argmax())
        raise CeptronError(
            f"Row {row + 1} has sample_weight {weights[row]}. "
            "Weights must be finite and not negative."
        )
    return weights


def weigh_classes(data: Data, class_weight: Any) -> Data:
    """Fold `class_weight` into the rows' weights."""
    if class_weight is None:
        return data
    if data.labels.task != "classes":
        raise CeptronError(
            "class_weight needs a single class target. For other targets, use sample_weight."
        )
    classes, weights = (
        data.labels.classes,
        np.ones(len(data.values)) if data.weights is None else data.weights,
    )
    factors = np.ones(len(classes))
    if isinstance(class_weight, str):
        mass = np.bincount(
            data.used(data.values).astype(np.int64), data.used(weights), len(classes)
        )
        np.divide(mass.sum() / np.count_nonzero(mass), mass, out=factors, where=mass > 0)
    else:
        spelled = locate(map(str, class_weight), [str(label) for label in classes])
        for (key, factor), at in zip(class_weight.items(), spelled, strict=True):
            if key not in classes and at == UNSEEN:
                raise CeptronError(
                    f"class_weight has the key {key!r}, but the labels are {listing(classes)}."
                )
            factors[classes.index(key) if key in classes else at] = factor
    weights = weights * factors[np.nan_to_num(data.values).astype(np.int64)]
    if not weights[data.rows].any():
        raise CeptronError(
            "class_weight gives every row weight zero. Give some class a weight above zero."
        )
    spill = data.spill and replace(data.spill, class_weights=factors)
    return replace(data, weights=weights, rows=data.rows[weights[data.rows] > 0], spill=spill)
