"""What each column of a table means. A model keeps its schema, and reads new rows by it."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ceptron.base.caching import cached_property

UNSEEN = -1  # the code of a category that the schema does not list

Kind = Literal["number", "category", "date"]
DateOrder = Literal["dmy", "mdy", "time"]


@dataclass(frozen=True)
class Column:
    """A cell is one float: a number, a category's code, or seconds since 1970. A blank is NaN."""

    name: str
    kind: Kind = "number"
    categories: tuple[str, ...] = ()
    date_order: DateOrder | None = None  # if the training dates were text that showed it


@dataclass
class Habits:
    """How the training file was written, to settle what a short file cannot."""

    header: bool | None = None
    decimal: str | None = None
    dates: DateOrder | None = None
    missing: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    names_without_targets: tuple[str, ...] = ()
    other_kinds: dict[str, Kind] = field(default_factory=dict)  # of columns that are no inputs


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    named: bool  # whether the names are the user's, and so are matched at prediction
    habits: Habits = field(default_factory=Habits)

    @classmethod
    def numbered(cls, width: int) -> "Schema":
        return cls(tuple(Column(f"x{position}") for position in range(width)), named=False)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def all_numbers(self) -> bool:
        return all(column.kind == "number" for column in self.columns)

    def positions(self, *kinds: Kind) -> np.ndarray:
        return np.flatnonzero([column.kind in kinds for column in self.columns])
