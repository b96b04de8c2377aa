"""Training-row lookup: telling a model's own rows from new ones, by the hashes that it keeps."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ceptron.base.blending import LEAST_BLENDED
from ceptron.base.errors import Notice, count
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.data.schema import Schema
from ceptron.evaluation.scoring import score
from ceptron.leakage.duplicates import first_duplicates
from ceptron.model import predict
from ceptron.model.hashes import RowHashes, covered, order_of
from ceptron.model.keys import Keys, key_values, keys_of
from ceptron.model.model import Model
from ceptron.model.record import Score

MOST_HASHES = 500_000  # of one fit, which take 2 MB
MOST_FITS = 256  # or chunks, whose rows are remembered: the first, and the latest
HIDDEN_BITS = 6  # so that at least 64 plausible rows match for each true one
# Inputs with so many bits name a sample, even after its target is corrected. Those with fewer may
# be settings, at which another measurement is a new row.
NAMING_BITS = 20
ENTROPY_ROWS, ENTROPY_COLUMNS = 256, 24  # more could only raise an estimate that is meant to be low


class PartedRows(NamedTuple):
    """Some rows, parted into those that trained the model and the others."""

    old: Dataset
    new: Dataset
    notices: tuple[Notice, ...] = ()

    @property
    def seen(self) -> bool:
        """Whether there is nothing but training rows."""
        return not len(self.new.rows)

    @property
    def judged(self) -> Dataset:
        return self.old if self.seen else self.new

    def training_score(self, model: Model) -> Score | None:
        if not len(self.old.rows):
            return None
        estimates = predict.estimates(model, self.old.table, self.old.rows)
        return score(model.target, self.old, estimates, "rows that the model has fitted")


def with_row_hashes(model: Model, data: Dataset) -> Model:
    """Add the hashes of these rows, which the model has learned from."""
    if model.reference is None or len(data.rows) < LEAST_BLENDED:
        return model
    bits, labelled = _entropy(model.schema, data, False), False
    if bits < NAMING_BITS and not np.isnan(data.y).all():
        bits, labelled = _entropy(model.schema, data, True), True
    share = min(MOST_HASHES / data.n_rows, 1.0)
    if data.spill:
        parts = (
            keys_of(model.schema, own["cells"], own["y"], labelled) for own in data.spill.pieces()
        )
        keys = np.concatenate([part[covered(part, share)] for part in parts])
        order = -1  # the places of most rows are not known
    else:
        keys = Keys(model.schema, data)(labelled)
        keys, order = keys[covered(keys, share)], order_of(keys, data.rows)
    repeats = 0.0
    if not np.diff(np.sort(keys)).all() and first_duplicates(data.table, data.rows) is None:
        counts = np.unique(keys, return_counts=True)[1]
        repeats = float(counts[counts > 1].sum() / len(keys))
    # The estimate of a row's bits may be too high, so no more than half of them are spent.
    n_slots = int(np.clip(len(keys) * 2 ** min(bits / 2, bits - HIDDEN_BITS, 32), 1, 2**32))
    own = RowHashes.of(keys, n_slots, order, repeats, share, labelled)
    earlier = model.reference.hashes
    if any(isinstance(one, RowHashes) and (one.digest == own.digest).all() for one in earlier):
        return model
    hashes = (*earlier[:1], *earlier[1:][2 - MOST_FITS :], own)
    return replace(model, reference=replace(model.reference, hashes=hashes))


def look_up_rows(model: Model, data: Dataset) -> PartedRows:
    """Find the rows that have the inputs of a training row, and if need be its target."""
    keys, n_false = Keys(model.schema, data), 0.0
    old, unknown = np.zeros((2, len(data.rows)), bool)
    for memory in model.reference.hashes if model.reference else ():
        found = memory.look_up(keys)
        old, unknown, n_false = old | found.old, unknown | found.unknown, n_false + found.n_false
    new = ~old & ~unknown
    noun, n_old, n_new = model.kind.row_noun, int(old.sum()), int(new.sum())
    sentences = []
    if n_old and n_new:
        sentences.append(
            f"Of these {noun}s, {n_old:,} trained the model. They are scored apart, and all else "
            f"is about the {count(n_new, f'new {noun}')}."
        )
    if round(n_false):
        sentences.append(
            f"The {noun}s have so few digits that about {round(n_false):,} of the new ones "
            f"may have been taken for training {noun}s."
        )
    if n_unknown := len(old) - n_old - n_new:
        sentences.append(
            f"The model remembers only some of its training {noun}s, so "
            f"{count(n_unknown, noun)} could be either, and count as neither. Give the new ones "
            "in a file of their own."
        )
    facts = {"old": n_old, "new": n_new, "unknown": n_unknown}
    notices = (Notice("training rows", " ".join(sentences), facts=facts),) if sentences else ()
    return PartedRows(data.take(data.rows[old]), data.take(data.rows[new]), notices)


def _entropy(schema: Schema, data: Dataset, labelled: bool) -> float:
    """Estimate the bits of the number of plausible rows for each true one.

    They are counted as a Gaussian would fill the grid of each column's least step.
    """
    rows = evenly(data.rows, ENTROPY_ROWS)
    x = key_values(schema, data.table.cells(rows), data.all_y[rows], labelled)
    x = np.where(np.isfinite(x), x, 0)
    x = x[:, evenly(np.flatnonzero(x.min(axis=0) < x.max(axis=0)), ENTROPY_COLUMNS)].astype(float)
    ordered = np.sort(x, axis=0)
    gaps, tail = np.diff(ordered, axis=0), len(x) // 10
    x = x.clip(ordered[tail], ordered[-1 - tail])  # a few far values are no harder to guess
    x = (x - x.mean(axis=0)) / np.where(gaps > 0, gaps, np.inf).min(axis=0, initial=np.inf)
    variances = np.square(np.linalg.svd(x, compute_uv=False)) / len(x)
    return float(np.log2(1 + math.tau * math.e * variances).sum() / 2) - math.log2(data.n_rows)
