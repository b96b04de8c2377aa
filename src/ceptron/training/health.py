"""Making sure that a failed run is never returned as a model, nor a poor one silently."""

import numpy as np

from ceptron.base.blocks import Block
from ceptron.base.errors import CeptronError, Notice
from ceptron.model.engines import engine_for
from ceptron.model.model import Member
from ceptron.model.network import Network
from ceptron.model.target import Target
from ceptron.solvers.base import Problem, Run

SAMPLE = 256  # rows on which the loss before and after training is compared
EXPLOSION = 10  # times the starting loss


class Diverged(CeptronError):
    pass


def guess_loss(target: Target, block: Block) -> float:
    """The loss of a network that ignores its input."""
    guesser = Network(
        (np.zeros((1, target.width)),), (target.guess_scores(),), (target.activation,)
    )
    blind = Block.of(
        np.zeros((len(block.x), 1), np.float32), block.targets, block.weights, block.rows
    )
    return engine_for(guesser, target).loss([blind])


class Checkup:
    """Compares a run's end with its start."""

    def __init__(self, run: Run) -> None:
        self.run, self.sample = run, run.problem.rows.sample(SAMPLE)
        self.guess = guess_loss(run.problem.target, run.problem.rows.sample(20 * SAMPLE))
        self.ceiling = EXPLOSION * max(run.engine.loss([self.sample]), self.guess, 0.1)

    def conclude(self, member: Member) -> list[Notice]:
        problem, losses = self.run.problem, member.history.curves["train_loss"]
        final = self.run.engine.loss([self.sample])
        useless = losses[-1] > 0.98 * self.guess and self.guess > 1e-6
        finite = np.isfinite(losses).all() and np.isfinite(member.network.flat()).all()
        if not finite or not final <= self.ceiling or (useless and losses.max() > self.ceiling):
            raise Diverged(
                f"Training diverged: the loss grew to {np.max([final, *losses]):.3g}. "
                f"{_remedy(problem)}"
            )
        if useless and len(losses) >= 5 and problem.rows.count > 1:
            rate = f"a learning rate other than {problem.rate:g}, " if problem.rate else ""
            text = (
                "The network fits even its training rows no better than guessing. "
                "The inputs may not predict the "
                f"target; otherwise try {rate}more epochs or more hidden units."
            )
            return [Notice("not learning", text)]
        return []


def _remedy(problem: Problem) -> str:
    largest = float(np.abs((sample := problem.rows.sample(SAMPLE)).x[sample.rows]).max())
    causes = (
        [f"The learning rate {problem.rate:g} is too high: lower learning_rate_init."]
        if problem.rate
        else []
    )
    if largest > 100:
        causes.append(
            f"The inputs reach {largest:.3g}: scale them, as preprocessing='standard' does."
        )
    if (
        problem.target.labels.task == "numbers"
        and np.abs(problem.target.guess_scores()).max() > 100
    ):
        causes.append("The targets are large: scale them, as preprocessing='standard' does.")
    return (
        " ".join(causes)
        or "Scale the inputs and targets, as preprocessing='standard' does, or raise alpha."
    )
