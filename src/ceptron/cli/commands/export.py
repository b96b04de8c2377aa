from typing import Any

from ceptron.cli.flags import MODEL, job_command, path
from ceptron.cli.output import Fields
from ceptron.workflow.settings import EXPORTING, READING, WRITING

OUT = path("out", "FILE", "Ends in .onnx, .c or .txt (a formula); or .ceptron.")
ROWS = path("data", "FILE", "Typical rows to distill from, such as those of training.", False)


@job_command(MODEL, OUT, EXPORTING, ROWS, READING, WRITING, doing="Distilling")
def export(result: Any) -> Fields:
    """Write a model as ONNX, C or a formula, with its preprocessing and calibration."""
    fields = {"out": result.out, "inputs": result._model.schema.raw.names}
    fields |= {"distillation": result._model.record.distillation} if result.distilled else {}
    return fields | {"notices": result.notices}
