import sys
from functools import partial

import click

from ceptron.base.errors import count
from ceptron.base.outputs import PARTS, check_outputs
from ceptron.cli.options import (
    Flags,
    files_argument,
    files_read,
    json_flag,
    overwrite_flag,
    reading_flags,
    take,
)
from ceptron.cli.output import show


@click.command()
@click.argument("model_file", metavar="MODEL")
@files_argument
@click.option(
    "--out",
    metavar="FILE",
    help="Write here, as CSV or as .parquet, instead of to standard output.",
)
@click.option(
    "--background",
    metavar="FILE",
    help="Compare with these rows, such as controls. [default: typical training rows]",
)
@click.option(
    "--all-classes", is_flag=True, help="A line for every class, and not only the predicted one."
)
@reading_flags
@overwrite_flag
@json_flag
def explain(
    model_file: str,
    files: tuple[str, ...],
    out: str | None,
    background: str | None,
    all_classes: bool,
    overwrite: bool,
    as_json: bool,
    **flags: Flags,
) -> None:
    """Split each prediction into a base and one part for each column, or each sensor."""
    import polars as pl

    from ceptron.cli.explaining import PartsTable
    from ceptron.cli.predicting import check_inputs
    from ceptron.cli.tables import read_flagged
    from ceptron.io.options import ReadOptions
    from ceptron.io.read import name_of, readings
    from ceptron.io.write import write_csv, write_table
    from ceptron.storage.file import load_model

    inputs = [model_file, *files_read(files, flags), *filter(None, [background])]
    check_outputs([(out, PARTS)], inputs, overwrite)
    model = load_model(model_file)
    table = PartsTable(model, name_of(files), all_classes)
    if background:
        table.compare_with(read_flagged(background, dict(flags), model), background)
    options = take(ReadOptions, flags)
    pieces = readings(files, options, model.schema, False, partial(check_inputs, model))

    fields: dict[str, object] = {"out": out}
    if out:
        write_table(table.lines(pieces), out)
    elif as_json:
        fields = {"parts": pl.concat(table.lines(pieces)).to_dict(as_series=False)}
    else:
        write_csv(table.lines(pieces), sys.stdout.buffer)
        return
    notices = list(table.told.values())
    fields = {"rows": table.n_rows, "importances": table.importances, "notices": notices} | fields
    written = f"Wrote the parts of {count(table.n_rows, 'prediction')} to {out}"
    show(fields, [*table.leading(), written], as_json)
