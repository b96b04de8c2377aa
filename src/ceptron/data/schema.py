"""What each column of a table means. A model keeps its schema, and reads new rows by it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ceptron.base.caching import cached_property

UNSEEN = -1  # the code of a category that the schema does not list


@dataclass(frozen=True)
class Column:
    """A cell is always one float: the number, the category's position, or seconds since 1970.

    A blank is NaN.
    """

    name: str
    kind: str = "number"  # or "category", or "date"
    categories: tuple[str, ...] = ()
    date_order: str | None = (
        None  # "dmy", "mdy" or "time", if the training table's dates were text that showed it
    )


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    named: bool  # whether the names are the user's, and so are matched at prediction
    habits: dict[str, Any] = field(
        default_factory=dict
    )  # of the training file, to settle what a short file cannot

    @classmethod
    def numbered(cls, width: int) -> "Schema":
        return cls(tuple(Column(f"x{position}") for position in range(width)), named=False)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def all_numbers(self) -> bool:
        return all(column.kind == "number" for column in self.columns)

    def positions(self, *kinds: str) -> np.ndarray:
        return np.array(
            [at for at, column in enumerate(self.columns) if column.kind in kinds], np.int64
        )
