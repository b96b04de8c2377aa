"""Presenting some patterns more often than others.

See LeCun, Bottou, Orr and Müller (1998), "Efficient BackProp", on shuffling the examples.
"""

from typing import Literal

import numpy as np

from ceptron.base.integers import ceil_div

Emphasis = Literal["difficult", "alternating"]
# The patterns to present, as positions in a block; and how often each is expected among them.
Draw = tuple[np.ndarray, np.ndarray]
LEAST_ERROR = 1e-30  # so that a perfect fit draws its patterns evenly


def difficult(errors: np.ndarray, rng: np.random.Generator) -> Draw:
    """Draw half of the patterns in proportion to their errors, and half evenly."""
    errors = np.nan_to_num(errors) + LEAST_ERROR
    count = len(errors)
    chances = 0.5 / count + 0.5 * errors / errors.sum()
    return rng.choice(count, count, p=chances), chances * count


def alternating(classes: np.ndarray, rng: np.random.Generator) -> Draw:
    """Order the patterns so that the classes take turns, which repeats those of a small one."""
    _, classes, counts = np.unique(classes, return_inverse=True, return_counts=True)
    turns = ceil_div(len(classes), len(counts))
    queues = [
        np.resize(rng.permutation(np.flatnonzero(classes == k)), turns) for k in range(len(counts))
    ]
    return np.column_stack(queues).ravel(), turns / counts[classes]
