"""Everything that a model file holds. Field names are the file's keys, so they never change."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ceptron.base.errors import Notice, figure
from ceptron.data.schema import Schema
from ceptron.model.network import Network
from ceptron.model.reference import Reference
from ceptron.model.target import Target
from ceptron.preprocessing.encoder import Encoder


@dataclass(frozen=True, eq=False)
class TrainState:
    """What a solver needs to go on as if it had never stopped.

    Random draws are hashes of the seed and the counts.
    """

    seed: int
    epoch: int = 0
    step: int = 0
    arrays: dict[str, np.ndarray] = field(
        default_factory=dict
    )  # moments and the like, by the solver's own names


@dataclass(frozen=True, eq=False)
class History:
    """Curves with one value per epoch: always "loss" (with the L2 penalty) and "train_loss"
    (without).
    """

    curves: dict[str, np.ndarray]
    stop_reason: str

    @property
    def epochs(self) -> int:
        return len(self.curves["loss"])


@dataclass(frozen=True, eq=False)
class Member:
    network: Network
    history: History
    encoder: int = 0  # a position in `Model.encoders`
    weight: float = 1.0
    state: TrainState | None = None

    def continued_by(self, later: "Member") -> "Member":
        blank = np.full(self.history.epochs, np.nan)
        curves = {
            name: np.append(self.history.curves.get(name, blank), c)
            for name, c in later.history.curves.items()
        }
        return replace(
            self,
            network=later.network,
            history=History(curves, later.history.stop_reason),
            state=later.state,
        )


@dataclass(frozen=True, eq=False)
class Calibration:
    """score · scale + shift, before the output activation."""

    scale: float
    shift: np.ndarray


@dataclass(frozen=True, eq=False)
class Conformal:
    """How badly held-out rows were missed, in rising order.

    For a class, the score is minus its probability. For a number, it is the miss over the typical
    miss at that prediction, interpolated from `spreads` at `knots`.
    """

    scores: np.ndarray
    knots: np.ndarray
    spreads: np.ndarray


@dataclass(frozen=True)
class Score:
    """How well some rows were predicted. The value is an accuracy or a root mean squared error."""

    metric: str  # "accuracy" or "rmse"
    value: float
    low: float  # a 95% interval
    high: float
    guess: float  # the same metric, from always answering the commonest class or the mean
    rows: int
    method: str
    linear: float | None = None  # the same metric, from a linear model
    details: dict[str, float] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return "RMSE" if self.metric == "rmse" else self.metric

    def from_error(self, error: float) -> float:
        """An error rate as an accuracy, or the reverse. An RMSE is both."""
        return error if self.metric == "rmse" else 1 - error

    @property
    def error(self) -> float:
        return self.from_error(self.value)

    @property
    def guess_error(self) -> float:
        return self.from_error(self.guess)

    @property
    def relative_error(self) -> float:
        return self.error / max(self.guess_error, 1e-300)

    def spell(self, value: float) -> str:
        return figure(value) if self.metric == "rmse" else f"{value:.1%}"

    def __repr__(self) -> str:
        linear = "" if self.linear is None else f"a linear model {self.spell(self.linear)}, "
        return (
            f"{self.name} {self.spell(self.value)} (95% interval {self.spell(self.low)} to "
            f"{self.spell(self.high)}); {linear}guessing {self.spell(self.guess)}; "
            f"on {self.rows:,} rows ({self.method})"
        )


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A sample of the predictions behind a score, and the true values, for the report's
    pictures.
    """

    estimated: np.ndarray
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class Record:
    """How the model came to be."""

    settings: dict[str, Any]  # as the user gave them
    chosen: dict[str, Any]  # as they were used
    rows: int
    notices: tuple[Notice, ...] = ()
    score: Score | None = None  # on rows that were not fitted
    held_out: HeldOut | None = None
    training_error: float | None = None  # the error rate or RMSE, on a sample of the training rows
    grouped: bool = False
    repeats: float = (
        0.0  # the share of training rows that have near copies, where no groups kept those together
    )


@dataclass(frozen=True, eq=False)
class Model:
    """cells -> encoders -> members' scores -> their weighted sum -> calibration -> output
    activation -> target.
    """

    schema: Schema
    target: Target
    encoders: tuple[Encoder, ...]
    members: tuple[Member, ...]
    reference: Reference | None
    record: Record
    calibration: Calibration | None = None
    conformal: tuple[Conformal, ...] = ()

    def __post_init__(self) -> None:
        ends = {(m.network.sizes[-1], m.network.activations[-1]) for m in self.members}
        if ends != {(self.target.width, self.target.activation)}:
            raise ValueError("the networks do not fit the target")
        if any(
            self.encoders[member.encoder].width != member.network.n_inputs
            for member in self.members
        ):
            raise ValueError("the networks do not fit their inputs")

    def alone(self, member: Member) -> "Model":
        members, record = (
            (replace(member, encoder=0, weight=1.0),),
            replace(self.record, score=None, held_out=None, training_error=None),
        )
        return Model(
            self.schema,
            self.target,
            (self.encoders[member.encoder],),
            members,
            self.reference,
            record,
        )

    @property
    def stop_reason(self) -> str:
        reasons = [member.history.stop_reason for member in self.members]
        return "time_limit" if "time_limit" in reasons else max(reasons, key=reasons.count)

    def curves(self) -> dict[str, np.ndarray]:
        """The members' mean curves. A member that stopped early keeps its last value."""
        epochs = max(member.history.epochs for member in self.members)
        collected: dict[str, list[np.ndarray]] = {}
        for member in self.members:
            for name, curve in member.history.curves.items():
                collected.setdefault(name, []).append(
                    np.pad(curve, (0, epochs - len(curve)), "edge")
                )
        return {name: np.mean(curves, axis=0) for name, curves in collected.items()}
