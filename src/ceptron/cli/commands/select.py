from typing import Any

from ceptron.cli.flags import DATA, job_command, path
from ceptron.cli.output import Fields, model_fields
from ceptron.workflow.settings import FITTING, SELECTING

OUT = path("out", "MODEL", "Where to save the winner, trained on every row.")


@job_command(DATA, OUT, SELECTING, FITTING, doing="Selecting")
def select(result: Any) -> Fields:
    """Choose the size and settings of one plain network by cross-validation, and save it."""
    own, keys = result.selection, ("name", "weights", "error", "standard_error")
    table = zip(own.names, own.weights.tolist(), own.errors, own.standard_errors, strict=True)
    candidates = [dict(zip(keys, line, strict=True)) for line in table]
    fields = {"candidates": candidates, "chosen": own.names[own.best], "model": result.out}
    return model_fields(result._model) | fields
