from typing import Any

from ceptron.cli.flags import MODEL, job_command, path
from ceptron.cli.output import Fields
from ceptron.workflow.settings import READING, WRITING

NEW = path("new", "FILE", "Standards on the new instrument.")
OLD = path("old", "FILE", "The same samples on the old one.")
OUT = path("out", "MODEL", "Where to save the moved model.")


@job_command(MODEL, NEW, OLD, OUT, READING, WRITING)
def transfer(result: Any) -> Fields:
    """Move a model to another instrument, by samples measured on both. No targets are needed."""
    return result.figures | {"notices": result.notices, "model": result.out}
