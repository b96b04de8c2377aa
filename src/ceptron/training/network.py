"""The one way to train a network: a dataset and a specification in, a trained network out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

from ceptron.base.errors import Notice
from ceptron.model.model import Member
from ceptron.preprocessing.rows import EncodedRows
from ceptron.solvers.base import Problem, Solver
from ceptron.training.callbacks import Callbacks
from ceptron.training.encoded import EncodedDataset
from ceptron.training.health import Checkup, Diverged
from ceptron.training.hinting import Hints
from ceptron.training.loop import Stopping, run_epochs
from ceptron.training.starts import Start


@dataclass(frozen=True)
class TrainingSpec:
    """How one network is trained."""

    solver: Solver
    stopping: Stopping
    batch_size: int
    alpha: float = 0.0
    learning_rate: float = 0.0  # 0 leaves it to the solver
    dropout: float = 0.0
    hints: Hints | None = None
    advised: bool = True  # the user is told if it learns nothing


@dataclass(frozen=True)
class Trained:
    """A network that did not diverge, and what there is to say of it."""

    member: Member
    notices: list[Notice]


def train_network(
    spec: TrainingSpec,
    training: EncodedDataset,
    start: Start,
    validation: EncodedRows | None,
    callbacks: Callbacks,
) -> Trained | Diverged:
    """Train a network. A divergence is returned, since another restart may yet succeed."""
    problem = Problem(
        start.network,
        training.target,
        training.training_rows,
        start.state,
        spec.stopping.max_iter,
        spec.stopping.tol,
        spec.alpha,
        spec.batch_size,
        spec.learning_rate,
        spec.dropout,
        partial(spec.hints.pairs, training) if spec.hints else None,
    )
    run = spec.solver._start(problem)
    checkup = Checkup(run)
    member = run_epochs(run, spec.stopping, validation, callbacks)
    return checkup.divergence(member) or Trained(
        member, checkup.notices(member) if spec.advised else []
    )


def best_restart(restarts: Sequence[Trained | Diverged], by_validation: bool = True) -> Trained:
    """Pick the best by validation loss, or else by evidence, or else by training loss."""

    def badness(restart: Trained) -> float:
        curves = restart.member.history.curves
        if by_validation and "validation_loss" in curves:
            return curves["validation_loss"].min()
        return -curves["log_evidence"][-1] if "log_evidence" in curves else curves["loss"][-1]

    sound = [restart for restart in restarts if isinstance(restart, Trained)]
    if not sound:
        raise cast(Diverged, restarts[0])
    return min(sound, key=badness)
