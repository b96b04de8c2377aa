"""The intercepts of a calibration, which make each class's mean probability its rate.

A temperature alone leaves a rare class far below its rate. This is "calibration in the large".
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.model import predict
from ceptron.model.model import Calibration, Model
from ceptron.model.target import Target

MOST_STEPS, CLOSE = 30, 0.005  # it stops once no intercept moves by more than that
# So many rows of a class give its rate within about 2%, and that is sought down to this rate.
CLASS_ROWS, RAREST = 2000, 0.01
SLACK = 0.01  # of a class's count, that is not worth an intercept of 1


class HeldLogits(NamedTuple):
    """The logits of some training rows: by networks that held them out, and by others."""

    rows: np.ndarray
    unfitted: np.ndarray
    fitted: np.ndarray | None = None  # unless the model itself is like them


class _Counted(NamedTuple):
    """Rows whose probabilities add to the expected counts, or with `sign` −1 are taken off."""

    data: Dataset
    logits: np.ndarray
    sign: int = 1


def has_rates(model: Model) -> bool:
    """Tell whether the model is calibrated, and its logits are log-odds."""
    return (
        bool(model.calibration)
        and model.target.loss == "log_loss"
        and model.labels.task != "regression"
    )


def at_the_rates(model: Model, data: Dataset, held: HeldLogits | None) -> Model:
    """Give each class the intercept that matches its rate in `data`, which trained the model.

    The mean probability on new rows is taken as that on the training rows, plus what holding a row
    out changes. Held-out rows alone have too few of a rare class, and come from other networks.
    """
    assert model.calibration is not None
    some = data.take(evenly(data.rows, int(CLASS_ROWS / model.target.baseline.clip(RAREST).min())))
    parts = [_Counted(some, predict.logits(model, data.table, some.rows))]
    if held is not None:
        among = np.isin(held.rows, some.rows)
        rows = data.take(held.rows[among])
        if held.fitted is None:
            fitted = parts[0].logits[np.searchsorted(some.rows, rows.rows)]
        else:
            fitted = held.fitted[among]
        parts += [_Counted(rows, held.unfitted[among]), _Counted(rows, fitted, -1)]
    return replace(model, calibration=_with_intercepts(model.target, model.calibration, parts))


def _with_intercepts(
    target: Target, calibration: Calibration, parts: Sequence[_Counted]
) -> Calibration:
    """Solve expected count + ridge · intercept = observed count, for the first part's rows.

    The ridge is a prior of deviation 1, against which a group counts as one row. It also grows with
    the count, or a model that is sure of nearly every row would move far to gain a row or two.
    """
    data = parts[0].data
    unit = 1.0 if data.loss_weight is None else float(data.loss_weight.mean())
    weights = [_weights(target, part.data) / unit for part in parts]
    has = data.y[:, None] == np.arange(len(target.baseline)) if data.y.ndim == 1 else data.y == 1
    observed, own = (weights[0] * has).sum(axis=0), slice(int(target.single), None)
    counts = observed.min(keepdims=True) if target.single else observed
    ridge = len(data.rows) / data.n_units + SLACK * counts
    # Softmax's units rise against each other, and tanh(z) is 2 · logistic(2z) − 1.
    pace = 1.0 if target.activation == "logistic" else 0.5
    intercepts, moved = np.zeros(target.width), calibration
    for _ in range(MOST_STEPS):
        each = [predict.from_logits(target, moved, part.logits) for part in parts]
        expected = sum(
            part.sign * (w * p).sum(axis=0) for part, w, p in zip(parts, weights, each, strict=True)
        )
        slopes = (weights[0] * each[0] * (1 - each[0])).sum(axis=0)
        step = ((observed - expected)[own] - ridge * intercepts) / (slopes[own] + ridge)
        intercepts += pace * step.clip(-1, 1)
        moved = replace(calibration, shift=calibration.shift + intercepts)
        if np.abs(step).max() < CLOSE:
            break
    return moved


def _weights(target: Target, data: Dataset) -> np.ndarray:
    """Weigh the rows, as rows x 1; or as rows x labels, with 0 where one was not measured."""
    weights = np.ones(len(data.rows)) if data.loss_weight is None else data.loss_weight
    return weights[:, None] * (target.labels.task == "classification" or ~np.isnan(data.y))
