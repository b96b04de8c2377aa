"""The one stopping loop, in which every solver runs."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ceptron.model.model import History, Member, TrainState
from ceptron.model.network import Network
from ceptron.parallel.threads import stop_if_cancelled
from ceptron.preprocessing.rows import Rows
from ceptron.solvers.base import Run
from ceptron.training.checkpoints import Checkpoint, Progress


class Observer:
    """Hears how training goes, possibly from several threads. This one does nothing."""

    def expect(self, networks: int) -> None:
        """That many more networks will be trained."""

    def epoch(self, number: int, share: float, curves: dict[str, list[float]]) -> None:
        """An epoch has ended, which was `share` of one network's training."""

    def finished(self, networks: int = 1) -> None:
        """That many have been trained out of this one's hearing."""
        self.epoch(1, networks, {})

    def weights(self, current: Callable[[], Network]) -> None:
        """Offers the network as it stands after an epoch."""


@dataclass
class Watch:
    """What a fit answers to while it runs: an observer, a deadline and a checkpoint."""

    observer: Observer = field(default_factory=Observer)
    deadline: float = math.inf
    checkpoint: Checkpoint | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """For another machine, where the observer cannot follow and only the wall clock is the
        same.
        """
        return _remote_watch, (self.deadline - time.monotonic() + time.time(), self.checkpoint)

    def expired(self) -> bool:
        stop_if_cancelled()
        return time.monotonic() > self.deadline


def _remote_watch(wall_deadline: float, checkpoint: Checkpoint | None) -> Watch:
    return Watch(Observer(), wall_deadline - time.time() + time.monotonic(), checkpoint)


@dataclass(frozen=True)
class Stopping:
    max_iter: int
    tol: float = 0.0
    patience: float = 10
    on_validation: bool = (
        False  # watch the validation loss instead of the training loss, and restore the best
    )
    gradient_tol: float | None = None
    change_tol: float | None = None
    validation_goal: float | None = None

    def reason(self, now: Progress, solvers_own: str | None) -> str | None:
        """The first criterion that the latest epoch meets."""
        curves, losses = now.curves, now.curves["train_loss"]
        if not math.isfinite(curves["loss"][-1]):
            return "diverged"
        if (
            self.validation_goal is not None
            and curves["validation_loss"][-1] <= self.validation_goal
        ):
            return "validation_goal"
        if self.gradient_tol is not None and curves["gradient_norm"][-1] < self.gradient_tol:
            return "small_gradient"
        if (
            self.change_tol is not None
            and len(losses) > 1
            and abs(losses[-1] - losses[-2]) < self.change_tol
        ):
            return "small_change"
        if not (self.tol > 0 or self.on_validation):
            return None
        stalled = "early_stopping" if self.on_validation else "no_improvement"
        return solvers_own or (stalled if now.stale > self.patience else None)


def train(run: Run, stopping: Stopping, validation: Rows | None, watch: Watch) -> Member:
    start, engine = run.problem.state, run.engine
    bookmark = watch.checkpoint and watch.checkpoint.bookmark(run.problem)
    now = (bookmark and bookmark.load()) or Progress()
    curves, done = now.curves, len(now.curves.get("loss", ()))
    if now.weights is not None:
        engine.write(now.weights)
        engine.step = now.step
        run.restore(now.solver)
        watch.observer.epoch(done, 1 if now.reason else done / stopping.max_iter, curves)

    def current() -> Network:
        return run.problem.network.with_flat(engine.read())

    while now.reason is None:
        epoch = run.advance(start.epoch + done, watch.expired)
        done += 1
        figures = {"loss": epoch.loss + epoch.penalty, "train_loss": epoch.loss} | (
            epoch.figures or {}
        )
        if stopping.gradient_tol is not None:
            figures["gradient_norm"] = run.gradient_norm()
        if validation is not None:
            figures["validation_loss"] = engine.loss(validation.blocks())
        for name, value in figures.items():
            curves.setdefault(name, []).append(value)

        watched = figures["validation_loss" if stopping.on_validation else "loss"]
        now.stale = 0 if watched < now.best - stopping.tol else now.stale + 1
        if watched < now.best:
            now.best, now.best_weights = watched, engine.read() if stopping.on_validation else None
        now.reason = stopping.reason(now, epoch.stop) or ("time_limit" if watch.expired() else None)
        now.reason = now.reason or ("max_iter" if done == stopping.max_iter else None)
        if bookmark and (now.reason or bookmark.due()):
            bookmark.save(
                replace(now, weights=engine.read(), step=engine.step, solver=run.snapshot())
            )
        watch.observer.weights(current)
        watch.observer.epoch(
            done, (stopping.max_iter - done + 1 if now.reason else 1) / stopping.max_iter, curves
        )

    if now.best_weights is not None:
        engine.write(now.best_weights)
    history = History({name: np.array(curve) for name, curve in curves.items()}, now.reason)
    return Member(
        current(),
        history,
        state=TrainState(start.seed, start.epoch + done, engine.step, run.memory()),
    )
