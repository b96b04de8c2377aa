"""The one stopping loop, in which every solver runs."""

import math
from dataclasses import dataclass

import numpy as np

from ceptron.model.model import History, Member, StopReason, TrainState
from ceptron.model.network import Network
from ceptron.preprocessing.rows import EncodedRows
from ceptron.solvers.base import Epoch, Run
from ceptron.training.callbacks import Callbacks
from ceptron.training.checkpoints import Progress

TOLERANCE, PATIENCE = 1e-4, 10  # scikit-learn's defaults for tol and n_iter_no_change


@dataclass(frozen=True)
class Stopping:
    """The criteria that end training."""

    max_iter: int
    tol: float = 0.0
    patience: float = PATIENCE
    on_validation: bool = False  # watch the validation loss, and restore the best weights
    gradient_tol: float | None = None
    change_tol: float | None = None
    validation_goal: float | None = None

    def criterion_met(self, progress: Progress, epoch: Epoch) -> StopReason | None:
        """Name the criterion that the latest epoch has met, if any."""
        curves, losses = progress.curves, progress.curves["train_loss"]
        if not math.isfinite(curves["loss"][-1]):
            return "diverged"
        if self.validation_goal and curves["validation_loss"][-1] <= self.validation_goal:
            return "validation_goal"
        if self.gradient_tol and curves["gradient_norm"][-1] < self.gradient_tol:
            return "small_gradient"
        if self.change_tol and len(losses) > 1 and abs(losses[-1] - losses[-2]) < self.change_tol:
            return "small_change"
        if self.tol == 0 and not self.on_validation:
            return None
        if epoch.stop is None and progress.stale > self.patience:
            return "early_stopping" if self.on_validation else "no_improvement"
        return epoch.stop


def run_epochs(
    run: Run, stopping: Stopping, validation: EncodedRows | None, callbacks: Callbacks
) -> Member:
    """Advance the run until a criterion is met, the time is spent or the epochs are."""
    start, engine, observer = run.problem.state, run.engine, callbacks.observer
    bookmark = callbacks.checkpoint.bookmark(run.problem) if callbacks.checkpoint else None
    progress = bookmark.resume(run) if bookmark else Progress()
    if progress.epochs:
        share = 1 if progress.reason else progress.epochs / stopping.max_iter
        observer.epoch(progress.epochs, share, progress.curves)

    def current() -> Network:
        return run.problem.network.with_flat(engine.read())

    # Unless something looks at the weights between epochs, short ones run several at a stroke.
    unseen = stopping == Stopping(stopping.max_iter) and not (bookmark or callbacks.watches)
    done: list[Epoch] = []
    while progress.reason is None:
        number, left = start.epoch + progress.epochs, stopping.max_iter - progress.epochs
        done = done or (run.advance_several(number, left, validation) if unseen else [])
        epoch = done.pop(0) if done else run.advance(number, callbacks.expired)
        _measure(run, epoch, stopping, validation, progress)
        progress.reason = stopping.criterion_met(progress, epoch)
        if progress.reason is None and not done and callbacks.expired():
            progress.reason = "time_limit"
        if progress.reason is None and progress.epochs == stopping.max_iter:
            progress.reason = "max_iter"
        if bookmark:
            bookmark.offer(progress, run)
        skipped = stopping.max_iter - progress.epochs if progress.reason else 0
        observer.weights(current)
        observer.epoch(progress.epochs, (1 + skipped) / stopping.max_iter, progress.curves)

    if progress.best_weights is not None:
        engine.write(progress.best_weights)
    curves = {name: np.array(curve) for name, curve in progress.curves.items()}
    state = TrainState(start.seed, start.epoch + progress.epochs, engine.step, run.memory())
    return Member(current(), History(curves, progress.reason), state=state)


def _measure(
    run: Run, epoch: Epoch, stopping: Stopping, validation: EncodedRows | None, progress: Progress
) -> None:
    """Extend the curves, and note whether the one that is watched has improved."""
    figures = {
        "loss": epoch.loss + epoch.penalty,
        "train_loss": epoch.loss,
        **(epoch.figures or {}),
    }
    if stopping.gradient_tol:
        figures["gradient_norm"] = run.gradient_norm()
    if validation is not None and "validation_loss" not in figures:
        figures["validation_loss"] = run.engine.loss(validation.blocks())
    for name, value in figures.items():
        progress.curves.setdefault(name, []).append(value)

    watched = figures["validation_loss" if stopping.on_validation else "loss"]
    progress.stale = 0 if watched < progress.best - stopping.tol else progress.stale + 1
    if watched < progress.best:
        progress.best = watched
        if stopping.on_validation:
            progress.best_weights = run.engine.read()
