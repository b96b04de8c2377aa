"""Sharing the cores. The kernels release the interpreter's lock, so plain threads use all of them.

A fit has a budget of threads. Any part of it that has work to share may borrow the threads that are
free at that moment: for folds, for members within a fold, or for the rows of one batch. So no core
idles while the last job ends, and nested work never exceeds the budget.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice
from numbers import Integral
from typing import TypeVar

from ceptron.base.checks import refuse

Result = TypeVar("Result")


@dataclass
class _Budget:
    limit: int
    taken: int = 0


@dataclass(frozen=True)
class _Team:
    """The threads that work on one job."""

    budgets: tuple[_Budget, ...]  # a thread counts in each: the job's, outer jobs', the process's
    cancellations: tuple[threading.Event, ...] = ()

    def take(self, count: int) -> None:
        """Count so many more threads as taken, or give some back if the count is negative."""
        with _process.lock:
            for budget in self.budgets:
                budget.taken += count

    def borrow(self) -> bool:
        """Take one thread, if every budget has one free."""
        with _process.lock:
            free = all(budget.taken < budget.limit for budget in self.budgets)
            if free:
                self.take(1)
        return free


class _Process:
    """What all the fits of this process share."""

    def __init__(self) -> None:
        self.budget = _Budget(1)
        self.lock = threading.RLock()
        self.local = threading.local()  # each thread's team
        self.fits = 0
        self.blas_limits = ExitStack()  # in force while there are any fits


_process = _Process()
# A child has none of its parent's other threads, whatever they held.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process.__init__)  # type: ignore[misc]


def _team() -> _Team | None:
    return getattr(_process.local, "team", None)


def _cores() -> int:
    from joblib import cpu_count  # which knows a container's quota too

    return int(cpu_count())


def thread_budget(n_jobs: int | None) -> int:
    """Return the number of threads that `n_jobs` asks for.

    Negative numbers count back from all the cores, as in joblib. None is this process's share.
    """
    if n_jobs is not None:
        if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
            refuse("n_jobs", n_jobs, "a number of threads, or -1 for all cores")
        return n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)
    if team := _team():
        return int(team.budgets[0].limit)
    share = os.environ.get("OMP_NUM_THREADS", "")  # joblib and cluster schedulers set this
    if share.isdecimal():
        return max(1, min(_cores(), int(share)))
    in_a_pool = "multiprocessing" in sys.modules and sys.modules["multiprocessing"].parent_process()
    return 1 if in_a_pool else _cores()


@cache
def _blas_limiter(with_scipy: bool) -> Callable[..., AbstractContextManager[object]]:
    """Find the loaded BLAS libraries, which takes milliseconds. SciPy brings one of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").limit


@contextmanager
def working(n_jobs: int | None) -> Iterator[_Team]:
    """Give the calling thread a budget, which any work inside the block may borrow from.

    The BLAS keeps to one thread meanwhile, since its others would only compete.
    """
    outer = _team()
    if outer and n_jobs is None:
        yield outer
        return
    own = _Budget(thread_budget(n_jobs), taken=1)
    with _process.lock:
        if outer:
            # A job that runs alone may have the threads that it asks for.
            around = (_process.budget,) if outer.budgets[0].limit == 1 else outer.budgets
            team = _Team((own, *around), outer.cancellations)
        else:
            team = _Team((own, _process.budget))
            _process.budget.limit = max(own.limit, thread_budget(-1))
            _process.budget.taken += 1
        if not _process.fits:
            limiter = _blas_limiter("scipy.linalg" in sys.modules)
            _process.blas_limits.enter_context(limiter(limits=1))
        _process.fits += 1
    _process.local.team = team
    try:
        yield team
    finally:
        _process.local.team = outer
        with _process.lock:
            if not outer:
                _process.budget.taken -= 1
            _process.fits -= 1
            if not _process.fits:
                _process.blas_limits.close()


def stop_if_cancelled() -> None:
    """End a job whose caller has failed or been interrupted. Long jobs call this often."""
    team = _team()
    if team and any(event.is_set() for event in team.cancellations):
        raise KeyboardInterrupt


def _start(team: _Team, work: Callable[[], object]) -> threading.Thread:
    """Start a thread that has been borrowed, and give it back when its work ends."""

    def run() -> None:
        _process.local.team = team
        try:
            work()
        finally:
            team.take(-1)

    thread = threading.Thread(target=run, name="ceptron", daemon=True)
    thread.start()
    return thread


def _wait_for(thread: threading.Thread) -> None:
    """Join a thread in short waits, since on Windows Ctrl-C cannot interrupt an endless one."""
    while thread.is_alive():
        thread.join(0.1)


@contextmanager
def assistants(
    most: int, assist: Callable[[], object], dismiss: Callable[[], object]
) -> Iterator[int]:
    """Run `assist` on up to `most` free threads, until `dismiss` makes it return.

    Yields how many there are.
    """
    team = _team()
    threads: list[threading.Thread] = []
    try:
        while team and len(threads) < most and team.borrow():
            threads.append(_start(team, assist))
        yield len(threads)
    finally:
        dismiss()
        for thread in threads:
            _wait_for(thread)


def ahead(items: Iterator[Result]) -> Iterator[Result]:
    """Yield the same items. While the caller uses one, any free thread makes the next."""
    made: list[Result] = []
    failures: list[BaseException] = []

    def make() -> None:
        try:
            made.extend(islice(items, 1))
        except BaseException as failure:
            failures.append(failure)

    make()
    while made:
        item = made.pop()
        with assistants(1, make, lambda: None) as helped:
            yield item
        if not helped:
            make()
    if failures:
        raise failures[0]


def run_all(jobs: Sequence[Callable[[], Result]], n_jobs: int | None) -> list[Result]:
    """Run the jobs on threads, and return their results in order. A failure cancels the others."""
    waiting = deque(enumerate(jobs))
    results: dict[int, Result] = {}
    failures: list[BaseException] = []
    threads: deque[threading.Thread] = deque()
    cancelled = threading.Event()
    lock = threading.Lock()

    def drain() -> None:
        try:
            while not cancelled.is_set():
                with lock:
                    if not waiting:
                        return
                    at, job = waiting.popleft()
                    if waiting and team.borrow():
                        threads.append(_start(team, drain))
                results[at] = job()
        except BaseException as failure:
            failures.append(failure)
            cancelled.set()

    with working(n_jobs) as own:
        _process.local.team = team = _Team(own.budgets, (*own.cancellations, cancelled))
        drain()
        _process.local.team = own
        team.take(-1)  # those still at work may use this thread's place meanwhile
        try:
            while threads:
                _wait_for(threads.popleft())
        finally:
            cancelled.set()
            team.take(1)
    if failures:
        raise failures[0]
    return [results[at] for at in range(len(jobs))]
