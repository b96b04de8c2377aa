"""A table that is larger than memory, in a temporary file that is quick to read in any order.

A sample of it stays in memory. That decides the preprocessing, and is what gets split for
validation.
"""

import tempfile
import threading
import weakref
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.data.shuffling import row_blocks


class Spill:
    """A file of records with "cells" and "y", and perhaps "weight", "group" and "time".

    The file is read, not mapped, so it takes no memory of the process. The system deletes it
    however the process ends.
    """

    def __init__(self, dtype: np.dtype, sampled: np.ndarray) -> None:
        self.dtype, self.n_rows = dtype, 0
        self.fields = dtype.names or ()
        self.sampled = sampled  # the positions of the sample's rows in the user's table
        self.places = np.full(len(sampled), -1)  # and in the file; −1 if not in use
        self._file = tempfile.TemporaryFile(prefix="ceptron-")  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    @property
    def n_unsampled(self) -> int:
        return self.n_rows - int((self.places >= 0).sum())

    def append(self, records: np.ndarray) -> None:
        try:
            self._file.write(records.view(np.uint8).data)
            self._file.flush()
        except OSError as error:
            raise CeptronError(
                f"Cannot copy the table to {tempfile.gettempdir()}: {error.strerror}. It needs "
                f"{self.dtype.itemsize:,} bytes for each row. Set TMPDIR to a folder on a larger "
                "disk."
            ) from error
        self.n_rows += len(records)

    def read(self, numbers: np.ndarray) -> np.ndarray:
        records, size = np.empty(len(numbers), self.dtype), self.dtype.itemsize
        buffer = records.view(np.uint8).data
        stretches = np.flatnonzero(np.diff(numbers, prepend=-2) != 1).tolist()
        with self._lock:
            for start, end in pairwise([*stretches, len(numbers)]):
                self._file.seek(int(numbers[start]) * size)
                self._file.readinto(buffer[start * size : end * size])
        return records

    def pieces(self, numbers: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """Yield the records of these rows, or of all, a block at a time."""
        for picks in row_blocks(
            self.n_rows if numbers is None else len(numbers), self.dtype.itemsize // 4
        ):
            yield self.read(picks if numbers is None else numbers[picks])

    def field(self, name: str, numbers: np.ndarray) -> np.ndarray:
        return np.concatenate([records[name].copy() for records in self.pieces(numbers)])
