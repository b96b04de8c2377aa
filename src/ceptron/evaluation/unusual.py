"""Fitting the checks for unusual rows, with their limits from rows that did not shape them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ceptron.base.blending import LEAST_BLENDED, distinct_rows
from ceptron.base.integers import ceil_div
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.data.table import Table
from ceptron.evaluation import splits
from ceptron.evaluation.middle import filled_radius
from ceptron.evaluation.outliers import GAP, Screened, fence, of_far_classes, screen
from ceptron.model.background import blended_background
from ceptron.model.centroids import Centroids
from ceptron.model.clusters import Clusters
from ceptron.model.detector import (
    CLUSTERS,
    FALSE_ALARMS,
    FAR,
    LEAST_LIMITS,
    RANGE,
    SUBSPACE,
    Detector,
    flagged,
    limit_of,
)
from ceptron.model.mahalanobis import Mahalanobis
from ceptron.model.model import Model
from ceptron.model.reference import SUMMARY_ROWS, Influence, Limits, Reference, measured_columns

SHARES = np.array([0.003, 0.006, 0.035])  # of ordinary rows that fail each check
CENTROID_SHARE, INFLUENCE_SHARE = 0.03, 0.01
MOST_ROWS, MOST_CELLS = 4500, 1_000_000
FOLDS, LEAST_UNITS = 4, 4
ENOUGH_HELD = 400, 1500  # rows behind the limits: of a wide table, and of a narrow one
HELD_CELLS = 50_000
# A quick fit must stay quick, so its checks get one cell for so many weights x rows x epochs.
WORK_PER_CELL, LEAST_CELLS, ROW_CELLS = 4000, 30_000, 30  # a row costs that much beside its cells
LEAST_ROWS, ONE_SPLIT_UNITS = 300, 150
BARE_ROWS = 250  # in the summary of a bare fit, which must not take longer than its training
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
    most_rows = min(most_cells or MOST_CELLS, MOST_CELLS) // (len(schema.columns) + ROW_CELLS)
    sample = data.take(evenly(data.rows, int(np.clip(most_rows, LEAST_ROWS, MOST_ROWS))))
    columns = measured_columns(schema) if columns is None else columns
    screened = screen(data, sample.rows, columns, size.axes)
    whole, some = _summary(data, screened, SUMMARY_ROWS, columns), sample.without(screened.far)
    n_units = min(splits.independent_units(some).values())
    if n_units < LEAST_UNITS:
        return whole
    cells = data.table.cells(some.rows).astype(float, copy=False)

    one_split = most_cells is not None and n_units >= ONE_SPLIT_UNITS and data.all_times is None
    wanted = int(np.clip(HELD_CELLS // len(schema.columns), *ENOUGH_HELD))
    most = ceil_div(FOLDS * wanted, n_units)
    folds = (
        [splits.hold_out(some, 1 / 3, seed)] if one_split else splits.folds(some, FOLDS, seed, most)
    )
    parts, twins = [], []
    for fold in folds:
        own, held_cells = (cells[np.searchsorted(some.rows, rows)] for rows in fold)
        low, high = np.nan_to_num([np.fmin.reduce(own), np.fmax.reduce(own)])
        summary = np.vstack([low, whole.quantiles[1:-1], high])
        twin = _shaped(replace(whole, quantiles=summary, states=None), own, size)
        parts.append(Detector(schema, twin, len(own)).distances()(held_cells))
        twins += [(twin.mahalanobis, held_cells)] if twin.mahalanobis else []
    held = np.concatenate(parts)

    # A small fault shows only when it is held out, and must not make every other one look ordinary.
    faulty = held[:, SUBSPACE] > GAP * fence(held[:, SUBSPACE])
    held_rows = np.concatenate([fold.held for fold in folds])
    faulty &= ~np.isin(held_rows, of_far_classes(some.take(held_rows), held_rows[faulty]))
    sound = ~np.isin(some.rows, held_rows[faulty])
    held = held[~faulty]
    reference = twin if one_split else _shaped(whole, cells[sound], size)
    mahalanobis = reference.mahalanobis
    if mahalanobis:
        mahalanobis = replace(mahalanobis, distances=np.sort(held[:, SUBSPACE]))
    # Far rows are partly faults and partly a natural tail, so half count as false alarms.
    spent = (1 - sound.sum() / len(sample.rows)) / 2
    shares = SHARES * max(1 - spent / SHARES.sum(), 1 / 2)
    usual = np.maximum(list(map(limit_of, held.T, shares)), LEAST_LIMITS)
    middle = filled_radius(mahalanobis, cells[sound]) if mahalanobis and reference.clusters else 0.0
    reference = replace(whole, mahalanobis=mahalanobis, clusters=reference.clusters)
    greatest = held.max(axis=0)
    if len(screened.far):
        far = evenly(screened.far, MOST_ROWS)
        tails = Detector(schema, reference, len(cells)).distances()(data.table.cells(far)).T
        greatest = np.array(list(map(_end_of_tail, np.maximum(greatest, usual), tails)))
        sample = sample.without(far[tails[RANGE] > FAR * usual[RANGE]])
    return replace(
        reference,
        limits=Limits(usual, greatest, min(len(held), n_units), middle),
        centroids=_centroids(some, folds),
        influence=_influence(twins, ~faulty),
        background=_background(sample),
    )


def _background(data: Dataset) -> np.ndarray:
    cells = data.table.cells(data.rows).astype(float, copy=False)
    first_target = data.y.reshape(len(cells), -1)[:, 0]
    return blended_background(cells, data.table.schema, first_target, data.sample_weight)


def _end_of_tail(greatest: float, far: np.ndarray) -> float:
    """Far rows that continue the tail without a wide gap are to be expected, and no alarm."""
    chain = np.sort(np.append(far[far > greatest], greatest))
    return float(chain[np.append(chain[1:] / GAP**2 > chain[:-1], True).argmax()])


def bare_reference(data: Dataset) -> Reference:
    """For a fit that must not wait for more: the range, and a distance that has no axes."""
    columns = measured_columns(data.table.schema)
    screened = screen(data, evenly(data.rows, BARE_ROWS), columns, most_axes=0)
    return _summary(data, screened, BARE_ROWS, columns)


def stream_reference(data: Dataset) -> Reference | None:
    """From a first chunk. Later ones may lie elsewhere, so it has only the range, which widens."""
    if len(data.rows) < LEAST_BLENDED:
        return None
    return replace(bare_reference(data), mahalanobis=None, n_rows=0)


def _summary(data: Dataset, screened: Screened, most_rows: int, columns: np.ndarray) -> Reference:
    """Of the ordinary rows."""
    profile = data.profile()
    if not len(screened.far):
        return Reference.of(profile, most_rows, columns)
    reference = Reference.of(data.without(screened.far).profile(), most_rows, columns)
    # A column that varies in the far rows alone is still an input, which a table must have.
    summary = reference.quantiles.copy()
    varies = np.less(*profile.extremes) & (summary[0] == summary[-1])
    summary[-1, varies] = np.nextafter(summary[-1, varies], np.inf)
    blank_share = profile.blanks / len(data.rows)
    return replace(reference, quantiles=summary, blank_share=blank_share, states=screened.states)


def _influence(twins: list[tuple[Mahalanobis, np.ndarray]], sound: np.ndarray) -> Influence | None:
    """From each fold's axes, and the rows that it held out."""
    components = min((twin.leading_components() for twin, _ in twins), default=0)
    if not components:
        return None
    held = np.concatenate([twin.t2_and_q(cells, components) for twin, cells in twins])[sound]
    t2, q = (limit_of(own, INFLUENCE_SHARE) for own in held.T)
    return Influence(components, max(t2, 1e-6), max(q, 1e-6))


