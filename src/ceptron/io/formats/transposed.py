"""A file in any format, in which each sample is a column."""

from dataclasses import replace
from itertools import islice

from ceptron.data.schema import Dialect
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.formats.grid import read_grid
from ceptron.io.layout.body import Body
from ceptron.io.layout.expected import names_the_model
from ceptron.io.layout.rows import TITLE_ROWS, Line, is_word
from ceptron.io.layout.start import find_layout
from ceptron.io.source import Source


def is_transposed(source: Source, kind: type[TableFile]) -> bool:
    """Tell whether samples are columns: as stated, or as in training unless a row is a header."""
    log = source.log
    if log.options.transpose is not None or not log.trained.transposed:
        return bool(log.options.transpose)
    top = islice(kind.lines(source), TITLE_ROWS)
    return not any(names_the_model(line.cells, log) for line in top)


class Transposed(TableFile):
    """A file whose header is its first column. `skip` and `footer` count its own lines."""

    typed = False

    def __init__(self, source: Source, kind: type[TableFile]) -> None:
        super().__init__(source)
        self._lines = list(kind.lines(source))

    def read(self, verbatim: bool = False) -> Piece:
        log, options = self.log, self.log.options
        bare = replace(options, header=False, header_rows=None)
        upright = replace(log, options=bare, known=None, dialect=Dialect())
        layout = find_layout([line.cells for line in self._lines], upright)
        columns = zip(*Body(layout, upright).rows(self._lines[layout.first :]), strict=True)

        rest = replace(options, skip=0, footer=0, skip_bad_lines=None)
        turned = replace(log, options=rest, decisions={})
        lines = [Line(number, list(cells)) for number, cells in enumerate(columns, 1)]
        cells, spelled = read_grid(lines, turned)
        log.decisions |= turned.decisions | {key: log.decisions[key] for key in ("title", "footer")}
        log.decide("samples", "in columns", transpose=False)
        log.dialect.transposed = log.oriented = True

        for first in spelled.get_columns()[:1]:  # it may only name the samples
            if first.is_unique().all() and all(is_word(cell, log) for cell in first):
                log.identifiers.append(first.name)
        return Piece(cells, spelled)
