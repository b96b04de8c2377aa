"""A leak through the order of the rows: a held-out row's neighbours were fitted, and are like it.

See Roberts and others (2017), "Cross-Validation Strategies for Data with Temporal, Spatial,
Hierarchical, or Phylogenetic Structure".
"""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from ceptron.base.errors import Notice
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.evaluation.metrics import metric_of
from ceptron.evaluation.splits import Split
from ceptron.model.model import Model
from ceptron.model.record import unexplained

LEAST_ROWS, LEAST_PAIRS, MOST_PAIRS, MOST_COLUMNS = 40, 200, 1000, 200
ALIKE_INPUTS, ALIKE_RESIDUALS = 0.3, 0.15  # correlations between neighbours
FOLDS, TWO_FOLD_ROWS = 4, 2500
# Rises in error on blocks, as `unexplained` measures it. Where only a linear model's misses are
# alike, the cause may be a curve that it cannot follow, so the blocks must show more.
MATERIAL, DECISIVE = 0.01, 0.15


class Refit(NamedTuple):
    """What fitting anew on some folds gave."""

    held: Dataset
    estimates: np.ndarray
    usual_error: float  # of the same kind of fit, on rows held out at random


Refitting: TypeAlias = Callable[[list[Split]], Refit | None]  # None, if time ran out


def with_block_score(
    model: Model,
    data: Dataset,
    held: Dataset,
    estimates: np.ndarray,
    linear: np.ndarray | None,
    refit: Refitting,
) -> Model:
    """If neighbours are alike. There is a warning too, unless blocks score about as well.

    A network that reads the time can follow a drift so closely that its own misses are not alike.
    Those of the `linear` estimates still are.
    """
    score = model.record.score
    structured = data.all_groups is not None or data.all_times is not None
    if score is None or structured or held.table is not data.table or held.n_units < LEAST_ROWS:
        return model
    witnesses = [estimates] if linear is None else [estimates, linear]
    for witness, order in product(witnesses, _orders(data)):
        if _alike(model, data, order, held, witness):
            break
    else:
        return model

    found, measured = refit(_blocks(data, order)), ""
    if found is None and witness is linear:
        return model
    if found is not None:
        rows = found.held
        error = metric_of(model.target).mean_error(found.estimates, rows.y, rows.sample_weight)
        rise = unexplained(error, score) - unexplained(found.usual_error, score)
        if witness is linear and rise < DECISIVE:
            return model
        value = score.from_error(error)
        model = model.with_record(
            score=replace(score, details=score.details | {"on_blocks": value})
        )
        if rise < MATERIAL:
            return model
        measured = (
            f" On blocks of rows the {score.name} is {score.spell(value)}, not "
            f"{score.spell(score.value)}; guessing gives {score.spell(score.guess)}."
        )
    text = (
        "Neighbouring rows are alike, in their inputs and in their residuals, so a score on rows "
        f"held out at random flatters the model.{measured} Name each row's recording or specimen "
        "with --group, or its time with --time (groups= and times= in Python)."
    )
    return model.with_record(notices=(*model.record.notices, Notice("neighbours", text)))


def _orders(data: Dataset) -> list[np.ndarray]:
    """The rows as they stand, and by the first column of dates."""
    orders = [data.rows]
    for column in data.table.schema.positions("date")[:1]:
        spans = data.table.spans(len(data.rows))
        dates = np.concatenate([data.table.cells(data.rows[span])[:, column] for span in spans])
        if not (np.diff(dates) >= 0).all():
            orders.append(data.rows[np.argsort(dates, kind="stable")])
    return orders


def _alike(
    model: Model, data: Dataset, order: np.ndarray, held: Dataset, estimates: np.ndarray
) -> bool:
    """More so than rows of a similar target are, so that sorting by it raises no alarm."""
    place = np.zeros(data.table.n_rows, np.int64)
    place[order] = np.arange(len(order))
    along = np.argsort(place[held.rows])
    if held.units is not None:  # a copy is alike too, but leaks nothing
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
    if _likeness(residuals, strata).max() < max(ALIKE_RESIDUALS, 3.5 * chance):
        return False

    # A column that the table is sorted by makes no neighbours by itself, unless it is a date.
    cells = data.table.cells(held.rows[pairs])
    steps = np.diff(np.nan_to_num(cells[: len(close)]), axis=0)
    unsorted = (steps > 0).any(axis=0) & (steps < 0).any(axis=0)
    unsorted[data.table.schema.positions("date")] = True
    cells = cells[:, evenly(np.flatnonzero(unsorted), MOST_COLUMNS)]
    return bool(_likeness(cells, strata).max(initial=0) > max(ALIKE_INPUTS, 4.5 * chance))


def _strata(y: np.ndarray, classes: bool) -> np.ndarray:
    """Rows of about the same target."""
    if classes:
        return y.astype(np.int64)
    first = np.nan_to_num(y[:, 0])
    edges = np.quantile(first, np.linspace(0, 1, np.clip(len(y) // 40, 4, 20) + 1)[1:-1])
    return np.searchsorted(edges, first)


def _likeness(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Each column's rank correlation within strata, between the two halves of its rows."""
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
    """Each class is cut into stretches by itself, since its rows often stand together."""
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
