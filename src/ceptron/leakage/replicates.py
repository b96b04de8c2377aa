"""Replicates: repeated measurements of one specimen, which no groups keep together."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ceptron.base.errors import Notice
from ceptron.base.remedies import remedy
from ceptron.data.dataset import Dataset
from ceptron.data.profile import Profile
from ceptron.leakage.leak import Leak, Retest, Validation
from ceptron.leakage.serial_correlation import SerialCorrelation
from ceptron.model.model import Model

MANY_REPLICATES = 0.6  # of the rows; a table that was measured in replicate has nearly all
NEIGHBOURS = 30  # bounds the size of a set that can be seen
JUMP = 3.0  # from one neighbour's distance to the next, at the edge of a set
MOST_ROWS = 20_000  # bounds the time of the search


@dataclass(frozen=True)
class Replicates(Leak):
    code = "replicates"
    share: float
    in_all_columns: bool  # or else they differ in a condition, and may be a design

    @classmethod
    def suspect(cls, validation: Validation) -> Self:
        data = validation.data
        share = replicate_share(data)
        many = share >= MANY_REPLICATES
        return cls(share, many and replicate_share(data, all_columns=True) >= MANY_REPLICATES)

    def recorded(self, model: Model, retest: Retest | None) -> Model:
        model = model.with_record(replicate_share=self.share)
        explained = any(one.code == SerialCorrelation.code for one in model.record.notices)
        if explained or not self.in_all_columns:
            return model
        text = (
            f"{self.share:.0%} of the rows sit in tight sets of near copies, so the score may "
            "reward memory."
        )
        advice = remedy("If they are repeats of one specimen, name it with {groups}.", groups=...)
        return model.with_notices(Notice(self.code, text, advice, {"share": self.share}))


def replicate_share(data: Dataset, all_columns: bool = False) -> float:
    """Measure the share of ungrouped rows that lie in a tight set of a few, well apart from others.

    Duplicates count once. Unless `all_columns` count, replicates may differ in those of a few
    levels, such as a condition.
    """
    if data.all_groups is not None:
        return 0.0
    units = data.units
    firsts = slice(None) if units is None else np.sort(np.unique(units, return_index=True)[1])
    cells = Profile(data.table, data.rows[firsts][:MOST_ROWS]).sample
    ordered = np.sort(cells[:: max(1, len(cells) // 500)], axis=0)
    levels = (np.diff(ordered, axis=0) > 0).sum(axis=0)
    # Columns of a few levels make equal rows by chance.
    continuous = levels >= min(20, len(cells) // 10)
    if continuous.sum() < 2 or len(cells) < 30:
        return 0.0
    x = cells[:, levels > 0 if all_columns else continuous][:, :200]
    x = x / np.nanmax(np.abs(x), axis=0)  # so that no square overflows
    x = np.nan_to_num((x - np.nanmean(x, axis=0)) / (np.nanstd(x, axis=0) + 1e-300))
    probes = np.linspace(0, len(x) - 1, min(len(x), 100)).astype(int)
    norms = np.square(x).sum(axis=1)
    squares = norms[probes, None] + norms - 2 * x[probes] @ x.T
    kept = min(NEIGHBOURS, len(x) // 8) + 1  # each row is its own nearest
    nearest = np.sort(np.partition(squares, kept, axis=1)[:, :kept], axis=1)
    distances = np.sqrt(nearest[:, 1:].clip(1e-9))
    jumps = distances[:, 1:] / distances[:, :-1]
    return float(np.mean(jumps.max(axis=1) > JUMP))
