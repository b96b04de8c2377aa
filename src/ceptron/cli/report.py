import click

from ceptron.base.outputs import REPORT, check_outputs
from ceptron.cli.options import (
    Flags,
    files_argument,
    files_read,
    group_flag,
    json_flag,
    overwrite_flag,
    reading_flags,
    target_flag,
)
from ceptron.cli.output import show, show_notices


@click.command()
@click.argument("model_file", metavar="MODEL")
@files_argument
@click.option("--out", required=True, metavar="HTML", help="Where to write the page.")
@target_flag
@group_flag
@reading_flags
@overwrite_flag
@json_flag
def report(
    model_file: str,
    files: tuple[str, ...],
    out: str,
    targets: tuple[str, ...],
    group: str | None,
    overwrite: bool,
    as_json: bool,
    **flags: Flags,
) -> None:
    """Write one offline HTML page: a verdict on the model, and what it has learned."""
    from ceptron.cli.provenance import checksums
    from ceptron.cli.summary import report_on
    from ceptron.cli.tables import judged_rows
    from ceptron.storage.file import load_model

    check_outputs([(out, REPORT)], [model_file, *files_read(files, flags)], overwrite)
    model = load_model(model_file)
    data = judged_rows(model, files, targets, group, flags)
    show_notices(data.notices)
    show(*report_on(model, data, out, checksums()), as_json)
