from typing import Any

from ceptron.cli.flags import DATA, job_command, path
from ceptron.cli.output import Fields, model_fields
from ceptron.workflow.settings import LOOKING, READING

REPORT = path(
    "report", "HTML", "Draw the spectra, the principal components and odd samples.", False
)


@job_command(DATA, REPORT, READING, LOOKING)
def inspect(result: Any) -> Fields:
    """Show how a table is read, or what a model holds."""
    if hasattr(result, "_model"):
        return model_fields(result._model)
    keys = ("name", "kind", "blanks", "values")
    return {
        "rows": result.rows,
        "columns": [{key: getattr(one, key) for key in keys} for one in result.columns],
        "decisions": {matter: one._asdict() for matter, one in result.decisions.items()},
    }
