"""Writing a table of predictions."""

from pathlib import Path
from typing import BinaryIO

import polars as pl

from ceptron.base.files import PathLike, atomic_write

SLICE_ROWS = 50_000


def write_csv(frame: pl.DataFrame, file: BinaryIO) -> None:
    # Python does the writing, so that a closed pipe or a full disk raises the usual error.
    for first in range(0, max(frame.height, 1), SLICE_ROWS):
        file.write(frame.slice(first, SLICE_ROWS).write_csv(include_header=first == 0).encode())
    file.flush()


def write_table(frame: pl.DataFrame, path: PathLike) -> None:
    """Parquet if the name ends in .parquet, or else CSV."""
    with atomic_write(path) as file:
        if Path(path).suffix.lower() == ".parquet":
            frame.write_parquet(file)
        else:
            write_csv(frame, file)
