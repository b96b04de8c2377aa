"""What `ceptron inspect` shows of a model or of a table."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, count, figure, listing, shorten
from ceptron.cli.output import Outcome, aligned, show_notices
from ceptron.cli.roles import numbers_the_rows
from ceptron.cli.summary import summarise
from ceptron.data.table import learn_table
from ceptron.io.read import Reading
from ceptron.model.model import Model
from ceptron.model.record import Plain


def model_contents(model: Model) -> Outcome:
    fields, lines = summarise(model)
    record, chosen = model.record, dict(model.record.chosen)
    if model.labels.task == "classification":
        lines.append(f"Classes: {listing(model.labels.classes, 30)}")
    if record.distillation:
        lines.append(f"Distilled to {record.distillation}")
    columns = [
        (shorten(one.name), one.kind, listing(one.categories)) for one in model.schema.columns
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


def table_contents(file: str, reading: Reading) -> Outcome:
    frame, decisions = reading.frame, reading.log.decisions
    columns = list(map(_column, frame))
    listed = [
        (at, shorten(one.name), one.kind, f"{one.blanks:,}", one.values)
        for at, one in enumerate(columns, 1)
    ]
    lines = [
        f"{file}: {count(frame.height, 'row')}, {count(frame.width, 'column')}",
        *aligned(
            [
                ("decision", "outcome", "override"),
                *((matter, *decided) for matter, decided in decisions.items()),
            ]
        ),
        "Columns (--categorical and --numeric override their kinds):",
        *aligned([("#", "name", "kind", "blanks", "values"), *listed]),
    ]
    decided = {
        matter: {"outcome": outcome, "override": flag}
        for matter, (outcome, flag) in decisions.items()
    }
    return Outcome(
        {"rows": frame.height, "columns": [one._asdict() for one in columns], "decisions": decided},
        lines,
    )


def _column(values: pl.Series) -> ColumnSummary:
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
    elif column.kind == "number":
        text = " to ".join(map(figure, ends))
    else:
        text = " to ".join(str(np.datetime64(int(end), "s")) for end in ends)
        text = text.replace("1970-01-01T", "").replace("T00:00:00", "")
    if numbers_the_rows(values):
        text += "; only numbers the rows, so train leaves it out unless --keep"
    return ColumnSummary(column.name, column.kind, len(cells) - len(known), text)
