"""What a model's columns settle about a layout, which one line or a short file cannot show."""

from collections.abc import Sequence

import numpy as np

from ceptron.data.axis import Axis, find_axis
from ceptron.data.schema import UNSEEN
from ceptron.data.spelling import locate, loosely
from ceptron.data.units import unit_in
from ceptron.io.layout.rows import COMPARED_COLUMNS, Row, filled, is_value
from ceptron.io.options import Log

OTHER_COLUMNS = 20  # of those that are compared, which may be no inputs of a wide model
WIDEST_STEP = 4  # of an axis, against its usual one; the values of a sample are less even


def known_names_in(row: Row, log: Log) -> int:
    """Count the model's columns that a row names, if that is half of them and it has no values."""
    if not log.known or not log.known_names:
        return 0
    cells = {loosely(cell): cell for cell in filled(row[:COMPARED_COLUMNS])}
    others = [
        cell
        for key, cell in cells.items()
        if log.known_names.isdisjoint([key, loosely(unit_in(cell).quantity)])
    ]
    found = len(cells) - len(others)
    enough = 2 * found >= min(len(log.known.names), COMPARED_COLUMNS - OTHER_COLUMNS)
    return found if enough and not any(map(is_value, others)) else 0


def names_the_model(row: Row, log: Log) -> bool:
    """Tell whether a row names most of a model's columns, or its channels at other places."""
    if not log.known or not log.known_names:
        return False
    if 2 * sum(at != UNSEEN for at in locate(log.known.names, row)) > len(log.known.names):
        return True
    if not (wanted := log.known.axis) or not (axis := measured_axis(row, log)):
        return False
    inside = (axis.positions.min() <= wanted.positions) & (wanted.positions <= axis.positions.max())
    return inside.mean() > 0.5 and np.abs(np.diff(axis.positions)).max() < WIDEST_STEP * axis.step


def measured_axis(row: Row, log: Log) -> Axis | None:
    """Find an axis such as wavelengths in a row, if the model has one too."""
    wanted = log.known and log.known.axis
    axis = find_axis(row) if wanted and wanted.measured else None
    return axis if axis and axis.measured else None


def usual_names(log: Log) -> list[Sequence[str]]:
    """List the columns that rows with no header may have for the model, the likeliest first."""
    if not log.known:
        return []
    choices = [log.trained.names, log.trained.names_without_targets, log.known.names]
    return [names for names in choices if names]
