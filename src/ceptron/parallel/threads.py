"""Sharing the cores. The kernels release the interpreter's lock, so plain threads use all of them.

A fit has a team with a number of seats. Any part of it that has work to share may borrow the seats
that are free at that moment: for folds, for members within a fold, or for the rows of one batch. So
no core idles while the last job ends, and nested work never has more threads than seats.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from numbers import Integral
from typing import Any, TypeVar

from ceptron.base.checks import refuse

Result = TypeVar("Result")


@dataclass
class _Seats:
    limit: float
    taken: int = 0


@dataclass(frozen=True)
class _Team:
    seats: tuple[
        _Seats, ...
    ]  # a thread takes one of each: its own fit's, those of enclosing work, and the process's
    cancellations: tuple[threading.Event, ...] = ()

    def sit(self, count: int) -> None:
        with _process.lock:
            for seats in self.seats:
                seats.taken += count

    def borrow(self) -> bool:
        with _process.lock:
            if free := all(seats.taken < seats.limit for seats in self.seats):
                self.sit(1)
        return free


@dataclass
class _Process:
    seats: _Seats = field(default_factory=lambda: _Seats(float("inf")))
    lock: Any = field(default_factory=threading.RLock)
    local: threading.local = field(default_factory=threading.local)
    fits: int = 0
    blas_limits: Any = None


_process = _Process()
if hasattr(
    os, "register_at_fork"
):  # a child has none of its parent's other threads, whatever they held
    os.register_at_fork(after_in_child=_process.__init__)  # type: ignore[misc]


def _team() -> _Team | None:
    return getattr(_process.local, "team", None)


def thread_budget(n_jobs: int | None) -> int:
    """Negative numbers count back from all the cores, as in joblib.

    None is this process's share of them.
    """
    if n_jobs is not None and (
        isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0
    ):
        refuse("n_jobs", n_jobs, "a number of threads, or -1 for all cores")
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    if n_jobs is not None:
        return n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)
    if team := _team():
        return int(team.seats[0].limit)
    if (
        share := os.environ.get("OMP_NUM_THREADS", "")
    ).isdecimal():  # joblib and cluster schedulers set this
        return max(1, min(cores, int(share)))
    in_a_pool = "multiprocessing" in sys.modules and sys.modules["multiprocessing"].parent_process()
    return 1 if in_a_pool else cores


@cache
def _blas(with_scipy: bool) -> Any:
    """Finding the loaded libraries takes milliseconds. SciPy brings one of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def working(n_jobs: int | None) -> Iterator[_Team]:
    """Give the calling thread a team.

    The BLAS keeps to one thread meanwhile, since its others would only compete.
    """
    outer = _team()
    if outer and n_jobs is None:
        yield outer
        return
    own = _Seats(thread_budget(n_jobs), taken=1)
    with _process.lock:
        if outer:  # a job that runs alone may have the threads that it asks for
            team = _Team(
                (own, *outer.seats[outer.seats[0].limit == 1 and -1 :]), outer.cancellations
            )
        else:
            team, _process.seats.limit = (
                _Team((own, _process.seats)),
                max(own.limit, thread_budget(-1)),
            )
            _process.seats.taken += 1
        if not _process.fits:
            _process.blas_limits = _blas("scipy.linalg" in sys.modules).limit(limits=1)
        _process.fits += 1
    _process.local.team = team
    try:
        yield team
    finally:
        _process.local.team = outer
        with _process.lock:
            _process.seats.taken -= not outer
            _process.fits -= 1
            if not _process.fits:
                _process.blas_limits.restore_original_limits()


def stop_if_cancelled() -> None:
    """Ends a job whose caller has failed or been interrupted. Long jobs call this often."""
    if (team := _team()) and any(event.is_set() for event in team.cancellations):
        raise KeyboardInterrupt


def _start(team: _Team, work: Callable[[], object]) -> threading.Thread:
    """On a seat that has been borrowed."""

    def seated() -> None:
        _process.local.team = team
        try:
            work()
        finally:
            team.sit(-1)

    thread = threading.Thread(target=seated, name="ceptron", daemon=True)
    thread.start()
    return thread


@contextmanager
def assistants(
    most: int, assist: Callable[[], object], dismiss: Callable[[], object]
) -> Iterator[int]:
    """Run `assist` on up to `most` free seats, until `dismiss` makes it return.

    Yields how many there are.
    """
    team, threads = _team(), list[threading.Thread]()
    try:
        while team and len(threads) < most and team.borrow():
            threads.append(_start(team, assist))
        yield len(threads)
    finally:
        dismiss()
        for thread in threads:
            thread.join()


def ahead(items: Iterator[Result]) -> Iterator[Result]:
    """The same items. While the caller uses one, the next is made on a free seat, if there
    is one.
    """
    made, failures = list[Result](), list[BaseException]()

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
    """The jobs' results, in order. The first failure cancels the others."""
    waiting, results, failures = deque(enumerate(jobs)), dict[int, Result](), list[BaseException]()
    threads, cancelled, lock = deque[threading.Thread](), threading.Event(), threading.Lock()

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
        _process.local.team = team = _Team(own.seats, (*own.cancellations, cancelled))
        drain()
        _process.local.team = own
        team.sit(-1)  # those still at work may use this seat meanwhile
        try:
            while threads:
                threads.popleft().join()
        finally:
            cancelled.set()
            team.sit(1)
    if failures:
        raise failures[0]
    return [results[at] for at in range(len(jobs))]
