from typing import Any

from ceptron.cli.flags import DATA, MODEL, job_command
from ceptron.cli.output import Fields
from ceptron.workflow.settings import COVERING, LABELLED, READING


@job_command(MODEL, DATA, LABELLED, COVERING, READING)
def evaluate(result: Any) -> Fields:
    """Score a model on a table that has the true values. --json adds the figures of merit."""
    fields = {"score": result.score, "training_score": result.training_score}
    fields |= {"coverage": result.coverage} if result.coverage else {}
    return fields | {"dossier": result.validation_report, "notices": result.notices}
