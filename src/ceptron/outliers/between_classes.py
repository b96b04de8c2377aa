"""How far a row lies between the classes, and how much that should count beside its distance.

A new kind of sample is often no farther from a known class than that class's own stragglers are.
But it is about as near to a second one, which they are not.
"""

import numpy as np

from ceptron.base.primitives import Node, cells_node

LEAST_CLASSES, MOST_CLASSES = 3, 32  # one must be spared in a trial; each costs a step of a pass
WEIGHTS = np.geomspace(0.3, 1000, 6)  # of the doubt, that are tried
TRIAL_ALARMS, TEMPERATURE = 0.04, 0.015  # the latter in shares of the rows that are caught


def within_classes(z: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the axes of the scatter within the classes, and gains up to 1 that even it out."""
    members = classes == np.unique(classes)[:, None]
    departures = z - members.T @ (members @ z / members.sum(axis=1, keepdims=True))
    variances, turns = np.linalg.eigh(departures.T @ departures / len(z))
    variances = variances.clip(0) + variances.mean() + 1e-12  # or a quiet direction would rule
    return turns, np.sqrt(variances.min() / variances)


def doubted(squares: Node, weight: float) -> Node:
    """Describe the least of the classes' squared distances, raised by how near the others are."""
    closeness = 1 / (squares + 1e-6)
    best = closeness.max()
    others = closeness / best
    doubt = ((others * others).sum() - 1).apply("maximum", 0)
    return (1 + weight * doubt).apply("sqrt") / best


def weight_of_doubt(squares: np.ndarray, own: np.ndarray) -> tuple[float, float]:
    """Choose the weight by what each catches, if a row's `own` class were unknown.

    Also give the usual size of the result, so that the limits suit any weight.
    """
    node, unknown = cells_node(np.arange(squares.shape[1])), np.where(own, 1e12, squares)

    def limit(weight: float) -> float:
        return float(np.quantile(doubted(node, weight)(squares), 1 - TRIAL_ALARMS))

    caught = np.array([np.mean(doubted(node, one)(unknown) > limit(one)) for one in WEIGHTS])
    merits = np.exp((caught - caught.max()) / TEMPERATURE)
    weight = float(np.exp(np.average(np.log(WEIGHTS), weights=merits)))
    return weight, limit(weight) / limit(0)
