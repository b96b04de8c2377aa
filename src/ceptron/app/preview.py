"""How an upload is read with the present choices, and what training would make of it."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import polars as pl

from ceptron.app.controls import Choices
from ceptron.app.pictures import drawn
from ceptron.app.uploads import MOST_BYTES, TOO_LARGE, Upload
from ceptron.base.errors import CeptronError, Notice, count, listing
from ceptron.base.limits import unpacking_at_most
from ceptron.data.axis import find_axis
from ceptron.report.section import Picture
from ceptron.training.arguments import make_settings
from ceptron.workflow.arguments import estimator_arguments
from ceptron.workflow.columns import column_lines, summarise_columns
from ceptron.workflow.job import Job
from ceptron.workflow.roles import Roles
from ceptron.workflow.samples import Samples, read_samples
from ceptron.workflow.settings import FITTING, READING

ROWS, COLUMNS, ENDS = 6, 20, 4  # that fit the page; of a wider table, the columns at each end
MOST_NAMED = 12  # columns of one role, so that they fit a few lines
READ_BY = (*READING, "window", "group", "time", "weight")  # other choices need no second reading


@dataclass(frozen=True)
class Contents:
    samples: Samples
    size: str
    lines: list[tuple[str, ...]]  # about the columns, as `inspect` prints them
    pictures: list[Picture]
    notices: tuple[Notice, ...]

    @property
    def columns(self) -> list[str]:
        """The columns to choose from, which the channels of a spectrum are not."""
        names = self.samples.frame.columns
        axis = find_axis(names)
        channels = set(axis.columns.tolist()) if axis and axis.measured else set()
        return [name for at, name in enumerate(names) if at not in channels]

    @property
    def head(self) -> list[list[str]]:
        """The header, and the first rows."""
        frame = self.samples.frame.head(ROWS)
        if frame.width <= COLUMNS:
            return cells_of(frame)
        ends = zip(cells_of(frame[:, :ENDS]), cells_of(frame[:, -ENDS:]), strict=True)
        return [[*first, "…", *last] for first, last in ends]


@dataclass
class Preview:
    """What is known before training, as far as the first error."""

    contents: Contents | None = None
    roles: Roles | None = None
    error: Notice | None = None
    notices: list[Notice] = field(default_factory=list)

    @property
    def parts(self) -> dict[str, str]:
        """The columns in each role, in words."""
        if not self.roles or not self.contents:
            return {}
        roles, columns = self.roles, self.contents.columns
        named = {"Target": roles.targets, "Inputs": [one for one in columns if one in roles.inputs]}
        aside = {"Group": roles.group, "Time": roles.time, "Weight": roles.weight}
        named |= {role: [name] for role, name in aside.items() if name}
        named["Left out"] = [
            one for one in columns if all(one not in own for own in named.values())
        ]
        words = {role: listing(own, MOST_NAMED) for role, own in named.items()}
        if n_more := len(roles.inputs) - len(named["Inputs"]):
            words["Inputs"] = ", ".join(filter(None, [count(n_more, "channel"), words["Inputs"]]))
        return {role: text for role, text in words.items() if text}


def preview_of(upload: Upload, choices: Choices) -> Preview:
    preview, job = Preview(), None
    try:
        read_by = {name: choices[name] for name in READ_BY if name in choices}
        preview.contents = _contents(replace(upload, about=replace(upload.about, choices=read_by)))
        preview.notices += preview.contents.notices
        rows = preview.contents.samples.for_training(job := _job(upload, choices))
        job.tell(*rows.notices)
        make_settings(estimator_arguments(job.settings))
        preview.roles = rows.roles
    except CeptronError as error:
        preview.error = error.notice
    preview.notices += job.notices if job else ()
    return preview


def _job(upload: Upload, choices: Choices) -> Job:
    data, settings = upload.located(choices)
    return Job("train", FITTING, settings, data=data)


@lru_cache(maxsize=2)
def _contents(upload: Upload) -> Contents:
    job = _job(upload, upload.about.choices)
    with unpacking_at_most(MOST_BYTES, TOO_LARGE):
        samples = read_samples(job)
    lines = column_lines(summarise_columns(job, samples.frame))
    pictures = [drawn(draw, caption) for draw, caption in samples.sketches()]
    return Contents(samples, samples.size, lines, pictures, job.notices)


def cells_of(frame: pl.DataFrame) -> list[list[str]]:
    """Spell the header and the rows as text."""
    return [frame.columns, *([_spelled(cell) for cell in row] for row in frame.iter_rows())]


def _spelled(cell: object) -> str:
    return "" if cell is None else f"{cell:.7g}" if isinstance(cell, float) else str(cell)
