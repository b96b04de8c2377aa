"""Stacking weights and calibration, found together on rows that no member fitted.

See Wolpert (1992), "Stacked Generalization", and Guo, Pleiss, Sun and Weinberger (2017), "On
Calibration of Modern Neural Networks".
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ceptron.base.blocks import Block
from ceptron.base.losses import Statistic
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.evaluation.metrics import each_target
from ceptron.model import predict
from ceptron.model.engines import engine_for
from ceptron.model.model import Calibration, per_output
from ceptron.model.network import Network
from ceptron.model.target import Target

MOST_ROWS = 20_000  # bounds the time of the search
PRIOR_ROWS = 8.0  # the prior counts as this many decisive rows, so few rows cannot overturn it
CHANCE = 4.0  # the gain in log-likelihood at which signal is as credible as luck
SHRINKAGES = (1.0, 0.85, 0.7, 0.55, 0.4, 0.3, 0.2, 0.12, 0.06)  # tried on each candidate
SEARCH_STEPS = (2, 1, 1, 0.5, 0.5, 0.25, 0.12, 0.06, 0.03)  # in the logarithms of weights
LEADS = (0, 8, 12)  # of the best candidate's log-weight, where the search may start
LEAST_WEIGHT = 0.02  # a smaller one is not worth its network's time
GROUPED_EVIDENCE = 50  # rows that count one by one, however few their groups


class NegativeLogLikelihood:
    """The loss of some rows, up to a constant, from their logits less the baseline's, flattened."""

    def __init__(self, target: Target, held: Dataset) -> None:
        identity = Network(
            (np.eye(target.width),), (target.baseline_logits(),), (target.activation,)
        )
        self.engine, self.loss = engine_for(identity, target), target.loss
        logits = np.zeros((len(held.rows), target.width))
        self.block = Block.of(logits, target.encode(held.y), held.loss_weight)

    def __call__(self, gains: np.ndarray) -> float:
        self.block.x.ravel()[:] = gains
        loss = self.engine.loss([self.block])
        # Other losses stand for noise of unknown scale, which is profiled out.
        per_row = loss if self.loss == "log_loss" else 0.5 * math.log(loss + 1e-12)
        return len(self.block.x) * per_row


class Stacking(NamedTuple):
    weights: np.ndarray  # candidates x 1; or candidates x targets, if there are several
    calibration: Calibration | None

    def logits(self, each: np.ndarray) -> np.ndarray:
        """Stack logits that are candidates x rows x outputs."""
        return (self.weights[:, None] * each).sum(axis=0)


def calibrate(target: Target, held: Dataset, logits: np.ndarray) -> Calibration | None:
    return stack(target, held, logits[None], np.ones((1, 1))).calibration


def stack(
    target: Target, held: Dataset, logits: np.ndarray, priors: np.ndarray, calibrated: bool = True
) -> Stacking:
    """Weigh the candidates in `logits` (candidates x rows x outputs), and calibrate their sum.

    Each of several targets gets weights and a calibration of its own. `priors` are candidates x 1
    or x outputs, with 0 where a candidate did not learn a target.
    """
    picks = evenly(np.arange(len(held.rows)), MOST_ROWS)
    held, logits = held.take(held.rows[picks]), logits[:, picks]
    if target.separable:
        priors = np.broadcast_to(priors, (len(logits), target.width))
        weights = priors / priors.sum(axis=0)
        scale, shift = np.ones(target.width), np.zeros(target.width)
        for at, own, rows, known in each_target(target, held):
            rivals = np.flatnonzero(priors[:, at])
            own_logits = logits[..., at, None][np.ix_(rivals, known)]
            found = _fit_stack(own, rows, own_logits, priors[rivals, at], calibrated)
            weights[rivals, at], scale[at], [shift[at]] = found
    else:
        joint, stretch, shift = _fit_stack(target, held, logits, priors[:, 0], calibrated)
        weights, scale = joint[:, None], np.array([stretch])
    shares = None if target.labels.task == "regression" else target.baseline
    calibration = Calibration(per_output(scale), shift, least_smoothing(held), shares)
    return Stacking(weights, calibration if calibrated else None)


def untested(target: Target, data: Dataset, priors: np.ndarray, calibrated: bool) -> Stacking:
    """Take the classifiers with the greatest prior, where no held-out row can judge or cool any."""
    calibration = Calibration(1.0, np.zeros(target.width), least_smoothing(data), target.baseline)
    first = priors[:, :1] == priors[:, 0].max()
    return Stacking(first / first.sum(), calibration if calibrated else None)


