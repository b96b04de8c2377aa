"""Running fits on a Dask cluster, when joblib's active back end is one.

This file does not load Dask.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ceptron.base.errors import CeptronError, missing_extra
from ceptron.base.remedies import Remedy
from ceptron.parallel.threads import Result, run_all

if TYPE_CHECKING:
    from joblib._dask import DaskDistributedBackend

CONNECT_SECONDS = 10  # before a wrong address is reported; Dask itself would wait for 30


def active_backend() -> "DaskDistributedBackend | None":
    """Return joblib's back end if it is Dask's, unless this is a worker of that cluster."""
    if "distributed" not in sys.modules or "joblib" not in sys.modules:
        return None
    with suppress(ValueError):  # raised anywhere but on a worker
        sys.modules["distributed"].get_worker()
        return None
    backend, _ = sys.modules["joblib"].parallel.get_active_backend()
    return backend if type(backend).__name__ == "DaskDistributedBackend" else None


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Make the scheduler at `address`, if there is one, joblib's back end."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise missing_extra("A cluster", "cluster") from error
    from joblib import parallel_config

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        text = f"No Dask scheduler answers at {address}."
        advice = Remedy("Check the address of {scheduler}, and that it runs.")
        raise CeptronError(text, advice, "no scheduler", address=address) from error
    with client, parallel_config(backend="dask", client=client):
        yield


@dataclass
class _Shared:
    """The table of one call by the user, and what removes it from the workers afterwards."""

    cleanup: ExitStack
    table: object = field(default_factory=object)
    delivered: dict[int, str] = field(default_factory=dict)  # see `delivery.Delivered`


_SHARED: ContextVar[_Shared | None] = ContextVar("shared", default=None)


@contextmanager
def sharing() -> Iterator[None]:
    """Mark the span of one call by the user, for which the workers keep its table."""
    with ExitStack() as cleanup:
        token = _SHARED.set(_Shared(cleanup))
        cleanup.callback(_SHARED.reset, token)
        yield


def share(table: object) -> None:
    """Send `table` to each worker only once, however many jobs refer to it from here on."""
    if shared := _SHARED.get():
        shared.table = table


def spread(
    jobs: Sequence[Callable[[], Result]],
    n_jobs: int | None,
    done: Callable[[], None] = lambda: None,
) -> list[Result]:
    """Run the jobs on the cluster if there is one, or else on threads, and return their results.

    A cluster calls `done` after each job, since no observer can follow a job there.
    """
    backend = active_backend()
    if backend is None:
        return run_all(jobs, n_jobs)
    from distributed import KilledWorker

    from ceptron.parallel.delivery import delivering, run_remotely

    shared = _SHARED.get()
    try:
        backend.effective_n_jobs(-1)  # waits for the first worker
        if shared and not shared.delivered:
            name = shared.cleanup.enter_context(delivering(backend.client, shared.table, {}))
            shared.delivered = {id(shared.table): name}
        delivered = shared.delivered if shared else {}
        return run_remotely(backend.client, backend.submit_kwargs, jobs, delivered, done)
    except (OSError, KilledWorker, CancelledError) as error:
        advice = Remedy("Check that it has workers, with enough memory and the same ceptron.")
        raise CeptronError(f"The cluster failed: {error}", advice, "cluster failed") from error
