from typing import Any

import click

from ceptron.base.files import check_outputs
from ceptron.cli.evaluate import read_labelled, target_flag
from ceptron.cli.options import json_flag, reading_flags
from ceptron.cli.output import about, show, show_notices
from ceptron.cli.train import report_on


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("file")
@click.option("--out", required=True, metavar="HTML", help="Where to write the page.")
@target_flag
@reading_flags
@json_flag
def report(
    model_file: str, file: str, out: str, targets: tuple[str, ...], as_json: bool, **flags: Any
) -> None:
    """Write one offline HTML page: a verdict on the model, and what it has learned."""
    from ceptron.data.dataset import RawRows
    from ceptron.evaluation.judge import judging_dataset
    from ceptron.storage.file import load_model

    check_outputs([out], [model_file, file])
    model = load_model(model_file)
    X, y = read_labelled(model, file, targets, flags)
    with about(file):
        data = judging_dataset(model, RawRows(X, y))
    show_notices(data.notices)
    show(*report_on(model, data, out), as_json)
