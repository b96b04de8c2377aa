"""The samples in a table that was read. Only this file of the workflow asks which kind they are."""

from collections.abc import Callable

from ceptron.data.inputs import kind_of
from ceptron.data.matching import find_named
from ceptron.data.schema import Schema
from ceptron.io.read import Reading, name_of, read_file
from ceptron.io.recordings import key_column
from ceptron.workflow.job import Job
from ceptron.workflow.roles import spelled_keys, spelled_targets
from ceptron.workflow.samples.logs import LogSamples
from ceptron.workflow.samples.recordings import RecordedSamples
from ceptron.workflow.samples.rows import Samples


def samples_in(reading: Reading, name: str, known: Schema | None = None) -> Samples:
    """Tell the samples of a file apart. `known` is the schema of the model that will get them."""
    recorded = reading.log.of_recordings and not (known and kind_of(known).memory)
    return (RecordedSamples if recorded else Samples)(reading, name, known)


def read_samples(
    job: Job, role: str = "data", check: Callable[[list[str]], object] | None = None
) -> Samples:
    """Read one of a job's files whole. `check` may refuse a large one by its header."""
    known, file = job.model.schema if "model" in job.files else None, job.files[role]

    def check_all(names: list[str]) -> None:
        if known:
            check_inputs(known, names)
        if check:
            check(names)

    windows, keys = True if job.settings.get("window") else None, spelled_keys(job)
    classes = job.model.labels.classes if known else ()
    targets = None if known else spelled_targets(job)
    reading = read_file(file, job.options, known, False, check_all, windows, keys, classes, targets)
    job.tell(*reading.log.notices)
    parted = reading.log.file_columns or key_column(reading, None)
    if windows and not known and not parted and job.settings.get("step", 1) == 1:
        return LogSamples(reading, name_of(file))
    return samples_in(reading, name_of(file), known)


def check_inputs(known: Schema, names: list[str]) -> None:
    """Refuse a header that lacks some of the model's inputs. A spectrum may have another axis."""
    if (schema := known.raw).named and not (schema.axis and schema.axis.measured):
        find_named(schema, names)
