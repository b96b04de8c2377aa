"""Rows whose target or inputs look wrong."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ceptron.base.errors import Notice, count, figure
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.data.table import Origins
from ceptron.evaluation.metrics import LEAST_PROBABILITY, metric_of
from ceptron.model import predict
from ceptron.model.detector import SUBSPACE
from ceptron.model.model import Model
from ceptron.outliers.suspect import Suspect
from ceptron.outliers.univariate import LEAST_ROWS, isolated

ODDS = 0.15  # of the given class against the likeliest, below which it is suspect
DEVIATIONS = 3.5  # of the misses at that prediction, beyond which a number is
LEAST_MISS = 0.005  # of the target's spread, however exact the other rows are
ROWS_PER_BAND, MOST_BANDS = 100, 8
LIMITS_OFF = 3  # times the limit of `unusual`, for a row's inputs
DOMINANT, ALONE = 0.2, 0.75  # of the squared error: for a few misses, and for one
SEARCHED_ROWS = 30_000  # in a fit, besides the held-out ones
MOST_KEPT, MOST_NAMED = 50, 5


def target_suspects(model: Model, data: Dataset, estimates: np.ndarray) -> list[Suspect]:
    """Those that the estimates contradict."""
    labels, y, positions = model.labels, data.y, data.positions(data.rows).tolist()
    gross = np.zeros(len(y), bool)
    if labels.task == "classification":
        given = np.where(y >= 0, estimates[np.arange(len(y)), y.astype(np.int64)], 0)
        odds = (given / estimates.max(axis=1)).clip(LEAST_PROBABILITY)
        scores = np.log(odds)[:, None] / math.log(ODDS)
    elif labels.task == "multilabel":
        given = np.abs(1 - y - estimates).clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        scores = np.nan_to_num(np.log(given / (1 - given)) / math.log(ODDS))
    else:
        pairs = list(zip(*(model.target.transformed(own).T for own in (estimates, y)), strict=True))
        scores = np.column_stack([_deviations(*pair) for pair in pairs]) / DEVIATIONS
        gross = np.any([_dominant(*pair) for pair in pairs], axis=0) & (scores.max(axis=1) > 1.5)

    def reason(at: int) -> str:
        output = scores[at].argmax()
        if labels.task == "classification":
            own = repr(labels.classes[int(y[at])]) if y[at] >= 0 else "with an unknown class"
            rival = estimates[at].argmax()
            return f"labelled {own}, but {estimates[at, rival]:.0%} like {labels.classes[rival]!r}"
        spell = figure if labels.task == "regression" else "{:.2g}".format
        return (
            f"{labels.names[output]!r} is {spell(y[at, output])}, where the model expects "
            f"{spell(estimates[at, output])}"
        )

    worst = scores.max(axis=1)
    return [
        Suspect(positions[at], float(worst[at]), reason(at), bool(gross[at]))
        for at in np.flatnonzero(worst > 1).tolist()
    ]


def _deviations(estimates: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each miss, in robust deviations of the misses at about that prediction."""
    known, deviations = np.flatnonzero(~np.isnan(y)), np.zeros(len(y))
    if not len(known) or not np.ptp(y[known]):
        return deviations
    known = known[np.argsort(estimates[known])]
    misses = y[known] - estimates[known]
    misses = np.abs(misses - np.median(misses))
    least = max(np.median(misses) / 2, LEAST_MISS * np.abs(y[known] - np.median(y[known])).mean())
    bands = np.array_split(misses, np.clip(len(known) // ROWS_PER_BAND, 1, MOST_BANDS))
    deviations[known] = np.concatenate([own / max(1.48 * np.median(own), least) for own in bands])
    return deviations


def _dominant(estimates: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The few misses that stand apart from all others, if they are much of the squared error.

    One within the target's own spread may be a hard row. So may a far value that the model mostly
    expects.
    """
    known, found = ~np.isnan(y), np.zeros(len(y), bool)
    if not known.any():
        return found
    misses = np.abs(y - estimates)[known]
    squares = np.square(misses / misses.max(initial=1e-300))
    distances = np.abs(y[known] - np.median(y[known]))
    # One gross row also misleads the networks that fit it, and so lengthens the others' tail.
    apart = isolated(misses) | ((squares > ALONE * squares.sum()) & (len(misses) >= LEAST_ROWS))
    apart &= misses > np.maximum(1.48 * np.median(distances), distances / 2)
    found[known] = apart & (squares[apart].sum() > DOMINANT * squares.sum())
    return found


def input_suspects(model: Model, data: Dataset) -> list[Suspect]:
    """Those far off the subspace of the training rows."""
    if model.detector is None:
        return []
    off = model.detector.distances(np.arange(3) == SUBSPACE).take([SUBSPACE])
    spans = data.table.spans(len(data.rows))
    distances = np.concatenate([off(data.table.cells(data.rows[span])) for span in spans])
    scores = distances[:, 0] / (LIMITS_OFF * model.detector.limits.usual[SUBSPACE])
    found = np.flatnonzero(scores > 1)
    reason = "its inputs do not go together as those of the others do"
    return [
        Suspect(int(row), 1 + math.log2(score), reason)
        for row, score in zip(data.positions(data.rows[found]), scores[found], strict=True)
    ]


def ranked(suspects: Iterable[Suspect], origins: Origins | None = None) -> list[Suspect]:
    """Worst first. A row that is there twice keeps its first reason, and its higher score.

    With `origins`, the rows become their recordings.
    """
    by_row: dict[int, Suspect] = {}
    for one in suspects:
        if origins:
            at = int(origins.recordings[one.row])
            one = replace(one, row=at, name=origins.names[at])
        first = by_row.get(one.row, one)
        score, gross = max(first.score, one.score), first.gross or one.gross
        by_row[one.row] = replace(first, score=score, gross=gross)
    return sorted(by_row.values(), key=lambda one: (not one.gross, -one.score, one.row))


def held_out_suspects(
    model: Model, data: Dataset, held: Dataset, estimates: np.ndarray
) -> tuple[Suspect, ...]:
    """Among the training rows. Those that were never held out are judged as the model fits them."""
    found = []
    if held.table is data.table:
        found, data = target_suspects(model, held, estimates), data.without(held.rows)
    rest = data.take(evenly(data.rows, SEARCHED_ROWS))
    if len(rest.rows):
        found += target_suspects(model, rest, predict.estimates(model, rest.table, rest.rows))
    return tuple(ranked(found)[:MOST_KEPT])


def naming(suspects: Iterable[Suspect], most: int = MOST_NAMED) -> list[str]:
    return [f"{_place(one)}: {one.reason}." for one in list(suspects)[:most]]


def _place(suspect: Suspect) -> str:
    if suspect.name:
        return f"In {suspect.name}"
    return f"Row {suspect.row + 1:,}" + (f" ({suspect.sample})" if suspect.sample else "")


def gross_notices(model: Model, left_out: Dataset) -> list[Notice]:
    """Of the rows that would spoil a model, whether they were left out or not."""
    gross, score = [one for one in model.record.suspects or () if one.gross], model.record.score
    n_out = len(left_out.rows)
    noun, counting = model.kind.sample_noun, model.kind.counting
    notices = []
    if n_out:
        text = (
            f"Left out {count(n_out, noun)} with a value that is off by a power of ten{counting}. "
            f"{' '.join(naming(one for one in gross if one.left_out))}"
        )
        if score is not None and model.labels.task == "regression":
            metric = metric_of(model.target)
            estimates = predict.estimates(model, left_out.table, left_out.rows)
            total = metric.row_errors(estimates, left_out.y).sum()
            total += model.record.n_rows * score.value ** (2 if metric.rooted else 1)
            whole = metric.from_mean(total / (model.record.n_rows + n_out))
            text += f" If that is no mistake, the {score.name} is really {score.spell(whole)}."
        remedy = " Correct the values, or train on them with keep_suspects=True or --keep-suspects."
        notices.append(Notice("left out", text + remedy))
    if kept := [one for one in gross if not one.left_out]:
        text = (
            f"The model was trained on {count(len(kept), noun)} that may spoil it and its score"
            f"{counting}. {' '.join(naming(kept))} Check the values."
        )
        notices.append(Notice("suspect rows", text))
    return notices
