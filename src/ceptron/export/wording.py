"""Text that the formats share: operators, the user's names, and what each input means."""

import re
from collections.abc import Sequence

from ceptron.data.schema import Column, Schema
from ceptron.model.model import Model

INFIX = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
ON_THE_SCORE = ("split", "restated target", "replicates", "serial correlation")  # notices


def infix(function: str, operands: Sequence[str]) -> str:
    """Spell an operator and its operands in brackets, as both C and the formula do."""
    return "(" + f" {INFIX[function]} ".join(operands) + ")"


def quoted(text: object) -> str:
    """Quote a name, as a C string would be."""
    return '"' + harmless(re.sub(r'["\\]', r"\\\g<0>", str(text))) + '"'


def harmless(text: str) -> str:
    """Put text on one line, with nothing that C would read as a comment or a trigraph."""
    printable = "".join(one if one.isprintable() else f"\\U{ord(one):08x}" for one in text)
    return re.sub(r"(?<=\*)/|(?<=/)\*|(?<=\?)\?", lambda found: f"\\{ord(found[0]):03o}", printable)


def meaning(column: Column, schema: Schema) -> str:
    """Say what the user must give for a column."""
    if column.unused:
        return "not used, so pass a blank"
    if column.kind == "date":
        return "seconds since 1970-01-01 00:00 UTC, or since midnight for a time of day"
    if column.date_order == "duration":
        return "a duration in seconds"
    if column.kind == "category":
        return "a category"
    unit = schema.unit_of(column.name)
    return f"a number in {harmless(unit)}" if unit else "a number"


def title(model: Model) -> str:
    """Say in one sentence what the model predicts."""
    targets = ", ".join(quoted(model.schema.titled(name)) for name in model.labels.names)
    networks = (
        "one neural network" if len(model.members) == 1 else f"{len(model.members)} neural networks"
    )
    spectra = " against ".join(map(quoted, filter(None, model.schema.headings[::-1])))
    given = f" It takes spectra of {spectra}." if model.schema.headings.ordinate else ""
    return f"Predicts {targets} with {networks}, from ceptron.{given}"


def score_lines(model: Model) -> list[str]:
    """Give the model's own score, or what distilling cost, with any warning that bears on it."""
    record = model.record
    if record.score:
        lines = ["Its score on rows that it did not fit:", *repr(record.score).splitlines()]
    elif record.distillation:
        lines = [f"It is a smaller copy, of {record.distillation}"]
    else:
        lines = ["It has not been tested on rows that it did not fit."]
    lines += [one.statement for one in record.notices if one.code in ON_THE_SCORE]
    return [harmless(line) for line in lines]


def blank_words(schema: Schema) -> list[str]:
    """Name the model's own blanks in one line, if it has any."""
    if not schema.missing.words:
        return []
    listed = ", ".join(map(quoted, schema.missing.words))
    return [f"These are blanks too: {listed}. Pass a number as it is, and a word as a blank."]
