"""Fitting the checks for unusual rows, with their limits from rows that did not shape them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ceptron.base.blending import LEAST_BLENDED
from ceptron.base.integers import ceil_div
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.data.schema import Schema
from ceptron.data.table import Table
from ceptron.evaluation import splits
from ceptron.model.background import blended_background
from ceptron.model.detector import FALSE_ALARMS, Detector, flagged
from ceptron.model.model import Model
from ceptron.model.reference import Reference
from ceptron.outliers import CHECKS
from ceptron.outliers.check import Check, Context, Sample, Size
from ceptron.outliers.hotelling import Influence
from ceptron.outliers.mahalanobis import Mahalanobis
from ceptron.outliers.nearest_cluster import NearestCluster
from ceptron.outliers.range import FAR, Range
from ceptron.outliers.tails import GAP, end_of_tail, fence
from ceptron.outliers.trimming import Trimmed, of_far_classes, trim

MOST_ROWS, MOST_CELLS = 4500, 1_000_000  # bound the time that the checks take to fit
SUMMARY_ROWS = 1000  # place a quantile to within about 2%
BARE_ROWS = 250  # in the summary of a bare fit, which must not take longer than its training
FOLDS = 4  # so that each fold's checks have most of the rows
ENOUGH_HELD = 400, 1500  # rows behind the limits: of a wide table, and of a narrow one
HELD_CELLS = 50_000  # between those, what the held-out rows may cost
SHARED_ALARMS = Range.false_alarms + Mahalanobis.false_alarms + NearestCluster.false_alarms
# A quick fit must stay quick, so its checks get one cell for so many weights x rows x epochs.
WORK_PER_CELL, LEAST_CELLS, ROW_CELLS = 4000, 30_000, 30  # a row costs that much beside its cells
LEAST_ROWS, ONE_SPLIT_UNITS = 300, 150  # for a quick fit; a third of fewer would give no limit
FULL = Size()

Held = dict[type[Check], np.ndarray]  # the distances of some rows, by check


def with_reference(
    model: Model, data: Dataset, thorough: bool, columns: np.ndarray | None = None
) -> Model:
    """Fit the checks on the model's training rows; unless `thorough`, in a part of its own time."""
    data = replace(data, table=replace(data.table, schema=model.schema))  # with its channels
    work = data.n_rows * model.n_parameters * model.members[0].history.epochs
    cells = None if thorough else max(work // WORK_PER_CELL, LEAST_CELLS)
    reference = fit_reference(data, model.record.seed, most_cells=cells, columns=columns)
    return replace(model, reference=reference)


def fit_reference(
    data: Dataset,
    seed: int,
    size: Size = FULL,
    most_cells: int | None = None,
    columns: np.ndarray | None = None,
) -> Reference:
    """Summarise the rows, and fit every check that suits them on these `columns` or all numbers."""
    schema = data.table.schema
    most_rows = min(most_cells or MOST_CELLS, MOST_CELLS) // (schema.n_features + ROW_CELLS)
    drawn = data.take(evenly(data.rows, int(np.clip(most_rows, LEAST_ROWS, MOST_ROWS))))
    columns = measured_columns(schema) if columns is None else columns
    trimmed = trim(data, drawn.rows, columns, size.axes)
    reference, some = _bare(data, trimmed, SUMMARY_ROWS, columns), drawn.without(trimmed.far)
    n_units = min(splits.independent_units(some).values())
    if n_units < FOLDS:
        return reference

    def sample_of(rows: np.ndarray) -> Sample:
        cells, y = data.table.cells(rows).astype(float, copy=False), data.all_y[rows]
        classes = y if data.labels.task == "classification" and not np.isnan(y).any() else None
        return Sample(Context(schema, reference), cells, columns, data.n_rows, classes, size)

    # Fit a twin of each check without each fold, and measure the rows that it held out.
    one_split = most_cells is not None and n_units >= ONE_SPLIT_UNITS and data.all_times is None
    folds = [splits.hold_out(some, 1 / 3, seed)] if one_split else _folds(some, n_units, seed)
    whole = sample_of(some.rows)
    methods = [method for method in CHECKS if method.suits(whole)]
    twins = [_twins(methods, sample_of(fold.fitted)) for fold in folds]
    held_cells = [whole.cells[np.searchsorted(some.rows, fold.held)] for fold in folds]
    held = _distances(methods, twins, held_cells)

    # A small fault shows only when it is held out, and must not make every other one look ordinary.
    held_rows, faulty = np.concatenate([fold.held for fold in folds]), _faulty(held)
    faulty &= ~np.isin(held_rows, of_far_classes(some.take(held_rows), held_rows[faulty]))
    sound = sample_of(some.without(held_rows[faulty]).rows)
    fitted = (  # a quick fit keeps its one twin of each costly check
        twins[0].find(method) if one_split and not method.compact else method.fit(sound)
        for method in methods
    )
    context = Context(schema, reference, list(filter(None, fitted)))

    # Far rows are partly faults and partly a natural tail, so half count as false alarms.
    spent = (1 - len(sound.cells) / len(drawn.rows)) / 2
    allowance, sound = max(1 - spent / SHARED_ALARMS, 1 / 2), sound._replace(context=context)
    checks = [one.limited(held[type(one)][~faulty], allowance, sound) for one in context.checks]
    if len(far := evenly(trimmed.far, MOST_ROWS)):  # those that continue a tail are no alarm
        tails = _distances(methods, [context], [data.table.cells(far)])
        checks = [
            replace(one, greatest=end_of_tail(max(one.greatest, one.limit), tails[type(one)]))
            for one in checks
        ]
        [limit] = (one.limit for one in checks if isinstance(one, Range))
        drawn = drawn.without(far[tails[Range] > FAR * limit])

    kept = np.split(~faulty, np.cumsum([len(cells) for cells in held_cells])[:-1])
    parts = zip((twin.find(Mahalanobis) for twin in twins), held_cells, kept, strict=True)
    return replace(
        reference,
        checks=tuple(checks),
        n_held=min(int(np.count_nonzero(~faulty)), n_units),
        influence=Influence.fit([(one, cells[own]) for one, cells, own in parts if one]),
        background=_background(drawn),
    )


def _folds(data: Dataset, n_units: int, seed: int) -> list[splits.Split]:
    """Make as many of the folds as it takes to hold out enough rows."""
    wanted = int(np.clip(HELD_CELLS // data.table.schema.n_features, *ENOUGH_HELD))
    return splits.folds(data, FOLDS, seed, most=ceil_div(FOLDS * wanted, n_units))


def _twins(methods: list[type[Check]], sample: Sample) -> Context:
    """Fit the checks on one fold's rows, whose own extremes are then the range."""
    context, cells = sample.context, sample.cells
    low, high = np.nan_to_num([np.fmin.reduce(cells), np.fmax.reduce(cells)])
    quantiles = np.vstack([low, context.summary.quantiles[1:-1], high])
    summary = replace(context.summary, quantiles=quantiles, states=None)
    return Context(context.schema, summary, _fitted(methods, sample))


def _fitted(methods: Iterable[type[Check]], sample: Sample) -> tuple[Check, ...]:
    return tuple(filter(None, (method.fit(sample) for method in methods)))


def _distances(
    methods: list[type[Check]], contexts: list[Context], parts: list[np.ndarray]
) -> Held:
    """Measure each part of some rows by the checks of its own context. A missing one gives 0."""

    def measure(method: type[Check], context: Context, cells: np.ndarray) -> np.ndarray:
        check = context.find(method)
        return context.distance(check)(cells)[:, 0] if check else np.zeros(len(cells))

    pairs = list(zip(contexts, parts, strict=True))
    return {one: np.concatenate([measure(one, *pair) for pair in pairs]) for one in methods}


def _faulty(held: Held) -> np.ndarray:
    """Tell which rows lie so far off the subspace that they must set no limit."""
    off = held.get(Mahalanobis, np.zeros(len(held[Range])))
    return off > GAP * fence(off)


def _background(data: Dataset) -> np.ndarray:
    width = len(data.table.schema.columns)  # with any traces, which the checks leave aside
    data = data.take(evenly(data.rows, max(MOST_CELLS // width, LEAST_ROWS)))
    cells = data.table.cells(data.rows).astype(float, copy=False)
    first_target = data.y.reshape(len(cells), -1)[:, 0]
    return blended_background(cells, data.table.schema, first_target, data.sample_weight)


def bare_reference(data: Dataset, n_rows: int = BARE_ROWS) -> Reference:
    """Summarise the rows, with only the checks that need no folds, for a fit that cannot wait."""
    columns = measured_columns(data.table.schema)
    trimmed = trim(data, evenly(data.rows, n_rows), columns, most_axes=0)
    return _bare(data, trimmed, n_rows, columns)


def stream_reference(data: Dataset) -> Reference | None:
    """Make the bare reference of a first chunk, which does not speak for the later ones."""
    enough = len(data.rows) >= LEAST_BLENDED
    return replace(bare_reference(data), n_summarised=0, n_held=1) if enough else None


def _bare(data: Dataset, trimmed: Trimmed, most_rows: int, columns: np.ndarray) -> Reference:
    """Summarise the ordinary rows, and fit the checks that follow from that."""
    profile = data.profile()
    ordinary = data.without(trimmed.far).profile() if len(trimmed.far) else profile
    reference = replace(Reference.of(ordinary, most_rows), states=trimmed.states)
    if ordinary is not profile:
        # A column that varies in the far rows alone is still an input, which a table must have.
        summary = reference.quantiles.copy()
        varies = np.less(*profile.extremes) & (summary[0] == summary[-1])
        summary[-1, varies] = np.nextafter(summary[-1, varies], np.inf)
        reference = replace(
            reference, quantiles=summary, blank_share=profile.blanks / len(data.rows)
        )
    context, no_cells = Context(profile.schema, reference), np.zeros((0, profile.width))
    sample = Sample(context, no_cells, columns, data.n_rows)
    checks = _fitted((method for method in CHECKS if method.bare), sample)
    # Their limits are rules of thumb, and count as if a third of the rows had been held out.
    return replace(reference, checks=checks, n_held=1 + reference.n_summarised // 3)


def measured_columns(schema: Schema) -> np.ndarray:
    return np.setdiff1d(schema.positions("number"), schema.cropped)


def admitting(model: Model, table: Table, rows: np.ndarray) -> Model:
    """Make rows like these usual, since the model has now learned from them.

    They did not shape the checks, so they are held-out rows, and the limits rise to meet them.
    """
    if model.reference is None:
        return model
    reference, cells = model.reference, table.cells(evenly(rows, MOST_ROWS))
    low, high = reference.quantiles[[0, -1]]
    if (np.abs(cells - cells.clip(low, high)) > high / 2 - low / 2).any():  # some may be wild
        own = Dataset.unlabelled(Table.of(cells, model.schema), model.labels)
        trimmed = trim(own, own.rows, measured_columns(model.schema), most_axes=0)
        cells = cells if trimmed.states else np.delete(cells, trimmed.far, axis=0)
    states, checks = reference.states, reference.checks
    undone = states.undone(np.arange(cells.shape[1]))(cells) if states else cells
    reference = reference.widened(undone, model.schema.positions("category"))
    if not all(check.bare for check in checks):  # those follow the summary by themselves
        detector = Detector(model.schema, reference)
        if flagged(detector.scores(cells)).mean() > 2 * FALSE_ALARMS:
            held = _distances(list(map(type, checks)), [detector.context], [cells])
            sound = ~_faulty(held)
            checks = tuple(check.raised(held[type(check)][sound]) for check in checks)
    return replace(model, reference=replace(reference, checks=checks))
