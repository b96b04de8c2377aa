"""Checks for unusual rows that fit in a microcontroller's flash."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.table import Table
from ceptron.evaluation.unusual import Size, fit_reference
from ceptron.model.detector import RANGE, SUBSPACE
from ceptron.model.model import Model
from ceptron.training.budget import Budget

SIZES = (Size(12, 96), Size(6, 24), Size(12, 0), Size(4, 0))


def with_checks_within(
    model: Model, table: Table, max_bytes: float, budget: Budget, seed: int
) -> Model:
    """With the fullest checks whose tables and code fit in `max_bytes`, or else the least."""
    smaller = model
    for smaller in ever_smaller(model, table, seed) if model.detector else ():
        if budget.allows_checks(smaller, max_bytes):
            return smaller
    return smaller


def ever_smaller(model: Model, table: Table, seed: int) -> Iterator[Model]:
    """The range stays that of the training rows. The last checks only that, and any centroids."""
    yield model
    if model.reference is None or model.detector is None:
        return
    limits, gaussian = model.detector.limits, model.reference.mahalanobis
    columns = gaussian.columns if gaussian else None
    for size in SIZES:
        fitted = fit_reference(Dataset.unlabelled(table, model.labels), seed, size, columns=columns)
        if fitted.limits is None:
            break
        own = replace(
            fitted.limits,
            usual=np.append(limits.usual[RANGE], fitted.limits.usual[SUBSPACE:]),
            greatest=np.append(limits.greatest[RANGE], fitted.limits.greatest[SUBSPACE:]),
        )
        reference = replace(
            model.reference, mahalanobis=fitted.mahalanobis, clusters=fitted.clusters, limits=own
        )
        yield replace(model, reference=reference)
    range_only = replace(limits, usual=np.array([limits.usual[RANGE], np.inf, np.inf]))
    yield replace(model, reference=replace(model.reference, clusters=None, limits=range_only))
