"""Whether a classifier's outputs behave as posterior probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ceptron.base.activations import ACTIVATIONS
from ceptron.base.errors import CeptronError
from ceptron.diagnostics.subjects import is_labelled, model_of, rows_of
from ceptron.model import predict
from ceptron.model.model import Model


def reliability(
    task: str, estimated: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """By band of probability: the mean that was said, and the share that came true; and their mean
    gap per row.

    With more than two classes, the probability is that of the predicted class.
    """
    if task == "multilabel":
        said, came = estimated[~np.isnan(values)], values[~np.isnan(values)]
    elif estimated.shape[1] == 2:
        said, came = estimated[:, 1], values == 1
    else:
        said, came = estimated.max(axis=1), estimated.argmax(axis=1) == values
    count = int(np.clip(len(said) // 40, 3, 10))
    bands = np.minimum((said * count).astype(np.int64), count - 1)
    sizes, promised, kept = (np.bincount(bands, weights, count) for weights in (None, said, came))
    shown = sizes >= min(5, sizes.max())
    return (
        promised[shown] / sizes[shown],
        kept[shown] / sizes[shown],
        float(np.abs(promised - kept).sum() / len(said)),
    )


@dataclass(frozen=True, eq=False)
class PosteriorCheck:
    sums: np.ndarray  # of each row's outputs, on the scale of probabilities and before any clipping
    sum_is_informative: bool
    note: str
    lowest: float
    highest: float
    share_outside: float  # of the outputs, outside [0, 1]
    calibration_error: (
        float | None
    )  # the mean gap between `predict_proba` and what came true; needs y
    said: np.ndarray
    found: np.ndarray

    def __repr__(self) -> str:
        lines = [
            f"Outputs sum to {self.sums.mean():.3f} on average, from {self.sums.min():.3f} to "
            f"{self.sums.max():.3f}.",
            self.note,
            f"They run from {self.lowest:.3f} to {self.highest:.3f}, and {self.share_outside:.1%} "
            "lie outside [0, 1].",
        ]
        if self.calibration_error is not None:
            lines.append(
                f"Probabilities are off by {self.calibration_error:.3f} on average; "
                "judge that on unfitted rows."
            )
        return "\n".join(lines)

    def plot(self, ax: Any = None) -> Any:
        from ceptron.plots import charts

        if self.calibration_error is None:
            raise CeptronError(
                "The calibration plot needs the true classes. Pass y to posterior_check."
            )
        return charts.agreement(
            ax, self.said, self.found, "stated probability", "share that came true"
        )


def _why_sums_say_nothing(model: Model) -> str | None:
    target, solver = model.target, model.record.chosen.get("solver")
    if target.labels.task == "multilabel" or target.single:
        return (
            "The sum says nothing: these outputs are separate probabilities, and need not sum to 1."
        )
    if target.activation == "softmax":
        return "The sum says nothing: softmax outputs sum to 1 however poor the network."
    if isinstance(solver, dict) and solver["object"] == "Hybrid":
        return (
            "The sum says nothing: least-squares linear outputs sum to 1 even on untrained "
            "hidden units."
        )
    if target.activation == "identity":
        return (
            "The sum says little: linear outputs sum to 1 as soon as that layer fits, whatever "
            "the hidden units do."
        )
    return None


def posterior_check(model: Any, X: Any, y: Any = None) -> PosteriorCheck:
    """The outputs' sums and range on these rows and, given `y`, how well the probabilities are
    calibrated.
    """
    fitted = model_of(model)
    target, data = fitted.target, rows_of(fitted, X, y)
    if target.labels.task == "regression":
        raise CeptronError(
            "A regressor's outputs are not probabilities. Check its predict_interval instead."
        )
    outputs = target.offset + target.scale * ACTIVATIONS[target.activation](
        predict.logits(fitted, data.table, data.rows)
    )
    said = found = np.zeros(0)
    error, reason = None, _why_sums_say_nothing(fitted)
    if is_labelled(data):
        estimated = predict.estimates(fitted, data.table, data.rows)
        said, found, error = reliability(target.labels.task, estimated, data.y)
    note, outside = (
        reason or "A sum far from 1 shows a poorly trained network.",
        (outputs < 0) | (outputs > 1),
    )
    extremes = float(outputs.min()), float(outputs.max())
    return PosteriorCheck(
        outputs.sum(axis=1),
        reason is None,
        note,
        *extremes,
        float(outside.mean()),
        error,
        said,
        found,
    )
