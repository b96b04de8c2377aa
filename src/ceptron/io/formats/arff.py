"""Weka's Attribute-Relation File Format, dense or sparse."""

import re

import polars as pl

from ceptron.base import limits
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.names import unique_names
from ceptron.io.source import Source, lines_of, parsing

_ATTRIBUTE = r"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)"""


class Arff(TableFile):
    options = ("encoding", "transpose")

    @staticmethod
    def recognises(source: Source) -> bool:
        return bool(re.match(r"(?i)(\s*%[^\r\n]*+)*+\s*@relation", source.head.text))

    def read(self, verbatim: bool = False) -> Piece:
        import arff

        text = lines_of(self.source.text()).read()
        # The library lacks dates, and cuts off the fractions of integers, which Weka keeps.
        text = re.sub(_ATTRIBUTE + r"date\b.*$", r"\1string", text)
        text = re.sub(_ATTRIBUTE + r"integer\b.*$", r"\1numeric", text)
        width = len(re.findall(r"(?im)^[ \t]*@attribute", text))
        limits.enforce_table(text.count("\n") - width, width, "Save it as CSV, or use fewer rows.")
        with parsing("ARFF"):
            content = arff.loads(text)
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
