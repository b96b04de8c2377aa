"""Reading the standards of a transfer, and checking that they pair up."""

from dataclasses import replace

import numpy as np

from ceptron.base.errors import CeptronError, Notice, count, listing
from ceptron.data.channels import recognised_channels
from ceptron.data.inputs import conform_inputs
from ceptron.data.profile import Profile
from ceptron.data.sources import Tabular
from ceptron.data.table import Table
from ceptron.model.model import Model
from ceptron.outliers.mahalanobis import Mahalanobis
from ceptron.training.synthetic import smooth_columns
from ceptron.training.transfer.maps import WINDOW

LEAST_STANDARDS = 3  # one to leave out, and two for a slope


def read_standards(
    model: Model, X_new: Tabular, X_old: Tabular, notices: list[Notice]
) -> tuple[np.ndarray, np.ndarray]:
    """Read the new instrument's cells as they are, and the old one's as the networks know them."""
    as_they_are = replace(model.schema, transfer=None)
    tables = [conform_inputs(X, as_they_are, notices) for X in (X_new, X_old)]
    new, old = (np.array(table.cells(slice(None)), float) for table in tables)
    if len(new) != len(old):
        raise CeptronError(
            f"The standards do not pair up: the new instrument has {count(len(new), 'row')} and "
            f"the old one {len(old):,}. Give the same samples on both, in the same order."
        )
    if len(new) < LEAST_STANDARDS:
        raise CeptronError(
            f"A transfer needs at least {LEAST_STANDARDS} standards, and has {len(new)}. Measure "
            "about ten varied samples on both instruments."
        )
    for flat in model.kind.faults(tables[0]) + model.kind.faults(tables[1]):
        raise CeptronError(flat.about("Among the standards"))
    if model.schema.transfer is not None:
        # "Old" may mean the first instrument, or the one that the model was last moved to.
        moved = conform_inputs(X_old, model.schema, []).cells(slice(None)).astype(float)
        old = min(moved, old, key=lambda cells: _distance(model, cells))
    elif _distance(model, old) > 3 * _distance(model, new):
        text = (
            "The new instrument's standards are more like the training rows than the old one's. "
            "Check that the two were not swapped."
        )
        notices.append(Notice("transfer", text))
    return new, old


def _distance(model: Model, cells: np.ndarray) -> float:
    """Give the median Mahalanobis distance of these rows from the training rows."""
    gaussian = model.detector and model.detector.context.find(Mahalanobis)
    return float(np.median(gaussian.measure(cells))) if gaussian else 0.0


def measured_columns(model: Model, old: np.ndarray) -> tuple[np.ndarray, bool]:
    """Give the spectrum's channels and True, or else all the numbers and False."""
    if len(channels := smooth_columns(model.kind)) >= WINDOW:
        return channels, True
    axis = recognised_channels(Profile(Table.of(old, model.schema), np.arange(len(old))))
    if axis and len(axis) >= WINDOW:
        return axis.columns, True
    numbers = model.schema.positions("number")
    if not len(numbers):
        raise CeptronError("This model reads no numbers, so there is nothing to transfer.")
    return numbers, False


def check_order(new: np.ndarray, old: np.ndarray, spectral: bool, logits: np.ndarray) -> None:
    """Refuse standards that match far better in another order, by their readings and answers alike.

    `logits` are the two instruments' x standards x outputs.
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    def pattern(x: np.ndarray) -> np.ndarray:
        if spectral:  # each filling of the cell may have a baseline and a gain of its own
            lag = max(1, x.shape[1] // 100)
            x = x[:, lag:] - x[:, :-lag]
            x = (x - x.mean(axis=1, keepdims=True)) / (x.std(axis=1, keepdims=True) + 1e-300)
        else:
            x = x / (x.std(axis=0) + 1e-300)
        x = x - x.mean(axis=0)
        return x / (np.linalg.norm(x) + 1e-300)

    # Along the diagonal they sum to 0 for a perfect match, and to about 2 for unrelated samples.
    costs = cdist(pattern(new), pattern(old), "sqeuclidean")
    rows, best = linear_sum_assignment(costs)
    as_given, reordered = (
        (logits[0] - logits[1, order]).var(axis=0).sum() for order in (rows, best)
    )
    if (
        len(new) > 3
        and costs.trace() > 1.5 * costs[rows, best].sum() + 0.1
        and as_given > 2 * reordered
    ):
        astray = np.flatnonzero(best != rows)
        raise CeptronError(
            f"The standards do not pair up: rows {listing((astray + 1).tolist())} on the new "
            f"instrument look like rows {listing((best[astray] + 1).tolist())} on the old one. "
            "Give the same samples on both, in the same order."
        )
