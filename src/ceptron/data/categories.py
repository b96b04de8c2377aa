"""Which categories a model keeps. A rare one may name a person, and teaches little."""

from dataclasses import replace
from itertools import compress

import numpy as np

from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.data.spelling import locate
from ceptron.data.table import Table

LEAST_ROWS = 3  # of a category that a model keeps; fewer could single a person out
TINY_ROWS = 16  # a truth table or a design of so few runs may have each level only twice


def least_rows(n_rows: int) -> int:
    """Return the number of rows in which a category must occur to be kept."""
    return LEAST_ROWS if n_rows > TINY_ROWS else min(2, n_rows // 2)


def mostly_rare(counts: np.ndarray, n_rows: int) -> bool:
    """Tell whether most rows hold a rare value. Blanks are common, since having none may matter."""
    return bool(2 * counts[counts < least_rows(n_rows)].sum() > n_rows)


def unused_notice(names: list[str], n_rows: int) -> Notice:
    text = (
        f"Left out {listing(names)}, where most values occur in fewer than {least_rows(n_rows)} "
        "rows, as names do. To use such a column, merge its values into broader categories."
    )
    return Notice("unused columns", text)


def without_rare(table: Table, notices: list[Notice]) -> Table:
    """Turn rare categories into new ones, so that training also shows what to make of those."""
    positions, n_rows = table.schema.positions("category"), table.n_rows
    if not len(positions):
        return table
    columns, cells, thinned = list(table.schema.columns), list(table.source), []
    for at in positions:
        words, known = columns[at].categories, ~np.isnan(cells[at])
        codes = cells[at][known].astype(np.int64)
        counts = np.bincount(codes, minlength=len(words))
        kept = tuple(compress(words, counts >= least_rows(n_rows)))
        if mostly_rare(counts, n_rows):
            columns[at] = replace(columns[at], categories=(), unused=True)
            cells[at] = np.full(n_rows, np.nan)
        elif kept != words:
            columns[at], cells[at] = replace(columns[at], categories=kept), cells[at].copy()
            cells[at][known] = np.array(locate(words, kept))[codes]
            thinned.append(columns[at].name)
    if unused := [column.name for column in columns if column.unused]:
        notices.append(unused_notice(unused, n_rows))
        if len(unused) == len(columns):
            raise CeptronError(f"No column is left to predict from. {notices[-1].statement}")
    if thinned:
        text = (
            f"Some values of {listing(thinned)} occur in fewer than {least_rows(n_rows)} rows. The "
            "model does not keep those, and treats them as new ones."
        )
        notices.append(Notice("rare categories", text))
    return Table(replace(table.schema, columns=tuple(columns)), n_rows, cells)
