"""Reading a table for a command, as its flags and the model's schema say."""

from collections.abc import Sequence
from dataclasses import replace

from ceptron.base.errors import CeptronError, Notice, about, listing
from ceptron.cli.options import Flags, take
from ceptron.cli.output import show_notices
from ceptron.cli.predicting import by_position, check_inputs, features_of
from ceptron.cli.recordings import labelled_recordings
from ceptron.cli.roles import target_columns, with_names
from ceptron.data.dataset import Dataset, RawRows
from ceptron.data.matching import locate_names
from ceptron.data.schema import UNSEEN
from ceptron.evaluation.judge import judging_dataset
from ceptron.io.names import find_column
from ceptron.io.options import ReadOptions
from ceptron.io.read import Check, Paths, Reading, name_of, read_file
from ceptron.leakage import without_leaks
from ceptron.model.model import Model


def read_flagged(
    file: Paths,
    flags: Flags,
    model: Model | None = None,
    check: Check = lambda names: None,
    keys: Sequence[str] = (),
) -> Reading:
    """`check` comes after that of the model's inputs."""
    schema = model.schema if model else None

    def check_all(names: list[str]) -> None:
        if model:
            check_inputs(model, names)
        check(names)

    reading = read_file(file, take(ReadOptions, flags), schema, check=check_all, keys=keys)
    show_notices(reading.log.notices)
    return reading


def read_labelled(
    model: Model, file: Paths, targets: Sequence[str], group: str | None, flags: Flags
) -> tuple[RawRows, Reading]:
    def roles(columns: list[str]) -> tuple[list[str], str | None]:
        """The columns of the true values, and that of the groups."""
        own = None if group is None else find_column(columns, group, "--group")
        if not model.schema.raw.named:  # its inputs are known by position
            columns = [name for name in columns if name != own]
        wanted = model.labels.names
        if targets:
            return [find_column(columns, name, "--target") for name in targets], own
        if UNSEEN not in (positions := locate_names(wanted, columns, model.schema.raw.names)):
            return [columns[at] for at in positions], own
        if by_position(model, columns):
            return columns[-len(wanted) :], own
        raise CeptronError(
            f"The true values are missing: add the column {listing(wanted)}, name it with "
            "--target, or take it from another file with --join."
        )

    reading = read_flagged(file, flags, model, roles, [group] if group else [])
    frame, blanked = reading.frame, reading.log.blanked
    with about(name_of(file)):
        names, own = roles(frame.columns)
    show_notices(blanked[name] for name in names if name in blanked)
    if model.schema.recordings:
        with about(name_of(file)):
            return labelled_recordings(model, reading, names, own, name_of(file)), reading
    inputs = frame.drop(*names, *([own] if own and not model.schema.named else []))
    groups = None if own is None else frame[own]
    raw = RawRows(features_of(model, inputs), target_columns(frame, names), groups=groups)
    return raw, reading


def judged_rows(
    model: Model, file: Paths, targets: Sequence[str], group: str | None, flags: Flags
) -> Dataset:
    raw, reading = read_labelled(model, file, targets, group, flags)
    with about(name_of(file)):
        data = with_names(judging_dataset(model, raw), reading.frame, model)
    data = replace(without_leaks(data), notices=data.notices)  # duplicates count once
    own_groups = model.record.score and model.record.score.nouns[1] == "recording"
    if model.record.grouped and group is None and not own_groups:
        text = (
            "The model was trained on groups, but here every row counts as independent, so the "
            "interval may be too narrow. Name the groups with --group."
        )
        return replace(data, notices=(*data.notices, Notice("groups", text)))
    return data
