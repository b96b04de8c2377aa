"""Telling a model's own training rows from new ones, by the hashes that it keeps."""

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import Profile
from ceptron.data.repeats import fingerprints
from ceptron.model.model import Model


def are_training_rows(model: Model, data: Dataset) -> bool:
    if model.reference is None:
        return False
    stored = model.reference.fingerprints
    if len(np.unique(stored)) < len(stored) / 2:  # so few distinct rows that any table repeats them
        return len(data.rows) == model.record.n_rows
    cells = Profile(data.table, data.rows).sample
    distinct, counts = np.unique(fingerprints(cells), return_counts=True)
    single = distinct[counts == 1]
    # Only a sample was stored, so even training rows match at just this rate.
    expected = len(stored) / model.record.n_rows * max(len(single), 1)
    return bool(np.isin(single, stored).sum() > expected / 2)


def is_training_table(model: Model, data: Dataset) -> bool:
    """Whether it has all of those rows, in their order, so that their numbers still hold."""
    record = model.record
    n_left_out = sum(one.left_out for one in record.suspects or ())
    if model.reference is None or len(data.rows) != record.n_rows + n_left_out:
        return False
    spans = data.table.spans(len(data.rows))
    own = np.concatenate([fingerprints(data.table.cells(data.rows[span])) for span in spans])
    remaining = iter(own.tolist())
    return all(one in remaining for one in model.reference.fingerprints.tolist())
