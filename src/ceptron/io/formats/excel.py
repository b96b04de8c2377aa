"""Excel workbooks, old and new."""

import polars as pl

from ceptron.base.errors import CeptronError, listing
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.infer import Dialect
from ceptron.io.layout import LAYOUT_OPTIONS, Line, find_layout, read_body
from ceptron.io.names import find_column, name_columns, with_names
from ceptron.io.source import Source, parsing


class Excel(TableFile):
    options = ("sheet", *LAYOUT_OPTIONS)
    dialect = Dialect(decimal=".")

    @staticmethod
    def recognises(source: Source) -> bool:
        return source.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

    def read(self, verbatim: bool = False) -> Piece:
        rows = [list(row) for row in self._sheet().iter_rows()]
        layout = find_layout(rows, self.log)
        lines = (Line(at + 1, rows[at]) for at in range(layout.first, len(rows)))
        cells = read_body(lines, layout, self.log)
        return Piece(with_names(cells, name_columns(cells, layout, self.log)))

    def _sheet(self) -> pl.DataFrame:
        """Every cell of the chosen sheet, as text."""
        import fastexcel

        with parsing("an Excel workbook"):
            book = fastexcel.read_excel(self.source.read())
            sheets = book.sheet_names
            if self.log.options.sheet is None:
                tops = {name: book.load_sheet(name, header_row=None, n_rows=3) for name in sheets}
                candidates = [name for name in sheets if tops[name].height > 1] or sheets
                candidates.sort(key=lambda name: tops[name].width < 2)  # as notes are
            else:
                candidates = [_find_sheet(sheets, self.log.options.sheet)]
            chosen = candidates[0]
            outcome = f"{chosen!r}, of {listing(sheets)}"
            self.log.decide("sheet", outcome, "--sheet", notice=len(candidates) > 1)
            words, numbers = (
                book.load_sheet(chosen, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
                for dtype in ("string", "float")
            )
        return pl.DataFrame(list(map(_with_all_digits, words, numbers))).fill_null("")


def _find_sheet(sheets: list[str], wanted: str | int) -> str:
    try:
        return find_column(sheets, str(wanted), "--sheet")
    except CeptronError:
        raise CeptronError(
            f"There is no sheet {wanted!r}. Choose one of {listing(sheets, 12)}."
        ) from None


def _with_all_digits(words: pl.Series, numbers: pl.Series) -> pl.Series:
    """The library rounds the numbers that it gives as text, so they come from a second reading."""
    rounded = words.cast(pl.Float64, strict=False) != numbers
    return numbers.cast(pl.String).zip_with(rounded.fill_null(False), words)
