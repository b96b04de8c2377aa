import sys
from functools import partial

import click

from ceptron.base.errors import count
from ceptron.base.outputs import PREDICTIONS, check_outputs
from ceptron.cli.options import (
    Flags,
    files_argument,
    files_read,
    json_flag,
    overwrite_flag,
    per_class_flag,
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
    "--coverage",
    type=float,
    metavar="P",
    help="Add a set or interval that holds this share of true values.",
)
@per_class_flag
@reading_flags
@overwrite_flag
@json_flag
def predict(
    model_file: str,
    files: tuple[str, ...],
    out: str | None,
    coverage: float | None,
    per_class: bool,
    overwrite: bool,
    as_json: bool,
    **flags: Flags,
) -> None:
    """Predict new rows. The result is the table with new columns at its end.

    Recordings get a row each, or a row for each window.
    """
    import polars as pl

    from ceptron.cli.predicting import Predictor, check_inputs
    from ceptron.io.options import ReadOptions
    from ceptron.io.read import name_of, readings
    from ceptron.io.write import write_csv, write_table
    from ceptron.storage.file import load_model

    check_outputs([(out, PREDICTIONS)], [model_file, *files_read(files, flags)], overwrite)
    predictor = Predictor(load_model(model_file), name_of(files), coverage, per_class)
    typed = bool(out and out.lower().endswith(".parquet"))
    model, options = predictor.model, take(ReadOptions, flags)
    pieces = readings(files, options, model.schema, not typed, partial(check_inputs, model))

    fields: dict[str, object] = {"out": out}
    if out:
        write_table((predictor.extended(piece, typed) for piece in pieces), out)
    elif as_json:
        fields = dict(pl.concat(map(predictor.columns, pieces)).to_dict(as_series=False))
    else:
        write_csv((predictor.extended(piece, typed) for piece in pieces), sys.stdout.buffer)
        return
    fields = {"rows": predictor.n_rows, "notices": list(predictor.told.values())} | fields
    show(fields, [f"Wrote {count(predictor.n_rows, 'prediction')} to {out}"], as_json)
