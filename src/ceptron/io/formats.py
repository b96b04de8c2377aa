"""The formats that other libraries parse: Excel, Parquet, ARFF and LIBSVM."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl

from ceptron.base import limits
from ceptron.base.errors import CeptronError, listing
from ceptron.data.text import spell
from ceptron.io.delimited import Numbered
from ceptron.io.options import Log
from ceptron.io.settle import CODE, column_names, find_column


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Each library has errors of its own for a damaged file."""
    try:
        yield
    except (CeptronError, MemoryError):
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise CeptronError(
            f"It cannot be read as {what}: {cause}. Save it again, or state --format."
        ) from error


def excel_rows(data: bytes, log: Log) -> Iterator[Numbered]:
    import fastexcel

    with parsing("an Excel workbook"):
        book, wanted = fastexcel.read_excel(data), log.options.sheet
        sheets = book.sheet_names
        if wanted is None:
            used = [
                name
                for name in sheets
                if book.load_sheet(name, header_row=None, n_rows=3).height > 1
            ] or sheets
        else:
            try:
                used = [find_column(sheets, str(wanted), "--sheet")]
            except CeptronError:
                raise CeptronError(
                    f"There is no sheet {wanted!r}. Choose one of {listing(sheets, 12)}."
                ) from None
        log.decide("sheet", f"{used[0]!r}, of {listing(sheets)}", "--sheet", notice=len(used) > 1)
        # As text, the library rounds numbers; so those are taken from a second reading.
        words, values = (
            book.load_sheet(used[0], header_row=None, skip_rows=0, dtypes=kind).to_polars()
            for kind in ("string", "float")
        )
    exact = [
        spell(value).zip_with(
            (
                word.str.contains(r"^-?[\d.]+$") & ~word.str.contains(CODE) & value.is_not_null()
            ).fill_null(False),
            word,
        )
        for word, value in zip(words, values, strict=True)
    ]
    log.habits["decimal"] = "."
    return enumerate(map(list, pl.DataFrame(exact).fill_null("").iter_rows()), 1)


def read_parquet(data: bytes) -> pl.DataFrame:
    with parsing("Parquet"):
        return pl.read_parquet(io.BytesIO(data))


def read_arff(text: str, log: Log) -> pl.DataFrame:
    import arff

    # The library lacks this type.
    dated = r"""(?im)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*$"""
    with parsing("ARFF"):
        content = arff.loads(re.sub(dated, r"\1string", io.StringIO(text, newline=None).read()))
    names, columns = column_names([name for name, _ in content["attributes"]], log), []
    for at, (name, (_, kind)) in enumerate(zip(names, content["attributes"], strict=True)):
        values = pl.Series(
            name,
            [row[at] for row in content["data"]],
            pl.String if kind == "STRING" or isinstance(kind, list) else pl.Float64,
            strict=False,
        )
        columns.append(values.cast(pl.Categorical) if isinstance(kind, list) else values)
    return pl.DataFrame(columns)


def read_libsvm(text: str, log: Log) -> pl.DataFrame:
    """Columns are named by the file's own indices, so their base needs no guess.

    The label comes last.
    """
    from sklearn.datasets import load_svmlight_file

    with parsing("LIBSVM"):
        matrix, labels = load_svmlight_file(
            io.BytesIO(io.StringIO(text, newline=None).read().encode()), zero_based=True
        )
    limits.enforce(
        matrix.shape[1], limits.COLUMNS, "columns", "Load it as a sparse matrix, in Python."
    )
    limits.enforce(
        matrix.shape[0] * matrix.shape[1],
        limits.DENSE_CELLS,
        "cells",
        "Load it as a sparse matrix, in Python.",
    )
    first = 0 if (matrix.indices == 0).any() else 1
    frame = pl.DataFrame(
        matrix[:, first:].toarray(),
        [f"feature_{at}" for at in range(first, matrix.shape[1])],
        orient="row",
    )
    # An index that no row of this file uses is a column of zeros.
    absent = [
        name
        for name in (log.known.names if log.known else ())
        if name not in frame and name.startswith("feature_")
    ]
    if (
        log.known
        and first == 0
        and "feature_0" not in log.known.names
        and "feature_1" in log.known.names
    ):
        raise CeptronError(
            "Its indices start from 0, but those of the training file started from 1. "
            "Renumber them."
        )
    label = pl.Series("label", labels.astype(np.int64) if (labels % 1 == 0).all() else labels)
    return frame.hstack([*(pl.Series(name, np.zeros(len(labels))) for name in absent), label])