def _centroids(data: Dataset, folds: list[splits.Split]) -> Centroids | None:
    """For classes of recordings, if each has so many that its centre is none of them."""
    if not data.kind.compact_classes or data.labels.task != "classification":
        return None
    cells, y = data.table.cells(data.rows).astype(float, copy=False), data.y
    different = distinct_rows(np.column_stack([y, cells]))[:, 0]
    if np.isnan(y).any() or np.unique(different, return_counts=True)[1].min() < LEAST_BLENDED:
        return None
    distances = []
    for fold in folds:
        fitted, held = (np.searchsorted(data.rows, rows) for rows in fold)
        if twin := Centroids.fit(cells[fitted], y[fitted]):
            distances.append(twin.distance(cells[held])[:, 0])
    whole = Centroids.fit(cells, y)
    if whole is None or len(distances) < len(folds):
        return None
    held = np.concatenate(distances)
    limit = limit_of(held[held <= fence(held)], CENTROID_SHARE)
    return whole.in_units_of(max(limit, LEAST_LIMITS[CLUSTERS]))


def _shaped(reference: Reference, cells: np.ndarray, size: Size) -> Reference:
    """With the axes and the clusters of these rows."""
    plain = reference.mahalanobis
    if plain is None:
        return reference
    mahalanobis = Mahalanobis.fit(cells, plain.columns, plain.rescale, size.axes)
    clusters = Clusters.fit(cells, plain.columns, *size) if size.clusters else None
    return replace(reference, mahalanobis=mahalanobis, clusters=clusters)


def admitting(model: Model, table: Table, rows: np.ndarray) -> Model:
    """Rows like these are no longer unusual, since the model has now learned from them.

    They did not shape the checks, so they are held-out rows, and the limits rise to meet them.
    """
    if model.reference is None:
        return model
    reference, cells = model.reference, table.cells(evenly(rows, MOST_ROWS))
    low, high = reference.quantiles[[0, -1]]
    if (np.abs(cells - cells.clip(low, high)) > high / 2 - low / 2).any():  # some may be wild
        own = Dataset.unlabelled(Table.of(cells, model.schema), model.labels)
        screened = screen(own, own.rows, measured_columns(model.schema), most_axes=0)
        cells = cells if screened.states else np.delete(cells, screened.far, axis=0)
    states = reference.states
    undone = states.undone(np.arange(cells.shape[1]))(cells) if states else cells
    reference = reference.widened(undone, model.schema.positions("category"))
    if reference.mahalanobis is None and reference.limits is None:  # there is only the range
        return replace(model, reference=reference)
    detector = Detector(model.schema, reference, model.record.n_rows)
    limits = detector.limits
    if flagged(detector.scores(cells)).mean() > 2 * FALSE_ALARMS:
        held = detector.distances()(cells)
        held = held[held[:, SUBSPACE] <= GAP * fence(held[:, SUBSPACE])]
        greatest = held.max(axis=0)
        usual = np.minimum(list(map(limit_of, held.T, SHARES)), MARGIN * greatest)
        usual, greatest = np.maximum([limits.usual, limits.greatest], [usual, greatest])
        limits = replace(limits, usual=usual, greatest=greatest)
        if centroids := reference.centroids:
            limit = max(1.0, MARGIN * float(centroids.distance(cells).max()))
            reference = replace(reference, centroids=centroids.in_units_of(limit))
    return replace(model, reference=replace(reference, limits=limits))
