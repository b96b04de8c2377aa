"""Finding a model's columns among those that it is given."""

from collections.abc import Collection, Container, Iterable, Sequence

from ceptron.base.errors import CeptronError, Notice, listing, suggestion
from ceptron.data.schema import UNSEEN, Schema
from ceptron.data.sources import Columns
from ceptron.data.spelling import locate
from ceptron.data.units import check_units


def locate_names(
    wanted: Collection[str], names: Sequence[str], others: Iterable[str] = ()
) -> list[int]:
    """Find names as `locate` does, but never 't' for 'T' if 't' is wanted or among `others`."""
    taken = {*wanted, *others}
    return [
        UNSEEN if at != UNSEEN and names[at] != name and names[at] in taken else at
        for name, at in zip(wanted, locate(wanted, names), strict=True)
    ]


def find_features(
    schema: Schema, given: Columns, notices: list[Notice], found: Container[int], reader: str
) -> list[int]:
    """Find each column's position: by name if both sides have names, or else in order."""
    on_axis = schema.axis and schema.axis.measured
    if given.names is not None and schema.named and (given.worded or on_axis):
        return find_named(schema, given.names, found)
    keys, width = schema.names if schema.named else schema.keys, given.source.shape[1]
    positions = locate(keys, given.keys) if keys and given.keys else [UNSEEN]
    if UNSEEN not in positions and len(set(positions)) == len(keys):
        return positions
    if width != len(schema.columns):
        raise CeptronError(
            f"X has {width} features, but {reader} is expecting {len(schema.columns)} features as "
            "input. Pass the same columns as in training, in the same order."
        )
    counting = given.keys == list(map(str, range(len(given.keys))))  # as pandas has it by default
    if not counting and any(at not in (own, UNSEEN) for own, at in enumerate(positions)):
        text = (
            f"The columns are {listing(given.keys)}, but were {listing(keys)} in training, so "
            "they are taken in their order. Rename them if that is wrong."
        )
        notices.append(Notice("other names", text))
    return list(range(width))


def find_named(schema: Schema, names: list[str], found: Container[int] = ()) -> list[int]:
    """Find each column by name. A constant one, or one `found` otherwise, may be UNSEEN."""
    exact = {*schema.names, *schema.dialect.names}
    positions = locate_names(schema.names, names, exact)
    absent = [
        schema.names[column]
        for column, at in enumerate(positions)
        if at == UNSEEN and column not in found and column not in schema.constants
    ]
    if absent:
        check_units(schema.units_of(absent), dict.fromkeys(names, ""), exact)
        hint = suggestion(absent[0], (name for name in names if name not in exact))
        raise CeptronError(
            f"The model needs columns that the table lacks: {listing(absent)}.{hint} "
            "Add or rename them."
        )
    return positions
