"""A linear model as a network whose logits can be stacked with the others'."""

from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ceptron.base.activations import ACTIVATIONS, Activation
from ceptron.model.network import Network
from ceptron.model.target import RANGES, Target

TEMPERATURES = 2 ** np.arange(-8, 1.1, 0.25)  # to try: mostly cooler, as Gaussians are too sure
RIDGE = 0.003  # of the outputs' variance, added to their scatter within the classes
SLOPE = 20  # of the logits that are the outputs themselves, before they are cooled
KNOTS = 48  # bounds the units of a curve, for each output
REACH = 1.25  # of an exponential curve, beyond the rows that it was fitted on


class HeldRows(NamedTuple):
    """The linear model's outputs for rows that it did not fit."""

    outputs: np.ndarray
    y: np.ndarray
    weights: np.ndarray


Layer = tuple[np.ndarray, np.ndarray]  # weights and biases


def wanted_outputs(target: Target, y: np.ndarray, logarithmic: bool) -> np.ndarray:
    """Give what the linear model is fitted to. Classes are columns of 0 and 1, as in PLS-DA."""
    if logarithmic:  # a small amount is added, so that those near zero do not become outliers
        small = [np.quantile(own[own > 0], 0.1) if (own > 0).any() else 1 for own in y.T]
        return np.log(y + np.divide(small, 2))
    if y.ndim == 1:
        y = y[:, None] if target.single else y[:, None] == np.arange(target.width)
    return (target.transformed(y) - target.offset) / target.scale


def with_head(
    target: Target, linear: Layer, held: HeldRows, logarithmic: bool, mixed: bool = True
) -> list[Layer]:
    """Give the layers that lead to logits, from a `linear` model of the `wanted_outputs`.

    Unless they may be `mixed`, the outputs for several classes are only stretched.
    """
    if target.labels.task != "regression" and target.activation in RANGES:
        matrix, offset = _discriminant(target, held, mixed)
        return [(linear[0] @ matrix, linear[1] @ matrix + offset)]
    if logarithmic:
        return [linear, *_interpolating(*_exponential(target, held))]
    if target.activation != "identity":
        return [linear, *_interpolating(*_inverse_activation(target))]
    return [linear]


def as_network(layers: list[Layer], target: Target) -> Network:
    """Make a float32 network of the layers of `with_head`."""
    hidden: tuple[Activation, ...] = ("identity", "relu") if len(layers) > 1 else ()
    weights = tuple(matrix.astype(np.float32) for matrix, _ in layers)
    biases = tuple(offset.astype(np.float32) for _, offset in layers)
    return Network(weights, biases, (*hidden, target.activation))


def has_curve(network: Network) -> bool:
    """Tell whether a network is a linear model and the two layers of `_interpolating`."""
    width = network.sizes[-1]
    knotted = network.sizes[1:] == (width, KNOTS * width, width)
    return knotted and network.activations[:2] == ("identity", "relu")


def _discriminant(target: Target, held: HeldRows, mixed: bool) -> tuple[np.ndarray, np.ndarray]:
    """Fit linear discriminant analysis to the outputs (Hastie, Tibshirani and Buja, 1994)."""
    slope = 0.5 if target.activation == "tanh" else 1.0  # tanh(z) is 2 · logistic(2z) − 1
    if target.labels.task == "classification":
        matrix, offset = (
            _gaussian_logits(held, target.baseline)
            if len(held.y) > 1 and (mixed or target.single)
            else _stretched_logits(held, target.baseline)
        )
        if target.single:
            matrix, offset = np.diff(matrix), np.diff(offset)
        if target.single or target.activation == "softmax":
            return slope * matrix, slope * offset
        held = held._replace(y=held.y[:, None] == np.arange(target.width))
    slopes, offsets = np.zeros((2, target.width))
    for label, share in enumerate(target.baseline):  # each against the rest
        known = np.isfinite(held.y[:, label]) & np.isfinite(held.outputs[:, label])
        own = HeldRows(held.outputs[known, label, None], held.y[known, label], held.weights[known])
        matrix, offset = _gaussian_logits(own, np.array([1 - share, share]))
        slopes[label], offsets[label] = matrix[0, 1] - matrix[0, 0], offset[1] - offset[0]
    return slope * np.diag(slopes), slope * offsets


