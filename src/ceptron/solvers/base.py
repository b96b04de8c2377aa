"""The one interface between the stopping loop and a solver."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from ceptron.base.activations import Activation
from ceptron.base.caching import cached_property
from ceptron.base.checks import Options, check_real
from ceptron.base.errors import CeptronError
from ceptron.base.losses import LossName
from ceptron.data.labels import Labels
from ceptron.kernels.optimiser import Pairs
from ceptron.model.model import StopReason, TrainState
from ceptron.model.network import Network
from ceptron.model.target import Target
from ceptron.preprocessing.rows import Rows

if TYPE_CHECKING:
    from ceptron.kernels.engine import Engine


Choice = TypeVar("Choice", Activation, LossName)


@dataclass(frozen=True)
class Problem:
    """Minimise the rows' mean loss + alpha/2 · Σ w² / (their weight)."""

    network: Network  # the starting weights
    target: Target
    rows: Rows
    state: TrainState
    max_iter: int
    tol: float = 0.0
    alpha: float = 0.0
    batch_size: int = 1
    rate: float = 0.0
    dropout: float = 0.0
    hints: Callable[[int], Pairs] | None = None  # from a random key

    @cached_property
    def penalised(self) -> np.ndarray:
        return self.network.penalised()

    @cached_property
    def weight(self) -> float:
        return sum(float(block.row_weights().sum()) for block in self.rows.blocks())

    @cached_property
    def decays(self) -> np.ndarray:
        """The penalty's gradient is decays · parameters."""
        return self.alpha / self.weight * self.penalised


class Epoch(NamedTuple):
    loss: float  # the mean over the rows
    penalty: float = 0.0
    stop: StopReason | None = None  # the solver's own reason to go no further
    figures: dict[str, float] | None = None  # more curves for the history


class Run(ABC):
    """One solver at work on one problem. Between epochs, its engine holds the current weights."""

    engine: "Engine"

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @abstractmethod
    def advance(self, epoch: int, expired: Callable[[], bool]) -> Epoch:
        """Do one epoch's work. `epoch` counts from the network's very first one."""

    def gradient_norm(self) -> float:
        """The Euclidean norm of the objective's gradient, over all the rows."""
        gradient = self.engine.gradient(self.problem.rows.blocks())[1]
        return float(np.linalg.norm(gradient + self.problem.decays * self.engine.read()))

    def memory(self) -> dict[str, np.ndarray]:
        """The arrays that a later run needs in order to continue this one."""
        return {}

    def snapshot(self) -> dict[str, np.ndarray]:
        """All that changes as it runs, besides the engine's weights and step: enough to go on to
        the last bit.
        """
        return self.memory()

    @abstractmethod
    def restore(self, snapshot: dict[str, np.ndarray]) -> None: ...


@dataclass(kw_only=True)
class Solver(Options, ABC):
    """The settings that every solver has. docs/solvers.md describes them."""

    gradient_tol: float | None = None
    change_tol: float | None = None
    validation_goal: float | None = None
    target_margin: float = 0.0
    init_scale: float | None = None

    _name: ClassVar[str]
    # Its defaults for the estimator's settings. Of the optional ones, it honours only those listed.
    _defaults: ClassVar[dict[str, Any]]
    _incremental: ClassVar[bool] = False

    def _check(self) -> None:
        for name in ("gradient_tol", "change_tol", "validation_goal", "init_scale"):
            if getattr(self, name) is not None:
                check_real(name, getattr(self, name), zero=False)
        check_real("target_margin", self.target_margin, below=0.5)

    def _bound(self, inputs: int, units: int) -> float:
        """Of a layer's starting weights.

        Glorot's keeps signals and deltas at one scale through the layers.
        """
        return (
            (6 / (inputs + units)) ** 0.5
            if self.init_scale is None
            else self.init_scale / inputs**0.5
        )

    def _output_layer(
        self, labels: Labels, activation: Activation | None, loss: LossName | None, bounded: bool
    ) -> tuple[Activation | None, LossName | None]:
        """The output activation and the loss, given the user's choices.

        None leaves one to follow the target.
        """
        return activation, loss

    def _equalises_classes(self) -> bool:
        return False

    def _admit(self, sizes: tuple[int, ...]) -> None:
        """Refuse a network that this solver cannot train, before any work is done."""

    def _default_rate(self, network: Network, batch: int) -> float:
        return 0.0

    def _only(self, name: str, given: str | None, allowed: Choice) -> Choice:
        if given not in (None, allowed):
            raise CeptronError(
                f"solver={self._name!r} needs {name}={allowed!r}. "
                f"For {given!r}, use solver='lbfgs'."
            )
        return allowed

    @abstractmethod
    def _start(self, problem: Problem) -> Run: ...
