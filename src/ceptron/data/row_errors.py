"""Errors that name one row, which keep its number right when a table comes in pieces."""

from typing import Any, SupportsIndex

from ceptron.base.errors import CeptronError
from ceptron.base.remedies import Remedy


def row_error(
    at: SupportsIndex, fault: str, remedy: Remedy | None = None, **facts: Any
) -> CeptronError:
    """Make the error for the row at a position. `fault` goes on from words such as "Row 7"."""
    row = int(at) + 1
    return CeptronError(f"Row {row} {fault}", remedy, "bad cell", row=row, fault=fault, **facts)
