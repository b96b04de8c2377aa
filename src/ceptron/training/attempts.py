"""One checked run of a solver, and the choice among several."""

from typing import cast

from ceptron.base.errors import Notice
from ceptron.model.model import Member
from ceptron.preprocessing.rows import Rows
from ceptron.solvers.base import Problem, Solver
from ceptron.training import loop
from ceptron.training.health import Checkup, Diverged

Outcome = tuple[Member, list[Notice]] | Diverged


def attempt(
    solver: Solver, problem: Problem, stopping: loop.Stopping, held: Rows | None, watch: loop.Watch
) -> Outcome:
    run = solver._start(problem)
    checkup = Checkup(run)
    member = loop.train(run, stopping, held, watch)
    try:
        return member, checkup.conclude(member)
    except Diverged as error:
        return error


def best_attempt(
    outcomes: list[Outcome], by_validation: bool = True
) -> tuple[Member, list[Notice]]:
    """The best by validation loss, or else by evidence, or else by training loss.

    Raises if all of them diverged.
    """

    def badness(outcome: tuple[Member, list[Notice]]) -> float:
        curves = outcome[0].history.curves
        if by_validation and "validation_loss" in curves:
            return curves["validation_loss"].min()
        return -curves["log_evidence"][-1] if "log_evidence" in curves else curves["loss"][-1]

    sound = [outcome for outcome in outcomes if not isinstance(outcome, Diverged)]
    if not sound:
        raise cast(Diverged, outcomes[0])
    return min(sound, key=badness)
