"""Writing a table of predictions."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from ceptron.base.errors import CeptronError
from ceptron.base.files import PathLike, atomic_write
from ceptron.base.remedies import remedy
from ceptron.data.dates import spell_duration
from ceptron.data.text import TEXT_TYPES
from ceptron.io.plain import end_to_end

SLICE_ROWS = 50_000  # bounds the text that is held before it is written
FORMULA = r"^\s*[=+\-@]|^[\t\r]"  # a spreadsheet runs a cell that starts like this
HARMLESS = r"^\s*[-+]+\s*$|^\s*[-+][\d., ']*\d([eE][-+]?\d+)?\s*%?\s*$"  # signs, or a number


def write_table(pieces: Iterable[pl.DataFrame], path: PathLike) -> None:
    """Write Parquet or TSV if the name says so, or else CSV."""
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


def write_csv(pieces: Iterable[pl.DataFrame], file: BinaryIO, separator: str = ",") -> None:
    """Write each piece as it comes, with the header before the first."""

    def write(rows: pl.DataFrame) -> None:
        # Python writes, so that a closed pipe or a full disk raises the usual error.
        file.write(_as_text(rows).write_csv(include_header=False, separator=separator).encode())

    for number, piece in enumerate(pieces):
        for name, dtype in piece.schema.items():
            if dtype.is_nested() or dtype == pl.Binary:
                raise CeptronError(
                    f"CSV cannot hold the column {name!r}.",
                    remedy("Write Parquet, with {out}.", out="NAME.parquet"),
                    "nested column",
                    column=name,
                )
        if number == 0:
            write(pl.DataFrame([piece.columns], orient="row"))
        for rows in piece.iter_slices(SLICE_ROWS):
            write(rows)
        file.flush()


def _as_text(rows: pl.DataFrame) -> pl.DataFrame:
    columns = {column.name: column for column in rows}
    for column in rows:
        if column.dtype == pl.Duration:
            words = [None if cell is None else spell_duration(cell) for cell in column]
            columns[column.name] = pl.Series(column.name, words, pl.String)
    texts = [column.cast(pl.String) for column in rows if column.dtype in TEXT_TYPES]
    for batch, cells in end_to_end(texts):
        escaped = _escape_formulas(cells)
        for at, column in enumerate(batch):
            columns[column.name] = escaped.slice(at * rows.height, rows.height)
    return pl.DataFrame(columns)


def _escape_formulas(cells: pl.Series) -> pl.Series:
    cells = cells.replace("", None)
    all_numbers = cells.cast(pl.Float64, strict=False).is_finite().sum() == cells.count()
    if all_numbers:  # which is far quicker to see than the patterns
        return cells
    risky = cells.str.contains(FORMULA) & ~cells.str.contains(HARMLESS)
    return ("'" + cells).zip_with(risky.fill_null(False), cells).alias(cells.name)


def _write_parquet(pieces: Iterable[pl.DataFrame], file: BinaryIO, beside: Path) -> None:
    """Write by way of the disk, since polars cannot append and a later piece may widen a type."""
    with tempfile.TemporaryDirectory(prefix=".ceptron-", dir=beside) as folder:
        paths = []
        empty_pieces = []
        for number, piece in enumerate(pieces):
            paths.append(Path(folder, str(number)))
            piece.write_ipc(paths[-1])
            empty_pieces.append(piece.clear())
        schema = pl.concat(empty_pieces, how="vertical_relaxed").schema
        joined = (pl.read_ipc(path.read_bytes()).cast(schema) for path in paths)
        register_io_source(lambda *_: joined, schema=schema).sink_parquet(file)
