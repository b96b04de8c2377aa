"""Spending a time limit: how much work still fits, at the speed that has been measured."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ceptron.parallel.threads import thread_budget, working
from ceptron.training.callbacks import Callbacks
from ceptron.training.encoded import EncodedDataset
from ceptron.training.ensemble.members import MemberSpec
from ceptron.training.loop import Stopping
from ceptron.training.network import best_restart, train_network

TRAINING_SHARE = 0.85  # of the time that is left; the rest goes to stacking and the checks
PROBE_SHARE, LONGEST_PROBE = 0.03, 0.2  # of the time; seconds
LEAST_KINDS = 2  # rather than go without one of these, both get fewer epochs
SHARED_SPEED = 0.8  # of a thread beside others, until that has been measured


class Pace:
    """Work is counted as weights x rows. With no time limit, any amount fits."""

    def __init__(self, callbacks: Callbacks, n_rows: int, outputs: int) -> None:
        self.callbacks, self.n_rows, self.outputs = callbacks, n_rows, outputs
        self.speed: float | None = None  # work in a second
        self.saved = False  # some work was left out

    def work(self, spec: MemberSpec) -> float:
        return self.n_rows * spec.epochs * spec.row_work(self.outputs)

    def probe(self, spec: MemberSpec, training: EncodedDataset) -> None:
        """Train for a moment, on one thread."""
        start = spec.start(training, 0)
        seconds = min(PROBE_SHARE * self.callbacks.seconds_left, LONGEST_PROBE)
        began, threads = time.monotonic(), thread_budget(None)
        with working(1):
            how, briefly = spec.training(Stopping(spec.epochs)), Callbacks().within(seconds)
            state = best_restart([train_network(how, training, start, None, briefly)]).member.state
        assert state is not None
        work = state.step * min(spec.batch_size, self.n_rows) * spec.row_work(self.outputs)
        self.speed = work / _since(began) * max(1, SHARED_SPEED * threads)

    @contextmanager
    def measuring(self, work: float) -> Iterator[None]:
        began = time.monotonic()
        yield
        if self.speed and work:
            self.speed = work / _since(began)

    def share_that_fits(self, work: float) -> float:
        if self.speed is None or not work:
            return 1.0
        return min(1.0, TRAINING_SHARE * max(self.callbacks.seconds_left, 0) * self.speed / work)

    def affords(self, work: float) -> bool:
        fits = self.share_that_fits(work) == 1
        self.saved |= not fits
        return fits

    def opening(self, specs: list[MemberSpec], networks: int) -> list[MemberSpec]:
        """The first so many, of which that many networks each will fit."""
        while not self.affords(work := networks * sum(map(self.work, specs))):
            if len(specs) <= LEAST_KINDS * len({one.outputs for one in specs}):
                share = self.share_that_fits(work)
                return [replace(one, epochs=max(1, int(share * one.epochs))) for one in specs]
            specs = specs[:-1]
        return specs


def _since(began: float) -> float:
    return max(time.monotonic() - began, 1e-4)
