"""The one interface between the stopping loop and a solver.

A `Solver` holds a user's settings. Given a `Problem` it starts a `Run`, which the loop advances one
`Epoch` at a time.
"""

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, TypeVar

import numpy as np

from ceptron.base.activations import Activation
from ceptron.base.caching import cached_property
from ceptron.base.checks import Options, check_real
from ceptron.base.errors import CeptronError
from ceptron.base.losses import LossName
from ceptron.base.remedies import remedy
from ceptron.data.labels import Labels
from ceptron.kernels.optimiser import CHUNK, Pairs
from ceptron.model.engines import engine_for
from ceptron.model.model import StopReason, TrainState
from ceptron.model.network import Network
from ceptron.model.target import Target
from ceptron.preprocessing.rows import EncodedRows

if TYPE_CHECKING:
    from ceptron.kernels.engine import Engine

Arrays = dict[str, np.ndarray]
Expired = Callable[[], bool]  # whether the time is up
Defaults = dict[str, object]  # by the names of the estimator's settings

PARAMETERS = re.compile(r"^Parameters\n-+\n((?:.+\n?)+)", re.MULTILINE)  # in a docstring


@dataclass(frozen=True)
class Problem:
    """What a solver minimises: the rows' weighted mean loss + alpha/2 · Σ w² / Σ sample_weight."""

    network: Network  # with the starting parameters
    target: Target
    rows: EncodedRows
    state: TrainState
    max_iter: int
    tol: float = 0.0
    alpha: float = 0.0
    batch_size: int = 1
    rate: float = 0.0
    dropout: float = 0.0
    hints: Callable[[int], Pairs] | None = None  # from a random key

    @cached_property
    def weight_sum(self) -> float:
        """The sum of the rows' sample weights."""
        return sum(float(block.row_weights().sum()) for block in self.rows.blocks())

    @cached_property
    def decays(self) -> np.ndarray:
        """Each parameter's weight decay: the penalty's gradient is decays · parameters."""
        return self.alpha / self.weight_sum * self.network.penalised()


class Epoch(NamedTuple):
    """What one epoch reached."""

    loss: float  # the mean over the rows
    penalty: float = 0.0
    stop: StopReason | None = None  # the solver's own reason to go no further
    figures: dict[str, float] | None = None  # more values for the history


class Run(ABC):
    """One solver at work on one problem. Between epochs, its engine holds the parameters."""

    engine: "Engine"

    def __init__(self, problem: Problem, chunk: int = CHUNK) -> None:
        self.problem = problem
        self.engine = engine_for(problem.network, problem.target, chunk)

    @abstractmethod
    def advance(self, epoch: int, expired: Expired) -> Epoch:
        """Do one epoch's work. `epoch` counts from the network's very first one."""

    def advance_several(self, epoch: int, most: int, watched: EncodedRows | None) -> list[Epoch]:
        """Do up to so many epochs at one stroke, with their validation losses; or none."""
        return []

    def gradient_norm(self) -> float:
        """Compute the Euclidean norm of the objective's gradient, over all the rows."""
        _, gradient = self.engine.gradient(self.problem.rows.blocks())
        return float(np.linalg.norm(gradient + self._penalty_gradient()))

    def _penalty_gradient(self) -> np.ndarray:
        return self.problem.decays * self.engine.read()

    def memory(self) -> Arrays:
        """Return what the model keeps, so that a later run can continue this one."""
        return {}

    def snapshot(self) -> Arrays:
        """Return what a checkpoint needs, besides the parameters and step, to resume exactly."""
        return self.memory()

    @abstractmethod
    def restore(self, snapshot: Arrays) -> None:
        """Resume from a `snapshot`."""


OutputLayer = tuple[Activation | None, LossName | None]  # None leaves the choice to the target
Choice = TypeVar("Choice", Activation, LossName)


@dataclass(kw_only=True)
class Solver(Options, ABC):
    """The settings that every solver has.

    Parameters
    ----------
    gradient_tol : float, optional
        Stop once the Euclidean norm of the gradient over all the rows is below this.
    change_tol : float, optional
        Stop once the mean training loss changes by less than this in one epoch.
    validation_goal : float, optional
        Stop once the validation loss is at most this. It needs `early_stopping` or `X_val`.
    target_margin : float, default=0.0
        Move class targets this far inside the output's range, as from 0 and 1 to 0.1 and 0.9, so
        that units do not saturate. Below 0.5.
    init_scale : float, optional
        A value s draws the starting weights within ± s / √fan-in. Unless the solver says otherwise,
        None means Glorot's bound, √(6 / (fan-in + fan-out)).
    """

    gradient_tol: float | None = None
    change_tol: float | None = None
    validation_goal: float | None = None
    target_margin: float = 0.0
    init_scale: float | None = None

    _name: ClassVar[str]
    # Its defaults for the estimator's settings. Of the optional ones, it honours only those listed.
    _defaults: ClassVar[Defaults]
    _least_patterns: ClassVar[int] = 0  # rows x epochs that the default `max_iter` allows
    _incremental: ClassVar[bool] = False  # it serves `partial_fit`
    _default_init_scale: ClassVar[float | None] = None

    def __init_subclass__(cls) -> None:
        """Add the inherited settings to those of the docstring, so that `help` shows them all."""
        text, inherited = (inspect.cleandoc(one.__doc__ or "") for one in cls.__mro__[:2])
        if (own := PARAMETERS.search(text)) and (others := PARAMETERS.search(inherited)):
            cls.__doc__ = text.replace(own[1], f"{own[1].rstrip()}\n{others[1].rstrip()}\n")

    def _check(self) -> None:
        for name in ("gradient_tol", "change_tol", "validation_goal", "init_scale"):
            if getattr(self, name) is not None:
                check_real(name, getattr(self, name), zero=False)
        check_real("target_margin", self.target_margin, below=0.5)

    def _bound(self, inputs: int, units: int) -> float:
        """Return the largest of a layer's random starting weights."""
        scale = self.init_scale or self._default_init_scale
        if scale:
            return scale / inputs**0.5
        # Glorot and Bengio (2010): signals and deltas keep one scale through the layers.
        return (6 / (inputs + units)) ** 0.5

    def _output_layer(
        self, labels: Labels, activation: Activation | None, loss: LossName | None
    ) -> OutputLayer:
        """Complete the user's choices with this solver's defaults, and refuse what it cannot do."""
        return activation, loss

    def _equalises_classes(self) -> bool:
        return False

    def _admit(self, sizes: tuple[int, ...]) -> None:
        """Refuse a network that this solver cannot train, before any work is done."""

    def _default_rate(self, network: Network, batch: int) -> float:
        """Return a learning rate that suits the network, or 0 if this solver has no such rule."""
        return 0.0

    def _only(self, name: str, given: str | None, allowed: Choice) -> Choice:
        """Refuse any value of a setting but the one that this solver can work with."""
        if given not in (None, allowed):
            settings = {name: allowed, "solver": "lbfgs"}
            raise CeptronError(
                f"The solver {self._name!r} cannot train with {given!r}.",
                remedy(f"It needs {{{name}}}, or else use {{solver}}.", **settings),
                "unsuitable solver",
                setting=name,
            )
        return allowed

    @abstractmethod
    def _start(self, problem: Problem) -> Run:
        """Set this solver to work on a problem."""
