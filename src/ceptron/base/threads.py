"""Running independent jobs on threads. The kernels release the interpreter's lock, so they use every core."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from ceptron.base.checks import refuse

Result = TypeVar("Result")

_worker = threading.local()


def thread_budget(n_jobs: int | None) -> int:
    """Negative numbers count back from all the cores, as in joblib. None takes what is free."""
    if hasattr(_worker, "cancelled"):
        return 1
    if n_jobs is not None and (isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0):
        refuse("n_jobs", n_jobs, "a number of threads, or -1 for all cores")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:  # joblib and cluster schedulers tell each of their processes its share in this variable
        share = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, min(cores, int(share))) if share.isdecimal() else cores
    return n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def stop_if_cancelled() -> None:
    """Ends a job whose caller has failed or been interrupted. Long jobs call this often."""
    if hasattr(_worker, "cancelled") and _worker.cancelled.is_set():
        raise KeyboardInterrupt


def run_all(jobs: Sequence[Callable[[], Result]], n_jobs: int | None) -> list[Result]:
    """The jobs' results, in order."""
    threads = min(thread_budget(n_jobs), len(jobs))
    if threads <= 1:
        return [job() for job in jobs]
    cancelled = threading.Event()
    with ThreadPoolExecutor(threads, "ceptron", setattr, (_worker, "cancelled", cancelled)) as pool:
        try:
            return list(pool.map(lambda job: job(), jobs))
        finally:
            cancelled.set()
