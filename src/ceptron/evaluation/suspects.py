"""Suspect rows: the findings of the methods for outliers and label errors, ranked and worded."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ceptron.base.errors import Notice, count
from ceptron.base.remedies import remedy
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.data.table import Origins
from ceptron.evaluation.metrics import metric_of
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.outliers.label_errors import label_errors
from ceptron.outliers.mahalanobis import Mahalanobis
from ceptron.outliers.suspect import Suspect
from ceptron.outliers.univariate import univariate_outliers

LIMITS_OFF = 3  # times the limit of `unusual`, for a row's inputs
SEARCHED_ROWS = 30_000  # in a fit, besides the held-out ones
MOST_KEPT, MOST_NAMED = 50, 5  # in a model file, and in a message


def find_suspects(model: Model, data: Dataset, estimates: np.ndarray) -> list[Suspect]:
    """Rank the rows whose values, target or inputs look wrong, given the estimates for them."""
    errors = label_errors(data, estimates, model.target.transformed)
    found = [*univariate_outliers(data), *errors, *multivariate_outliers(model, data)]
    return ranked(found, data.table.origins)


def multivariate_outliers(model: Model, data: Dataset) -> list[Suspect]:
    """Find the rows that lie far off the subspace of the training rows."""
    if not model.detector or not (gaussian := model.detector.context.find(Mahalanobis)):
        return []
    off, spans = model.detector.context.distance(gaussian), data.table.spans(len(data.rows))
    distances = np.concatenate([off(data.table.cells(data.rows[span])) for span in spans])
    scores = distances[:, 0] / (LIMITS_OFF * gaussian.limit)
    found = np.flatnonzero(scores > 1)
    reason = "its inputs do not go together as those of the others do"
    return [
        Suspect(int(row), 1 + math.log2(score), reason)
        for row, score in zip(data.positions(data.rows[found]), scores[found], strict=True)
    ]


def ranked(suspects: Iterable[Suspect], origins: Origins | None = None) -> list[Suspect]:
    """Put the worst first. A row that is there twice keeps its first reason and its higher score.

    With `origins`, the rows become their recordings.
    """
    by_row: dict[int, Suspect] = {}
    for one in suspects:
        if origins:
            at = int(origins.samples[one.row])
            one = replace(one, row=at, name=origins.names[at])
        first = by_row.get(one.row, one)
        score, influential = max(first.score, one.score), first.influential or one.influential
        by_row[one.row] = replace(first, score=score, influential=influential)
    return sorted(by_row.values(), key=lambda one: (not one.influential, -one.score, one.row))


def held_out_suspects(
    model: Model, data: Dataset, held: Dataset, estimates: np.ndarray
) -> tuple[Suspect, ...]:
    """Find label errors among the training rows. Those never held out are judged as fitted."""
    found, transformed = [], model.target.transformed
    if held.table is data.table:
        found, data = label_errors(held, estimates, transformed), data.without(held.rows)
    rest = data.take(evenly(data.rows, SEARCHED_ROWS))
    if len(rest.rows):
        found += label_errors(rest, predict.estimates(model, rest.table, rest.rows), transformed)
    return tuple(ranked(found)[:MOST_KEPT])


def naming(suspects: Iterable[Suspect], most: int = MOST_NAMED) -> list[str]:
    """Word the first few suspects, each in a sentence."""
    return [f"{_place(one)}: {one.reason}." for one in list(suspects)[:most]]


def _place(suspect: Suspect) -> str:
    if suspect.name:
        return f"In {suspect.name}"
    return f"Row {suspect.row + 1:,}" + (f" ({suspect.sample})" if suspect.sample else "")


def suspect_notices(model: Model, left_out: Dataset) -> list[Notice]:
    """Tell of the rows that would spoil a model, whether they were left out or not."""
    influential, score = (
        [one for one in model.record.suspects or () if one.influential],
        model.record.score,
    )
    n_out = len(left_out.rows)
    noun, counting = model.kind.sample_noun, model.kind.counting
    notices = []
    if n_out:
        text = (
            f"Left out {count(n_out, noun)} with a value that is off by a power of ten{counting}. "
            f"{' '.join(naming(one for one in influential if one.left_out))}"
        )
        if score is not None and model.labels.task == "regression":
            metric = metric_of(model.target)
            estimates = predict.estimates(model, left_out.table, left_out.rows)
            total = metric.row_errors(estimates, left_out.y).sum()
            total += model.record.n_rows * score.value ** (2 if metric.rooted else 1)
            whole = metric.from_mean(total / (model.record.n_rows + n_out))
            text += f" If that is no mistake, the {score.name} is really {score.spell(whole)}."
        advice = remedy(
            "Correct the values, or train on them with {keep_suspects}.", keep_suspects=True
        )
        notices.append(Notice("left out", text, advice, {"count": n_out}))
    if kept := [one for one in influential if not one.left_out]:
        text = (
            f"The model was trained on {count(len(kept), noun)} that may spoil it and its score"
            f"{counting}. {' '.join(naming(kept))} Check the values."
        )
        notices.append(Notice("suspect rows", text, facts={"count": len(kept)}))
    return notices
