"""Comparing the linear members on held-out rows."""

from typing import NamedTuple

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.evaluation.metrics import metric_of
from ceptron.evaluation.stacking import calibrate
from ceptron.model import predict
from ceptron.model.target import Target


class BestLinear(NamedTuple):
    estimates: np.ndarray  # of the one with the least error, which is the baseline
    likeliest: int  # the one with the least loss, which is the one worth stacking


def best_linear(target: Target, held: Dataset, logits: np.ndarray) -> BestLinear:
    """Calibrate and compare the linear members, whose `logits` are members x rows x outputs."""
    metric, y, weights = metric_of(target), held.y, held.sample_weight
    each = [predict.from_logits(target, calibrate(target, held, own), own) for own in logits]
    errors = [metric.mean_error(own, y, weights) for own in each]
    losses = [np.average(metric.row_losses(own, y), weights=held.loss_weight) for own in each]
    return BestLinear(each[np.argmin(errors)], int(np.argmin(losses)))
