"""Filling the blank channels of a spectrum."""

import numpy as np

from ceptron.base.primitives import Filter, Node, Rescale
from ceptron.data.transfer import windows


def bridged(cells: Node, means: np.ndarray, channels: np.ndarray) -> Node:
    """Fill a blank channel by its neighbours' deviations from their means, any other by its mean.

    The mean alone would be a spike in the spectrum, which a derivative magnifies many times.
    """
    is_channel = np.isin(np.arange(cells.width), channels)
    around = windows(cells.width, 3)
    neighbours = Filter(around[:, 0], (is_channel[around] & is_channel[:, None]).astype(float))
    deviations = Node(Rescale(means, means, np.ones(cells.width)), cells)  # 0 for a blank
    known = Node(neighbours, 1 - cells.apply("is_blank")).apply("maximum", 1)
    return cells.apply("fill", means + Node(neighbours, deviations) / known)
