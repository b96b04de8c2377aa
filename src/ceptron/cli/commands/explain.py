import sys
from typing import Any

from ceptron import workflow
from ceptron.cli.flags import DATA, JSON, MODEL, TABLE_OUT, command, path
from ceptron.cli.output import progress_bar, show
from ceptron.workflow.settings import EXPLAINING, READING, WRITING

BACKGROUND = path("background", "FILE", "Compare with these rows, not with typical ones.", False)


@command(MODEL, DATA, TABLE_OUT, BACKGROUND, EXPLAINING, READING, WRITING, JSON)
def explain(as_json: bool, **given: Any) -> None:
    """Split each prediction into a base and one part for each column, or each sensor."""
    if printed := not as_json and "out" not in given:
        given["out"] = sys.stdout.buffer
    with progress_bar("Explaining") as bar:
        result = workflow.explain(**given, progress=bar)
    parts = result.parts
    fields = {"rows": result.rows, "importances": result.importances, "notices": result.notices}
    fields |= {"out": result.out} if parts is None else {"parts": parts.to_dict(as_series=False)}
    if not printed:
        show(fields if as_json else result)
