"""How far estimates lie from the targets."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ceptron.data.labels import Task
from ceptron.model.target import Target

LEAST_PROBABILITY = 1e-7

RowErrors: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of estimates and y


@dataclass(frozen=True)
class Metric:
    name: str  # as in `Score.metric`
    error_name: str
    row_errors: RowErrors
    row_losses: RowErrors  # a proper scoring rule, which shows a small gain sooner
    rooted: bool = False  # the error is the root of the rows' mean

    def from_mean(self, mean: float) -> float:
        return math.sqrt(mean) if self.rooted else mean

    def mean_error(
        self, estimates: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None
    ) -> float:
        return self.from_mean(float(np.average(self.row_errors(estimates, y), weights=weights)))


def _wrong_class(estimates: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (estimates.argmax(axis=1) != y).astype(float)


def _class_log_loss(estimates: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A class that the model does not know has no probability."""
    truth = np.where(y >= 0, estimates[np.arange(len(y)), y.astype(np.int64)], 0)
    return -np.log(truth.clip(LEAST_PROBABILITY))


def _wrong_labels(estimates: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _squared_miss(estimates > 0.5, y)


def _label_log_loss(estimates: np.ndarray, y: np.ndarray) -> np.ndarray:
    return -np.nanmean(np.log(np.abs(1 - y - estimates).clip(LEAST_PROBABILITY)), axis=1)


def _squared_miss(estimates: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.nanmean(np.square(estimates - y), axis=1)


METRICS: dict[Task, Metric] = {
    "classification": Metric("accuracy", "error rate", _wrong_class, _class_log_loss),
    "multilabel": Metric("accuracy", "error rate", _wrong_labels, _label_log_loss),
    "regression": Metric("rmse", "RMSE", _squared_miss, _squared_miss, rooted=True),
}


def metric_of(target: Target) -> Metric:
    statistic, level = target.statistic, target.level
    if statistic is None or level is None:
        return METRICS[target.labels.task]

    def row_costs(estimates: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.nanmean(statistic.costs(y - estimates, level), axis=1)

    return Metric(statistic.metric, statistic.metric.replace("_", " "), row_costs, row_costs)
