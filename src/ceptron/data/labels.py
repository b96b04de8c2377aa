"""Reading the user's y as class numbers or as floats."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from ceptron.base import limits
from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError, listing
from ceptron.data.columns import locate, to_cells
from ceptron.data.schema import UNSEEN, Column
from ceptron.data.sources import as_array, as_frame, from_array, is_blank, is_sparse

Task = Literal["classification", "multilabel", "regression"]


@dataclass(frozen=True, eq=False)
class Labels:
    """What is to be predicted."""

    task: Task
    names: tuple[str, ...]  # one per column of y
    flat: bool  # y had one dimension, so predictions have one
    classes: tuple[Any, ...] = ()
    dtype: str = "float64"  # of the predicted classes or tags

    @cached_property
    def class_array(self) -> np.ndarray:
        return np.array(self.classes, self.dtype)

    @property
    def outputs(self) -> tuple[object, ...]:
        """What the columns of the estimates stand for."""
        return self.classes if self.task == "classification" else self.names

    def decide(self, estimates: np.ndarray) -> np.ndarray:
        """Predictions in the form that the user gave y."""
        if self.task == "classification":
            return self.class_array.take(estimates.argmax(axis=1))
        if self.task == "multilabel":
            return (estimates > 0.5).astype(self.dtype)
        return estimates[:, 0] if self.flat else estimates

    def means(self, y: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """The share of each class, or the mean of each column, blanks aside."""
        if self.task == "classification":
            counts = np.bincount(y.astype(np.int64), weights, minlength=len(self.classes))
            return counts / counts.sum()
        weights = np.ones(len(y)) if weights is None else weights
        return weights @ np.nan_to_num(y) / np.maximum(weights @ ~np.isnan(y), 1e-300)

    def read(self, y: Any) -> np.ndarray:
        """Class numbers, or rows x columns of floats.

        A blank is NaN, and a class that is not listed is UNSEEN.
        """
        if (
            self.task == "classification"
            and isinstance(y, pl.Series)
            and y.dtype in (pl.String, pl.Categorical, pl.Enum)
        ):
            words = (
                (y := y.cast(pl.String)).drop_nulls().unique()
            )  # far quicker than a Python string for each row
            if 0 < words.len() < y.len():
                places = np.nan_to_num(
                    y.cast(pl.Enum(words)).to_physical().to_numpy(), nan=-1
                ).astype(np.int64)
                return np.append(self.read(words), np.nan)[places]
        array, names = _open(y)
        if names and len(self.names) > 1 and set(self.names) <= set(names):
            array = array[:, [names.index(name) for name in self.names]]
        if array.shape[1] != len(self.names):
            raise CeptronError(
                f"y has {array.shape[1]} columns, but the model has {len(self.names)} targets."
            )
        if self.task != "classification":
            return _floats(array, self.names, self.task)
        distinct, codes = factorise(array[:, 0])
        known = {label: at for at, label in enumerate(self.classes)}
        loose = locate(map(str, distinct), [str(label) for label in self.classes])
        return np.array([*map(known.get, distinct, loose), np.nan])[codes]


def learn_labels(y: Any, classify: bool, declared: Any = None) -> tuple[Labels, np.ndarray]:
    array, given = _open(y)
    width = array.shape[1]
    names = tuple(given or (["y"] if width == 1 else [f"y{position}" for position in range(width)]))
    if not classify:
        return Labels("regression", names, flat=width == 1), _floats(array, names, "regression")
    if width > 1:
        dtype = "bool" if array.dtype.kind == "b" else "int64"
        return Labels("multilabel", names, False, tuple(range(width)), dtype), _floats(
            array, names, "multilabel"
        )

    source = array[:, 0] if declared is None else as_array(declared).ravel()
    classes, codes = factorise(source)
    if any(isinstance(label, float) and not label.is_integer() for label in classes):
        problem = "infinite values (inf)" if np.inf in np.abs(classes) else "continuous values"
        raise CeptronError(
            f"Unknown label type: the target {names[0]!r} has {problem}. "
            "Use regression for numbers."
        )
    limits.enforce(
        len(classes),
        limits.CLASSES,
        "classes",
        "Use regression for numbers, or merge rare classes.",
    )
    plain = np.array(classes).dtype
    kind = (
        source.dtype
        if source.dtype.kind in "biuf" or (plain.kind == "U" and isinstance(y, np.ndarray))
        else plain
    )
    labels = Labels(
        "classification", names, True, tuple(classes), "str" if kind.kind == "U" else kind.name
    )
    return labels, np.where(codes < 0, np.nan, codes) if declared is None else labels.read(y)


def refuse_unseen(labels: Labels, values: np.ndarray, y: Any) -> None:
    if labels.task == "classification" and (unseen := values == UNSEEN).any():
        strangers = factorise(_open(y)[0][unseen, 0])[0]
        raise CeptronError(
            f"y has classes that the model does not know: {listing(strangers)}. "
            f"It knows {listing(labels.classes)}. "
            "Correct the labels, or train a new model that includes them."
        )


def factorise(array: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """The distinct values in order, and each row's position among them; −1 for a blank.

    Stray spaces do not count.
    """
    if array.dtype.kind in "iu" and len(array) and 0 <= array.min() <= array.max() < 1 << 16:
        present = np.bincount(array.astype(np.intp)) > 0  # far quicker than sorting
        return np.flatnonzero(present).tolist(), (np.cumsum(present) - 1)[array]
    if array.dtype.kind in "biuf":
        distinct, codes = np.unique(array, return_inverse=True)
        return distinct[distinct == distinct].tolist(), np.where(array == array, codes, -1)
    seen: dict[Any, int] = {}
    codes = np.fromiter(
        (seen.setdefault(cell, len(seen)) for cell in array.tolist()), np.int64, len(array)
    )
    cleaned = [_clean(cell) for cell in seen]
    if len({isinstance(label, str) for label in cleaned if label is not None}) > 1:
        cleaned = [None if label is None else str(label) for label in cleaned]
    ordered = sorted({label for label in cleaned if label is not None})
    positions = {label: at for at, label in enumerate(ordered)}
    return ordered, np.array([positions.get(label, -1) for label in cleaned], np.int64)[codes]


def _clean(cell: Any) -> Any:
    if is_blank(cell):
        return None
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(cell, int | float):
        return cell
    return (cell.decode() if isinstance(cell, bytes) else str(cell)).strip() or None


def _open(y: Any) -> tuple[np.ndarray, list[str] | None]:
    """Rows x columns, and the columns' names if they have any."""
    if y is None:
        raise CeptronError("Training requires y to be passed, but the target y is None.")
    if (frame := as_frame(y)) is not None:
        array, names = frame.to_numpy(), list(frame.columns)
    elif isinstance(y, pl.Series) and y.dtype.is_integer() and y.has_nulls():
        array, names = (
            np.array(y.to_list(), object),
            [y.name],
        )  # to_numpy would turn the labels into floats
    else:
        array, names = y.toarray() if is_sparse(y) else as_array(y), [getattr(y, "name", None)]
    if array.dtype.kind == "c":
        raise CeptronError(
            "Complex data not supported. Predict the real and imaginary parts as two targets."
        )
    if array.ndim not in (1, 2) or array.shape[1:] == (0,):
        raise CeptronError(
            f"y must have one value, or one row of values, per example; its shape is {array.shape}."
        )
    named = all(isinstance(name, str) and name for name in names)
    return array[:, None] if array.ndim == 1 else array, names if named else None


def _floats(array: np.ndarray, names: tuple[str, ...], task: str) -> np.ndarray:
    try:
        columns = [
            to_cells(Column(name), from_array(values), [])
            for name, values in zip(names, array.T, strict=True)
        ]
    except CeptronError:
        if task != "multilabel":
            raise
        columns = [np.full(1, np.inf)]
    values = np.array([np.asarray(column) for column in columns], float).T
    if task == "multilabel" and not (np.isnan(values) | (values == 0) | (values == 1)).all():
        raise CeptronError(
            "Several class targets must each be 0 or 1, or true or false (multilabel). "
            "For multiclass-multioutput targets, train one model for each."
        )
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise CeptronError(
            f"Row {row + 1} of the target {names[column]!r} is infinite (inf). Correct or empty it."
        )
    return values
