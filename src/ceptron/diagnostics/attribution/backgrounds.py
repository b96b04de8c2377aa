"""Choosing the rows against which others are explained."""

import numpy as np

from ceptron.base.errors import CeptronError, Notice
from ceptron.base.remedies import remedy
from ceptron.data.profile import Profile
from ceptron.data.table import Table
from ceptron.model.background import blended_background, spread_background
from ceptron.model.model import Model

MOST_GIVEN = 200  # rows that are used as they are; the work grows with each
LEAST_OWN = 10  # rows that can be their own background; fewer would be compared with themselves


def background_for(
    model: Model, table: Table, given: Table | None, notices: list[Notice]
) -> np.ndarray:
    """Choose the `given` rows; or else the best that the model has; or else those of `table`."""
    if given is not None:
        return given.cells(slice(None)) if given.n_rows <= MOST_GIVEN else _summary(given)
    reference = model.reference
    if reference is not None and reference.background is not None:
        return reference.background
    if reference is not None and reference.n_summarised:
        return spread_background(reference.quantiles, model.schema)
    if table.n_rows < LEAST_OWN:
        raise CeptronError(
            "This model has no summary of its training rows to compare with.",
            remedy(
                f"Give some typical rows with {{background}}, or explain {LEAST_OWN} or more.",
                background=...,
            ),
            "no background",
            count=table.n_rows,
            limit=LEAST_OWN,
        )
    text = (
        "This model has no summary of its training rows, so these rows are compared with one "
        "another."
    )
    advice = remedy("Name other rows with {background}.", background=...)
    notices.append(Notice("background", text, advice))
    return _summary(table)


def _summary(table: Table) -> np.ndarray:
    return blended_background(Profile(table, np.arange(table.n_rows)).sample, table.schema)
