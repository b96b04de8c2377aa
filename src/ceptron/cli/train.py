from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import click

from ceptron.base.errors import CeptronError
from ceptron.base.files import check_outputs
from ceptron.cli.options import (
    ROLES,
    estimator_arguments,
    json_flag,
    read_options,
    reading_flags,
    role_flags,
    scheduler_flag,
    setting_flags,
)
from ceptron.cli.output import (
    about,
    note,
    score_fields,
    shape_of,
    show,
    show_notices,
    validation_lines,
)

if TYPE_CHECKING:
    from ceptron.data.dataset import Dataset
    from ceptron.model.model import Model
    from ceptron.training.settings import Settings


@click.command()
@click.argument("file")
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
@json_flag
def train(
    file: str,
    out: str,
    report: str | None,
    checkpoint: str | None,
    stream: bool | None,
    scheduler: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Train a model on a table, score it on rows it did not fit, and save it."""
    from ceptron.cli.loading import training_data
    from ceptron.cli.roles import with_habits
    from ceptron.parallel.cluster import connected
    from ceptron.storage.file import save_model
    from ceptron.training.arguments import make_settings
    from ceptron.training.checkpoints import Checkpoint

    if stream and scheduler:
        raise CeptronError(
            "A cluster's workers hold the table in memory, so --stream cannot go with --scheduler."
        )
    check_outputs([out, report], [file, *filter(None, [checkpoint])])
    wanted, options = {name: flags.pop(name) for name in ROLES}, read_options(flags)
    settings, saved = make_settings(estimator_arguments(flags)), None
    with connected(scheduler):
        data, reading = training_data(file, options, wanted, False if scheduler else stream)
        if checkpoint is not None:
            arguments = {name: value for name, value in settings.given.items() if name != "n_jobs"}
            saved = Checkpoint.open(
                checkpoint or f"{out}.checkpoint", data, arguments, settings.seed
            )
            settings = replace(settings, seed=saved.seed)
            if saved.resumed:
                note(f"Resuming from {saved.folder}.")
        with about(file):
            model = with_habits(train_with_progress(data, settings, saved), reading)
    save_model(model, out)
    if saved:
        saved.remove()
    result, lines = summarise(model)
    reported, verdict = report_on(model, replace(data, spill=None), report) if report else ({}, [])
    show(reported | result | {"model": out}, [*lines, f"Saved to {out}", *verdict], as_json)


def report_on(model: "Model", data: "Dataset", out: str) -> tuple[dict[str, Any], list[str]]:
    """Write the report, and return its verdict for JSON and for people."""
    from ceptron.report.page import write_report

    findings, score = write_report(model, data, out)
    lines = [
        f"{finding.headline}.\n  {finding.evidence}\n  {finding.advice}" for finding in findings
    ]
    result = {
        "verdict": [asdict(finding) for finding in findings],
        "score": score_fields(score),
        "report": out,
    }
    return result, [*(lines or ["No problem found."]), f"Wrote the report to {out}"]


def train_with_progress(data: "Dataset", settings: "Settings", checkpoint: Any = None) -> "Model":
    from ceptron.cli.progress import ProgressBar
    from ceptron.training.callbacks import Callbacks
    from ceptron.training.fit import fit_model

    with ProgressBar("Training") as bar:
        model = fit_model(
            data, settings, callbacks=Callbacks(bar, checkpoint=checkpoint), scored=True
        )
    show_notices(model.record.notices)
    return model


def summarise(model: "Model") -> tuple[dict[str, Any], list[str]]:
    """A model and its validation, for JSON and for people."""
    from ceptron.base.errors import count, listing

    labels, record = model.labels, model.record
    result = {
        "task": "regression" if labels.task == "regression" else "classification",
        "targets": labels.names,
        "classes": labels.classes if labels.task == "classification" else None,
        "rows": record.n_rows,
        "features": model.schema.names,
        "networks": [member.network.sizes for member in model.members],
        "settings": record.chosen
        | ({"distillation": asdict(record.distillation)} if record.distillation else {}),
        "stop_reason": model.stop_reason,
        "score": record.score and score_fields(record.score),
        "notices": [notice.text for notice in record.notices],
    }
    classes = f" ({count(len(labels.classes), 'class')})" if labels.task == "classification" else ""
    lines = [
        f"Trained {shape_of(model)} on {count(record.n_rows, 'row')},",
        f"to predict {listing(labels.names)}{classes} from "
        f"{count(len(model.schema.columns), 'column')}.",
    ]
    return result, lines + (validation_lines(record.score) if record.score else [])
