"""Rows that look wrong."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Suspect:
    """A row whose target or inputs look wrong."""

    row: int  # its position in the user's table
    score: float  # above 1
    reason: str
    influential: bool = False  # it would spoil the model or its score
    left_out: bool = False
    name: str = ""  # of a recording
    sample: str = field(default="", compare=False)  # as the table at hand names the row
