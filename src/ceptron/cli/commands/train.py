from typing import Any

import click

from ceptron.cli.flags import DATA, job_command, path
from ceptron.cli.output import Fields, model_fields, report_fields
from ceptron.workflow.settings import CHOOSING, FITTING, ONE_CLASS, STREAMING

OUT = path("out", "MODEL", "Where to save the model.")
REPORT = path("report", "HTML", "Also write a report on the model.", False)
CHECKPOINT = click.Option(
    ["--checkpoint"],
    is_flag=False,
    flag_value="",
    callback=lambda context, option, folder: folder == "" or folder,
    metavar="[FOLDER]",
    help="Save progress, to resume if the command is run again. By default, MODEL.checkpoint.",
)


@job_command(
    DATA, OUT, REPORT, FITTING, ONE_CLASS, CHOOSING, STREAMING, CHECKPOINT, doing="Training"
)
def train(result: Any) -> Fields:
    """Train a model on a table or on recordings, score it on rows it did not fit, and save it."""
    verdict = report_fields(result.report) if result.report else {}
    return verdict | model_fields(result._model) | {"model": result.out}
