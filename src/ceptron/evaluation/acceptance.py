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
from ceptron.outliers.check import Check, Context, Sample, Size
from ceptron.outliers.distances import Distances
from ceptron.outliers.mahalanobis import Mahalanobis
from ceptron.outliers.nearest_cluster import NearestCluster
from ceptron.outliers.spectral_residual import ROWS_PER_AXIS, Residual
from ceptron.outliers.tails import limit_of

FOLDS, FOLD_WORK = (5, 100), 10_000  # with few rows, a fold must fit nearly all; folds x rows
SOFTNESS = 5.0  # of the clusters; with one class, a hard clip hides how far out a fake lies
HELD_ROWS = 2000  # of a fold; bounds the time
LEADING = ("residual", "nearest_cluster", "mahalanobis", "range")  # the first that a model has


def reference_at(
    data: Dataset, false_alarms: float, seed: int
) -> tuple[Reference, Dataset, Distances]:
    """Fit the checks at this rate. Also give the rows that were held out, and their distances.

    Each check keeps its share of the false alarms, and one factor moves all their limits. Every
    held-out row counts, however far out it lies, since later genuine rows will be like them.
    """
    folds = splits.folds(data, int(np.clip(FOLD_WORK // len(data.rows), *FOLDS)), seed)
    # Another axis or scale would stretch every distance, so all the fits share both.
    axes = min(Size().axes, min(len(fold.fitted) for fold in folds) // ROWS_PER_AXIS)
    robust = bare_reference(data, SUMMARY_ROWS).robust_scaling(measured_columns(data.table.schema))
    reference = _fitted(data, data.rows, robust, axes)
    limited = [one for one in reference.checks if one.false_alarms]
    rows, parts = [], []
    for fold in folds:
        rows.append(evenly(fold.held, HELD_ROWS))
        twin = _fitted(data, fold.fitted, robust, axes)
        cells = data.table.cells(rows[-1]).astype(float)
        context = Context(data.table.schema, twin, twin.checks)
        own = {one.name: context.distance(one)(cells)[:, 0].clip(0) for one in twin.checks}
        parts.append([own.get(one.name, np.zeros(len(cells))) for one in limited])
    order = np.argsort(np.concatenate(rows))
    held, distances = data.take(np.concatenate(rows)[order]), np.hstack(parts)[:, order]

    shares = np.array([one.false_alarms for one in limited])
    if not any(isinstance(one, Residual) for one in limited):  # then it catches as much as any
        shares[[isinstance(one, Mahalanobis) for one in limited]] = NearestCluster.false_alarms
    rates = false_alarms * shares / shares.sum()
    limits = np.maximum(list(map(limit_of, distances, rates)), [one.least_limit for one in limited])
    # Each further limit that was fitted to these rows hides half a false alarm among them.
    hidden = np.count_nonzero(np.sort(rates)[:-1] * (held.n_units + 1) >= 1) / 2
    rate = false_alarms - hidden / (held.n_units + 1)
    limits *= limit_of((distances.T / limits).max(axis=1), rate, held.sample_weight) or 1
    names = [one.name for one in limited]
    found = Distances(*(dict(zip(names, own, strict=True)) for own in (distances, limits.tolist())))
    checks = (replace(one, limit=found.limits.get(one.name, one.limit)) for one in reference.checks)
    return replace(reference, checks=tuple(checks), n_held=held.n_units), held, found


def _fitted(whole: Dataset, fitted: np.ndarray, robust: Rescale, axes: int) -> Reference:
    """Fit the checks without their limits, and on the far rows too, since those are genuine."""
    data = whole.take(fitted)
    reference, schema = bare_reference(data, SUMMARY_ROWS), data.table.schema
    rows = evenly(data.rows, int(np.clip(MOST_CELLS // schema.n_features, LEAST_ROWS, MOST_ROWS)))
    cells, columns = data.table.cells(rows).astype(float), measured_columns(schema)
    sample = Sample(Context(schema, reference), cells, columns, len(whole.rows))
    if not len(columns):
        return reference
    # About the mean, since columns that are tied closely are not so tied at their medians.
    mean = np.where(np.isnan(cells[:, columns]), robust.center, cells[:, columns]).mean(axis=0)
    gaussian = Mahalanobis.of(cells, columns, Rescale(mean, mean, robust.scale), axes)
    # Clusters add nothing to a spectrum's residual, nor where the rows are too few to fill a shape.
    leading: Check | None = None
    if Residual.suits(sample):
        leading = Residual.fit(sample)
    elif whole.n_units > len(columns):  # one row of each specimen, or that would be a cluster
        units = rows if data.units is None else data.take(rows).units
        firsts = np.unique(np.asarray(units), return_index=True)[1]
        leading = NearestCluster.fit(sample._replace(cells=cells[firsts]), SOFTNESS)
    return replace(reference, checks=(*reference.checks, gaussian, *filter(None, [leading])))


def acceptance_points(found: Distances) -> np.ndarray:
    """Give rows x 2, in units of the limits: the greatest of the other checks, and the leading."""
    scores = {name: own / found.limits[name] for name, own in found.distances.items()}
    leading = scores.pop(next(name for name in LEADING if name in scores))
    return np.column_stack([np.max([0 * leading, *scores.values()], axis=0), leading])
