"""Getting jobs and their table to Dask's workers, and the results back.

Dataset travels as a plugin, not by scattering. The scheduler then keeps it, and sends it once to
each worker, also to one that joins later. So no worker's death loses anything.
"""

import io
import pickle
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

import cloudpickle
from distributed import Client, WorkerPlugin, as_completed, get_worker

from ceptron.parallel.threads import Result, working


class _Parcel(WorkerPlugin):
    """The first job that needs it unpacks it, so that the worker goes on answering its scheduler
    meanwhile.
    """

    def __init__(self, data: bytes) -> None:
        self.name, self.data = f"ceptron-{uuid4().hex}", data

    def setup(self, worker: Any) -> None:
        self.lock = threading.Lock()

    def open(self) -> Any:
        with self.lock:
            if self.data:
                self.content, self.data = _Unpacker(io.BytesIO(self.data)).load(), b""
        return self.content


class _Packer(cloudpickle.Pickler):
    delivered: dict[int, str]  # the parcels that hold some objects already, by their identity

    def persistent_id(self, value: Any) -> str | None:
        return self.delivered.get(id(value))


class _Unpacker(pickle.Unpickler):
    def persistent_load(self, name: str) -> Any:
        return _received(name)


def _received(name: str) -> Any:
    parcel: Any = get_worker().plugins[name]
    return parcel.open()


@contextmanager
def delivering(client: Client, value: Any, delivered: dict[int, str]) -> Iterator[str]:
    """Every worker has `value` for the length of the block, under the name that it yields."""
    with io.BytesIO() as buffer:
        packer = _Packer(buffer)
        packer.delivered = delivered
        packer.dump(value)
        parcel = _Parcel(buffer.getvalue())
    client.register_plugin(parcel)
    name = parcel.name
    del parcel, packer
    try:
        yield name
    finally:
        with suppress(OSError):
            client.unregister_worker_plugin(name)


def run_remotely(
    backend: Any,
    jobs: Sequence[Callable[[], Result]],
    delivered: dict[int, str],
    done: Callable[[], None],
) -> list[Result]:
    client = backend.client
    with delivering(client, jobs, delivered) as name:
        futures = [
            client.submit(_run, name, at, pure=False, **backend.submit_kwargs)
            for at in range(len(jobs))
        ]
        try:
            results = {}
            for future in as_completed(futures, loop=client.loop):
                results[future] = future.result()
                done()
            return [results[future] for future in futures]
        finally:
            client.cancel(futures)


def _run(name: str, at: int) -> Any:
    with working(1), warnings.catch_warnings():  # Dask runs one job on each of a worker's threads
        warnings.simplefilter("ignore", UserWarning)
        return _received(name)[at]()
