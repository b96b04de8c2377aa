"""Prediction sets and intervals, from how far off the model was on rows that it did not fit.

See Vovk (2015), "Cross-Conformal Predictors", and Sadinle, Lei and Wasserman (2019), "Least
Ambiguous Set-Valued Classifiers with Bounded Error Levels".
"""

import math
from dataclasses import dataclass

import numpy as np

from ceptron.base.checks import check_real
from ceptron.base.errors import CeptronError, Notice
from ceptron.base.quantiles import quantiles
from ceptron.data.labels import Task
from ceptron.model.model import Conformal, Model

MOST_KEPT = 2000
ROWS_PER_LEVEL, MOST_LEVELS = 100, 8


@dataclass(frozen=True)
class Coverage:
    asked: float
    achieved: float  # the share of true values inside their set or interval
    mean_size: float


def calibrate_coverage(task: Task, estimates: np.ndarray, y: np.ndarray) -> tuple[Conformal, ...]:
    """One record for a class target, or one for each label or number."""
    if task == "classification":
        return (Conformal(_summary(-estimates[np.arange(len(y)), y.astype(np.int64)])),)
    records = []
    for estimate, truth in zip(estimates.T, y.T, strict=True):
        known = ~np.isnan(truth)
        estimate, misses = estimate[known], np.abs(estimate - truth)[known]
        n_levels = min(len(misses) // ROWS_PER_LEVEL, MOST_LEVELS)
        if task == "multilabel" or n_levels < 2:
            records.append(Conformal(_summary(misses)))
            continue
        # Misses often grow with the value, so each is measured against those at its prediction.
        bands = np.array_split(np.argsort(estimate), n_levels)
        levels = np.array([np.median(estimate[band]) for band in bands])
        typical = np.array([misses[band].mean() for band in bands]) + 0.05 * misses.mean() + 1e-300
        records.append(
            Conformal(_summary(misses / np.interp(estimate, levels, typical)), levels, typical)
        )
    return tuple(records)


def _summary(nonconformity: np.ndarray) -> np.ndarray:
    if len(nonconformity) <= MOST_KEPT:
        return np.sort(nonconformity)
    return quantiles(nonconformity[:, None], None, np.arange(1, MOST_KEPT + 1) / (MOST_KEPT + 1))[
        :, 0
    ]


def _thresholds(model: Model, coverage: float, notices: list[Notice]) -> np.ndarray:
    check_real("coverage", coverage, below=1, zero=False)
    if not model.conformal:
        raise CeptronError(
            "Sets and intervals need rows that the model did not fit, and this model has seen "
            "none. Use solver='auto', or set calibration=True."
        )
    thresholds = []
    for record in model.conformal:
        ordered = np.append(record.nonconformity, np.inf)
        thresholds.append(ordered[math.ceil(len(ordered) * coverage - 1e-9) - 1])
    if np.inf in thresholds:
        text = (
            f"Too few rows were held out to vouch for a coverage of {coverage:g}, so nothing is "
            "ruled out."
        )
        notices.append(Notice("coverage", text))
    return np.array(thresholds)


def prediction_sets(
    model: Model, estimates: np.ndarray, coverage: float, notices: list[Notice]
) -> np.ndarray:
    """Rows x the classes or labels: whether each cannot be ruled out."""
    nonconformity = -estimates if model.labels.task == "classification" else 1 - estimates
    return nonconformity <= _thresholds(model, coverage, notices)


def prediction_intervals(
    model: Model, estimates: np.ndarray, coverage: float, notices: list[Notice]
) -> np.ndarray:
    """Rows x targets x (low, high)."""
    thresholds = _thresholds(model, coverage, notices)
    typical = [
        np.interp(own, record.levels, record.typical_misses)
        for own, record in zip(estimates.T, model.conformal, strict=True)
    ]
    half = thresholds * np.column_stack(typical)
    ends = np.stack([estimates - half, estimates + half], axis=-1)
    return ends.clip(model.target.floors[:, None], model.target.bounds[1])


def achieved_coverage(
    model: Model, estimates: np.ndarray, y: np.ndarray, coverage: float, notices: list[Notice]
) -> Coverage:
    """Adds a notice if it falls short."""
    if model.labels.task == "regression":
        low, high = np.moveaxis(prediction_intervals(model, estimates, coverage, notices), -1, 0)
        inside, sizes = (low <= y) & (y <= high), high - low
    else:
        sets = prediction_sets(model, estimates, coverage, notices)
        sizes = sets.sum(axis=1)
        if model.labels.task == "classification":
            inside = sets[np.arange(len(y)), y.astype(np.int64)] & (y >= 0)
        else:
            inside = np.abs(estimates - y) <= _thresholds(model, coverage, [])
    inside = inside[~np.isnan(y)]

    # Both the new rows and the held-out ones are samples.
    n_held = max(len(model.conformal[0].nonconformity), 1)
    luck = math.sqrt(coverage * (1 - coverage) * (1 / len(inside) + 1 / n_held))
    if inside.mean() < coverage - max(2.5 * luck, 0.02):
        text = (
            f"Only {inside.mean():.0%} of these rows are covered, where {coverage:.0%} was asked "
            "for. They have probably drifted from the training rows: adapt the model on a few "
            "newly labelled rows, or train again."
        )
        notices.append(Notice("coverage", text))
    return Coverage(coverage, float(inside.mean()), float(sizes.mean()))
