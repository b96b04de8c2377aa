from typing import Any

import click

from ceptron.base.errors import CeptronError, Notice, count, figure, listing, shorten
from ceptron.cli.options import json_flag, read_flagged, reading_flags
from ceptron.cli.output import aligned, show, show_notices
from ceptron.cli.train import summarise


@click.command()
@click.argument("file")
@reading_flags
@json_flag
def inspect(file: str, as_json: bool, **flags: Any) -> None:
    """Show how a table is read, or what a model holds."""
    from ceptron.storage.file import names_model

    show(*(_model(file) if names_model(file) else _table(file, flags)), as_json)


def _model(file: str) -> tuple[dict[str, Any], list[str]]:
    from ceptron.storage.file import load_model

    model = load_model(file)
    result, lines = summarise(model)
    if result["classes"]:
        lines.append(f"Classes: {listing(result['classes'], 30)}")
    columns = [
        (shorten(column.name), column.kind, listing(column.categories))
        for column in model.schema.columns
    ]
    settings = [
        (name, _spell(value)) for name, value in model.record.chosen.items() if name != "members"
    ]
    settings += [("members", _spell(kind)) for kind in model.record.chosen.get("members", ())]
    if model.record.distillation:
        lines.append(f"Distilled to {model.record.distillation}")
    lines += [
        "Columns:",
        *aligned(columns),
        "Settings:",
        *aligned(settings),
        f"Training ended by: {model.stop_reason}",
    ]
    return result, lines + [f"Notice: {text}" for text in result["notices"]]


def _spell(setting: Any) -> str:
    if isinstance(setting, dict) and "object" in setting:
        return (
            setting["object"]
            + "("
            + ", ".join(f"{k}={v!r}" for k, v in setting["settings"].items())
            + ")"
        )
    return (
        ", ".join(f"{k}={v}" for k, v in setting["pairs"])
        if isinstance(setting, dict)
        else str(setting)
    )


def _table(file: str, flags: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    reading = read_flagged(file, flags)
    frame, decisions = reading.frame, reading.log.decisions
    columns = [_column(values) for values in frame]
    rows = [
        (at, shorten(one["name"]), one["kind"], f"{one['blanks']:,}", one["values"])
        for at, one in enumerate(columns, 1)
    ]
    lines = [
        f"{file}: {count(frame.height, 'row')}, {count(frame.width, 'column')}",
        *aligned(
            [
                ("decision", "outcome", "override"),
                *((matter, *rest) for matter, rest in decisions.items()),
            ]
        ),
        "Columns (--categorical and --numeric override their kinds):",
        *aligned([("#", "name", "kind", "blanks", "values"), *rows]),
    ]
    decided = {
        matter: {"outcome": outcome, "override": flag}
        for matter, (outcome, flag) in decisions.items()
    }
    return {"rows": frame.height, "columns": columns, "decisions": decided}, lines


def _column(values: Any) -> dict[str, Any]:
    import numpy as np

    from ceptron.cli.roles import numbers_the_rows
    from ceptron.data.table import learn_table

    notices: list[Notice] = []
    try:
        table = learn_table(values.to_frame(), notices)
    except CeptronError as error:  # one faulty column must not hide how the others are read
        return {
            "name": values.name,
            "kind": "unusable",
            "blanks": values.null_count(),
            "values": str(error),
        }
    show_notices(notices)
    column, cells = table.schema.columns[0], table.cells(slice(None))[:, 0]
    ends = [end(known) for end in (np.min, np.max) if len(known := cells[~np.isnan(cells)])]
    if column.kind == "category":
        text = f"{len(column.categories):,}: {listing(column.categories, 4)}"
    else:
        spelled = [
            figure(end) if column.kind == "number" else str(np.datetime64(int(end), "s"))
            for end in ends
        ]
        text = " to ".join(spelled).replace("1970-01-01T", "").replace("T00:00:00", "")
    text += "; only numbers the rows, so train leaves it out unless --keep" * numbers_the_rows(
        values
    )
    return {
        "name": column.name,
        "kind": column.kind,
        "blanks": int(np.isnan(cells).sum()),
        "values": text,
    }
