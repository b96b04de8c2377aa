"""Writing a table of predictions."""

from pathlib import Path
from typing import BinaryIO

import polars as pl

from ceptron.base.errors import CeptronError
from ceptron.base.files import PathLike, atomic_write

SLICE_ROWS = 50_000
# A spreadsheet runs a cell that starts like this. A signed number, or a sign alone, is harmless.
FORMULA, HARMLESS = r"^\s*[=+\-@]|^[\t\r]", r"^\s*[-+]+\s*$|^\s*[-+][\d., ']*\d([eE][-+]?\d+)?\s*%?\s*$"


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    cells = cells.cast(pl.String).replace("", None)
    risky = (cells.str.contains(FORMULA) & ~cells.str.contains(HARMLESS)).fill_null(False)
    return ("'" + cells).zip_with(risky, cells).alias(cells.name)


def write_csv(frame: pl.DataFrame, file: BinaryIO, separator: str = ",") -> None:
    if nested := [
        column.name for column in frame if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration)
    ]:
        raise CeptronError(f"CSV cannot hold the column {nested[0]!r}. Write Parquet, with --out NAME.parquet.")
    header = pl.DataFrame([tuple(_as_text(pl.Series(frame.columns)))], orient="row")
    # Python does the writing, so that a closed pipe or a full disk raises the usual error.
    for part in (
        header,
        *(pl.DataFrame([_as_text(column) for column in rows]) for rows in frame.iter_slices(SLICE_ROWS)),
    ):
        file.write(part.write_csv(include_header=False, separator=separator).encode())
    file.flush()


def write_table(frame: pl.DataFrame, path: PathLike) -> None:
    """Parquet or TSV if the name says so, or else CSV."""
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".gz", ".zip", ".arff"):
        raise CeptronError(f"Predictions cannot be written as {suffix}. End the name in .csv, .tsv or .parquet.")
    with atomic_write(path) as file:
        if suffix == ".parquet":
            frame.write_parquet(file)
        else:
            write_csv(frame, file, "\t" if suffix == ".tsv" else ",")
