"""Which categories a model keeps. A rare one may name a person, and teaches little."""

from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.data.spelling import locate
from ceptron.data.table import Table

LEAST_ROWS = 3  # of a category that a model keeps; fewer could single a person out
TINY_ROWS = 16  # a truth table or a design of so few runs may have each level only twice
LEAST_WORDS = 4  # of a sentence; the names of people, places and products mostly have fewer
LEAST_SENTENCES = 10  # fewer are the answers of a scale, such as "neither agree nor disagree"
UNUSED = ("unused columns", "free text")  # the codes of the notices that leave columns out


def least_rows(n_rows: int) -> int:
    """Return the number of rows in which a category must occur to be kept."""
    return LEAST_ROWS if n_rows > TINY_ROWS else min(2, n_rows // 2)


def mostly_rare(counts: np.ndarray, n_rows: int) -> bool:
    """Tell whether most rows hold a rare value. Blanks are common, since having none may matter."""
    return bool(2 * counts[counts < least_rows(n_rows)].sum() > n_rows)


def is_free_text(words: Sequence[str], counts: np.ndarray, n_rows: int) -> bool:
    """Tell whether most rows hold sentences, and too many different ones to be set answers."""
    if len(words) < LEAST_SENTENCES:
        return False
    sentences = counts[[len(word.split(None, LEAST_WORDS)) >= LEAST_WORDS for word in words]]
    rare = sentences[sentences < least_rows(n_rows)].sum() >= sentences.sum() / 5
    many = len(sentences) >= max(2 * LEAST_SENTENCES, sentences.sum() / 10)
    return bool(2 * sentences.sum() > n_rows and (rare or many))


def _unused_notices(names: list[str], texts: list[str], n_rows: int) -> list[Notice]:
    reasons = (
        f"where most values occur in fewer than {least_rows(n_rows)} rows, as names do. To use "
        "such a column, merge its values into broader categories.",
        "which holds free text. To use what it says, turn that into a few categories or numbers.",
    )
    return [
        Notice(code, f"Left out {listing(own)}, {reason}", facts={"columns": own})
        for code, own, reason in zip(UNUSED, (names, texts), reasons, strict=True)
        if own
    ]


def without_rare(table: Table, notices: list[Notice], wanted: Container[str] = ()) -> Table:
    """Turn rare categories into new ones, so that training also shows what to make of those."""
    positions, n_rows = table.schema.positions("category"), table.n_rows
    if not len(positions):
        return table
    columns, cells, thinned = list(table.schema.columns), list(table.source), []
    names, texts = list[str](), list[str]()
    for at in positions:
        words, known = columns[at].categories, ~np.isnan(cells[at])
        codes = cells[at][known].astype(np.int64)
        counts = np.bincount(codes, minlength=len(words))
        kept = tuple(compress(words, counts >= least_rows(n_rows)))
        free = columns[at].name not in wanted and is_free_text(words, counts, n_rows)
        if free or mostly_rare(counts, n_rows):
            (texts if free else names).append(columns[at].name)
            columns[at] = replace(columns[at], categories=(), unused=True)
            cells[at] = np.full(n_rows, np.nan)
        elif kept != words:
            columns[at], cells[at] = replace(columns[at], categories=kept), cells[at].copy()
            cells[at][known] = np.array(locate(words, kept))[codes]
            thinned.append(columns[at].name)
    notices += _unused_notices(names, texts, n_rows)
    if len(names) + len(texts) == len(columns):
        raise CeptronError(f"No column is left to predict from. {notices[-1].statement}")
    if thinned:
        text = (
            f"Some values of {listing(thinned)} occur in fewer than {least_rows(n_rows)} rows. The "
            "model does not keep those, and treats them as new ones."
        )
        notices.append(Notice("rare categories", text))
    return Table(replace(table.schema, columns=tuple(columns)), n_rows, cells)
