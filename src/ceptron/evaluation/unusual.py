"""Fitting the checks for unusual rows, with their limits from rows that did not shape them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ceptron.base.integers import ceil_div
from ceptron.data.dataset import Dataset
from ceptron.data.profile import Profile, evenly
from ceptron.data.table import Table
from ceptron.evaluation import splits
from ceptron.evaluation.strays import isolated
from ceptron.model.background import blended_background
from ceptron.model.centroids import Centroids
from ceptron.model.clusters import LEAST_MEMBERS, Clusters
from ceptron.model.detector import (
    CLUSTERS,
    FALSE_ALARMS,
    LEAST_LIMITS,
    SUBSPACE,
    Detector,
    flagged,
    limit_of,
)
from ceptron.model.mahalanobis import Mahalanobis
from ceptron.model.model import Model
from ceptron.model.reference import Influence, Limits, Reference
from ceptron.preprocessing.primitives import Rescale

SHARES = np.array([0.003, 0.006, 0.035])  # of ordinary rows that fail each check
CENTROID_SHARE, INFLUENCE_SHARE = 0.03, 0.01
MOST_ROWS, MOST_CELLS = 4500, 1_000_000
FOLDS, LEAST_UNITS = 4, 4
ENOUGH_HELD = 400, 1500  # rows behind the limits: of a wide table, and of a narrow one
HELD_CELLS = 50_000
# A quick fit must stay quick, so its checks get one cell for so many weights x rows x epochs.
WORK_PER_CELL, LEAST_CELLS, ROW_CELLS = 4000, 30_000, 30  # a row costs that much beside its cells
LEAST_ROWS, ONE_SPLIT_UNITS = 300, 150
MARGIN = 1.25  # beyond the few rows from which a limit is raised


class Size(NamedTuple):
    axes: int = 32
    clusters: int = 384


def with_reference(
    model: Model, data: Dataset, thorough: bool, columns: np.ndarray | None = None
) -> Model:
    """`data` has its training rows, which were read before it chose their channels."""
    data = replace(data, table=replace(data.table, schema=model.schema))
    work = data.n_rows * model.n_parameters * model.members[0].history.epochs
    cells = None if thorough else max(work // WORK_PER_CELL, LEAST_CELLS)
    return replace(
        model, reference=fit_reference(data, model.record.seed, most_cells=cells, columns=columns)
    )


def fit_reference(
    data: Dataset,
    seed: int,
    size: Size | None = None,
    most_cells: int | None = None,
    columns: np.ndarray | None = None,
) -> Reference:
    """Without `most_cells`, many rows are held out in turn, which steadies the limits."""
    size, schema = size or Size(), data.table.schema
    whole = Reference.of(data.profile(), columns=columns)
    most_rows = min(most_cells or MOST_CELLS, MOST_CELLS) // (len(schema.columns) + ROW_CELLS)
    some = data.take(evenly(data.rows, int(np.clip(most_rows, LEAST_ROWS, MOST_ROWS))))
    n_units = min(splits.independent_units(some).values())
    if n_units < LEAST_UNITS:
        return whole
    cells = data.table.cells(some.rows).astype(float, copy=False)
    first_target = some.y.reshape(len(cells), -1)[:, 0]
    background = blended_background(cells, schema, first_target, some.sample_weight)

    def fitted(rows: np.ndarray, reference: Reference) -> Reference:
        return _shaped(reference, cells[np.searchsorted(some.rows, rows)], size)

    one_split = most_cells is not None and n_units >= ONE_SPLIT_UNITS and data.all_times is None
    wanted = int(np.clip(HELD_CELLS // len(schema.columns), *ENOUGH_HELD))
    most = ceil_div(FOLDS * wanted, n_units)
    folds = (
        [splits.hold_out(some, 1 / 3, seed)] if one_split else splits.folds(some, FOLDS, seed, most)
    )
    parts, twins = [], []
    for fold in folds:
        ends = Profile(data.table, fold.fitted).extremes
        summary = np.vstack([ends[0], whole.quantiles[1:-1], ends[1]])
        twin = fitted(fold.fitted, replace(whole, quantiles=summary))
        distances = Detector(schema, twin, len(fold.fitted)).distances()
        held_cells = cells[np.searchsorted(some.rows, fold.held)]
        parts.append(distances(held_cells))
        twins += [(twin.mahalanobis, held_cells)] if twin.mahalanobis else []
    held = np.concatenate(parts)

    # One failed measurement among the training rows must not make every other one look ordinary.
    faulty = isolated(held[:, SUBSPACE])
    sound = np.setdiff1d(some.rows, np.concatenate([fold.held for fold in folds])[faulty])
    held = held[~faulty]
    reference = twin if one_split else fitted(sound, whole)
    mahalanobis = reference.mahalanobis
    if mahalanobis:
        mahalanobis = replace(mahalanobis, distances=np.sort(held[:, SUBSPACE]))
    usual = np.maximum(list(map(limit_of, held.T, SHARES)), LEAST_LIMITS)
    limits = Limits(usual, held.max(axis=0), min(len(held), n_units))
    centroids = _centroids(some, cells, folds)
    return replace(
        whole,
        mahalanobis=mahalanobis,
        clusters=reference.clusters,
        limits=limits,
        centroids=centroids,
        influence=_influence(twins, ~faulty),
        background=background,
    )


def _influence(twins: list[tuple[Mahalanobis, np.ndarray]], sound: np.ndarray) -> Influence | None:
    """From each fold's axes, and the rows that it held out."""
    components = min((twin.leading_components() for twin, _ in twins), default=0)
    if not components:
        return None
    held = np.concatenate([twin.t2_and_q(cells, components) for twin, cells in twins])[sound]
    t2, q = (limit_of(own, INFLUENCE_SHARE) for own in held.T)
    return Influence(components, max(t2, 1e-6), max(q, 1e-6))


