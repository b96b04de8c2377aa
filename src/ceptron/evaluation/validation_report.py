"""What a laboratory files with a calibration, for `evaluate --json` and the report."""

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
from ceptron.evaluation.suspects import input_suspects, ranked, target_suspects
from ceptron.model.keys import is_training_table
from ceptron.model.model import Model
from ceptron.model.record import HeldOut
from ceptron.model.reference import Influence
from ceptron.outliers.suspect import Suspect
from ceptron.outliers.univariate import univariate_outliers

MOST_ROWS = 100_000  # that are searched for suspects


@dataclass(frozen=True)
class TargetFigures:
    """Those that the model did not keep, or that these rows cannot give, are None."""

    name: str
    rmsec: float | None
    validation: Agreement | None  # on the rows that were held out in training
    baseline: Agreement | None  # of the linear model, on the same rows
    prediction: Agreement | None  # on the given rows, unless those trained the model


@dataclass(frozen=True, eq=False)
class Distances:
    """Hotelling's T² and Q of some rows."""

    rows: np.ndarray  # their numbers in the table
    t2: np.ndarray
    q: np.ndarray
    limits: Influence

    @property
    def excess(self) -> np.ndarray:
        """The greater of the two, as a multiple of its limit."""
        return np.maximum(self.t2 / self.limits.t2, self.q / self.limits.q)

    @property
    def outliers(self) -> np.ndarray:
        """Positions among the `rows` of those beyond a limit, the furthest first."""
        order = np.argsort(-self.excess, kind="stable")
        return order[self.excess[order] > 1]


@dataclass(frozen=True)
class Dossier:
    targets: list[TargetFigures]  # for numbers
    detections: list[Detection]  # for classes and labels
    roc: Roc | None
    distances: Distances | None

    @property
    def names(self) -> list[str]:
        """Of the figures that it has, as keys of `DEFINITIONS`."""
        names = ["sensitivity", "specificity", *(["ROC", "AUC"] if self.roc else [])]
        if self.targets:
            names = ["RMSEC", "RMSECV", "RMSEP", *AGREEMENT_NAMES, "baseline"]
        return names + (["T2", "Q"] if self.distances else [])

    def weakest(self, most: int) -> list[Detection]:
        """The classes of least sensitivity. Those with no rows come last."""
        return sorted(
            self.detections, key=lambda one: one.sensitivity.value if one.sensitivity else 2
        )[:most]


def unfitted(model: Model, data: Dataset, estimates: np.ndarray, seen: bool) -> HeldOut:
    """The given rows; or if those trained the model, the ones that it held out, if any."""
    kept = model.record.held_out if seen and model.record.score else None
    return kept or HeldOut(estimates, data.y, units=data.units)


def compile_dossier(model: Model, data: Dataset, estimates: np.ndarray, seen: bool) -> Dossier:
    """`estimates` are the model's for `data`, and `seen` says that it was trained on those rows."""
    labels, distances = model.labels, _distances(model, data)
    if labels.task == "regression":
        targets = [
            _figures(model, at, agreement(estimates[:, at], data.y[:, at]), seen)
            for at in range(len(labels.names))
        ]
        return Dossier(targets, [], None, distances)
    rows = unfitted(model, data, estimates, seen)
    found = detections(labels, rows.estimates, rows.y, rows.units)
    return Dossier([], found, roc(labels, rows.estimates, rows.y), distances)


def _figures(model: Model, at: int, given: Agreement | None, seen: bool) -> TargetFigures:
    record, name = model.record, model.labels.names[at]
    score, held = record.score, record.held_out
    rmsec = record.training_rmses[at] if record.training_rmses else None
    if rmsec is None and seen and given:  # an earlier release kept none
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
    return TargetFigures(name, rmsec, validation, baseline, None if seen else given)


def _distances(model: Model, data: Dataset) -> Distances | None:
    reference = model.reference
    if reference is None or reference.mahalanobis is None or reference.influence is None:
        return None
    rows, limits = evenly(data.rows, MOST_ROWS), reference.influence
    blocks = (data.table.cells(rows[span]) for span in data.table.spans(len(rows)))
    both = [reference.mahalanobis.t2_and_q(cells, limits.components) for cells in blocks]
    t2, q = np.concatenate(both).T
    return Distances(rows, t2, q, limits)


def named_suspects(model: Model, data: Dataset, estimates: np.ndarray, seen: bool) -> list[Suspect]:
    """Among these rows, by these estimates; or of training rows, those that training found."""
    if seen and model.record.suspects is not None:
        found = list(model.record.suspects)
        return with_samples(found, data) if is_training_table(model, data) else found
    kept = evenly(np.arange(len(data.rows)), MOST_ROWS)
    some = data.take(data.rows[kept])
    found = [
        *univariate_outliers(some),
        *target_suspects(model, some, estimates[kept]),
        *input_suspects(model, some),
    ]
    return with_samples(ranked(found, data.table.origins), data)


def with_samples(suspects: list[Suspect], data: Dataset) -> list[Suspect]:
    names = data.all_names
    if names is None or data.table.origins:
        return suspects
    return [replace(one, sample=str(names[one.row])) for one in suspects]
