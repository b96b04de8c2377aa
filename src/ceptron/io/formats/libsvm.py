"""LIBSVM's sparse rows: a label, and then pairs of an index and a value."""

import io
import re
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from ceptron.base import limits
from ceptron.base.errors import CeptronError
from ceptron.data import numbers
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.source import Source, lines_of, parsing

# The shape of a row tells, since labels and numbers have many spellings.
_VALUE = r"[-+−]?(?:[\d.,'’]*(?:[eEdD][-+−]?\d+)?|[a-zA-Z?]+)"
_ROW = re.compile(rf"\s*[^\s:]+(\s+qid:\d+)?(?P<pairs>(\s+\d+:{_VALUE})*)\s*")
_CLOCK = re.compile(r"\s+[012]?\d:[0-5]\d(,\S*)?")
_PLAINLY = str.maketrans(",−D", ".-e")


class Libsvm(TableFile):
    options = ("encoding",)

    @staticmethod
    def recognises(source: Source) -> bool:
        lines = (line.partition("#")[0] for line in islice(lines_of(source.head.text), 20))
        rows = [_ROW.fullmatch(" ".join(line.split()[:50])) for line in lines if line.strip()]
        pairs = [row["pairs"] for row in rows if row and row["pairs"]]
        return 2 * len(list(filter(None, rows))) > len(rows) and not all(
            map(_CLOCK.fullmatch, pairs)
        )

    def read(self, verbatim: bool = False) -> Piece:
        """Name the columns by the file's own indices, so that their base needs no guess."""
        from sklearn.datasets import load_svmlight_file

        lines = (line.partition("#")[0].split(maxsplit=1) for line in lines_of(self.source.text()))
        rows = [(row[0], " ".join(row[1:])) for row in lines if row]
        content = "\n".join(f"0 {pairs.strip()}" for _, pairs in rows).translate(_PLAINLY)
        with parsing("LIBSVM"):
            matrix, _ = load_svmlight_file(io.BytesIO(content.encode()), zero_based=True)
        n_rows, width = matrix.shape
        known = self.log.known.names if self.log.known else []
        limits.enforce_table(
            n_rows,
            max(width, len(known)),
            "Load it as a sparse matrix, and pass that to the estimators.",
        )

        base = 0 if (matrix.indices == 0).any() else 1
        if base == 0 and "feature_0" not in known and "feature_1" in known:
            raise CeptronError(
                "Its indices start from 0, but those of the training file started from 1. "
                "Renumber them."
            )
        names = [f"feature_{index}" for index in range(base, width)]
        features = pl.DataFrame(matrix[:, base:].toarray(), names, orient="row")
        # An index that no row of this file uses is a column of zeros.
        present = set(names)
        unused = [name for name in known if name.startswith("feature_") and name not in present]
        zeros = [pl.Series(name, np.zeros(n_rows)) for name in unused]
        labels = _labels([label for label, _ in rows], any("," in pairs for _, pairs in rows))
        return Piece(features.hstack([*zeros, *labels]))


def _labels(cells: list[str], commas: bool) -> list[pl.Series]:
    """Make a column of each part, as in "1;10.0" for a gas and its amount. The first goes last."""
    columns = []
    parts = zip_longest(*(cell.split(";") for cell in cells), fillvalue="?")
    for at, words in enumerate(parts):
        name = f"label_{at + 1}" if at else "label"
        pointed = not commas or any("." in word for word in words)
        values = numbers.parse([word or "?" for word in words], "." if pointed else ",")
        worded = np.isnan(values).any() or (not commas and any("," in word for word in words))
        columns.append(
            pl.Series(name, words) if worded else numbers.narrow(pl.Series(name, values))
        )
    return columns[::-1]
