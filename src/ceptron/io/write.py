"""Writing a table of predictions."""

import tempfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from ceptron.base.errors import CeptronError
from ceptron.base.files import PathLike, atomic_write

SLICE_ROWS = 50_000
# A spreadsheet runs a cell that starts like this. A signed number, or a sign alone, is harmless.
FORMULA, HARMLESS = (
    r"^\s*[=+\-@]|^[\t\r]",
    r"^\s*[-+]+\s*$|^\s*[-+][\d., ']*\d([eE][-+]?\d+)?\s*%?\s*$",
)


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    cells = cells.cast(pl.String).replace("", None)
    if (
        cells.cast(pl.Float64, strict=False).is_finite().sum() == cells.count()
    ):  # far quicker than the patterns
        return cells
    risky = (cells.str.contains(FORMULA) & ~cells.str.contains(HARMLESS)).fill_null(False)
    return ("'" + cells).zip_with(risky, cells).alias(cells.name)


def write_csv(pieces: Iterable[pl.DataFrame], file: BinaryIO, separator: str = ",") -> None:
    for number, frame in enumerate(pieces):
        if nested := [
            one.name
            for one in frame
            if one.dtype.is_nested() or one.dtype in (pl.Binary, pl.Duration)
        ]:
            raise CeptronError(
                f"CSV cannot hold the column {nested[0]!r}. Write Parquet, with --out NAME.parquet."
            )
        header = (
            []
            if number
            else [pl.DataFrame([tuple(_as_text(pl.Series(frame.columns)))], orient="row")]
        )
        body = (
            pl.DataFrame([_as_text(column) for column in rows])
            for rows in frame.iter_slices(SLICE_ROWS)
        )
        for part in chain(
            header, body
        ):  # Python writes, so that a closed pipe or a full disk raises the usual error
            file.write(part.write_csv(include_header=False, separator=separator).encode())
    file.flush()


def _write_parquet(pieces: Iterable[pl.DataFrame], file: BinaryIO, beside: Path) -> None:
    """polars cannot append, and a later piece may need a wider type.

    So the pieces first wait on disk.
    """
    with tempfile.TemporaryDirectory(prefix=".ceptron-", dir=beside) as folder:
        paths, heads = list[Path](), []
        for piece in pieces:
            paths.append(Path(folder, str(len(paths))))
            piece.write_ipc(paths[-1])
            heads.append(piece.clear())
        schema = pl.concat(heads, how="vertical_relaxed").schema
        joined = (pl.read_ipc(path.read_bytes()).cast(schema) for path in paths)
        register_io_source(lambda *_: joined, schema=schema).sink_parquet(file)


def write_table(pieces: Iterable[pl.DataFrame], path: PathLike) -> None:
    """Parquet or TSV if the name says so, or else CSV."""
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".gz", ".zip", ".arff"):
        raise CeptronError(
            f"Predictions cannot be written as {suffix}. End the name in .csv, .tsv or .parquet."
        )
    with atomic_write(path) as file:
        if suffix == ".parquet":
            _write_parquet(pieces, file, Path(path).resolve().parent)
        else:
            write_csv(pieces, file, "\t" if suffix == ".tsv" else ",")
