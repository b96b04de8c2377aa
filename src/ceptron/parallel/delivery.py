"""Getting jobs and their table to Dask's workers, and the results back.

Data travels as a plugin, not by scattering. The scheduler then keeps it, and sends it once to each
worker, also to one that joins later. So no worker's death loses anything.
"""

import io
import pickle
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, cast
from uuid import uuid4

import cloudpickle
from distributed import Client, SchedulerPlugin, Worker, WorkerPlugin, as_completed, get_worker

from ceptron.parallel.threads import Result, working

Delivered = dict[int, str]  # the names of parcels on the workers, by the id of what they hold


class _Parcel(WorkerPlugin):
    """Pickled data. The first job to need it unpacks it, so the worker stays responsive."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self.data = data

    def setup(self, worker: Worker) -> None:
        self.lock = threading.Lock()

    def open(self) -> object:
        """Return the content, and unpack it if no job has yet."""
        with self.lock:
            if self.data:
                self.content = _Unpacker(io.BytesIO(self.data)).load()
                self.data = b""
        return self.content


def _pack(value: object, delivered: Delivered) -> bytes:
    """Pickle a value, with a reference in place of anything that the workers have already."""

    class Packer(cloudpickle.Pickler):
        def persistent_id(self, part: object) -> str | None:
            return delivered.get(id(part))

    buffer = io.BytesIO()
    Packer(buffer).dump(value)
    return buffer.getvalue()


class _Unpacker(pickle.Unpickler):
    def persistent_load(self, name: str) -> object:
        return _received(name)


def _received(name: str) -> object:
    return cast(_Parcel, get_worker().plugins[name]).open()


def _janitor() -> SchedulerPlugin:
    """Make a plugin for the scheduler that takes back the parcels of a client that was killed.

    A local class travels by value, so the scheduler needs no ceptron.
    """

    class Janitor(SchedulerPlugin):
        name, idempotent = "janitor-of-ceptron", True

        def remove_client(self, scheduler: Any, client: str) -> None:
            for parcel in list(scheduler.worker_plugins):
                if parcel.startswith(f"ceptron-{client}-"):
                    scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, parcel)

    return Janitor()


@contextmanager
def delivering(client: Client, value: object, delivered: Delivered) -> Iterator[str]:
    """Keep `value` on every worker for the length of the block, and yield its name there."""
    name = f"ceptron-{client.id}-{uuid4().hex}"
    client.register_plugin(_janitor())
    client.register_plugin(_Parcel(name, _pack(value, delivered)))
    try:
        yield name
    finally:
        with suppress(OSError):
            client.unregister_worker_plugin(name)


def run_remotely(
    client: Client,
    submit_options: dict[str, object],
    jobs: Sequence[Callable[[], Result]],
    delivered: Delivered,
    done: Callable[[], None],
) -> list[Result]:
    """Run the jobs on the workers, and return their results in order. Call `done` after each."""
    with delivering(client, jobs, delivered) as name:
        futures = [
            client.submit(_run, name, at, pure=False, **submit_options) for at in range(len(jobs))
        ]
        try:
            results = {}
            for future in as_completed(futures, loop=client.loop):
                results[future] = future.result()
                done()
            return [results[future] for future in futures]
        finally:
            client.cancel(futures)


def _run(name: str, at: int) -> object:
    with working(1), warnings.catch_warnings():  # Dask runs one job on each of a worker's threads
        warnings.simplefilter("ignore", UserWarning)
        jobs = cast(Sequence[Callable[[], object]], _received(name))
        return jobs[at]()
