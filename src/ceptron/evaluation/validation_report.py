"""The validation report: what a laboratory files with a calibration."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.evaluation.figures_of_merit import (
    AGREEMENT_NAMES,
    Agreement,
    Detection,
    Roc,
    agreement,
    detections,
    roc,
)
from ceptron.evaluation.suspects import find_suspects
from ceptron.model.keys import Keys
from ceptron.model.model import Model
from ceptron.model.record import HeldOut
from ceptron.outliers.hotelling import InfluencePlot, t2_and_q
from ceptron.outliers.mahalanobis import Mahalanobis
from ceptron.outliers.suspect import Suspect

MOST_ROWS = 100_000  # bounds the time of the search for outliers


@dataclass(frozen=True)
class TargetFigures:
    """The figures of merit of one number. Those that cannot be given are None."""

    name: str
    title: str  # with its unit
    rmsec: float | None
    validation: Agreement | None  # on the rows that were held out in training
    baseline: Agreement | None  # of the linear model, on the same rows
    prediction: Agreement | None  # on the given rows, unless those trained the model


@dataclass(frozen=True)
class ValidationReport:
    targets: list[TargetFigures]  # for numbers
    detections: list[Detection]  # for classes and labels
    roc: Roc | None
    distances: InfluencePlot | None

    @property
    def names(self) -> list[str]:
        """The names of the figures that it has, as keys of `DEFINITIONS`."""
        names = ["sensitivity", "specificity", *(["ROC", "AUC"] if self.roc else [])]
        if self.targets:
            names = ["RMSEC", "RMSECV", "RMSEP", *AGREEMENT_NAMES, "baseline"]
        return names + (["T2", "Q"] if self.distances else [])

    def weakest(self, most: int) -> list[Detection]:
        """List the classes of least sensitivity. Those with no rows come last."""
        return sorted(
            self.detections, key=lambda one: one.sensitivity.value if one.sensitivity else 2
        )[:most]


def unfitted(model: Model, data: Dataset, estimates: np.ndarray, seen: bool) -> HeldOut:
    """Return the given rows; or if those trained the model, the ones that it held out, if any."""
    kept = model.record.held_out if seen and model.record.score else None
    return kept or HeldOut(estimates, data.y, units=data.units)


def compile_report(
    model: Model, data: Dataset, estimates: np.ndarray, seen: bool
) -> ValidationReport:
    """Compute the figures from the model's `estimates` for `data`, which it has `seen` or not."""
    labels, distances = model.labels, _distances(model, data)
    if labels.task == "regression":
        targets = [
            _figures(model, at, agreement(estimates[:, at], data.y[:, at]), seen)
            for at in range(len(labels.names))
        ]
        return ValidationReport(targets, [], None, distances)
    rows = unfitted(model, data, estimates, seen)
    found = detections(labels, rows.estimates, rows.y, rows.units)
    return ValidationReport([], found, roc(labels, rows.estimates, rows.y), distances)


def _figures(model: Model, at: int, given: Agreement | None, seen: bool) -> TargetFigures:
    record, name = model.record, model.labels.names[at]
    score, held = record.score, record.held_out
    rmsec = record.training_rmses[at] if record.training_rmses else None
    if rmsec is None and seen and given:  # only a validated fit keeps one
        rmsec = given.rmse
    validation = baseline = None
    if score and held:
        validation = agreement(held.estimates[:, at], held.y[:, at])
        if held.linear is not None:
            baseline = agreement(held.linear[:, at], held.y[:, at])
    # The score has all the held-out rows, of which the model keeps only a sample.
    if score and len(model.labels.names) > 1:
        score = score.targets.get(name)
    if score and validation and score.metric == "rmse":
        validation = replace(validation, rmse=score.value)
        if score.linear is not None:
            blank = Agreement(score.rows, *[math.nan] * 7)
            baseline = replace(baseline or blank, rmse=score.linear)
    title = model.schema.titled(name)
    return TargetFigures(name, title, rmsec, validation, baseline, None if seen else given)


def _distances(model: Model, data: Dataset) -> InfluencePlot | None:
    gaussian = model.detector.context.find(Mahalanobis) if model.detector else None
    limits = model.reference.influence if model.reference else None
    if gaussian is None or limits is None:
        return None
    rows = evenly(data.rows, MOST_ROWS)
    blocks = (data.table.cells(rows[span]) for span in data.table.spans(len(rows)))
    both = [t2_and_q(gaussian, cells, limits.components) for cells in blocks]
    t2, q = np.concatenate(both).T
    return InfluencePlot(rows, t2, q, limits)


def named_suspects(model: Model, data: Dataset, estimates: np.ndarray, seen: bool) -> list[Suspect]:
    """Find the suspects among these rows; or of training rows, recall those that training found."""
    if seen and model.record.suspects is not None:
        found = list(model.record.suspects)
        first = model.reference.hashes[:1] if model.reference else ()
        numbers_hold = any(memory.is_table(Keys(model.schema, data)) for memory in first)
        return with_samples(found, data) if numbers_hold else found
    kept = evenly(np.arange(len(data.rows)), MOST_ROWS)
    some = data.take(data.rows[kept])
    return with_samples(find_suspects(model, some, estimates[kept]), data)


def with_samples(suspects: list[Suspect], data: Dataset) -> list[Suspect]:
    """Give each suspect the name that the table has for its row."""
    names = data.all_names
    if names is None or data.table.origins:
        return suspects
    return [replace(one, sample=str(names[one.row])) for one in suspects]
