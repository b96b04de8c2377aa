"""Weka's Attribute-Relation File Format, dense or sparse."""

import re

import polars as pl

from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.names import unique_names
from ceptron.io.source import Source, lines_of, parsing

_DATE_ATTRIBUTE = r"""(?im)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*$"""


class Arff(TableFile):
    options = ("encoding",)

    @staticmethod
    def recognises(source: Source) -> bool:
        return bool(re.match(r"(?i)(\s*%[^\r\n]*+)*+\s*@relation", source.head.text))

    def read(self, verbatim: bool = False) -> Piece:
        import arff

        text = lines_of(self.source.text()).read()
        with parsing("ARFF"):
            content = arff.loads(re.sub(_DATE_ATTRIBUTE, r"\1string", text))  # it lacks that type
        names = unique_names([name for name, _ in content["attributes"]], self.log)
        columns = []
        for at, (_, declared) in enumerate(content["attributes"]):
            if isinstance(declared, list):
                dtype: type[pl.DataType] = pl.Categorical
            else:
                dtype = pl.String if declared == "STRING" else pl.Float64
            cells = [row[at] for row in content["data"]]
            columns.append(pl.Series(names[at], cells, dtype, strict=False))
        return Piece(pl.DataFrame(columns))
