"""Whether new rows are like the training rows: as a batch (drift), and one by one (novelty)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ceptron.base.checks import check_real
from ceptron.base.errors import CeptronError, count, listing
from ceptron.data.profile import Profile
from ceptron.diagnostics.subjects import model_of, rows_of
from ceptron.model.model import Model
from ceptron.model.reference import LEVELS, Reference

FALSE_ALARMS = 0.01
LEAST_DRIFT = 0.15  # a smaller shift can be certain, on many rows, and still not matter


def _reference(model: Model) -> Reference:
    if model.reference is None:
        raise CeptronError(
            "This model has no summary of its training rows to compare with. "
            "Train it with fit, or give those rows "
            "to from_sklearn."
        )
    return model.reference


@dataclass(frozen=True, eq=False)
class Drift:
    distances: dict[
        str, float
    ]  # for every column, the greatest first: 0 is the same distribution, 1 no overlap
    threshold: float

    @property
    def columns(self) -> list[str]:
        """Those that have drifted."""
        return [name for name, distance in self.distances.items() if distance > self.threshold]

    @property
    def drifted(self) -> bool:
        return bool(self.columns)

    def __repr__(self) -> str:
        if not self.drifted:
            return (
                f"No drift: no column is further than {self.threshold:.2f} from its training "
                "distribution."
            )
        total = count(len(self.distances), "column")
        return f"Drift in {len(self.columns):,} of {total}, most in {listing(self.columns[:4])}."

    def plot(self, ax: Any = None) -> Any:
        from ceptron.plots import charts

        names = list(self.distances)[:12]
        distances = np.array([self.distances[name] for name in names])
        return charts.bars(ax, names, distances, "distance from training", self.threshold)


def drift(model: Any, X: Any) -> Drift:
    """Kolmogorov and Smirnov's distance of each column from its training distribution, blanks
    included.

    It sees one column at a time, so it misses a change that is only in how columns relate, or only
    in the target.
    """
    fitted = model_of(model)
    reference, data = _reference(fitted), rows_of(fitted, X)
    cells = Profile(data.table, data.rows, None).sample
    known = (~np.isnan(cells)).sum(axis=0)
    chance = np.sqrt(np.log(2 * cells.shape[1] / FALSE_ALARMS) / 2)
    samples = 1 / len(_reference(fitted).fingerprints)
    threshold = max(LEAST_DRIFT, float(chance * np.sqrt(1 / len(cells) + samples)))
    distances = np.zeros(cells.shape[1])
    for level, knots in zip(LEVELS, reference.quantiles, strict=True):
        below, up_to = ((cells < knots).sum(axis=0), (cells <= knots).sum(axis=0)) / np.maximum(
            known, 1
        )
        distances = np.maximum(distances, np.maximum(below - level, level - up_to))
    # A column that is mostly blank has few values to go by, so its distance counts for less.
    distances *= np.sqrt(np.minimum(known / len(cells), 1 - reference.blank_share))
    distances = np.maximum(distances, np.abs(1 - known / len(cells) - reference.blank_share))
    return Drift(
        {
            fitted.schema.names[at]: float(distances[at])
            for at in np.argsort(-distances, kind="stable")
        },
        threshold,
    )


@dataclass(frozen=True, eq=False)
class Novelty:
    scores: np.ndarray  # each row's distance from the training rows, where 1 is the threshold
    novel: np.ndarray
    false_alarms: float

    def __repr__(self) -> str:
        return (
            f"{self.novel.sum():,} of {count(len(self.novel), 'row')} are novel "
            f"({self.novel.mean():.1%}); about {self.false_alarms:.1%} of ordinary rows would be."
        )

    def plot(self, ax: Any = None) -> Any:
        from ceptron.plots import charts

        series = {"novelty": self.scores, "threshold": np.ones(len(self.scores))}
        return charts.lines(ax, np.arange(len(self.scores)) + 1, series, "row", "novelty", log=True)


def novelty(model: Any, X: Any, false_alarms: float = 0.05) -> Novelty:
    """How far each row's numbers lie from the training rows, by Mahalanobis' distance.

    Confidence is no such test.

    A row with a category that training never saw is novel too. docs/diagnosis.md says how much this
    catches.
    """
    check_real("false_alarms", false_alarms, below=1, zero=False)
    fitted = model_of(model)
    cloud, table = _reference(fitted).mahalanobis, rows_of(fitted, X).table
    distances, unseen = np.zeros(table.n_rows), np.zeros(table.n_rows, bool)
    for span in table.spans():
        cells = table.cells(span)
        unseen[span] = (cells[:, fitted.schema.positions("category")] < 0).any(axis=1)
        distances[span] = cloud.distance(cells) if cloud else 0
    if cloud is None:
        return Novelty(2.0 * unseen, unseen, 0.0)
    held = len(cloud.distances)
    rank = min(int(np.ceil((held + 1) * (1 - false_alarms))), held)
    scores = distances / max(cloud.distances[rank - 1], 1e-12)
    return Novelty(scores, (scores > 1) | unseen, 1 - rank / (held + 1))
