"""Setting all the checks' limits together, so that they reject a stated share of held-out rows."""

from dataclasses import replace

import numpy as np

from ceptron.base.primitives import Rescale
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.evaluation import splits
from ceptron.evaluation.unusual import (
    LEAST_ROWS,
    MOST_CELLS,
    MOST_ROWS,
    SUMMARY_ROWS,
    bare_reference,
    measured_columns,
)
from ceptron.model.reference import Reference
from ceptron.outliers.check import Context, Sample
from ceptron.outliers.distances import Distances
from ceptron.outliers.mahalanobis import Mahalanobis
from ceptron.outliers.nearest_cluster import NearestCluster
from ceptron.outliers.spectral_residual import Residual
from ceptron.outliers.tails import limit_of

FOLDS, FOLD_WORK = (5, 100), 10_000  # with few rows, a fold must fit nearly all; folds x rows
HELD_ROWS = 2000  # of a fold; bounds the time
LEADING = ("residual", "nearest_cluster", "mahalanobis", "range")  # the first that a model has


def reference_at(
    data: Dataset, false_alarms: float, seed: int
) -> tuple[Reference, Dataset, Distances]:
    """Fit the checks at this rate. Also give the rows that were held out, and their distances.

    Each check keeps its share of the false alarms, and one factor moves all their limits. Every
    held-out row counts, however far out it lies, since later genuine rows will be like them.
    """
    reference = _fitted(data, data.rows)
    limited = [one for one in reference.checks if one.false_alarms]
    rows, parts = [], []
    for fold in splits.folds(data, int(np.clip(FOLD_WORK // len(data.rows), *FOLDS)), seed):
        rows.append(evenly(fold.held, HELD_ROWS))
        twin, cells = _fitted(data, fold.fitted), data.table.cells(rows[-1]).astype(float)
        context = Context(data.table.schema, twin, twin.checks)
        own = {one.name: context.distance(one)(cells)[:, 0].clip(0) for one in twin.checks}
        parts.append([own.get(one.name, np.zeros(len(cells))) for one in limited])
    order = np.argsort(np.concatenate(rows))
    held, distances = data.take(np.concatenate(rows)[order]), np.hstack(parts)[:, order]

    share = false_alarms / sum(one.false_alarms for one in limited)
    limits = np.array(
        [
            max(limit_of(own, share * one.false_alarms), one.least_limit)
            for one, own in zip(limited, distances, strict=True)
        ]
    )
    limits *= limit_of((distances.T / limits).max(axis=1), false_alarms, held.sample_weight) or 1
    names = [one.name for one in limited]
    found = Distances(*(dict(zip(names, own, strict=True)) for own in (distances, limits.tolist())))
    checks = (replace(one, limit=found.limits.get(one.name, one.limit)) for one in reference.checks)
    return replace(reference, checks=tuple(checks), n_held=held.n_units), held, found


def _fitted(whole: Dataset, fitted: np.ndarray) -> Reference:
    """Fit the checks without their limits, and on the far rows too, since those are genuine."""
    data = whole.take(fitted)
    reference, schema = bare_reference(data, SUMMARY_ROWS), data.table.schema
    rows = evenly(data.rows, int(np.clip(MOST_CELLS // schema.n_features, LEAST_ROWS, MOST_ROWS)))
    cells, columns = data.table.cells(rows).astype(float), measured_columns(schema)
    sample = Sample(Context(schema, reference), cells, columns, len(whole.rows))
    if not len(columns):
        return reference
    # About the mean, since columns that are tied closely are not so tied at their medians.
    robust = reference.robust_scaling(columns)
    mean = np.where(np.isnan(cells[:, columns]), robust.center, cells[:, columns]).mean(axis=0)
    gaussian = Mahalanobis.of(cells, columns, Rescale(mean, mean, robust.scale), sample.size.axes)
    # Clusters catch no fake spectrum that the residual misses.
    leading = (Residual if Residual.suits(sample) else NearestCluster).fit(sample)
    return replace(reference, checks=(*reference.checks, gaussian, *filter(None, [leading])))


def acceptance_points(found: Distances) -> np.ndarray:
    """Give rows x 2, in units of the limits: the greatest of the other checks, and the leading."""
    scores = {name: own / found.limits[name] for name, own in found.distances.items()}
    leading = scores.pop(next(name for name in LEADING if name in scores))
    return np.column_stack([np.max([0 * leading, *scores.values()], axis=0), leading])
