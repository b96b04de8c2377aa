"""The user's names as they stand in comments, and what a caller has to know of each input."""

import re

from ceptron.data.schema import Column, Schema
from ceptron.model.model import Model


def quoted(text: object) -> str:
    """On one line, in quotes, and with nothing that ends or opens a C comment or makes a
    trigraph.
    """
    escaped = "".join(
        "\\" + letter
        if letter in '"\\'
        else letter
        if letter.isprintable()
        else f"\\U{ord(letter):08x}"
        for letter in str(text)
    )
    return (
        '"'
        + re.sub(r"(?<=\*)/|(?<=/)\*|(?<=\?)\?", lambda found: f"\\{ord(found[0]):03o}", escaped)
        + '"'
    )


def meaning(column: Column) -> str:
    if column.kind == "date":
        return "seconds since 1970-01-01 00:00 UTC, or since midnight for a time of day"
    return "a category" if column.kind == "category" else "a number"


def title(model: Model) -> str:
    names, count = ", ".join(map(quoted, model.target.labels.names)), len(model.members)
    return (
        f"Predicts {names} with "
        f"{'one neural network' if count == 1 else f'{count} neural networks'}, from ceptron."
    )


def blank_words(schema: Schema) -> list[str]:
    """A line on the model's own blanks, if it has any."""
    if not schema.missing.words:
        return []
    listed = ", ".join(map(quoted, schema.missing.words))
    return [f"These are blanks too: {listed}. Pass a number as it is, and a word as a blank."]
