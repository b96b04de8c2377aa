"""Checks for unusual rows that fit in a microcontroller's flash."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ceptron.data.dataset import Dataset
from ceptron.data.table import Table
from ceptron.evaluation.unusual import fit_reference
from ceptron.model.model import Model
from ceptron.outliers.check import Size
from ceptron.outliers.mahalanobis import Mahalanobis
from ceptron.outliers.range import Range
from ceptron.training.budget import Budget

# They bound the components and the clusters, ever more tightly.
SIZES = (Size(12, 96), Size(6, 24), Size(12, 0), Size(4, 0))


def with_checks_within(
    model: Model, table: Table, max_bytes: float, budget: Budget, seed: int
) -> Model:
    """Keep the fullest checks whose tables and code fit in `max_bytes`, or else the least."""
    smaller = model
    for smaller in ever_smaller(model, table, seed) if model.detector else ():
        if budget.allows_checks(smaller, max_bytes):
            return smaller
    return smaller


def ever_smaller(model: Model, table: Table, seed: int) -> Iterator[Model]:
    """Yield the model with smaller and smaller checks, which are fitted on the rows of `table`.

    The compact checks stay those of the training rows, and in the end only they are left.
    """
    yield model
    if model.reference is None or model.detector is None:
        return
    reference, gaussian = model.reference, model.detector.context.find(Mahalanobis)
    compact = [check for check in reference.checks if check.compact]
    data, columns = Dataset.unlabelled(table, model.labels), gaussian.columns if gaussian else None
    for size in SIZES:
        fitted = fit_reference(data, seed, size, columns=columns)
        checks = (*(check for check in fitted.checks if not check.compact), *compact)
        yield replace(model, reference=replace(reference, checks=checks, n_held=fitted.n_held))
    least = [
        replace(one, columns=one.columns[:0]) if type(one) is Range else one for one in compact
    ]
    least += [replace(gaussian, limit=math.inf)] if gaussian else []  # for the report's T² and Q
    yield replace(model, reference=replace(reference, checks=tuple(least)))
