from typing import Any

from ceptron.cli.flags import DATA, MODEL, job_command, path
from ceptron.cli.output import Fields, batch_fields, report_fields
from ceptron.workflow.settings import BATCHING, COVERING, GENUINE, LABELLED, READING, WRITING

REPORT = path("report", "HTML", "Also write a report on these rows.", False)


@job_command(MODEL, DATA, REPORT, LABELLED, GENUINE, BATCHING, COVERING, READING, WRITING)
def evaluate(result: Any) -> Fields:
    """Score a model on a table that has the true values. --json adds the figures of merit."""
    if hasattr(result, "specificity"):
        return report_fields(result)
    fields = report_fields(result.report) if result.report else {}
    fields |= {"score": result.score, "training_score": result.training_score}
    fields |= {"coverage": result.coverage} if result.coverage else {}
    fields |= batch_fields(result.batches)
    return fields | {"dossier": result.validation_report, "notices": result.notices}