def _centroids(data: Dataset, cells: np.ndarray, folds: list[splits.Split]) -> Centroids | None:
    """For classes of recordings, if each has so many that its centre is none of them."""
    if not data.table.schema.recordings or data.labels.task != "classification":
        return None
    y = data.y
    if np.isnan(y).any() or np.unique(y, return_counts=True)[1].min() < LEAST_MEMBERS:
        return None
    distances = []
    for fold in folds:
        fitted, held = (np.searchsorted(data.rows, rows) for rows in fold)
        if twin := Centroids.fit(cells[fitted], y[fitted]):
            distances.append(twin.distance(cells[held])[:, 0])
    whole = Centroids.fit(cells, y)
    if whole is None or len(distances) < len(folds):
        return None
    limit = limit_of(np.concatenate(distances), CENTROID_SHARE)
    return whole.in_units_of(max(limit, LEAST_LIMITS[CLUSTERS]))


def _shaped(reference: Reference, cells: np.ndarray, size: Size) -> Reference:
    """With the axes and the clusters of these rows."""
    plain = reference.mahalanobis
    if plain is None:
        return reference
    rescale = Rescale(plain.center, plain.center, plain.scale)
    mahalanobis = Mahalanobis.fit(cells, plain.columns, rescale, size.axes)
    clusters = Clusters.fit(cells, plain.columns, *size) if size.clusters else None
    return replace(reference, mahalanobis=mahalanobis, clusters=clusters)


def admitting(model: Model, table: Table, rows: np.ndarray) -> Model:
    """Rows like these are no longer unusual, since the model has now learned from them.

    They did not shape the checks, so they are held-out rows, and the limits rise to meet them.
    """
    if model.reference is None:
        return model
    cells = table.cells(evenly(rows, MOST_ROWS))
    reference = model.reference.widened(cells)
    detector = Detector(model.schema, reference, model.record.n_rows)
    limits = detector.limits
    if flagged(detector.scores(cells)).mean() > 2 * FALSE_ALARMS:
        held = detector.distances()(cells)
        greatest = held.max(axis=0)
        usual = np.minimum(list(map(limit_of, held.T, SHARES)), MARGIN * greatest)
        limits = Limits(
            np.maximum(limits.usual, usual), np.maximum(limits.greatest, greatest), limits.n_held
        )
        if centroids := reference.centroids:
            limit = max(1.0, MARGIN * float(centroids.distance(cells).max()))
            reference = replace(reference, centroids=centroids.in_units_of(limit))
    return replace(model, reference=replace(reference, limits=limits))
