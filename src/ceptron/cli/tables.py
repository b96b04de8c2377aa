"""Reading a table for a command, as its flags and the model's schema say."""

from collections.abc import Sequence

from ceptron.base.errors import CeptronError, listing
from ceptron.cli.options import Flags, take
from ceptron.cli.output import about, show_notices
from ceptron.cli.predicting import by_position, features_of
from ceptron.cli.roles import target_columns
from ceptron.data.columns import locate
from ceptron.data.dataset import RawRows
from ceptron.data.schema import UNSEEN
from ceptron.io.names import find_column
from ceptron.io.options import ReadOptions
from ceptron.io.read import Paths, Reading, name_of, read_file
from ceptron.model.model import Model


def read_flagged(file: Paths, flags: Flags, model: Model | None = None) -> Reading:
    reading = read_file(file, take(ReadOptions, flags), model.schema if model else None)
    show_notices(reading.log.notices)
    return reading


def read_labelled(model: Model, file: Paths, targets: Sequence[str], flags: Flags) -> RawRows:
    frame, wanted = read_flagged(file, flags, model).frame, model.labels.names
    positions = locate(wanted, frame.columns)
    with about(name_of(file)):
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
    return RawRows(features_of(model, frame.drop(names)), target_columns(frame, names))
