"""The three textbook examples. Their data is simulated."""

import warnings
from functools import partial

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from ceptron.base.errors import CeptronWarning
from ceptron.demos import Demo
from ceptron.diagnostics import discriminant, regions
from ceptron.estimators.classifier import MLPClassifier
from ceptron.plots import Axes, charts
from ceptron.plots.canvas import Draw

ODORS = np.array(["acetone", "ammonia", "ethanol", "hexane", "toluene"])


# What a hidden unit computes, by whether it is on for the patterns 00, 01, 10 and 11.
DETECTORS = {
    "0111": "x0 OR x1",
    "0001": "x0 AND x1",
    "1110": "NOT (x0 AND x1)",
    "1000": "NOT (x0 OR x1)",
    "0100": "x1 AND NOT x0",
    "0010": "x0 AND NOT x1",
    "1011": "x0 OR NOT x1",
    "1101": "x1 OR NOT x0",
}
DEPTHS = {
    "No hidden layer": (),
    "One hidden layer of 4": (4,),
    "Two hidden layers, 10 and 6": (10, 6),
}


def sensor_array(rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Simulate X and y of 60 sensors, which overlap in sensitivity, saturate and drift."""
    sensitivities = rng.lognormal(0, 0.5, 60) * rng.lognormal(0, 0.1, (len(ODORS), 60))
    odor = rng.permutation(rows) % len(ODORS)
    concentration = np.exp(rng.uniform(np.log(0.15), np.log(6), (rows, 1)))
    exposure = concentration * sensitivities[odor]
    drift = 1 + np.linspace(0, 1, rows)[:, None] * rng.normal(0, 0.05, 60)
    return drift * exposure / (1 + exposure) + rng.normal(0, 0.03, (rows, 60)), ODORS[odor]


def odors(seed: int) -> Demo:
    """Show hidden units as a non-linear discriminant analysis."""
    X, y = sensor_array(1500, np.random.default_rng(seed))
    is_test = np.arange(len(y)) % 3 == 0
    train, test = (X[~is_test], y[~is_test]), (X[is_test], y[is_test])
    network = MLPClassifier(
        4, solver="hybrid", alpha=0.01, max_iter=60, tol=0, n_init=4, random_state=seed
    )
    accuracy = network.fit(*train).score(*test)
    lda_accuracy = LinearDiscriminantAnalysis().fit(*train).score(*test)
    result = discriminant(network, *test)
    lines = [
        "Simulated data: 60 gas sensors and 5 odors, at concentrations that vary 40-fold, "
        "with drift and noise.",
        f"A 60-4-5 network was trained by the hybrid rule on {(~is_test).sum():,} rows. "
        f"Accuracy on {is_test.sum()} others:",
        f"  network                       {accuracy:.1%}",
        f"  linear discriminant analysis  {lda_accuracy:.1%}",
        "Its four hidden units are a non-linear discriminant analysis:",
        *(f"  {line}" for line in repr(result).splitlines()),
    ]
    figures = {"network": accuracy, "lda": lda_accuracy, "criterion": result.criterion}
    return Demo(lines, figures, [result.plot, partial(result.plot, what="lda")])


def _regions_panel(network: MLPClassifier, X: np.ndarray, y: np.ndarray, title: str) -> Draw:
    return lambda ax: regions(network, X, y).plot(ax).set_title(title)


def xor(seed: int) -> Demo:
    """Show hidden units as feature detectors."""
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    y = np.array([0, 1, 1, 0])
    # About one random start in five ends in a local minimum, hence the restarts.
    network = MLPClassifier(
        2,
        solver="backprop",
        learning_rate_init=1.0,
        max_iter=3000,
        tol=0,
        n_init=6,
        random_state=seed,
    )
    hidden = network.fit(X, y).hidden_activations(X)
    lines = [
        "XOR by on-line back-propagation, with two hidden units.",
        "  x0  x1  target  unit 0  unit 1  output",
    ]
    for row in np.column_stack([X, y, hidden, network.raw_outputs(X)]):
        lines.append("  {:2.0f}  {:2.0f}  {:6.0f}  {:6.2f}  {:6.2f}  {:6.2f}".format(*row))
    patterns = ("".join(np.where(unit > 0.5, "1", "0")) for unit in hidden.T)
    features = [DETECTORS.get(pattern, "no clean feature") for pattern in patterns]
    lines += [f"Unit {n} detects {feature}." for n, feature in enumerate(features)]
    lines.append("In the plane of the two units, one straight line now separates the classes.")

    def draw_units(ax: Axes) -> None:
        ax.set(xlabel=features[0], ylabel=features[1])
        charts.scatter(ax, hidden, y, [0, 1], "Hidden units")

    panels = [_regions_panel(network, X, y, "Inputs, and the decision regions"), draw_units]
    return Demo(lines, {"accuracy": network.score(X, y), "features": features}, panels)


def decision_regions(seed: int) -> Demo:
    """Show the shapes that networks of each depth can draw."""
    X = np.random.default_rng(seed).uniform(-3, 3, (1600, 2))
    ring = np.abs(np.hypot(X[:, 0] + 0.9, X[:, 1] + 0.6) - 1.4) < 0.5
    square = np.abs(X - 2).max(axis=1) < 0.7
    y = np.where(ring | square, "inside", "outside")
    train, test = (X[:1200], y[:1200]), (X[1200:], y[1200:])
    demo = Demo(["Simulated data: a ring and a square. Accuracy on new points:"], {}, [])
    for title, hidden in DEPTHS.items():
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
        # The half-plane is meant to fail.
        with warnings.catch_warnings(action="ignore", category=CeptronWarning):
            accuracy = network.fit(*train).score(*test)
        demo.figures[title] = accuracy
        demo.lines.append(f"  {title:<28} {accuracy:.1%}")
        demo.panels.append(_regions_panel(network, *test, title))
    demo.lines.append(
        "No hidden layer gives a half-plane. "
        "One gives convex regions and more, and two give any shape."
    )
    return demo
