"""A page on a table before any model is trained on it."""

import copy
from dataclasses import replace

import polars as pl

from ceptron.base.errors import CeptronError, about, count
from ceptron.base.files import PathLike
from ceptron.base.remedies import remedy
from ceptron.plots.display import printable
from ceptron.report.frame import write_sections
from ceptron.report.overview import overview_of
from ceptron.workflow.job import Job
from ceptron.workflow.samples.rows import Samples


def _named(rows: list[str], most: int = 5) -> str:
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return printable(", ".join(rows[:most])) + more


def write_overview(job: Job, samples: Samples, out: PathLike) -> list[str]:
    """Write the page, and give the lines that sum it up."""
    own, labelled = copy.copy(job), True
    own.settings = job.settings | {"one_class": True}  # so that no column's role is questioned
    with about(job.source):
        try:
            data = samples.for_training(own).dataset
        except CeptronError as error:
            if error.notice.code not in ("no target", "one class") or "target" in job.settings:
                raise
            samples, labelled = samples.with_target("no target", pl.lit(0.0)), False
            own.settings |= {"target": ("no target",), "task": "regression"}
            data = samples.for_training(own).dataset
        table = replace(data.table, schema=samples.remembered(data.table.schema, data.labels))
        found = overview_of(samples.named(replace(data, table=table)), labelled)
    noun = data.kind.row_noun
    lines = [f"Odd {noun}s: {_named(found.odd)}."] if found.odd else []
    if found.spiked:
        advice = remedy("{preprocessing} removes them.", preprocessing="despike")
        lines.append(f"Spikes in {_named(found.spiked)}. {advice}")
    inputs = count(len(data.table.schema.raw.columns), data.kind.input_noun)
    summary = f"{count(len(data.rows), noun)} of {inputs}."
    notices = [one.text for one in job.notices]
    write_sections(out, f"Overview of {job.source}", summary, found.sections, notices)
    return [*lines, f"Wrote the report to {out}"]
