"""Serial correlation: a held-out row's neighbours in the table were fitted, and are like it.

See Roberts and others (2017), "Cross-Validation Strategies for Data with Temporal, Spatial,
Hierarchical, or Phylogenetic Structure".
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from ceptron.base.errors import Notice
from ceptron.base.remedies import remedy
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.evaluation.metrics import metric_of
from ceptron.evaluation.splits import Split
from ceptron.leakage.leak import Leak, Retest, Validation
from ceptron.model.model import Model

LEAST_ROWS = 40  # with fewer, chance alone gives a correlation of a half
LEAST_PAIRS = 200  # the closest pairs of held-out rows count as neighbours, up to at least so many
MOST_PAIRS, MOST_COLUMNS = 1000, 200  # bound the time of the ranking
ALIKE_INPUTS, ALIKE_RESIDUALS = 0.3, 0.15  # the least correlations that are worth a retest
FOLDS, TWO_FOLD_ROWS = 4, 2500  # from so many rows on, half of the folds give a steady score
# Rises in error on blocks, as `unexplained` measures it. Where only a linear model's misses are
# alike, the cause may be a curve that it cannot follow, so the blocks must show more.
MATERIAL, DECISIVE = 0.01, 0.15
NAME_THE_ORDER = remedy(
    "Name each row's recording or specimen with {groups}, or its time with {times}.",
    groups=...,
    times=...,
)


@dataclass(frozen=True)
class SerialCorrelation(Leak):
    """It adds the score on blocks of rows, and warns unless that is about as good.

    A network that reads the time can follow a drift so closely that its own misses are not alike.
    Those of a linear model still are.
    """

    code, headline = "serial correlation", "The score flatters: neighbouring rows are alike"
    folds: Sequence[Split] = ()
    only_linear: bool = False  # the model's own misses showed nothing

    @classmethod
    def suspect(cls, validation: Validation) -> Self | None:
        _, data, held, estimates, linear = validation
        structured = data.all_groups is not None or data.all_times is not None
        if structured or held.table is not data.table or held.n_units < LEAST_ROWS:
            return None
        witnesses = [estimates] if linear is None else [estimates, linear]
        for witness, order in product(witnesses, _orders(data)):
            if _correlated(validation, order, witness):
                return cls(_blocks(data, order), witness is linear)
        return None

    def recorded(self, model: Model, retest: Retest | None) -> Model:
        score = model.record.score
        if score is None or (retest is None and self.only_linear):
            return model
        text = (
            "Neighbouring rows are alike, in their inputs and in their residuals, so a score on "
            "rows held out at random flatters the model."
        )
        if retest is not None:
            rows, estimates, usual_error = retest
            metric = metric_of(model.target)
            error = metric.mean_error(estimates, rows.y, rows.sample_weight)
            rise = metric.unexplained(error, score) - metric.unexplained(usual_error, score)
            if self.only_linear and rise < DECISIVE:
                return model
            value = score.from_error(error)
            details = score.details | {"on_blocks": value}
            model = model.with_record(score=replace(score, details=details))
            if rise < MATERIAL:
                return model
            text += (
                f" On blocks of rows the {score.name} is {score.spell(value)}, not "
                f"{score.spell(score.value)}; guessing gives {score.spell(score.guess)}."
            )
        return model.with_notices(Notice(self.code, text, NAME_THE_ORDER))


def _orders(data: Dataset) -> list[np.ndarray]:
    """List the rows as they stand, and by the first column of dates."""
    orders = [data.rows]
    for column in data.table.schema.positions("date")[:1]:
        spans = data.table.spans(len(data.rows))
        dates = np.concatenate([data.table.cells(data.rows[span])[:, column] for span in spans])
        if not (np.diff(dates) >= 0).all():
            orders.append(data.rows[np.argsort(dates, kind="stable")])
    return orders


def _correlated(validation: Validation, order: np.ndarray, estimates: np.ndarray) -> bool:
    """Tell whether neighbours in this order are alike, in both their residuals and their inputs.

    They are compared within strata of the target, so that sorting by it raises no alarm.
    """
    model, data, held, *_ = validation
    place = np.zeros(data.table.n_rows, np.int64)
    place[order] = np.arange(len(order))
    along = np.argsort(place[held.rows])
    if held.units is not None:  # a duplicate is alike too, but leaks nothing
        along = along[np.sort(np.unique(held.units[along], return_index=True)[1])]
    gaps = np.diff(place[held.rows[along]])
    close = np.flatnonzero(gaps <= np.sort(gaps)[min(LEAST_PAIRS, len(gaps)) - 1])
    close = evenly(close, MOST_PAIRS)
    pairs = np.concatenate([along[close], along[close + 1]])

    y, classes = held.y[pairs], data.labels.task == "classification"
    if classes:
        residuals = metric_of(model.target).row_losses(estimates[pairs], y)[:, None]
    else:
        residuals = np.nan_to_num(y - estimates[pairs])
    strata = _strata(y, classes)
    chance = 1 / math.sqrt(len(close))
    if _rank_correlations(residuals, strata).max() < max(ALIKE_RESIDUALS, 3.5 * chance):
        return False

    # A column that the table is sorted by makes no neighbours by itself, unless it is a date.
    cells = data.table.cells(held.rows[pairs])
    steps = np.diff(np.nan_to_num(cells[: len(close)]), axis=0)
    unsorted = (steps > 0).any(axis=0) & (steps < 0).any(axis=0)
    unsorted[data.table.schema.positions("date")] = True
    cells = cells[:, evenly(np.flatnonzero(unsorted), MOST_COLUMNS)]
    return bool(_rank_correlations(cells, strata).max(initial=0) > max(ALIKE_INPUTS, 4.5 * chance))


def _strata(y: np.ndarray, classes: bool) -> np.ndarray:
    """Number the rows so that those of about the same target share a number."""
    if classes:
        return y.astype(np.int64)
    first = np.nan_to_num(y[:, 0])
    edges = np.quantile(first, np.linspace(0, 1, np.clip(len(y) // 40, 4, 20) + 1)[1:-1])
    return np.searchsorted(edges, first)


def _rank_correlations(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Compute each column's rank correlation within strata, between the halves of its rows."""
    ranks = np.zeros(values.shape)
    for column, own in zip(values.T, ranks.T, strict=True):
        ordered = np.sort(column)
        own[:] = np.searchsorted(ordered, column) + np.searchsorted(ordered, column, "right")
        own -= (np.bincount(strata, own) / np.bincount(strata).clip(1))[strata]
    first, second = np.split(ranks, 2)
    # Where the strata leave next to nothing of a column, what is left is the target's own trend.
    least = 0.03 * len(first) * len(values) ** 2 / 3
    return (first * second).sum(axis=0) / np.maximum(np.square(ranks).sum(axis=0) / 2, least)


def _blocks(data: Dataset, order: np.ndarray) -> list[Split]:
    """Make folds of blocks of rows. Each class is cut by itself, since it often stands together."""
    classes = data.labels.task == "classification"
    strata = data.all_y[order] if classes else np.zeros(len(order))
    stretches = FOLDS if classes else 2 * FOLDS
    parts = np.zeros(data.table.n_rows, np.int64)
    for stratum in np.unique(strata):
        own = order[strata == stratum]
        parts[own] = np.arange(len(own)) * stretches // len(own) % FOLDS
    parts = parts[data.rows]
    if data.units is not None:
        _, firsts, sets = np.unique(data.units, return_index=True, return_inverse=True)
        parts = parts[firsts][sets]
    made = np.unique(parts) if len(order) < TWO_FOLD_ROWS else np.unique(parts)[1::2]
    return [Split(data.rows[parts != k], data.rows[parts == k]) for k in made]
