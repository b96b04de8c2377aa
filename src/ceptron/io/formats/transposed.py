"""A file in any format, in which each sample is a column."""

from dataclasses import replace
from itertools import islice

from ceptron.data.headings import Headings, axis_meaning, check_headings
from ceptron.data.schema import Dialect
from ceptron.io.formats.base import Arranged, Piece, TableFile
from ceptron.io.formats.grid import read_grid
from ceptron.io.layout.body import Body
from ceptron.io.layout.expected import names_the_model
from ceptron.io.layout.rows import TITLE_ROWS, Line, is_word
from ceptron.io.layout.start import find_layout


class Transposed(Arranged):
    """A file whose header is its first column. `skip` and `footer` count its own lines."""

    @staticmethod
    def suits(file: TableFile) -> bool:
        """Go by what is stated; or by the training file, unless a row is a header."""
        log = file.log
        if log.options.transpose is not None or not log.trained.transposed:
            return bool(log.options.transpose)
        return not any(names_the_model(one.cells, log) for one in islice(file.lines(), TITLE_ROWS))

    def read(self, verbatim: bool = False) -> Piece:
        log, options, given = self.log, self.log.options, list(self.file.lines())
        bare = replace(options, header=False, header_rows=None)
        upright = replace(log, options=bare, known=None, dialect=Dialect())
        layout = find_layout([line.cells for line in given], upright)
        columns = zip(*Body(layout, upright).rows(given[layout.first :]), strict=True)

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
        # The axis has its heading where the names would have theirs.
        corner = (cell for line in lines[:1] for cell in line.cells[:3] if is_word(cell, log))
        log.dialect.axis = next((one for one in corner if axis_meaning(one).units), "")
        if log.known:
            check_headings(Headings(log.dialect.axis), log.known.headings)
        return Piece(cells, spelled)
