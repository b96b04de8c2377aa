from typing import Any

import click

from ceptron.base.errors import Notice, count, figure, listing, shorten
from ceptron.cli.options import json_flag
from ceptron.cli.output import about, aligned, show, show_notices
from ceptron.cli.train import summarise


@click.command()
@click.argument("file")
@json_flag
def inspect(file: str, as_json: bool) -> None:
    """Show how a table is read, or what a model holds."""
    from ceptron.storage.file import names_model

    show(*(_model(file) if names_model(file) else _table(file)), as_json)


def _model(file: str) -> tuple[dict[str, Any], list[str]]:
    from ceptron.storage.file import load_model

    model = load_model(file)
    result, lines = summarise(model)
    if result["classes"]:
        lines.append(f"Classes: {listing(result['classes'], 30)}")
    columns = [(shorten(column.name), column.kind, listing(column.categories)) for column in model.schema.columns]
    settings = [(name, _spell(value)) for name, value in model.record.chosen.items() if name != "members"]
    settings += [("members", _spell(kind)) for kind in model.record.chosen.get("members", ())]
    lines += ["Columns:", *aligned(columns), "Settings:", *aligned(settings), f"Training ended by: {model.stop_reason}"]
    return result, lines + [f"Notice: {text}" for text in result["notices"]]


def _spell(setting: Any) -> str:
    if isinstance(setting, dict) and "object" in setting:
        return setting["object"] + "(" + ", ".join(f"{k}={v!r}" for k, v in setting["settings"].items()) + ")"
    return ", ".join(f"{k}={v}" for k, v in setting["pairs"]) if isinstance(setting, dict) else str(setting)


def _table(file: str) -> tuple[dict[str, Any], list[str]]:
    import numpy as np

    from ceptron.features.profile import Profile
    from ceptron.tables.read import read_table
    from ceptron.tables.table import learn_table

    frame, notices = read_table(file), list[Notice]()
    with about(file):
        table = learn_table(frame, notices)
    show_notices(notices)
    profile = Profile(table, np.arange(table.n_rows), None)
    columns, rows = [], [("#", "name", "kind", "blanks", "values")]
    for at, column in enumerate(table.schema.columns):
        low, high = profile.moments.low[at], profile.moments.high[at]
        if column.kind == "category":
            values = f"{len(column.categories):,}: {listing(column.categories, 4)}"
        else:
            values = " to ".join(
                figure(v) if column.kind == "number" else str(np.datetime64(int(v), "s")) for v in (low, high)
            )
        columns.append({"name": column.name, "kind": column.kind, "blanks": int(profile.blanks[at]), "values": values})
        rows.append((str(at + 1), shorten(column.name), column.kind, f"{profile.blanks[at]:,}", values))
    head = f"{file}: {count(table.n_rows, 'row')}, {count(len(columns), 'column')}"
    return {"rows": table.n_rows, "columns": columns}, [head, *aligned(rows)]
