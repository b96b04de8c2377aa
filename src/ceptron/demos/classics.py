"""The three textbook examples. Their data is simulated."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from ceptron.base.errors import CeptronWarning
from ceptron.diagnostics import discriminant, regions
from ceptron.estimators.classifier import MLPClassifier
from ceptron.plots import charts
from ceptron.plots.canvas import Draw

ODORS = np.array(["acetone", "ammonia", "ethanol", "hexane", "toluene"])


@dataclass(frozen=True)
class Demo:
    lines: list[str]
    figures: dict[str, Any]
    panels: list[Draw]


def sensor_array(rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """60 simulated sensors with overlapping sensitivities, a saturating response to concentration,
    drift and noise.
    """
    sensitivities = rng.lognormal(0, 0.5, 60) * rng.lognormal(0, 0.1, (len(ODORS), 60))
    odor, concentration = (
        rng.permutation(rows) % len(ODORS),
        np.exp(rng.uniform(np.log(0.15), np.log(6), (rows, 1))),
    )
    exposure = concentration * sensitivities[odor]
    drift = 1 + np.linspace(0, 1, rows)[:, None] * rng.normal(0, 0.05, 60)
    return drift * exposure / (1 + exposure) + rng.normal(0, 0.03, (rows, 60)), ODORS[odor]


def odors(seed: int) -> Demo:
    X, y = sensor_array(1500, np.random.default_rng(seed))
    new = np.arange(len(y)) % 3 == 0
    network = MLPClassifier(
        4, solver="hybrid", alpha=0.01, max_iter=60, tol=0, n_init=4, random_state=seed
    ).fit(X[~new], y[~new])
    linear = LinearDiscriminantAnalysis().fit(X[~new], y[~new])
    figures = {"network": network.score(X[new], y[new]), "lda": linear.score(X[new], y[new])}
    result = discriminant(network, X[new], y[new])
    lines = [
        "Simulated data: 60 gas sensors and 5 odors, at concentrations that vary 40-fold, with "
        "drift and noise.",
        f"A 60-4-5 network was trained by the hybrid rule on {(~new).sum():,} rows. "
        f"Accuracy on {new.sum()} others:",
        f"  network                       {figures['network']:.1%}",
        f"  linear discriminant analysis  {figures['lda']:.1%}",
        "Its four hidden units are a non-linear discriminant analysis:",
        *(f"  {line}" for line in repr(result).splitlines()),
    ]
    return Demo(
        lines,
        figures | {"criterion": result.criterion},
        [result.plot, partial(result.plot, what="lda")],
    )


def _titled(draw: Draw, title: str, ax: Any) -> None:
    draw(ax).set_title(title)


def xor(seed: int) -> Demo:
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    # About one random start in five ends in a local minimum, hence n_init.
    settings: dict[str, Any] = {
        "learning_rate_init": 1.0,
        "max_iter": 3000,
        "tol": 0,
        "n_init": 6,
        "random_state": seed,
    }
    network = MLPClassifier(2, solver="backprop", **settings).fit(X, y)
    hidden, output = network.hidden_activations(X), network.raw_outputs(X)[:, 0]
    lines = [
        "XOR by on-line back-propagation, with two hidden units.",
        "  x0  x1  target  unit 0  unit 1  output",
    ]
    lines += [
        f"  {a:>2}  {b:>2}  {t:>6}  {h[0]:6.2f}  {h[1]:6.2f}  {o:6.2f}"
        for (a, b), t, h, o in zip(X, y, hidden, output, strict=True)
    ]
    detectors = {
        "0111": "x0 OR x1",
        "0001": "x0 AND x1",
        "1110": "NOT (x0 AND x1)",
        "1000": "NOT (x0 OR x1)",
    }
    detectors |= {
        "0100": "x1 AND NOT x0",
        "0010": "x0 AND NOT x1",
        "1011": "x0 OR NOT x1",
        "1101": "x1 OR NOT x0",
    }
    features = [
        detectors.get("".join(str(int(on)) for on in unit > 0.5), "no clean feature")
        for unit in hidden.T
    ]
    lines += [f"Unit {n} detects {feature}." for n, feature in enumerate(features)]
    lines.append("In the plane of the two units, one straight line now separates the classes.")

    def units(ax: Any) -> None:
        ax.set(xlabel=features[0], ylabel=features[1])
        charts.scatter(ax, hidden, y, [0, 1], "Hidden units")

    panels: list[Draw] = [
        partial(_titled, regions(network, X, y).plot, "Inputs, and the decision regions"),
        units,
    ]
    return Demo(lines, {"accuracy": network.score(X, y), "features": features}, panels)


def decision_regions(seed: int) -> Demo:
    X = np.random.default_rng(seed).uniform(-3, 3, (1600, 2))
    ring = np.abs(np.hypot(X[:, 0] + 0.9, X[:, 1] + 0.6) - 1.4) < 0.5
    y = np.where(ring | (np.abs(X - 2).max(axis=1) < 0.7), "inside", "outside")
    lines, figures, panels = (
        ["Simulated data: a ring and a square. Accuracy on new points:"],
        {},
        list[Draw](),
    )
    for hidden, title in (
        ((), "No hidden layer"),
        ((4,), "One hidden layer of 4"),
        ((10, 6), "Two hidden layers, 10 and 6"),
    ):
        network = MLPClassifier(
            hidden,
            activation="tanh",
            solver="lbfgs",
            alpha=0.02,
            max_iter=600,
            tol=0,
            n_init=3,
            class_weight="balanced",
            random_state=seed,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", CeptronWarning)  # the half-plane is meant to fail
            figures[title] = network.fit(X[:1200], y[:1200]).score(X[1200:], y[1200:])
        lines.append(f"  {title:<28} {figures[title]:.1%}")
        panels.append(partial(_titled, regions(network, X[1200:], y[1200:]).plot, title))
    lines.append(
        "No hidden layer gives a half-plane. "
        "One gives convex regions and more, and two give any shape."
    )
    return Demo(lines, figures, panels)


DEMOS = {"odors": odors, "xor": xor, "regions": decision_regions}