def _fit_stack(
    target: Target, held: Dataset, logits: np.ndarray, priors: np.ndarray, calibrated: bool
) -> tuple[np.ndarray, float, np.ndarray]:
    """Find the stacking weights, and the scale and shift of the calibration.

    Calibration stretches the logits about the dummy baseline's: temperature scaling that falls back
    on the class priors.
    """
    nll = NegativeLogLikelihood(target, held)
    baseline, prior = target.baseline_logits(), priors / priors.sum()
    gains = (logits - baseline).astype(np.float32).reshape(len(prior), -1)

    # One that has memorised its rows gives huge logits, and would drown the others at any weight.
    shrinkages = np.ones(len(prior))
    if calibrated and len(prior) > 1:
        for at, own in enumerate(gains):
            least = nll(own)
            for one in SHRINKAGES[1:]:  # the loss is convex in it
                if not (loss := nll(one * own)) < least:
                    break
                shrinkages[at], least = one, loss
        gains *= shrinkages[:, None].astype(np.float32)

    # A point is the logarithms of the stretch and of the weights.
    def cost(point: np.ndarray) -> float:
        stretch, weights = _unpack(point)
        # Rows that are all classified right would stretch without end.
        penalty = 2 * max(point[0], 0) ** 2 - PRIOR_ROWS * prior.dot(np.log(weights))
        return nll((stretch * weights).astype(np.float32).dot(gains)) + penalty

    free = np.flatnonzero([calibrated] + [len(prior) > 1] * len(prior))
    # Where one candidate is all but exact, the way there is too narrow a valley to search along.
    best = np.argmin([nll(own) for own in gains]) == np.arange(len(prior))
    starts = [np.append(0.0, np.log(prior) + lead * best) for lead in LEADS]
    stretch, weights = _unpack(_compass_search(cost, min(starts, key=cost), free))

    # Among several candidates and few rows, some stack will look useful by chance. Trust it as far
    # as the evidence goes.
    evidence = nll(np.zeros(1)) - nll(stretch * weights @ gains)
    stretch *= 0.5 + 0.5 * float(np.tanh((evidence - CHANCE) / 2))

    weights[weights < LEAST_WEIGHT] = 0
    weights = weights / weights.sum() * shrinkages
    stretch *= float(weights.sum())
    weights /= weights.sum()
    shift = (1 - stretch) * baseline
    if target.statistic and calibrated:
        shift += _levelling_shift(
            target, target.statistic, held, stretch * np.tensordot(weights, logits, 1) + shift
        )
    return weights, stretch, shift


def least_smoothing(held: Dataset) -> float:
    """Choose the label smoothing by Laplace's rule: after n successes, one in n + 2 fails."""
    if held.labels.task == "regression":
        return 0.0
    n = max(held.n_units, min(len(held.rows), GROUPED_EVIDENCE))
    choices = len(held.labels.classes) if held.labels.task == "classification" else 2
    return min(choices / (choices - 1) / (n + 2), 0.5)


def _levelling_shift(
    target: Target, statistic: Statistic, held: Dataset, logits: np.ndarray
) -> np.ndarray:
    """Find the shift that makes the statistic of the held-out misses zero, by bisection.

    A fitted quantile leans towards the median, since the training rows lie closer than new ones.
    """
    y, weights, level = held.y, held.loss_weight, np.array([target.level])
    shift = np.zeros(target.width)
    for halvings in range(24):
        [miss] = statistic.of_columns(
            y - predict.from_logits(target, None, logits + shift), weights, level
        )
        shift += np.sign(miss * target.scale) * 0.5**halvings
    return shift


def _unpack(point: np.ndarray) -> tuple[float, np.ndarray]:
    powers = np.exp(point)
    return float(powers[0]), powers[1:] / powers[1:].sum()


def _compass_search(
    cost: Callable[[np.ndarray], float], point: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """Try a step each way along each `free` axis in turn. There are only a few unknowns."""
    least, axes = cost(point), np.eye(len(point))[free]
    for step in SEARCH_STEPS:
        for axis in axes:
            for trial in (point - step * axis, point + step * axis):
                value = cost(trial)
                if value < least:
                    point, least = trial, value
                    break
    return point
