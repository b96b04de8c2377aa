"""A command's training rows: whole, or in pieces if the file is large."""

from collections.abc import Iterator, Sequence

from ceptron.base.errors import about
from ceptron.cli.output import note, show_notices
from ceptron.cli.recordings import training_recordings
from ceptron.cli.roles import RoleFlags, Roles, assign_roles, habitual
from ceptron.data.columns import describe
from ceptron.data.dataset import Dataset, RawRows, learn_dataset
from ceptron.data.recordings.given import Windowing
from ceptron.data.schema import Kind, Schema
from ceptron.data.streams import draw_sample, renumbered
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.options import Log, ReadOptions
from ceptron.io.read import Reading, name_of, open_large, read_file, with_types
from ceptron.training.streaming import with_spill

LARGE_BYTES = 200_000_000  # of text


def training_rows(
    files: Sequence[str], options: ReadOptions, wanted: RoleFlags, window: int | None
) -> tuple[RawRows, bool, Reading]:
    """The files are read whole."""
    reading = read_file(
        files,
        options,
        check=wanted.resolved,
        of_recordings=True if window else None,
        keys=wanted.keys,
    )
    show_notices(reading.log.notices)
    with about(name_of(files)):
        return *fit_arguments(reading, wanted, window, name_of(files)), reading


def fit_arguments(
    reading: Reading, wanted: RoleFlags, window: int | None, file: str
) -> tuple[RawRows, bool]:
    """The arguments of `fit`, and whether the targets are classes."""
    if reading.log.of_recordings:
        return training_recordings(reading, wanted, window, file)
    roles = assign_roles(reading, wanted)
    return roles.rows(reading.frame), roles.classify


def training_data(
    files: Sequence[str],
    options: ReadOptions,
    wanted: RoleFlags,
    stream: bool | None,
    windowing: Windowing,
) -> tuple[Dataset, Reading]:
    log, file = Log(options, keys=wanted.keys), name_of(files)
    whole = stream is False or options.recording or windowing.window
    large = None if whole else open_large(files, log, 0 if stream else LARGE_BYTES)
    if large is None:
        if stream:
            note(
                f"Notice: {file} is read whole. Only Parquet, and text of 20 lines or more, can "
                "be streamed, and without --join or recordings."
            )
        raw, classify, reading = training_rows(files, options, wanted, windowing.window)
        with about(file):
            return learn_dataset(raw, classify, windowing=windowing), reading

    with about(file):
        sample = draw_sample(large.uniform_pieces(), wanted.resolved(large.columns).targets)
        reading = with_types(large, Piece(sample.frame), log)
        show_notices(dict.fromkeys(log.notices))
        roles = assign_roles(reading, wanted, sample.total)
        with renumbered(sample.numbers):
            data = learn_dataset(roles.rows(reading.frame), roles.classify)
        if not sample.whole:
            note(
                f"Streaming {sample.total:,} rows through a temporary file, with "
                f"{len(sample.numbers):,} in memory."
            )
        # Even if the sample is whole: only this second reading finds a word among numbers.
        spilled = with_spill(data, sample, _arguments(large, roles, _known(data, roles, reading)))
    return data if sample.whole else spilled, reading


def _known(data: Dataset, roles: Roles, reading: Reading) -> Schema:
    """Every piece must be read as the sample was."""
    schema = habitual(data.table.schema, data.labels, reading)
    kinds: dict[str | None, Kind] = {roles.group: "category", roles.weight: "number"}
    if roles.time:
        kinds[roles.time] = describe(roles.time, reading.frame[roles.time], []).kind
    schema.habits.other_kinds |= {name: kind for name, kind in kinds.items() if name}
    return schema


def _arguments(large: TableFile, roles: Roles, known: Schema) -> Iterator[RawRows]:
    for piece in large.pieces():
        yield roles.rows(with_types(large, piece, Log(large.log.options, known)).frame)
