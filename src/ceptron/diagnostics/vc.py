"""How much a network can fit, and what that does and does not promise. docs/theory.md derives the
formulas.
"""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ceptron.base.checks import check_whole
from ceptron.base.errors import CeptronError
from ceptron.base.limits import count_parameters
from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.diagnostics.subjects import is_labelled, leading_member, model_of, rows_of
from ceptron.evaluation import scoring
from ceptron.model.network import Network
from ceptron.solvers import LBFGS
from ceptron.training.fit import fit_model
from ceptron.training.settings import Settings

RISK = 0.05
LABELLINGS = 16


@dataclass(frozen=True, eq=False)
class Capacity:
    weights: int  # in the whole model
    rows: int
    vc_lower: int
    vc_upper: int | None  # known only for a linear model
    vc_threshold_units: int  # an upper bound for the same layout with threshold units
    vc_order: str  # how the upper bound grows for these units
    gap_bound: (
        float  # on test error − training error at 95%, for two classes, from `vc_threshold_units`
    )
    measured_gap: float | None
    shattering: dict[int, float]  # points -> the share of labellings that were fitted
    note: str

    def __repr__(self) -> str:
        known = (
            f"exactly {self.vc_upper:,}"
            if self.vc_upper
            else f"at least {self.vc_lower:,}, and {self.vc_order}"
        )
        lines = [
            f"{self.weights:,} weights, trained on {self.rows:,} rows.",
            f"The VC dimension is {known}.",
        ]
        if not self.vc_upper:
            lines.append(f"With threshold units it would be at most {self.vc_threshold_units:,}.")
        vacuous = ", which exceeds 1 and so promises nothing" * (self.gap_bound > 1)
        lines.append(
            "That bounds the gap between test and training error rates by "
            f"{self.gap_bound:.3g}{vacuous}."
        )
        if self.measured_gap is not None:
            lines.append(f"The measured gap is {self.measured_gap:.3g}.")
        if self.shattering:
            lines.append(
                "Labellings fitted: "
                + ", ".join(f"{s:.0%} of {n} points" for n, s in self.shattering.items())
            )
        return "\n".join(filter(None, [*lines, self.note]))

    def plot(self, ax: Any = None) -> Any:
        from ceptron.plots import charts

        if not self.shattering:
            raise CeptronError("There is no shattering test to plot. Set max_points to 2 or more.")
        shares = np.array(list(self.shattering.values()))
        return charts.lines(
            ax, list(self.shattering), {"": shares}, "points", "share of labellings fitted"
        )


def _order(network: Network) -> str:
    kinds = set(network.activations[:-1])
    if kinds <= {"relu", "identity"}:
        return "of order W · L · log W for these piecewise-linear units"
    if kinds <= {"logistic", "tanh"}:
        return "of order at most (W · units)² for these sigmoid units"
    return "we know of no upper bound for these units"


def _shattering(network: Network, most: int, rng: np.random.Generator) -> dict[int, float]:
    """Fit every labelling of a few random points, and random labellings of more, until most of them
    fail.
    """
    inputs, shares = network.n_inputs, dict[int, float]()
    shape: dict[str, Any] = {
        "hidden_layer_sizes": network.sizes[1:-1],
        "activation": network.activations[:-1],
    }

    def fits(x: np.ndarray, labels: np.ndarray) -> bool:
        for seed in range(
            3 if np.ptp(labels) else 0
        ):  # a failure may be the start's, and not the network's
            data = learn_dataset(RawRows(x, labels), classify=True)
            trained = fit_model(
                data, Settings({}, seed, LBFGS(), None, alpha=0, max_iter=300, **shape)
            )
            if trained.record.training_error == 0:
                return True
        return not np.ptp(labels)

    for points in sorted({2, 3, 4, inputs + 1, inputs + 2, *(2**power for power in range(3, 20))}):
        if points > most or min(shares.values(), default=1) < 0.5:
            break
        x = rng.normal(size=(points, inputs))
        every = 2**points <= LABELLINGS
        labellings = (
            np.array(list(product((0, 1), repeat=points)))
            if every
            else rng.integers(2, size=(LABELLINGS, points))
        )
        shares[points] = float(np.mean([fits(x, labels) for labels in labellings]))
    return shares


def capacity(
    model: Any, X: Any = None, y: Any = None, *, max_points: int = 64, random_state: int = 0
) -> Capacity:
    """The weights, VC bounds and a shattering test of up to `max_points`, and the bound beside the
    measured gap.

    The gap is measured on the test rows `X` and `y`, or without them on the rows held out in
    training, if any were.
    """
    check_whole("max_points", max_points, least=0)
    fitted = model_of(model)
    (member, note), record, task = leading_member(fitted), fitted.record, fitted.labels.task
    network, linear = member.network, set(member.network.activations[:-1]) <= {"identity"}
    inputs, *hidden, _ = network.sizes
    own, units = count_parameters((inputs, *hidden, 1)), sum(hidden) + 1
    threshold = inputs + 1 if linear else int(2 * own * np.log2(math.e * units))
    lower = inputs + 1 if linear else max(network.n_inputs, hidden[0]) + 1
    data, rows = None if X is None else rows_of(fitted, X, y), record.n_rows
    if not rows:
        if data is None:
            raise CeptronError(
                "The number of training rows is unknown. "
                "Give those rows to from_sklearn, or pass X."
            )
        rows, note = (
            len(data.rows),
            note + " The number of training rows is unknown, so that of X stands for it.",
        )
    labellings = (
        threshold * np.log(2 * math.e * rows / threshold)
        if 2 * rows > threshold
        else 2 * rows * np.log(2)
    )
    bound = float(np.sqrt(8 * (labellings + np.log(4 / RISK)) / rows))

    score, gap = record.score, None
    if data is not None and is_labelled(data):
        score = scoring.evaluate(
            fitted,
            data,
            "",
        )
    if score is not None and record.training_error is not None:
        gap = score.error - record.training_error
    if task == "regression":
        note += (
            " The bounds concern this network used as a two-class classifier; "
            "the measured gap is in RMSE."
        )
    weights = sum(one.network.n_parameters for one in fitted.members)
    shattering = _shattering(network, max_points, np.random.default_rng(random_state))
    return Capacity(
        weights,
        rows,
        lower,
        lower if linear else None,
        threshold,
        _order(network),
        bound,
        gap,
        shattering,
        note.strip(),
    )
