import sys
from collections.abc import Iterator
from itertools import compress
from typing import TYPE_CHECKING, Any

import click

from ceptron.base.errors import Notice, count
from ceptron.base.files import check_outputs
from ceptron.cli.options import json_flag, read_options, reading_flags
from ceptron.cli.output import about, show, show_notices

if TYPE_CHECKING:
    from ceptron.data.table import Table
    from ceptron.model.model import Model

SAME_START = (
    60  # letters; each piece of a large file would repeat a notice, with other examples at its end
)


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("file")
@click.option(
    "--out",
    metavar="FILE",
    help="Write here, as CSV or as .parquet, instead of to standard output.",
)
@click.option(
    "--coverage",
    type=float,
    metavar="P",
    help="Add a set or interval that holds this share of true values.",
)
@reading_flags
@json_flag
def predict(
    model_file: str, file: str, out: str | None, coverage: float | None, as_json: bool, **flags: Any
) -> None:
    """Predict new rows. The result is the table with new columns at its end."""
    import polars as pl

    from ceptron.data.streams import renumbered
    from ceptron.io.read import readings
    from ceptron.io.write import write_csv, write_table
    from ceptron.model.predict import read_rows
    from ceptron.storage.file import load_model

    check_outputs([out], [model_file, file])
    model, told, rows = load_model(model_file), dict[Any, Notice](), 0
    typed = bool(out and out.lower().endswith(".parquet"))

    def predicted() -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Piece by piece: the file's columns, and the new ones."""
        nonlocal rows
        for reading in readings(file, read_options(flags), model.schema, verbatim=not typed):
            frame, notices = reading.frame, reading.log.notices
            with about(file), renumbered(rows):
                table = read_rows(model, features_of(model, frame), notices)
            added = pl.DataFrame(new_columns(model, table, coverage, notices))
            if out or not as_json:
                added = added.rename(
                    {name: _unused(name, frame.columns, notices) for name in added.columns}
                )
            fresh = {
                one.text[:SAME_START]: one for one in notices if one.text[:SAME_START] not in told
            }
            show_notices(fresh.values())
            told.update(fresh)
            rows += frame.height
            yield frame if typed else reading.original, added

    result: dict[str, Any] = {"out": out}
    if out:
        write_table((own.hstack(added) for own, added in predicted()), out)
    elif as_json:
        result = pl.concat(added for _, added in predicted()).to_dict(as_series=False)
    else:
        write_csv((own.hstack(added) for own, added in predicted()), sys.stdout.buffer)
        return
    result = {"rows": rows, "notices": [notice.text for notice in told.values()]} | result
    show(result, [f"Wrote {count(rows, 'prediction')} to {out}"], as_json)


def features_of(model: "Model", frame: Any) -> Any:
    """A model trained on an array takes a file's first columns, by position."""
    width = len(model.schema.columns)
    return (
        frame
        if model.schema.named or frame.width != width + len(model.labels.names)
        else frame[:, :width]
    )


def new_columns(
    model: "Model", table: "Table", coverage: float | None, notices: list[Notice]
) -> dict[str, Any]:
    from ceptron.evaluation.conformal import prediction_intervals, prediction_sets
    from ceptron.model.predict import estimates

    labels, estimated = model.labels, estimates(model, table)
    predicted = labels.decide(estimated)
    if labels.flat:
        columns = {"prediction": predicted.tolist() if predicted.dtype == object else predicted}
    else:
        columns = {
            f"prediction_{name}": values
            for name, values in zip(labels.names, predicted.T, strict=True)
        }
    if labels.task != "regression":
        names = labels.classes if labels.task == "classification" else labels.names
        columns |= {
            f"probability_{name}": values.round(8)
            for name, values in zip(names, estimated.T, strict=True)
        }
        if coverage is not None:
            sets = prediction_sets(model, estimated, coverage, notices).tolist()
            columns["prediction_set"] = ["|".join(map(str, compress(names, row))) for row in sets]
    elif coverage is not None:
        intervals = prediction_intervals(model, estimated, coverage, notices)
        for at, name in enumerate(labels.names):
            suffix = "" if labels.flat else f"_{name}"
            columns |= {
                f"lower{suffix}": intervals[:, at, 0],
                f"upper{suffix}": intervals[:, at, 1],
            }
    return columns


def _unused(name: str, taken: list[str], notices: list[Notice]) -> str:
    free = next(
        option
        for n in range(1, len(taken) + 2)
        if (option := f"{name}_{n}" if n > 1 else name) not in taken
    )
    if free != name:
        notices.append(
            Notice(
                "taken name",
                f"The table has a column {name!r} already, so the new one is {free!r}.",
            )
        )
    return free
