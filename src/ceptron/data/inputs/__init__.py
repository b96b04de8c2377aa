"""The kinds of input. Each is one class, so that other code need not ask which it has."""

from ceptron.base.errors import CeptronError, Notice
from ceptron.data.inputs.logs import Logs
from ceptron.data.inputs.recordings import Recordings
from ceptron.data.inputs.rows import Rows
from ceptron.data.inputs.spectra import Spectra
from ceptron.data.recordings.given import Recording, Windowing, are_recordings
from ceptron.data.schema import Schema
from ceptron.data.sources import Tabular, as_frame, as_matrix
from ceptron.data.table import Table

InputKind = Rows
KINDS = [Logs, Recordings, Spectra, Rows]  # the first that recognises an input takes it
WHOLE = Windowing()


def kind_of(schema: Schema) -> InputKind:
    """Return the kind of input that a table or a model with this schema has."""
    return next(kind for kind in KINDS if kind.describes(schema))(schema)


def kind_holding(X: Tabular, windowing: Windowing = WHOLE) -> type[InputKind]:
    """Return the kind of input that the user's `X` is, by its form alone."""
    return next(kind for kind in KINDS if kind.holds(X, windowing))


def learn_inputs(X: Tabular, notices: list[Notice], windowing: Windowing = WHOLE) -> Table:
    """Turn the user's `X` into a table of cells, and infer its schema."""
    return kind_holding(X, windowing).learn(X, windowing, notices)


def conform_inputs(
    X: Tabular, schema: Schema, notices: list[Notice], reader: str = "the model"
) -> Table:
    """Read `X` as the training data was read."""
    trained, given = kind_of(schema), kind_holding(X)
    if not isinstance(trained, given):
        raise CeptronError(
            f"X holds {given.name}, but the model was trained on {trained.name}. Give it those, or "
            f"train it on {given.name}.",
            code="other kind of input",
        )
    return trained.conform(X, notices, reader)


def only_inputs(X: Tabular, schema: Schema, chosen: list[int]) -> Tabular:
    """Take the inputs at these positions of `schema`. A recording keeps its clock."""
    if isinstance(X, Recording):
        return X._replace(readings=only_inputs(X.readings, schema, chosen))
    if are_recordings(X):
        return [only_inputs(one, schema, chosen) for one in X]
    if (frame := as_frame(X)) is None:
        return as_matrix(X)[:, chosen]
    if schema.named:
        dropped = set(schema.names) - {schema.names[at] for at in chosen}
        chosen = [at for at, name in enumerate(frame.columns) if str(name) not in dropped]
    return frame[:, chosen].to_native()
