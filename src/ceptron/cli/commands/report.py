from typing import Any

from ceptron.cli.flags import DATA, MODEL, job_command, path
from ceptron.cli.output import Fields, report_fields
from ceptron.workflow.settings import BATCHING, GENUINE, LABELLED, READING, WRITING

OUT = path("out", "HTML", "Where to write the page.")


@job_command(MODEL, DATA, OUT, LABELLED, GENUINE, BATCHING, READING, WRITING)
def report(result: Any) -> Fields:
    """Write one offline HTML page: a verdict on the model, and what it has learned."""
    return report_fields(result)
