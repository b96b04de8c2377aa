"""Reading spectra for a model: from another axis."""

import numpy as np

from ceptron.base.errors import Notice
from ceptron.data.axis import Axis, check_covers, find_axis, heading_of, interpolate
from ceptron.data.columns import conform_columns
from ceptron.data.headings import Headings, check_headings
from ceptron.data.schema import UNSEEN, Column, Schema
from ceptron.data.sources import Columns
from ceptron.data.spelling import locate


def resampled_channels(
    given: Columns, schema: Schema, notices: list[Notice]
) -> dict[int, np.ndarray]:
    """Interpolate the model's channels, by column, if `given` has them on another axis."""
    wanted = schema.axis
    if not wanted or not wanted.measured or not given.names or given.names == schema.names:
        return {}
    axis = find_axis(given.names)
    if not axis or not axis.measured:
        return {}
    check_headings(Headings(heading_of(axis, given.names)), schema.headings)
    unchanged = _holds(axis, wanted)
    scattered = not np.isin(wanted.positions, axis.positions).all()  # as by a column among them
    names = [schema.names[column] for column in wanted.columns]
    if (unchanged or scattered) and UNSEEN not in locate(names, given.names):
        return {}
    needed = ~np.isin(wanted.columns, schema.cropped)
    check_covers(axis, wanted.part(needed) if needed.sum() > 1 else wanted, "the model's")
    columns = [Column(given.names[at]) for at in axis.columns]
    channels = conform_columns(columns, [given[at] for at in axis.columns], notices, schema.dialect)
    values = np.column_stack(channels).astype(float)
    if schema.missing.numbers:
        values[schema.missing.among(values)] = np.nan
    text = f"The spectra have {axis}, so they were interpolated to the model's axis of {wanted}."
    if axis.step > 2 * wanted.step:
        text += " They are much coarser, so check the predictions on some known samples."
    if not unchanged:
        notices.append(Notice("another axis", text))
    cells = interpolate(values, axis.positions, wanted.positions)
    return dict(zip(wanted.columns.tolist(), cells.T, strict=True))


def _holds(axis: Axis, wanted: Axis) -> bool:
    if np.ptp(np.diff(wanted.positions)) > wanted.step / 2:  # a few that were chosen
        return bool(np.isin(wanted.positions, axis.positions).all())
    first = int(np.argmax(axis.positions == wanted.positions[0]))
    return np.array_equal(axis.positions[first : first + len(wanted)], wanted.positions)
