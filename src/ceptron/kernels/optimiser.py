"""What a solver tells the engine. This file does not load Numba."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

import numpy as np

CHUNK = 256  # rows at most; a larger batch adds up the gradients of its chunks, which stay in cache
EMBEDDING_UNITS = 4  # at most, so that a row of its table fits a vector on every processor

Rule = Literal["adam", "momentum", "nesterov"]


class Section(IntEnum):
    """The four arrays that an engine holds, each with one value for each parameter."""

    PARAMETERS = 0
    GRADIENT = 1
    FIRST_MOMENTS = 2
    SECOND_MOMENTS = 3


@dataclass(frozen=True)
class Optimiser:
    """How a step follows from a batch's gradient."""

    rule: Rule
    rate: float
    batch: int
    momentum: float = 0.0  # Adam's β₁
    beta2: float = 0.999
    epsilon: float = 1e-8
    alpha: float = 0.0  # adds α/2 · Σ w² to each batch's summed loss
    decay: float = 0.0  # shrinks the weights by rate · decay at each step
    dropout: float = 0.0
    summed: bool = False  # a batch's gradient is the sum over its rows, not the mean
    layer_rates: Sequence[float] = ()  # multiples of the rate, from the input up
    embedding_rate: float = 1.0  # the same, for the embedding's increments
    # Each row has a multiple of the rate, and one of the decay and the dropout. The rows are spread
    # over `steps` from `first_step`, and the last one then holds.
    schedule: np.ndarray = field(default_factory=lambda: np.ones((1, 2)))
    steps: int = 1
    first_step: int = 0
    seed: int = 0  # of the dropout masks


@dataclass(frozen=True)
class Pairs:
    """Hints, as pairs of encoded rows.

    With d the second row's logit less the first's, each output of a pair adds a penalty whose slope
    in d is clip(stiffness · d, low, high).
    """

    x: np.ndarray  # pairs x 2 x inputs
    terms: np.ndarray  # pairs x outputs x (stiffness, low, high)
