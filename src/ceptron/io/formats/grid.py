"""Tables that are read whole as rows of cells, some of which may be real numbers or dates."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal

import polars as pl

from ceptron.data.dates import spell_duration
from ceptron.data.numbers import dotted_codes, narrow
from ceptron.data.text import BLANK_WORDS
from ceptron.io.layout.body import Body, to_frame
from ceptron.io.layout.rows import Line, is_word
from ceptron.io.layout.start import find_layout
from ceptron.io.names import columns_among, declared_columns, name_columns, with_names
from ceptron.io.options import Log


class Number(str):
    """The text of a cell that holds a real number, so that its decimal mark is in no doubt."""


def spell(cell: object) -> str:
    """Spell a cell as it would stand in a CSV file."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, int | float):
        return Number(str(cell).removesuffix(".0"))
    return spell_duration(cell) if isinstance(cell, timedelta) else str(cell)


def read_grid(
    lines: list[Line], log: Log, hidden: Sequence[Line] = ()
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Find the table among some lines. Return its cells, and the same as they are spelled.

    The `hidden` lines are no part of it, but its closing rows may count them.
    """
    layout = find_layout([line.cells for line in lines], log)
    rows = Body(layout, log, hidden).rows(lines[layout.first :])
    spelled = to_frame(rows, layout)
    names = name_columns(spelled, layout, log)
    columns = dict(zip(layout.positions, zip(*rows, strict=True), strict=False))
    spelled = with_names(spelled, names)
    declared = declared_columns(spelled.columns, log)
    codes = {
        *columns_among(spelled.columns, log.keys),
        *(name for name, one in declared.items() if one.kind == "category"),
    }
    typed = [_column(name, columns.get(at, ()), name in codes, log) for at, name in names.items()]
    return pl.DataFrame(typed), spelled


def _column(name: str, cells: Sequence[str], are_codes: bool, log: Log) -> pl.Series:
    numbers = [cell for cell in cells if isinstance(cell, Number)]
    texts = [cell for cell in cells if cell and not isinstance(cell, Number)]
    if any(cell.endswith("%") for cell in numbers):
        log.percentages.append(name)
    if numbers and not texts:
        values = [float(cell.removesuffix("%")) if cell else None for cell in cells]
        return narrow(pl.Series(name, values, pl.Float64))
    column = pl.Series(name, cells, pl.String)
    if (
        are_codes
        or not numbers
        or 2 * sum(is_word(text, log) for text in texts) >= len(numbers) + len(texts)
    ):
        return column
    # A spreadsheet keeps 1.10 only as text, beside the number 1.1.
    if dotted_codes([cell for cell in cells if cell not in BLANK_WORDS]):
        return column
    return pl.Series(name, list(map(_without_mark, cells)), pl.String)


def _without_mark(cell: str) -> str:
    """Spell 1.234 as 1234e-3, which reads the same whatever mark the text beside it has."""
    if not isinstance(cell, Number) or "." not in cell:
        return cell
    sign, digits, exponent = Decimal(cell.removesuffix("%")).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
