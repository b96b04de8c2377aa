"""LIBSVM's sparse rows: a label, and then pairs of an index and a value."""

import io
import re

import numpy as np
import polars as pl

from ceptron.base import limits
from ceptron.base.errors import CeptronError
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.source import Source, lines_of, parsing

_ROW = re.compile(r"\s*[-+]?[\d.]+(\s+qid:\d+)?(\s+\d+:[-+\d.eE]+(\s|$)|\s*$)")


class Libsvm(TableFile):
    options = ("encoding",)

    @staticmethod
    def recognises(source: Source) -> bool:
        lines = source.head.text[:100_000].splitlines()[:20]
        rows = [line for line in lines if line.strip() and not line.startswith("#")]
        return all(map(_ROW.match, rows)) and any(":" in row for row in rows)

    def read(self, verbatim: bool = False) -> Piece:
        """Columns are named by the file's own indices, so their base needs no guess."""
        from sklearn.datasets import load_svmlight_file

        content = io.BytesIO(lines_of(self.source.text()).read().encode())
        with parsing("LIBSVM"):
            matrix, labels = load_svmlight_file(content, zero_based=True)
        n_rows, width = matrix.shape
        remedy = "Load it as a sparse matrix, in Python."
        limits.enforce(width, limits.COLUMNS, "columns", remedy)
        limits.enforce(n_rows * width, limits.DENSE_CELLS, "cells", remedy)

        base = 0 if (matrix.indices == 0).any() else 1
        known = self.log.known.names if self.log.known else []
        if base == 0 and "feature_0" not in known and "feature_1" in known:
            raise CeptronError(
                "Its indices start from 0, but those of the training file started from 1. "
                "Renumber them."
            )
        names = [f"feature_{index}" for index in range(base, width)]
        features = pl.DataFrame(matrix[:, base:].toarray(), names, orient="row")
        # An index that no row of this file uses is a column of zeros.
        unused = [name for name in known if name.startswith("feature_") and name not in features]
        zeros = [pl.Series(name, np.zeros(n_rows)) for name in unused]
        label = pl.Series("label", labels.astype(np.int64) if (labels % 1 == 0).all() else labels)
        return Piece(features.hstack([*zeros, label]))
