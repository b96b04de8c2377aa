"""Making sure that a failed run is never returned as a model, nor a poor one silently."""

import numpy as np

from ceptron.base.blocks import Block
from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError, Notice
from ceptron.base.remedies import Remedy, remedy
from ceptron.model.engines import engine_for
from ceptron.model.model import Member
from ceptron.model.network import Network
from ceptron.model.target import Target
from ceptron.solvers.base import Run

SAMPLE = 256  # bounds the cost of comparing the loss before and after training
EXPLOSION = 10  # times the starting loss: an order of magnitude, which no mere stall reaches


class Diverged(CeptronError):
    """Training failed, since its loss grew without bound."""


def baseline_loss(target: Target, block: Block) -> float:
    """Give the loss of a network that ignores its input."""
    dummy = Network(
        (np.zeros((1, target.width)),), (target.baseline_logits(),), (target.activation,)
    )
    blind = Block.of(
        np.zeros((len(block.x), 1), np.float32), block.targets, block.weights, block.rows
    )
    return engine_for(dummy, target).loss([blind])


class Checkup:
    """A comparison of a run's end with its start."""

    def __init__(self, run: Run) -> None:
        self.engine, self.problem = run.engine, run.problem
        self.sample = self.problem.rows.sample(SAMPLE)
        self.first_loss = max(self.engine.loss([self.sample]), 0.1)

    @cached_property
    def baseline(self) -> float:
        """The loss of guessing."""
        return baseline_loss(self.problem.target, self.problem.rows.sample(20 * SAMPLE))

    def divergence(self, member: Member) -> Diverged | None:
        """Give the error to raise, if the run has diverged."""
        losses, final = member.history.curves["train_loss"], self.engine.loss([self.sample])
        finite = np.isfinite(losses).all() and np.isfinite(member.network.flat()).all()
        collapsed = self._exploded(losses.max()) and self._useless(member)
        if finite and not self._exploded(final) and not collapsed:
            return None
        worst = np.max([final, *losses])
        statement = f"Training diverged: the loss grew to {worst:.3g}."
        return Diverged(statement, self._remedy(), "diverged", loss=float(worst))

    def notices(self, member: Member) -> list[Notice]:
        """Say so if the network has learned nothing."""
        if member.history.epochs < 5 or self.problem.rows.count == 1 or not self._useless(member):
            return []
        rate = self.problem.rate
        other = f"a learning rate ({{learning_rate_init}}) other than {rate:g}, " if rate else ""
        text = "The network fits even its training rows no better than guessing."
        advice = (
            f"The inputs may not predict the target; otherwise try {other}more epochs "
            "({max_iter}) or more hidden units ({hidden_layer_sizes})."
        )
        return [Notice("not learning", text, remedy(advice))]

    def _exploded(self, loss: float) -> bool:
        return not (loss <= EXPLOSION * self.first_loss or loss <= EXPLOSION * self.baseline)

    def _useless(self, member: Member) -> bool:
        last = member.history.curves["train_loss"][-1]
        return self.baseline > 1e-6 and last > 0.98 * self.baseline

    def _remedy(self) -> Remedy:
        target, rate = self.problem.target, self.problem.rate
        largest = float(np.abs(self.sample.x[self.sample.rows]).max())
        causes = []
        if rate:
            causes.append(f"The learning rate {rate:g} is too high: lower {{learning_rate_init}}.")
        if largest > 100:
            causes.append(f"The inputs reach {largest:.3g}: scale them, as {{preprocessing}} does.")
        if target.labels.task == "regression" and np.abs(target.baseline_logits()).max() > 100:
            causes.append("The targets are large: scale them, as {preprocessing} does.")
        otherwise = "Scale the inputs and targets, as {preprocessing} does, or raise {alpha}."
        return remedy(" ".join(causes) or otherwise, preprocessing="standard")
