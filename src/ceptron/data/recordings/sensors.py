"""Which of the recordings' columns are sensors, and which is their clock."""

import numpy as np

from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.base.integers import ceil_div
from ceptron.base.remedies import remedy
from ceptron.data.columns import describe, to_cells
from ceptron.data.recordings.clock import advances, counts_readings, steps_of, tells_time
from ceptron.data.recordings.given import Recording
from ceptron.data.schema import Column, Schema
from ceptron.data.sources import Columns

PROBED = 20  # recordings whose columns are looked into, which bounds the time for that


def choose_columns(
    recordings: list[Recording], notices: list[Notice]
) -> tuple[Schema, Column | None]:
    """Return the schema of the sensors and the clock, with a notice of each other column."""
    first, probed = recordings[0], recordings[:: ceil_div(len(recordings), PROBED)]
    given = []
    for one in recordings:
        with one.named_in_errors():
            given.append(Columns(one.readings))
            _check_alike(given[-1], given[0], first.name)
    names, width = given[0].names, given[0].source.shape[1]
    if names is None:
        return Schema.numbered(width), None

    sensors, clocks, left_out = list[Column](), list[Column](), []
    for name in names:
        column, steps = _probe(name, probed)
        if name == first.clock and not (column.kind != "category" and advances(steps)):
            raise CeptronError(
                f"{name!r} does not advance with each reading, so it cannot be their time.",
                remedy("Name another column with {times}, or leave this one out with {ignore}."),
                "bad clock",
                column=name,
            )
        if name == first.clock:
            clocks.insert(0, column)
        elif column.kind == "category":
            left_out.append((name, "which holds words"))
        elif name in first.kept and column.kind == "number":
            sensors.append(column)
        elif tells_time(column, steps) and advances(steps):
            clocks.append(column)
        elif tells_time(column, steps):
            left_out.append((name, "a time that does not advance with each reading"))
        elif counts_readings(steps) and width > 1:
            left_out.append((name, "which only counts the readings"))
        else:
            sensors.append(column)
    left_out += [(column.name, "a second time") for column in clocks[1:]]
    notices += [
        Notice("no sensor", f"Left out {name!r}, {why}.", facts={"column": name})
        for name, why in left_out
    ]
    if not sensors:
        raise CeptronError(
            f"None of the columns {listing(names)} is a sensor. A recording needs a column of "
            "numbers besides its time."
        )
    return Schema(tuple(sensors), named=True), clocks[0] if clocks else None


def _check_alike(given: Columns, first: Columns, name: str) -> None:
    if given.source.shape[1] != first.source.shape[1] or set(given.keys) != set(first.keys):
        own, usual = (listing(one.keys) or one.source.shape[1] for one in (given, first))
        raise CeptronError(
            f"It has other columns ({own}) than {name} ({usual}). Give every recording the same."
        )


def _probe(name: str, recordings: list[Recording]) -> tuple[Column, np.ndarray]:
    """Infer what a column holds from the longest recording, and find its steps in them all."""
    tables = [Columns(one.readings) for one in recordings]
    values = [table[table.keys.index(name)] for table in tables]
    column = describe(name, values[np.argmax([table.source.shape[0] for table in tables])], [])
    if column.kind == "category":
        return column, np.zeros(0)
    pieces = []
    for recording, own in zip(recordings, values, strict=True):
        with recording.named_in_errors():
            pieces.append(np.asarray(to_cells(column, own, []), float))
    return column, steps_of(column, pieces)
