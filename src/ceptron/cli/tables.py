"""Reading a table for a command, as its flags and the model's schema say."""

from collections.abc import Sequence
from dataclasses import replace

from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.cli.options import Flags, take
from ceptron.cli.output import about, show_notices
from ceptron.cli.predicting import by_position, features_of
from ceptron.cli.roles import target_columns
from ceptron.data.columns import locate
from ceptron.data.dataset import Dataset, RawRows
from ceptron.data.schema import UNSEEN
from ceptron.evaluation.copies import with_copies
from ceptron.evaluation.judge import judging_dataset
from ceptron.io.names import find_column
from ceptron.io.options import ReadOptions
from ceptron.io.read import Paths, Reading, name_of, read_file
from ceptron.model.model import Model


def read_flagged(file: Paths, flags: Flags, model: Model | None = None) -> Reading:
    reading = read_file(file, take(ReadOptions, flags), model.schema if model else None)
    show_notices(reading.log.notices)
    return reading


def read_labelled(
    model: Model, file: Paths, targets: Sequence[str], group: str | None, flags: Flags
) -> RawRows:
    frame, wanted = read_flagged(file, flags, model).frame, model.labels.names
    groups = None
    with about(name_of(file)):
        if group is not None:
            groups = frame[find_column(frame.columns, group, "--group")]
            if not model.schema.named:  # its inputs are known by position
                frame = frame.drop(groups.name)
        positions = locate(wanted, frame.columns)
        if targets:
            names = [find_column(frame.columns, name, "--target") for name in targets]
        elif UNSEEN not in positions:
            names = [frame.columns[at] for at in positions]
        elif by_position(model, frame):
            names = frame.columns[-len(wanted) :]
        else:
            raise CeptronError(
                f"The true values are missing: add the column {listing(wanted)}, name it with "
                "--target, or take it from another file with --join."
            )
    X = features_of(model, frame.drop(names))
    return RawRows(X, target_columns(frame, names), groups=groups)


def judged_rows(
    model: Model, file: Paths, targets: Sequence[str], group: str | None, flags: Flags
) -> Dataset:
    raw = read_labelled(model, file, targets, group, flags)
    with about(name_of(file)):
        data = judging_dataset(model, raw)
    data = replace(with_copies(data), notices=data.notices)  # nothing is split, but they count once
    if model.record.grouped and group is None:
        text = (
            "The model was trained on groups, but here every row counts as independent, so the "
            "interval may be too narrow. Name the groups with --group."
        )
        return replace(data, notices=(*data.notices, Notice("groups", text)))
    return data
