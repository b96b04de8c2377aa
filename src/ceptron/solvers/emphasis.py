"""Presenting some patterns more often than others.

Each function returns a sequence of positions in a block.
"""

import numpy as np

EMPHASES = ("difficult", "alternating")


def difficult(errors: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Half of the draws follow the patterns' errors.

    Also returns how often each pattern is expected.
    """
    errors = np.nan_to_num(errors) + 1e-30
    chances = 0.5 / len(errors) + 0.5 * errors / errors.sum()
    return rng.choice(len(errors), len(errors), p=chances), chances * len(errors)


def alternating(classes: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The classes take turns, so the patterns of a small one repeat.

    Also returns how often each is expected.
    """
    _, classes, counts = np.unique(classes, return_inverse=True, return_counts=True)
    turns = -(-len(classes) // len(counts))
    queues = [
        np.resize(rng.permutation(np.flatnonzero(classes == k)), turns) for k in range(len(counts))
    ]
    return np.column_stack(queues).ravel(), turns / counts[classes]
