"""Prediction sets and intervals, from how far off the model was on rows that it did not fit."""

import numpy as np

from ceptron.base.checks import check_real
from ceptron.base.errors import CeptronError, Notice
from ceptron.data.profile import quantiles
from ceptron.model.model import Conformal, Model

MOST_SCORES = 2000
ROWS_PER_KNOT, MOST_KNOTS = 100, 8


def calibrate_coverage(
    task: str, estimated: np.ndarray, values: np.ndarray
) -> tuple[Conformal, ...]:
    """One record for a class target, or one for each tag or number."""
    if task == "classes":
        return (_summarise(-estimated[np.arange(len(values)), values.astype(np.int64)]),)
    records = []
    for estimate, truth in zip(estimated.T, values.T, strict=True):
        estimate, misses = estimate[~np.isnan(truth)], np.abs(estimate - truth)[~np.isnan(truth)]
        if task == "tags" or len(misses) < 2 * ROWS_PER_KNOT:
            records.append(_summarise(misses))
            continue
        # Misses often grow with the value, so each is measured against the typical miss at its
        # prediction.
        bands = np.array_split(np.argsort(estimate), min(len(misses) // ROWS_PER_KNOT, MOST_KNOTS))
        knots = np.array([np.median(estimate[band]) for band in bands])
        spreads = np.array([misses[band].mean() for band in bands]) + 0.05 * misses.mean() + 1e-300
        records.append(_summarise(misses / np.interp(estimate, knots, spreads), knots, spreads))
    return tuple(records)


def _summarise(
    scores: np.ndarray, knots: np.ndarray | None = None, spreads: np.ndarray | None = None
) -> Conformal:
    if len(scores) > MOST_SCORES:
        scores = quantiles(
            scores[:, None], None, np.arange(1, MOST_SCORES + 1) / (MOST_SCORES + 1)
        )[:, 0]
    return Conformal(
        np.sort(scores),
        np.zeros(1) if knots is None else knots,
        np.ones(1) if spreads is None else spreads,
    )


def _thresholds(model: Model, coverage: float, notices: list[Notice]) -> np.ndarray:
    check_real("coverage", coverage, below=1, zero=False)
    if not model.conformal:
        raise CeptronError(
            "Sets and intervals need rows that the model did not fit, and this model has seen "
            "none. Use solver='auto', or set calibration=True."
        )
    ranks = [int(np.ceil((len(record.scores) + 1) * coverage - 1e-9)) for record in model.conformal]
    found = [
        np.append(record.scores, np.inf)[rank - 1]
        for record, rank in zip(model.conformal, ranks, strict=True)
    ]
    if np.isinf(found).any():
        text = (
            f"Too few rows were held out to vouch for a coverage of {coverage:g}, so nothing is "
            "ruled out."
        )
        notices.append(Notice("coverage", text))
    return np.array(found)


def prediction_sets(
    model: Model, estimated: np.ndarray, coverage: float, notices: list[Notice]
) -> np.ndarray:
    """Rows x classes. For tags: whether each cannot be ruled out."""
    thresholds = _thresholds(model, coverage, notices)
    return (
        -estimated <= thresholds
        if model.target.labels.task == "classes"
        else 1 - estimated <= thresholds
    )


def prediction_intervals(
    model: Model, estimated: np.ndarray, coverage: float, notices: list[Notice]
) -> np.ndarray:
    """Rows x targets x (low, high)."""
    thresholds = _thresholds(model, coverage, notices)
    spreads = [
        np.interp(v, record.knots, record.spreads)
        for v, record in zip(estimated.T, model.conformal, strict=True)
    ]
    half = thresholds * np.column_stack(spreads)
    return np.stack([estimated - half, estimated + half], axis=-1).clip(*model.target.bounds)


def achieved_coverage(
    model: Model, estimated: np.ndarray, values: np.ndarray, coverage: float, notices: list[Notice]
) -> dict[str, float]:
    """The share of true values inside their set or interval, and its mean size.

    Adds a notice if that falls short.
    """
    task = model.target.labels.task
    if task == "numbers":
        low, high = np.moveaxis(prediction_intervals(model, estimated, coverage, notices), -1, 0)
        inside, size = ((low <= values) & (values <= high))[~np.isnan(values)], (high - low).mean()
    else:
        sets = prediction_sets(model, estimated, coverage, notices)
        size = sets.sum(axis=1).mean()
        if task == "classes":
            inside = sets[np.arange(len(values)), values.astype(np.int64)] & (values >= 0)
        else:
            inside = (np.abs(estimated - values) <= _thresholds(model, coverage, []))[
                ~np.isnan(values)
            ]
    # Both the new rows and the held-out ones are samples.
    luck = np.sqrt(
        coverage * (1 - coverage) * (1 / len(inside) + 1 / max(len(model.conformal[0].scores), 1))
    )
    if inside.mean() < coverage - max(2.5 * luck, 0.02):
        text = (
            f"Only {inside.mean():.0%} of these rows are covered, where {coverage:.0%} was asked "
            "for. They have probably drifted from the training rows: adapt the model on a few "
            "newly labelled rows, or train again."
        )
        notices.append(Notice("coverage", text))
    return {"asked": coverage, "achieved": float(inside.mean()), "mean_size": float(size)}
