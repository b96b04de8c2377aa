"""What `ceptron inspect` shows of a model or of a table."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, count, figure, listing, shorten
from ceptron.cli.output import Outcome, aligned, show_notices
from ceptron.cli.roles import numbers_the_rows
from ceptron.cli.summary import summarise
from ceptron.data.axis import find_axis
from ceptron.data.dates import spell_duration
from ceptron.data.schema import Column
from ceptron.data.table import learn_table
from ceptron.io.read import Reading
from ceptron.model.model import Model
from ceptron.model.record import Plain

LEAST_BLOCK = 30  # numbered columns that share one line, if they are no measured axis


def model_contents(model: Model) -> Outcome:
    fields, lines = summarise(model)
    record, chosen = model.record, dict(model.record.chosen)
    if model.labels.task == "classification":
        lines.append(f"Classes: {listing(model.labels.classes, 30)}")
    if record.distillation:
        lines.append(f"Distilled to {record.distillation}")
    described = model.schema.raw.columns
    columns = [
        (_name(described, run), _kind(described[run[0]]), listing(described[run[0]].categories))
        for run in _runs([one.name if _kind(one) == "number" else "" for one in described])
    ]
    members = [("members", one) for one in chosen.pop("members", ())]
    settings = [(name, _spell(value)) for name, value in [*chosen.items(), *members]]
    lines += ["Columns:", *aligned(columns), "Settings:", *aligned(settings)]
    lines.append(f"Training ended by: {model.stop_reason}")
    return Outcome(fields, lines + [f"Notice: {notice.text}" for notice in record.notices])


def _spell(setting: Plain) -> str:
    match setting:
        case {"object": name, "settings": own}:
            return f"{name}({', '.join(f'{key}={value!r}' for key, value in own.items())})"
        case {"pairs": pairs}:
            return ", ".join(f"{key}={value}" for key, value in pairs)
        case [*items]:
            return f"[{', '.join(map(_spell, items))}]"
    return str(setting)


class ColumnSummary(NamedTuple):
    name: str
    kind: str
    blanks: int
    values: str
    ends: Sequence[float] = ()


def table_contents(file: str, reading: Reading) -> Outcome:
    frame, decisions = reading.frame, reading.log.decisions
    columns = list(map(column_summary, frame))
    lines = [
        f"{file}: {count(frame.height, 'row')}, {count(frame.width, 'column')}",
        *aligned(
            [
                ("decision", "outcome", "override"),
                *((matter, *map(str, decided)) for matter, decided in decisions.items()),
            ]
        ),
        "Columns (--categorical and --numeric override their kinds):",
        *aligned([("#", "name", "kind", "blanks", "values"), *column_lines(columns)]),
    ]
    fields = [dict(zip(one._fields[:4], one, strict=False)) for one in columns]
    decided = {
        matter: {"outcome": outcome, "override": str(flag)}
        for matter, (outcome, flag) in decisions.items()
    }
    return Outcome(
        {"rows": frame.height, "columns": fields, "decisions": decided},
        lines,
    )


def column_lines(columns: list[ColumnSummary]) -> list[tuple[str, ...]]:
    """Each has the number, the name, the kind, the blanks and the values."""
    runs = _runs([one.name if one.kind == "number" else "" for one in columns])
    return [_line(columns, run) for run in runs]


def _runs(names: list[str]) -> list[range]:
    """The columns that share a line: a block of channels or sensors, and each other one alone."""
    axis = find_axis(names)
    if axis is None or not (axis.measured or len(axis) >= LEAST_BLOCK):
        return [range(at, at + 1) for at in range(len(names))]
    first, end = int(axis.columns[0]), int(axis.columns[-1]) + 1
    later = [range(run.start + end, run.stop + end) for run in _runs(names[end:])]
    return [*_runs(names[:first]), range(first, end), *later]


def _name(columns: Sequence[Column | ColumnSummary], run: range) -> str:
    first, last = (shorten(columns[at].name) for at in (run[0], run[-1]))
    return first if len(run) == 1 else f"{first} to {last} ({len(run):,} columns)"


def _kind(column: Column) -> str:
    return "duration" if column.date_order == "duration" else column.kind


def _line(columns: list[ColumnSummary], run: range) -> tuple[str, ...]:
    first, blanks = columns[run[0]], sum(columns[at].blanks for at in run)
    if len(run) == 1:
        return str(run.stop), _name(columns, run), first.kind, f"{blanks:,}", first.values
    ends = [end for at in run for end in columns[at].ends]
    values = f"{figure(min(ends))} to {figure(max(ends))}" if ends else ""
    return f"{run.start + 1}-{run.stop}", _name(columns, run), first.kind, f"{blanks:,}", values


def column_summary(values: pl.Series) -> ColumnSummary:
    notices: list[Notice] = []
    try:
        table = learn_table(values.to_frame(), notices)
    except CeptronError as error:  # one faulty column must not hide how the others are read
        return ColumnSummary(values.name, "unusable", values.null_count(), str(error))
    show_notices(notices)
    [column], cells = table.schema.columns, table.cells(slice(None))
    known = cells[~np.isnan(cells)]
    ends = [known.min(), known.max()] if len(known) else []
    if column.kind == "category":
        text = f"{len(column.categories):,}: {listing(column.categories, 4)}"
    elif column.date_order == "duration":
        text = " to ".join(spell_duration(timedelta(seconds=end)) for end in ends)
    elif column.kind == "number":
        text = " to ".join(map(figure, ends))
    else:
        text = " to ".join(str(np.datetime64(int(end), "s")) for end in ends)
        text = text.replace("1970-01-01T", "").replace("T00:00:00", "")
    if numbers_the_rows(values):
        text += "; only numbers the rows, so train leaves it out"
        text += "" if column.kind == "category" else " unless --keep"
    return ColumnSummary(column.name, _kind(column), len(cells) - len(known), text, ends)
