"""Weighing kinds of member, and calibrating their sum, on rows that they did not fit."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ceptron.base.blocks import Block
from ceptron.data.profile import evenly
from ceptron.model.engines import engine_for
from ceptron.model.model import Calibration
from ceptron.model.network import Network
from ceptron.model.target import Target

MOST_ROWS = 20_000
PRIOR_ROWS = (
    8.0  # the prior shares count as this many decisive rows, so a small table cannot overturn them
)
CHANCE = 4.0  # the gain in log likelihood at which signal is as credible as luck
TEMPERS = (1.0, 0.85, 0.7, 0.55, 0.4, 0.3, 0.2, 0.12, 0.06)
LEAST_SHARE = 0.02


def surprise(
    target: Target, values: np.ndarray, weights: np.ndarray | None
) -> Callable[[np.ndarray], float]:
    """A function from output scores to the rows' negative log likelihood, up to a constant."""
    engine = engine_for(
        Network((np.eye(target.width),), (np.zeros(target.width),), (target.activation,)), target
    )
    wanted = target.encode(values)

    def measure(scores: np.ndarray) -> float:
        loss = engine.loss([Block.of(scores, wanted, weights)])
        return len(values) * (loss if target.loss == "log_loss" else 0.5 * np.log(loss + 1e-12))

    return measure


def blend(
    target: Target,
    scores: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray | None,
    prior: np.ndarray,
    calibrate: bool,
) -> tuple[np.ndarray, Calibration | None]:
    """The share of each of `scores` (kinds x rows x outputs), and the calibration of their weighted
    sum.

    Calibration stretches the scores about those of guessing: a temperature that falls back on the
    class priors.
    """
    rows = evenly(np.arange(len(values)), MOST_ROWS)
    measure = surprise(target, values[rows], None if weights is None else weights[rows])
    guess, prior = target.guess_scores(), prior / prior.sum()
    gains = (scores[:, rows] - guess).astype(np.float32)

    # A kind that has memorised its rows gives huge scores, and would drown the others at any share.
    def tempered(own: np.ndarray, temper: float) -> float:
        return measure(temper * own + guess)

    tempers = np.ones(len(prior))
    if calibrate and len(prior) > 1:
        tempers = np.array([min(TEMPERS, key=partial(tempered, own)) for own in gains])
        gains *= tempers[:, None, None].astype(np.float32)

    def unpack(point: np.ndarray) -> tuple[np.ndarray, float]:
        return np.exp(point[1:]) / np.exp(point[1:]).sum(), float(np.exp(point[0]))

    def cost(point: np.ndarray) -> float:
        shares, stretch = unpack(point)
        # Rows that are all classified right would stretch without end.
        doubt = 2 * max(point[0], 0) ** 2 - PRIOR_ROWS * prior @ np.log(shares)
        return measure(np.tensordot(np.float32(stretch * shares), gains, 1) + guess) + doubt

    point = np.append(0.0, np.log(prior))
    best, free = cost(point), [0] * calibrate + list(range(1, len(point))) * (len(prior) > 1)
    for step in (
        2,
        1,
        1,
        0.5,
        0.5,
        0.25,
        0.12,
        0.06,
        0.03,
    ):  # a compass search; there are only a few unknowns
        for at in free:
            for sign in (-1, 1):
                trial = point + sign * step * (np.arange(len(point)) == at)
                if (value := cost(trial)) < best:
                    point, best = trial, value
                    break
    shares, stretch = unpack(point)
    # Among several kinds and few rows, some blend will look useful by chance. Trust it as far as
    # the evidence goes.
    evidence = measure(np.broadcast_to(guess, gains.shape[1:])) - measure(
        np.tensordot(stretch * shares, gains, 1) + guess
    )
    stretch *= 0.5 + 0.5 * float(np.tanh((evidence - CHANCE) / 2))
    shares[shares < LEAST_SHARE] = 0
    parts = shares / shares.sum() * tempers
    stretch *= float(parts.sum())
    return parts / parts.sum(), Calibration(stretch, (1 - stretch) * guess) if calibrate else None
