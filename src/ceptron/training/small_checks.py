"""Checks for unusual rows that fit in a microcontroller's flash."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.table import Table
from ceptron.evaluation.unusual import Size, fit_reference
from ceptron.export import check_bytes
from ceptron.export.graph import Float
from ceptron.model.detector import RANGE, SUBSPACE
from ceptron.model.model import Model

SIZES = (Size(12, 96), Size(6, 24), Size(12, 0), Size(4, 0))


def with_checks_within(
    model: Model, table: Table, max_bytes: int, real: Float, seed: int
) -> tuple[Model, int]:
    """With the fullest checks that fit, and their bytes. If none does, it is as it was, with 0."""
    for smaller in _ever_smaller(model, table, seed):
        if (size := check_bytes(smaller, real)) <= max_bytes:
            return smaller, size
    return model, 0


def _ever_smaller(model: Model, table: Table, seed: int) -> Iterator[Model]:
    """The range stays that of the training rows. The last one checks nothing else."""
    yield model
    if model.reference is None or model.detector is None:
        return
    limits = model.detector.limits
    for size in SIZES:
        fitted = fit_reference(Dataset.unlabelled(table, model.labels), seed, size)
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
