"""A job's training rows: whole, or in pieces if the file is large."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from ceptron.base.errors import Notice, about
from ceptron.base.remedies import remedy
from ceptron.data.censoring import censoring_notice
from ceptron.data.columns import describe
from ceptron.data.dataset import Dataset, RawRows
from ceptron.data.schema import Kind, Schema
from ceptron.data.streams import draw_sample, renumbered
from ceptron.data.tallies import Tally, added
from ceptron.io.failures import failure_notice
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.options import Log
from ceptron.io.read import open_large, with_types
from ceptron.training.streaming import with_spill
from ceptron.workflow.job import Job
from ceptron.workflow.roles import Roles, rows_by_role, spelled_keys, spelled_targets, stated_roles
from ceptron.workflow.samples import Samples, read_samples
from ceptron.workflow.vetting import TrainingRows

LARGE_BYTES = 200_000_000  # of text; reading more at once would take gigabytes of memory
# The notices that count cells, and so wait for the last piece.
COUNTED: dict[str, Callable[[Tally], Notice]] = {
    "limits": partial(censoring_notice, rule="half", learned=True),
    "failed runs": partial(failure_notice, training=True),
}


def training_rows(job: Job) -> tuple[TrainingRows, Samples]:
    """Read the data whole, and split it into the arguments of `fit`."""
    samples = read_samples(job, check=partial(stated_roles, job))
    with about(job.source):
        return samples.for_training(job), samples


def training_data(job: Job, stream: bool | None) -> tuple[Dataset, Roles, Samples]:
    """Read the data for a fit. Of a file that is streamed, the samples are a random part."""
    if stream is not False and not job.options.recording and not job.settings.get("window"):
        log = Log(job.options, keys=spelled_keys(job), targets=spelled_targets(job))
        if large := open_large(job.files["data"], log, 0 if stream else LARGE_BYTES):
            with about(job.source):
                return _streamed(job, large)
    if stream:
        advice = "Only Parquet, and text of 20 lines or more, can be streamed, and without {join}"
        text = f"{job.source} is read whole."
        job.tell(Notice("not streamed", text, remedy(f"{advice} or recordings.")))
    rows, samples = training_rows(job)
    with about(job.source):
        return rows.dataset, rows.roles, samples


def _streamed(job: Job, large: TableFile) -> tuple[Dataset, Roles, Samples]:
    drawn = draw_sample(large.uniform_pieces(), stated_roles(job, large.columns).targets)
    samples = Samples(with_types(large, Piece(drawn.frame), large.log), job.source)
    job.tell(*(one for one in large.log.notices if one.code not in COUNTED))
    with renumbered(drawn.numbers):
        rows = samples.for_training(job)
        data, roles = rows.dataset, rows.roles
    if not drawn.whole:
        logging.getLogger("ceptron").info(
            f"Streaming {drawn.total:,} rows through a temporary file, with "
            f"{len(drawn.numbers):,} in memory."
        )
    # Even if the sample is whole: only this second reading finds a word among numbers.
    known, tallies = _known(data, roles, samples), defaultdict[str, Tally](dict)
    spilled = with_spill(data, drawn, _pieces(large, rows, known, tallies))
    job.tell(*(COUNTED[code](tally) for code, tally in tallies.items()))
    return data if drawn.whole else spilled, roles, samples


def _known(data: Dataset, roles: Roles, samples: Samples) -> Schema:
    """Make the schema by which every piece is read as the sample was."""
    schema = samples.remembered(data.table.schema, data.labels)
    kinds: dict[str | None, Kind] = {roles.group: "category", roles.weight: "number"}
    if roles.time:
        kinds[roles.time] = describe(roles.time, samples.frame[roles.time], []).kind
    schema.dialect.other_kinds |= {name: kind for name, kind in kinds.items() if name}
    return schema


def _pieces(
    large: TableFile, rows: TrainingRows, known: Schema, tallies: dict[str, Tally]
) -> Iterator[RawRows]:
    for piece in large.pieces():
        frame = with_types(large, piece, log := Log(large.log.options, known, training=True)).frame
        for notice in log.notices:
            if notice.code in COUNTED:
                tallies[notice.code] = added(tallies[notice.code], notice.facts["cells"])
        raw = rows_by_role(frame, rows.roles)
        if rows.group:  # the user did not name it, so a blank is no fault
            alone = "\0" + pl.int_range(frame.height, eager=True).cast(pl.String)
            raw = raw._replace(groups=raw.groups.cast(pl.String).fill_null(alone))
        yield raw
