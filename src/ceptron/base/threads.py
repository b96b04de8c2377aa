"""Running independent jobs on threads. The kernels release the interpreter's lock, so they use every core."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

_worker = threading.local()


def thread_budget(n_jobs: int | None) -> int:
    """Negative numbers count back from all the cores, as in joblib. None takes what is free."""
    if getattr(_worker, "busy", False):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:  # joblib and cluster schedulers tell each of their processes its share in this variable
        share = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, min(cores, int(share))) if share.isdecimal() else cores
    return n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def run_all(jobs: Sequence[Callable[[], Result]], n_jobs: int | None, cancel: Callable[[], None]) -> list[Result]:
    """The jobs' results, in order. On an error or Ctrl-C, `cancel` must make the running jobs end soon."""
    threads = min(thread_budget(n_jobs), len(jobs))
    if threads <= 1:
        return [job() for job in jobs]
    with ThreadPoolExecutor(threads, "ceptron", setattr, (_worker, "busy", True)) as pool:
        try:
            return list(pool.map(lambda job: job(), jobs))
        except BaseException:
            cancel()
            raise
