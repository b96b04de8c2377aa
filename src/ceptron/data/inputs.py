"""The user's X as a table of cells, be it rows or recordings."""

from ceptron.base.errors import CeptronError, Notice
from ceptron.data.recordings.given import Windowing, are_recordings, as_recordings
from ceptron.data.recordings.tables import conform_recordings, learn_recordings
from ceptron.data.schema import Schema
from ceptron.data.sources import Tabular
from ceptron.data.table import Table, conform_table, learn_table, transferred

WHOLE = Windowing()


def learn_inputs(X: Tabular, notices: list[Notice], windowing: Windowing = WHOLE) -> Table:
    if are_recordings(X) or any(windowing.checked()):
        return learn_recordings(as_recordings(X), windowing, notices)
    return learn_table(X, notices)


def conform_inputs(
    X: Tabular, schema: Schema, notices: list[Notice], reader: str = "the model"
) -> Table:
    """Read `X` as the training data was read."""
    if schema.recordings:
        return transferred(conform_recordings(as_recordings(X), schema, notices))
    if are_recordings(X):
        raise CeptronError(
            "X holds recordings, but the model was trained on rows. Give it one table, or train "
            "it on recordings."
        )
    return conform_table(X, schema, notices, reader)
