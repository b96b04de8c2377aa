"""The one interface between the stopping loop and a solver."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ceptron.base.checks import Options
from ceptron.features.rows import Rows
from ceptron.features.target import Target
from ceptron.kernels.engine import Engine
from ceptron.model.model import TrainState
from ceptron.model.network import Network


@dataclass(frozen=True)
class Problem:
    network: Network  # the starting weights
    target: Target
    rows: Rows
    state: TrainState
    max_iter: int
    alpha: float = 0.0
    batch_size: int = 1
    rate: float = 0.0
    dropout: float = 0.0


class Epoch(NamedTuple):
    loss: float  # the mean over the rows
    penalty: float = 0.0
    stop: str | None = None  # the solver's own reason to go no further


class Run(ABC):
    """One solver at work on one problem. Between epochs, its engine holds the current weights."""

    engine: Engine

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @abstractmethod
    def advance(self, epoch: int, expired: Callable[[], bool]) -> Epoch:
        """Do one epoch's work. `epoch` counts from the network's very first one."""

    def memory(self) -> dict[str, np.ndarray]:
        """The arrays that a later run needs in order to continue this one."""
        return {}


@dataclass(kw_only=True)
class Solver(Options, ABC):
    _name: ClassVar[str]
    # The estimator's settings that this solver honours beyond the common ones, and its defaults for any setting.
    _defaults: ClassVar[dict[str, Any]]
    _incremental: ClassVar[bool] = False

    def _bound(self, inputs: int, units: int) -> float:
        """Of a layer's starting weights. Glorot's keeps signals and deltas at one scale through the layers."""
        return (6 / (inputs + units)) ** 0.5

    @abstractmethod
    def _start(self, problem: Problem) -> Run: ...
