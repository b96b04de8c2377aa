"""The samples in a table that was read. Only this file of the workflow asks which kind they are."""

from collections.abc import Callable, Sequence

from ceptron.data.matching import find_named
from ceptron.data.schema import Schema
from ceptron.io.read import Reading, name_of, read_file
from ceptron.model.model import Model
from ceptron.workflow.job import Job
from ceptron.workflow.samples.recordings import RecordedSamples
from ceptron.workflow.samples.rows import Samples


def samples_in(reading: Reading, name: str, known: Schema | None = None) -> Samples:
    """Tell the samples of a file apart. `known` is the schema of the model that will get them."""
    return (RecordedSamples if reading.log.of_recordings else Samples)(reading, name, known)


def read_samples(
    job: Job,
    role: str = "data",
    check: Callable[[list[str]], object] = lambda names: None,
    keys: Sequence[str] = (),
) -> Samples:
    """Read one of a job's files whole, for its model if it has one.

    `check` may refuse a large file by its header. The `keys` are compared as they are spelled.
    """
    model = job.model if "model" in job.files else None
    known, file = model.schema if model else None, job.files[role]

    def check_all(names: list[str]) -> None:
        if model:
            check_inputs(model, names)
        check(names)

    windows = True if job.settings.get("window") else None
    reading = read_file(file, job.options, known, check=check_all, of_recordings=windows, keys=keys)
    job.tell(*reading.log.notices)
    return samples_in(reading, name_of(file), known)


def check_inputs(model: Model, names: list[str]) -> None:
    """Refuse a header that lacks some of the model's inputs. A spectrum may have another axis."""
    schema = model.schema.raw
    if schema.named and not (schema.axis and schema.axis.measured):
        find_named(schema, names)
