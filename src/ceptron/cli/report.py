import click

from ceptron.base.files import check_outputs
from ceptron.cli.options import (
    Flags,
    files_argument,
    files_read,
    json_flag,
    reading_flags,
    target_flag,
)
from ceptron.cli.output import about, show, show_notices


@click.command()
@click.argument("model_file", metavar="MODEL")
@files_argument
@click.option("--out", required=True, metavar="HTML", help="Where to write the page.")
@target_flag
@reading_flags
@json_flag
def report(
    model_file: str,
    files: tuple[str, ...],
    out: str,
    targets: tuple[str, ...],
    as_json: bool,
    **flags: Flags,
) -> None:
    """Write one offline HTML page: a verdict on the model, and what it has learned."""
    from ceptron.cli.summary import report_on
    from ceptron.cli.tables import read_labelled
    from ceptron.evaluation.judge import judging_dataset
    from ceptron.io.read import name_of
    from ceptron.storage.file import load_model

    check_outputs([out], [model_file, *files_read(files, flags)])
    model = load_model(model_file)
    raw = read_labelled(model, files, targets, flags)
    with about(name_of(files)):
        data = judging_dataset(model, raw)
    show_notices(data.notices)
    show(*report_on(model, data, out), as_json)
