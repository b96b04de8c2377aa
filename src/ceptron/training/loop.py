"""The one stopping loop, in which every solver runs."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ceptron.base.threads import stop_if_cancelled
from ceptron.features.rows import Rows
from ceptron.model.model import History, Member, TrainState
from ceptron.model.network import Network
from ceptron.solvers.base import Run


class Observer:
    """Hears how training goes, possibly from several threads. This one does nothing."""

    def expect(self, networks: int) -> None:
        """That many more networks will be trained."""

    def epoch(self, number: int, share: float, curves: dict[str, list[float]]) -> None:
        """An epoch has ended, which was `share` of one network's training."""

    def weights(self, current: Callable[[], Network]) -> None:
        """Offers the network as it stands after an epoch."""


@dataclass
class Watch:
    """What a fit answers to while it runs: an observer and a deadline."""

    observer: Observer = field(default_factory=Observer)
    deadline: float = math.inf

    def expired(self) -> bool:
        stop_if_cancelled()
        return time.monotonic() > self.deadline


@dataclass(frozen=True)
class Stopping:
    max_iter: int
    tol: float = 0.0
    patience: float = 10
    on_validation: bool = False  # watch the validation loss instead of the training loss, and restore the best
    gradient_tol: float | None = None
    change_tol: float | None = None
    validation_goal: float | None = None

    def reached(self, curves: dict[str, list[float]]) -> str | None:
        """The first of the optional thresholds that the latest epoch is below."""
        losses = curves["train_loss"]
        if self.validation_goal is not None and curves["validation_loss"][-1] <= self.validation_goal:
            return "validation_goal"
        if self.gradient_tol is not None and curves["gradient_norm"][-1] < self.gradient_tol:
            return "small_gradient"
        if self.change_tol is not None and len(losses) > 1 and abs(losses[-1] - losses[-2]) < self.change_tol:
            return "small_change"
        return None


def train(run: Run, stopping: Stopping, validation: Rows | None, watch: Watch) -> Member:
    curves: dict[str, list[float]] = defaultdict(list)
    start = run.problem.state
    best, best_weights, stale, reason = math.inf, None, 0, None

    def current() -> Network:
        return run.problem.network.with_flat(run.engine.read())

    while reason is None:
        done = len(curves["loss"]) + 1
        epoch = run.advance(start.epoch + done - 1, watch.expired)
        curves["loss"].append(epoch.loss + epoch.penalty)
        curves["train_loss"].append(epoch.loss)
        for name, value in (epoch.figures or {}).items():
            curves[name].append(value)
        if stopping.gradient_tol is not None:
            curves["gradient_norm"].append(run.gradient_norm())
        if validation is not None:
            curves["validation_loss"].append(run.engine.loss(validation.blocks()))

        watched = curves["validation_loss" if stopping.on_validation else "loss"][-1]
        stale = 0 if watched < best - stopping.tol else stale + 1
        if watched < best:
            best, best_weights = watched, run.engine.read() if stopping.on_validation else None

        if not math.isfinite(curves["loss"][-1]):
            reason = "diverged"
        elif threshold := stopping.reached(curves):
            reason = threshold
        elif epoch.stop and (stopping.tol > 0 or stopping.on_validation):
            reason = epoch.stop
        elif stale > stopping.patience and (stopping.on_validation or stopping.tol > 0):
            reason = "early_stopping" if stopping.on_validation else "no_improvement"
        elif watch.expired():
            reason = "time_limit"
        elif done == stopping.max_iter:
            reason = "max_iter"
        watch.observer.weights(current)
        watch.observer.epoch(done, (stopping.max_iter - done + 1 if reason else 1) / stopping.max_iter, curves)

    if best_weights is not None:
        run.engine.write(best_weights)
    history = History({name: np.array(curve) for name, curve in curves.items()}, reason)
    state = TrainState(start.seed, start.epoch + done, run.engine.step, run.memory())
    return Member(current(), history, state=state)
