"""Making sure that a failed run is never returned as a model, nor a poor one silently."""

import numpy as np

from ceptron.base.blocks import Block
from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError, Notice
from ceptron.model.engines import engine_for
from ceptron.model.model import Member
from ceptron.model.network import Network
from ceptron.model.target import Target
from ceptron.solvers.base import Run

SAMPLE = 256  # rows on which the loss before and after training is compared
EXPLOSION = 10  # times the starting loss


class Diverged(CeptronError):
    pass


def baseline_loss(target: Target, block: Block) -> float:
    """The loss of a network that ignores its input."""
    dummy = Network(
        (np.zeros((1, target.width)),), (target.baseline_logits(),), (target.activation,)
    )
    blind = Block.of(
        np.zeros((len(block.x), 1), np.float32), block.targets, block.weights, block.rows
    )
    return engine_for(dummy, target).loss([blind])


class Checkup:
    """Compares a run's end with its start."""

    def __init__(self, run: Run) -> None:
        self.engine, self.problem = run.engine, run.problem
        self.sample = self.problem.rows.sample(SAMPLE)
        self.first_loss = max(self.engine.loss([self.sample]), 0.1)

    @cached_property
    def baseline(self) -> float:
        return baseline_loss(self.problem.target, self.problem.rows.sample(20 * SAMPLE))

    def divergence(self, member: Member) -> Diverged | None:
        losses, final = member.history.curves["train_loss"], self.engine.loss([self.sample])
        finite = np.isfinite(losses).all() and np.isfinite(member.network.flat()).all()
        collapsed = self._exploded(losses.max()) and self._useless(member)
        if finite and not self._exploded(final) and not collapsed:
            return None
        worst = np.max([final, *losses])
        return Diverged(f"Training diverged: the loss grew to {worst:.3g}. {self._remedy()}")

    def notices(self, member: Member) -> list[Notice]:
        if member.history.epochs < 5 or self.problem.rows.count == 1 or not self._useless(member):
            return []
        rate = f"a learning rate other than {self.problem.rate:g}, " if self.problem.rate else ""
        text = (
            "The network fits even its training rows no better than guessing. The inputs may not "
            f"predict the target; otherwise try {rate}more epochs or more hidden units."
        )
        return [Notice("not learning", text)]

    def _exploded(self, loss: float) -> bool:
        return not (loss <= EXPLOSION * self.first_loss or loss <= EXPLOSION * self.baseline)

    def _useless(self, member: Member) -> bool:
        last = member.history.curves["train_loss"][-1]
        return self.baseline > 1e-6 and last > 0.98 * self.baseline

    def _remedy(self) -> str:
        target, rate = self.problem.target, self.problem.rate
        largest = float(np.abs(self.sample.x[self.sample.rows]).max())
        causes = []
        if rate:
            causes.append(f"The learning rate {rate:g} is too high: lower learning_rate_init.")
        if largest > 100:
            causes.append(
                f"The inputs reach {largest:.3g}: scale them, as preprocessing='standard' does."
            )
        if target.labels.task == "regression" and np.abs(target.baseline_logits()).max() > 100:
            causes.append("The targets are large: scale them, as preprocessing='standard' does.")
        if not causes:
            return "Scale the inputs and targets, as preprocessing='standard' does, or raise alpha."
        return " ".join(causes)
