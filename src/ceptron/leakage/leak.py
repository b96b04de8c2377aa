"""What every check for a leak is, and how it tells of a split that it chose."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ceptron.base.errors import Notice
from ceptron.base.remedies import remedy
from ceptron.data.dataset import Dataset
from ceptron.evaluation.splits import split_name

OVERRULE = remedy("{split} states that the rows are independent.", split="random")


class Leak(NamedTuple):
    """One way in which a score can flatter, and what is done about it before a fit."""

    code: str
    subject: str  # what it looks for, as a verdict lists it
    prevent: Callable[[Dataset], Dataset]  # sets groups or times, blanks a column, or warns
    least_rows: int = 0  # with fewer it cannot tell, and does not run
    of_split: bool = False  # it finds groups or times, so the user's own or `split` overrule it
    of_columns: bool = False  # it judges the roles of inputs, which only a new model can change


def split_notice(statement: str, **facts: object) -> Notice:
    """Say in one line what was held out and why, and how to overrule it."""
    return Notice("split", statement, OVERRULE, {"split": "groups", **facts})


def split_anew(data: Dataset, statement: str, **facts: object) -> Dataset:
    """Tell of the groups or times that `data` has just been given, in its one such notice."""
    for earlier in (one for one in data.notices if one.code == "split"):
        statement, facts = f"{earlier.statement} {statement}", facts | earlier.facts
    facts["split"] = split_name(data)
    return data.without_notices("split").with_notices(split_notice(statement, **facts))


def with_groups(data: Dataset, groups: np.ndarray, grouped_by: str) -> Dataset:
    """Give the rows in use these groups."""
    codes = np.unique(groups, return_inverse=True)[1]
    return replace(data, all_groups=on_all_rows(data, codes), all_units=None, grouped_by=grouped_by)


def on_all_rows(data: Dataset, values: np.ndarray) -> np.ndarray:
    """Spread the values of the rows in use over all the rows of the table."""
    spread = np.zeros(data.table.n_rows, values.dtype)
    spread[data.rows] = values
    return spread
