"""Reading a file into a polars DataFrame."""

import io

import polars as pl

from ceptron.base.errors import CeptronError
from ceptron.base.files import PathLike, read_bytes


def read_table(path: PathLike, *, as_text: bool = False) -> pl.DataFrame:
    """Read a CSV or Parquet file."""
    data = read_bytes(path)
    try:
        if data.startswith(b"PAR1"):
            frame = pl.read_parquet(io.BytesIO(data))
        else:
            frame = pl.read_csv(data, infer_schema_length=0 if as_text else None)
    except pl.exceptions.NoDataError:
        frame = pl.DataFrame()
    except (pl.exceptions.PolarsError, OSError) as error:
        cause = str(error).splitlines()[0]
        raise CeptronError(f"Cannot read {path} as a table: {cause}. Save it as CSV or Parquet.") from error
    if frame.is_empty():
        raise CeptronError(f"{path} is empty: it has no rows of data. Check that it is the right file.")
    return frame
