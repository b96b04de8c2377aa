"""How a table is read, or what a model holds."""

from typing import Any

from ceptron.base.errors import count, listing
from ceptron.base.files import PathLike
from ceptron.base.outputs import REPORT
from ceptron.base.remedies import remedy
from ceptron.data.decisions import Decision
from ceptron.io.options import conflict
from ceptron.io.read import in_memory
from ceptron.model.model import Model
from ceptron.model.record import Plain
from ceptron.model.wording import shape_of
from ceptron.plots.display import aligned
from ceptron.storage.file import names_model
from ceptron.workflow.columns import ColumnSummary, column_lines, input_lines, summarise_columns
from ceptron.workflow.job import Data, Job, paths_of, with_own_keywords
from ceptron.workflow.results import ModelResult, Result, model_lines
from ceptron.workflow.samples import read_samples
from ceptron.workflow.settings import LOOKING, READING

MOST_CLASSES = 30  # that are listed, so that they fit a few lines


class TableContents(Result):
    """A table's number of `rows`, a summary of its `columns`, and the reader's `decisions`."""

    rows: int
    columns: list[ColumnSummary]
    decisions: dict[str, Decision]


@with_own_keywords
def inspect(
    data: Data, *, report: PathLike | None = None, **settings: Any
) -> TableContents | ModelResult:
    """Show how `data` is read, and draw it in any `report`; or show what a model holds."""
    paths = paths_of(data)
    if (len(paths) == 1 and names_model(paths[0])) or not (paths or in_memory(data)):
        if report:
            raise conflict("Here {report} draws a table. To judge a model, use the command report.")
        model = Job("inspect", READING, settings, model=paths[0] if paths else data).model
        return ModelResult(model.record.notices, _contents(model), model)
    job = Job("inspect", READING | LOOKING, settings, data=data)
    if not report and (stated := job.stated(LOOKING)):
        raise conflict(f"{{{min(stated)}}} only applies to {{report}}.", report=...)
    job.will_write((report, REPORT))
    samples = read_samples(job)
    columns, decisions = summarise_columns(job, samples.frame), samples.reading.log.decisions
    decided = [(matter, *decision) for matter, decision in decisions.items()]
    lines = [
        f"{job.source}: {count(samples.frame.height, 'row')}, {count(len(columns), 'column')}",
        *aligned([("decision", "outcome", "override"), *decided]),
        str(remedy("Columns ({categorical} and {numeric} override their kinds):")),
        *aligned([("#", "name", "kind", "blanks", "values"), *column_lines(columns)]),
    ]
    if report:
        from ceptron.workflow.overview import write_overview  # a plain look must not wait for it

        lines += write_overview(job, samples, report)
    return TableContents(job.notices, lines, samples.frame.height, columns, decisions)


def _contents(model: Model) -> list[str]:
    record, chosen, lines = model.record, dict(model.record.chosen), model_lines(model)
    if model.labels.task == "classification":
        lines.append(f"Classes: {listing(model.labels.classes, MOST_CLASSES)}")
    lines.append(f"It is {shape_of(model)}.")
    if record.distillation:
        lines.append(f"Distilled to {record.distillation}")
    members = [("members", one) for one in chosen.pop("members", ())]
    lines += ["Columns:", *aligned(input_lines(model.schema.raw)), "Settings:"]
    lines += aligned([(name, _spell(value)) for name, value in [*chosen.items(), *members]])
    lines.append(f"Training ended by: {model.stop_reason}")
    return lines + [f"Notice: {notice.text}" for notice in record.notices]


def _spell(setting: Plain) -> str:
    match setting:
        case {"object": name, "settings": own}:
            return f"{name}({', '.join(f'{key}={value!r}' for key, value in own.items())})"
        case {"pairs": pairs}:
            return ", ".join(f"{key}={value}" for key, value in pairs)
        case [*items]:
            return f"[{', '.join(map(_spell, items))}]"
    return str(setting)