def _gaussian_logits(held: HeldRows, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Apply Bayes' rule to classes with one covariance, tempered as they are seldom Gaussian."""
    log_priors, n_rows = np.log(priors.clip(1e-6)), len(held.y)
    if n_rows < 2 or not np.ptp(held.outputs, axis=0).any():
        return np.zeros((held.outputs.shape[1], len(priors))), log_priors
    weights, members = held.weights / held.weights.mean(), held.y[:, None] == np.arange(len(priors))
    center = np.average(held.outputs, axis=0, weights=weights)
    x = held.outputs - center
    means = (members.T * weights) @ x / (weights @ members + 1e-9)[:, None]
    misses = x - members @ means
    scatter = (misses.T * weights) @ misses / n_rows
    scatter += RIDGE * np.square(x).mean() * np.eye(len(scatter))
    matrix = np.linalg.solve(scatter, means.T)
    return _tempered(held, log_priors, matrix, -0.5 * np.vecdot(means, matrix.T) - center @ matrix)


def _stretched_logits(held: HeldRows, priors: np.ndarray) -> Layer:
    """Take the outputs as the evidence. That needs no held-out row, though it gains from some."""
    lone = held.outputs.shape[1] < len(priors)  # one output tells two classes apart
    matrix, offset = ([[-1, 1]], [1, 0]) if lone else (np.eye(len(priors)), 0 * priors)
    evidence = SLOPE * np.array(matrix, float), SLOPE * np.array(offset, float)
    if len(held.y) < 2:
        return evidence[0] / 2, evidence[1] / 2
    return _tempered(held, np.log(priors.clip(1e-6)), *evidence)


def _tempered(
    held: HeldRows, log_priors: np.ndarray, matrix: np.ndarray, offset: np.ndarray
) -> Layer:
    """Scale an affine map from outputs to evidence so that it suits the held-out rows."""
    weights, members = held.weights / held.weights.mean(), held.y[:, None] == np.arange(len(offset))
    # As if one more row had gone astray, or rows that are all right would never be cooled (Platt).
    wanted = (members * len(members) + 1 / len(offset)) / (len(members) + 1)
    evidence = held.outputs @ matrix + offset

    def cost(temperature: float) -> float:
        probabilities = ACTIVATIONS["softmax"](temperature * evidence + log_priors)
        return -weights @ np.vecdot(wanted, np.log(probabilities + 1e-300))

    # The cost is convex, so the least lies where it first rises.
    pairs = list(pairwise(TEMPERATURES))
    temperature = TEMPERATURES[
        bisect_left(pairs, True, key=lambda own: cost(own[1]) >= cost(own[0]))
    ]
    return temperature * matrix, temperature * offset + log_priors


def _inverse_activation(target: Target) -> tuple[np.ndarray, np.ndarray]:
    """Give outputs x knots of the output units' values, and of the logits that give them."""
    if target.activation in ("exp", "softmax"):
        logits = target.baseline_logits()[:, None] + np.linspace(-5, 4, KNOTS)
        return np.exp(logits), logits
    low, high = RANGES[target.activation]
    logits = np.tile(np.linspace(-6, 6, KNOTS) / (high - low), (target.width, 1))
    return ACTIVATIONS[target.activation](logits), logits


def _exponential(target: Target, held: HeldRows) -> tuple[np.ndarray, np.ndarray]:
    """Give outputs x knots of fitted logarithms, and of the logits of the mean amount there.

    The mean of a logarithm is not the logarithm of the mean, so the curve is fitted anew.
    """
    knots, amounts = np.zeros((2, target.width, KNOTS))
    for at, (fitted, y) in enumerate(zip(held.outputs.T, held.y.T, strict=True)):
        known = np.isfinite(fitted) & np.isfinite(y)
        knots[at], amounts[at] = np.arange(KNOTS), target.baseline[at]
        if known.sum() > 2 and y[known].any() and np.ptp(fitted[known]) > 1e-3:
            middle, half = fitted[known].mean(), np.abs(fitted[known] - fitted[known].mean()).max()
            intercept, slope = _poisson_line(
                (fitted[known] - middle) / half, y[known], held.weights[known]
            )
            places = np.linspace(-REACH, REACH, KNOTS)
            knots[at], amounts[at] = middle + half * places, np.exp(intercept + slope * places)
    outputs = (amounts - target.offset[:, None]) / target.scale[:, None]
    return knots, np.log(outputs + 1e-300) if target.activation == "exp" else outputs


def _poisson_line(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Find the likeliest a and b in mean(y) = exp(a + b·x), by bisection, for x within ±1."""
    slope, wanted = 0.0, np.average(x, weights=weights * y)
    for step in 8 * 0.5 ** np.arange(20):
        slope += step * np.sign(wanted - np.average(x, weights=weights * np.exp(slope * x)))
    return np.log(weights @ y / (weights @ np.exp(slope * x))), slope


def _interpolating(knots: np.ndarray, values: np.ndarray) -> list[Layer]:
    """Make two layers that join each output's points by lines, and are level beyond them."""
    bends = np.diff(np.diff(values) / np.diff(knots), prepend=0, append=0)
    spread = np.eye(len(knots)).repeat(KNOTS, axis=1)
    return [(spread, -knots.ravel()), (spread.T * bends.reshape(-1, 1), values[:, 0])]
