"""Running many fits at once."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from sklearn.exceptions import ConvergenceWarning

from ceptron.base.errors import CeptronWarning
from ceptron.parallel.cluster import active_backend, spread
from ceptron.training.callbacks import Observer

Result = TypeVar("Result")

_OBSERVER: ContextVar[Observer | None] = ContextVar("observer", default=None)


@contextmanager
def observed_by(observer: Observer) -> Iterator[None]:
    """Let `observer` hear of each fit, as the command's progress bar does."""
    token = _OBSERVER.set(observer)
    try:
        yield
    finally:
        _OBSERVER.reset(token)


def run_fits(jobs: Sequence[Callable[[], Result]], n_jobs: int | None) -> list[Result]:
    """Run fits in parallel, without their notices, which would repeat many times over."""
    observer = _OBSERVER.get() or Observer()
    observer.expect(len(jobs))

    def counted(job: Callable[[], Result]) -> Result:
        result = job()
        observer.finished()
        return result

    if not active_backend():  # a cluster counts for itself
        jobs = [partial(counted, job) for job in jobs]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CeptronWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        return spread(jobs, n_jobs, observer.finished)
