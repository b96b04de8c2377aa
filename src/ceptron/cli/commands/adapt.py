from typing import Any

from ceptron.cli.flags import DATA, MODEL, job_command, path
from ceptron.cli.output import Fields
from ceptron.workflow.settings import LABELLED, READING, WRITING

OUT = path("out", "MODEL", "Where to save the adapted model.")


@job_command(MODEL, DATA, OUT, LABELLED, READING, WRITING)
def adapt(result: Any) -> Fields:
    """Recalibrate a model on a few newly labelled rows, as after sensor drift."""
    return {"before": result.before, "score": result.after, "model": result.out}
