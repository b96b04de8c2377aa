"""The groups that only files show: a join's key, a level of folders, a column that is no input."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ceptron.base.errors import Notice, listing
from ceptron.data.schema import UNSEEN
from ceptron.data.text import TEXT_TYPES
from ceptron.io.join import without_repeat
from ceptron.io.options import Log
from ceptron.leakage.specimens import MANY_LEVELS, SPECIMEN_NAME
from ceptron.workflow.job import Job
from ceptron.workflow.roles import Roles

MOST_SITES = 30  # a key of more levels names specimens, however many rows each has
SITE_ROWS = 10  # of each level, from which on new rows are likely to have the same levels
MOST_SINGLE = 0.9  # levels for each row; with more, a name that comes twice is a slip
FIXED = 0.9  # of the way from chance to always, that repeats have one target; a few may be slips
BY_PART = ("file", "stem", "takes")  # the origins of groups that are not a column's values
LEAST_CHANCES = 8  # repeats that would differ in their target by chance, before agreement counts


class Group(NamedTuple):
    """Groups that were found, and not stated."""

    column: str
    codes: np.ndarray  # of each sample
    statement: str
    by_part: bool = False  # only a part of each value counts, so the column does not give them

    @property
    def n_levels(self) -> int:
        return int(self.codes.max()) + 1


def codes_of(values: pl.Series) -> np.ndarray:
    """Number the distinct values from 0. Each blank stands alone."""
    return np.unique(values.rank("dense").to_numpy(), return_inverse=True, equal_nan=False)[1]


def seeks_groups(job: Job, timed: bool) -> bool:
    """Tell whether the user has left open what is held out."""
    return not (timed or "group" in job.settings or job.settings.get("split") == "random")


def key_is_input(log: Log, frame: pl.DataFrame, roles: Roles) -> bool:
    """Tell whether a join's key is a site or a machine, of which the second file has properties."""
    if log.key is None or not set(log.joined).isdisjoint(roles.targets):
        return False
    codes = codes_of(frame[log.key])
    n_levels = int(codes.max()) + 1
    few = _are_few(codes) or n_levels < min(MOST_SITES, len(codes) / SITE_ROWS + 1)
    return few and not _fix(codes, codes_of(frame[roles.targets].to_struct()))


def shown_group(
    job: Job,
    log: Log,
    frame: pl.DataFrame,
    roles: Roles,
    rows: np.ndarray | slice = slice(None),
) -> Group | None:
    """Find the coarsest unit that can be held out.

    `frame` has a row for each sample, and `rows` are those of the file at which each starts.
    """
    y, found, lone = codes_of(frame[roles.targets].to_struct()), [], []
    known = frame[roles.targets].select(~pl.all_horizontal(pl.all().is_null())).to_series()
    used = known.to_numpy()
    spoken = {*roles.inputs, *roles.targets, roles.weight, roles.time}
    for name, values, origin in _candidates(log, frame, roles, rows):
        if name in spoken:
            continue
        codes = codes_of(values)
        own, target = (np.unique(one[used], return_inverse=True)[1] for one in (codes, y))
        if not 1 < (n_levels := len(np.unique(own))) < len(own):
            continue
        if not _is_unit(values, origin, own, target, roles.task):
            continue
        if roles.task != "classification" or _leave_every_class(own, target):
            found.append(
                Group(name, codes, _statement(values, n_levels, origin), origin in BY_PART)
            )
        elif origin not in ("folder", "takes"):
            lone.append(name)
    if lone and not found:
        text = (
            f"Most classes have just one {lone[0]!r}, which cannot be held out. So the score is "
            "that of the same specimens measured again. Add others to learn how new ones will do."
        )
        job.tell(Notice("one specimen", text, facts={"column": lone[0]}))
    return min(found, key=lambda one: one.n_levels, default=None)


def _candidates(
    log: Log, frame: pl.DataFrame, roles: Roles, rows: np.ndarray | slice
) -> Iterator[tuple[str, pl.Series, str]]:
    """Yield each column that may name a unit, with its values and where they come from."""
    if log.key and log.matches is not None:
        matches = pl.Series(log.key, log.matches[rows]).replace(UNSEEN, None)
        yield log.key, matches, "key"
    for name in filter(frame.__contains__, log.levels):
        yield name, frame[name], "site" if log.levels[-1] in roles.targets else "folder"
    for one in frame.drop(roles.inputs, strict=False):
        if one.name == "file" and log.folders is not None:
            yield one.name, pl.Series(one.name, list(map(without_repeat, one))), "file"
            if log.take:
                yield one.name, (log.folders[rows] + "/" + one).alias(one.name), "takes"
        elif one.name not in (log.key, log.take, *log.levels) and (
            one.dtype.is_integer() or one.dtype in TEXT_TYPES
        ):
            yield one.name, one, "column"
            if one.dtype in TEXT_TYPES and one.is_unique().all():  # such as K12-1 and K12-2
                stems = [without_repeat(word or "") for word in one.cast(pl.String)]
                yield one.name, pl.Series(one.name, stems), "stem"


def _is_unit(values: pl.Series, origin: str, codes: np.ndarray, y: np.ndarray, task: str) -> bool:
    """Tell whether the rows that share a value belong together."""
    if origin in ("site", "key", "folder", "takes"):
        return origin == "site" or not _are_few(codes) or _fix(codes, y)
    if not MANY_LEVELS <= codes.max() + 1 <= MOST_SINGLE * len(codes):
        return False
    if origin == "column" and SPECIMEN_NAME.fullmatch(values.name):
        return True
    # Whole numbers that rise with the target are a grade of it.
    graded = task == "regression" and values.dtype.is_integer() and _rise_together(codes, y)
    return not graded and _fix(codes, y, LEAST_CHANCES)


def _are_few(codes: np.ndarray) -> bool:
    """Tell sites, of which each has more rows than there are sites, from specimens."""
    n_levels = int(codes.max()) + 1
    return n_levels < min(max(MANY_LEVELS, np.sqrt(len(codes))), MOST_SITES, len(codes) / 2)


def _fix(codes: np.ndarray, y: np.ndarray, least_chances: int = 0) -> bool:
    """Tell whether the rows of a level share their target."""
    firsts = np.unique(codes, return_index=True)[1]
    by_chance = (len(y) - len(firsts)) * (1 - np.square(np.bincount(y) / len(y)).sum())
    return bool(
        by_chance > least_chances and (y != y[firsts[codes]]).sum() <= (1 - FIXED) * by_chance
    )


def _rise_together(codes: np.ndarray, y: np.ndarray) -> bool:
    steps = np.diff(y[np.argsort(codes)])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _leave_every_class(codes: np.ndarray, y: np.ndarray) -> bool:
    """Tell whether most rows are of a class that is left when their group is held out."""
    groups_of_class = np.bincount(np.unique(np.column_stack([y, codes]), axis=0)[:, 0])
    return bool(np.mean(groups_of_class[y] > 1) > 0.5)


def _statement(values: pl.Series, n_levels: int, origin: str) -> str:
    examples, n = listing(values.drop_nulls().unique(maintain_order=True).head(2)), f"{n_levels:,}"
    cause = {
        "key": f"{values.name!r} joins the rows to {n} specimens in the second file",
        "file": f"The files' names show {n} specimens with repeats, such as {examples}",
        "takes": f"The recordings come from {n} files",
        "stem": f"{values.name!r} shows {n} specimens with repeats, such as {examples}",
        "column": f"{values.name!r} names {n} specimens with repeats",
    }.get(origin, f"The files lie in {n} folders that are no classes, such as {examples}")
    return f"{cause}, so each was held out whole."
