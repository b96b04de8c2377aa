from contextlib import nullcontext
from dataclasses import replace

import click

from ceptron.base.errors import CeptronError, about
from ceptron.base.outputs import MODEL, REPORT, check_outputs
from ceptron.cli.options import (
    Flags,
    files_argument,
    files_read,
    json_flag,
    overwrite_flag,
    reading_flags,
    role_flags,
    scheduler_flag,
    setting_flags,
    take,
)
from ceptron.cli.output import Outcome, note, show


@click.command()
@files_argument
@click.option("--out", required=True, metavar="MODEL", help="Where to save the model.")
@click.option("--report", metavar="HTML", help="Also write a report on the model.")
@click.option(
    "--checkpoint",
    is_flag=False,
    flag_value="",
    metavar="[FOLDER]",
    help=(
        "Save progress, and resume from it if the same command is run again. "
        "[default: MODEL.checkpoint]"
    ),
)
@click.option(
    "--stream/--no-stream", default=None, help="Read the file in pieces. [default: if it is large]"
)
@scheduler_flag
@role_flags
@reading_flags
@setting_flags
@overwrite_flag
@json_flag
def train(
    files: tuple[str, ...],
    out: str,
    report: str | None,
    checkpoint: str | None,
    stream: bool | None,
    scheduler: str | None,
    overwrite: bool,
    as_json: bool,
    **flags: Flags,
) -> None:
    """Train a model on a table or on recordings, score it on rows it did not fit, and save it."""
    from ceptron.cli.arguments import estimator_arguments
    from ceptron.cli.loading import training_data
    from ceptron.cli.provenance import with_command
    from ceptron.cli.roles import RoleFlags, with_habits, with_names
    from ceptron.cli.summary import report_on, summarise
    from ceptron.cli.training import train_with_progress
    from ceptron.data.recordings.given import Windowing
    from ceptron.io.options import ReadOptions
    from ceptron.io.read import name_of
    from ceptron.parallel.cluster import connected
    from ceptron.storage.file import save_model
    from ceptron.training.arguments import make_settings
    from ceptron.training.checkpoints import Checkpoint

    if stream and scheduler:
        raise CeptronError(
            "A cluster's workers hold the table in memory, so --stream cannot go with --scheduler."
        )
    inputs = [*files_read(files, flags), *filter(None, [checkpoint])]
    check_outputs([(out, MODEL), (report, REPORT)], inputs, overwrite)
    roles, options = take(RoleFlags, flags), take(ReadOptions, flags)
    windowing = Windowing(flags["window"], flags["step"])
    settings = make_settings(estimator_arguments(flags))

    with connected(scheduler):
        data, reading = training_data(
            files, options, roles, False if scheduler else stream, windowing
        )
        saved = None
        if checkpoint is not None:
            saved = Checkpoint.open(
                checkpoint or f"{out}.checkpoint", data, settings.given, settings.seed
            )
            settings = replace(settings, seed=saved.seed)
            if saved.resumed:
                note(f"Resuming from {saved.folder}.")
        with about(name_of(files)), saved.giving_way() if saved else nullcontext():
            model = with_habits(train_with_progress(data, settings, saved), reading)
    model = with_command(model, settings.seed)
    save_model(model, out)
    if saved:
        saved.remove()

    summary, verdict = summarise(model), Outcome({}, [])
    if report:
        data = with_names(replace(data, spill=None), reading.frame, model)
        verdict = report_on(model, data, report, model.record.origins[-1].checksums)
    show(
        verdict.fields | summary.fields | {"model": out},
        [*summary.lines, f"Saved to {out}", *verdict.lines],
        as_json,
    )
