"""A table that is larger than memory, copied to a temporary file in a form that is quick to read in
any order.

A sample of it stays in memory. That decides the preprocessing, and is what gets split for
validation. A network that fits some of the sample's rows also fits every other row that those
splits allow.
"""

import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np

from ceptron.base.blocks import Block
from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError
from ceptron.data.schema import Schema
from ceptron.data.table import Table
from ceptron.model.target import Target
from ceptron.parallel.threads import ahead
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.rows import Rows, deal, encoded


class SpillFile:
    """Records with the fields "cells" and "values", and perhaps "weight", "group" and "time".

    It is read, not mapped, so it takes no memory of the process. The system deletes it however the
    process ends.
    """

    def __init__(self, dtype: np.dtype) -> None:
        self.dtype, self.count = dtype, 0
        self._file: BinaryIO = tempfile.TemporaryFile(prefix="ceptron-")  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def append(self, records: np.ndarray) -> None:
        try:
            self._file.write(records.view(np.uint8).data)
            self._file.flush()
        except OSError as error:
            raise CeptronError(
                f"Cannot copy the table to {tempfile.gettempdir()}: {error.strerror}. "
                f"It needs {self.dtype.itemsize:,} "
                "bytes for each row. Set TMPDIR to a folder on a larger disk."
            ) from error
        self.count += len(records)

    def read(self, numbers: np.ndarray) -> np.ndarray:
        records, size = np.empty(len(numbers), self.dtype), self.dtype.itemsize
        starts, buffer = (
            np.flatnonzero(np.diff(numbers, prepend=-2) != 1),
            records.view(np.uint8).data,
        )
        with self._lock:
            for start, end in pairwise([*starts.tolist(), len(numbers)]):
                self._file.seek(int(numbers[start]) * size)
                self._file.readinto(buffer[start * size : end * size])  # type: ignore[attr-defined]
        return records

    def field(self, name: str, numbers: np.ndarray) -> np.ndarray:
        pieces = deal(len(numbers), self.dtype.itemsize // 4, None)
        return np.concatenate([self.read(numbers[picks])[name].copy() for picks in pieces])


@dataclass(frozen=True)
class Spill:
    file: SpillFile
    places: np.ndarray  # of each row of the sample in the file; −1 for one that is not in use
    class_weights: np.ndarray | None = None

    def pieces(self) -> Iterator[np.ndarray]:
        return map(self.file.read, deal(self.file.count, self.file.dtype.itemsize // 4, None))


@dataclass(frozen=True)
class SpilledRows:
    """All rows but those of the sample that are not `fitted`, those of their groups, and those
    later in time.
    """

    spill: Spill
    schema: Schema
    encoder: Encoder
    target: Target
    fitted: np.ndarray
    in_memory: Rows  # the same rows of the sample, encoded

    @cached_property
    def _barred(self) -> tuple[np.ndarray, dict[str, Any]]:
        file, places = self.spill.file, self.spill.places
        own, limits = places[self.fitted], dict[str, Any]()
        held = np.setdiff1d(places[places >= 0], own, assume_unique=True)
        for name in {"group", "time"} & set(file.dtype.names or ()) if len(held) else ():
            ours, theirs = file.field(name, own), file.field(name, held)
            limits[name] = np.setdiff1d(theirs, ours) if name == "group" else ours.max()
        return held, limits

    def _allowed(self, numbers: np.ndarray, records: np.ndarray) -> np.ndarray:
        held, limits = self._barred
        allowed = np.ones(len(numbers), bool)
        if len(held):
            allowed = held.take(np.searchsorted(held, numbers), mode="clip") != numbers
        if "group" in limits:
            allowed &= ~np.isin(records["group"], limits["group"])
        return allowed & (records["time"] <= limits["time"]) if "time" in limits else allowed

    @cached_property
    def count(self) -> int:
        file, (held, limits) = self.spill.file, self._barred
        if not limits:
            return file.count - len(held)
        return sum(
            int(self._allowed(some, file.read(some)).sum())
            for some in deal(file.count, self.encoder.width, None)
        )

    def blocks(self, key: int | None = None) -> Iterable[Block]:
        return ahead(self._blocks(key))

    def _blocks(self, key: int | None) -> Iterator[Block]:
        file, factors = self.spill.file, self.spill.class_weights
        for numbers in deal(file.count, max(self.encoder.width, len(self.schema.columns)), key):
            records = file.read(numbers)
            values, weights = (
                records["values"],
                records["weight"] if "weight" in (file.dtype.names or ()) else None,
            )
            if factors is not None:
                weights = factors[values.astype(np.int64)] * (1 if weights is None else weights)
            if len(rows := np.flatnonzero(self._allowed(numbers, records))):
                x = encoded(Table(self.schema, len(records), records["cells"]), self.encoder)
                yield Block.of(x, self.target.encode(values), weights, rows)

    def sample(self, most: int) -> Block:
        return self.in_memory.sample(most)
