"""More columns, such as the target, from a second table with a key in common."""

import re
from collections import Counter

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, count, listing
from ceptron.base.remedies import remedy
from ceptron.data.matching import locate_names
from ceptron.data.schema import UNSEEN
from ceptron.data.spelling import are_one_word, locate, loosely
from ceptron.data.text import TEXT_TYPES, Text
from ceptron.io.names import find_column, unique_names
from ceptron.io.nearest import Series, joined_by_time
from ceptron.io.options import Log, conflict
from ceptron.io.time_keys import Clock, Side, find_clocks, named_alike

_ENDING = re.compile(r"(\.[A-Za-z]\w{0,4}|\.\d{1,3})(\.gz)?$")
_REPEAT = re.compile(r"[\W_]+[^\W_]+\)?$|(?<=\d)[A-Za-z]$")  # as in s12_a, s12 (2) and s12a
_PADDING = re.compile(r"^0+(?=\d)|\.0+$")


def joined_columns(first: Side, second: Side, name: str, log: Log) -> pl.DataFrame:
    """Return the columns of `second`, but for its keys, with a row for each row of `first`.

    Keys are compared as they are spelled, and a time finds the nearest.
    """
    spelled = second.frame.with_columns(
        second.original[one.name].set(one.is_null(), None)
        for one in second.frame
        if one.name in second.original and (one.dtype.is_float() or one.dtype == pl.String)
    )
    table, more = first.frame, None
    clocks = find_clocks(first, second, name, log)
    if clocks and not _has_other_key(table, spelled, clocks, log):
        series = _series(
            table.drop(clocks[0].columns), spelled.drop(clocks[1].columns), clocks[0], log
        )
        more = joined_by_time((first, second), clocks, series, name, log)
    if more is None:
        if log.options.within is not None:
            advice = "{within} needs a time as the key. Name one with {on}, or leave it out."
            raise conflict(advice, on=...)
        more = _joined_by_key(table, second.frame, spelled, name, log)
    log.joined = unique_names([*table.columns, *more.columns], log)[table.width :]
    more.columns = log.joined
    return more


def _has_other_key(
    table: pl.DataFrame, second: pl.DataFrame, clocks: tuple[Clock, Clock], log: Log
) -> bool:
    """Tell whether names of samples or files may be the key, although both tables have a time."""
    (own, other), alike = clocks, named_alike(*clocks)
    if log.options.on is not None or log.options.within is not None:
        return False
    if set(log.identifiers) - set(own.columns) and (log.folders is not None or not alike):
        return True
    for key, at in zip(second, locate_names(second.columns, table.columns), strict=True):
        if at != UNSEEN and key.name not in other.columns:
            unique = key.drop_nulls().n_unique() == len(key)
            if alike and unique and _are_names(table[:, at]):
                return True
            if not alike and (unique or not _repeats(table[:, at])):
                return True
    return not alike and _name_the_same(table.drop(own.columns), second.drop(other.columns))


def _name_the_same(*tables: pl.DataFrame) -> bool:
    """Tell whether two tables have the same names of samples, under different headings."""
    ours, theirs = (
        [set(one) for one in own if one.dtype == pl.String and one.is_unique().all()]
        for own in tables
    )
    return any(2 * len(own & other) > len(other) for own in ours for other in theirs)


def _series(table: pl.DataFrame, second: pl.DataFrame, clock: Clock, log: Log) -> Series:
    """Find the keys besides the time. Where series share a log, their names may show them."""
    known = clock.times[~np.isnan(clock.times)]
    texts = [one for one in table if one.dtype in TEXT_TYPES and (np.diff(known) <= 0).any()]
    names, codes = [], np.zeros(len(clock.times) + second.height, np.int64)
    for key, at in zip(second, locate_names(second.columns, table.columns), strict=True):
        choices = [table[:, at]] if at != UNSEEN else texts if key.dtype in TEXT_TYPES else []
        for column in (one for one in choices if _repeats(one) and _are_names(one)):
            levels = list(filter(None, dict.fromkeys(_words(key))))
            ours, theirs = (_first_found([_words(one)], levels, log) for one in (column, key))
            alike = np.isin(theirs, ours[ours != UNSEEN]).sum() >= max(key.count() / 2, 1)
            if alike or (at != UNSEEN and levels and _repeats(pl.Series(known))):
                names.append((column.name, key.name))
                both = np.append(ours, theirs)
                lacking = (both == UNSEEN) | (codes == UNSEEN)
                codes = np.where(lacking, UNSEEN, codes * len(levels) + both)
                break
    return Series(names, (codes[: len(clock.times)], codes[len(clock.times) :]))


def _repeats(column: pl.Series) -> bool:
    return 2 * column.n_unique() <= len(column)


def _are_names(column: pl.Series) -> bool:
    """Tell names from measurements, which are left as text too if both tables have them."""
    numbers = Text.of(column).filled.numbers
    return bool(
        np.isnan(numbers).any() or not (numbers % 1).any() or len(numbers) ** 2 <= len(column)
    )


def _joined_by_key(
    table: pl.DataFrame, second: pl.DataFrame, spelled: pl.DataFrame, name: str, log: Log
) -> pl.DataFrame:
    own_key, key = _keys(table, spelled, name, log)
    keys = _words(spelled[key])
    repeated = [word for word, times in Counter(keys).items() if times > 1 and word]
    if repeated:
        raise CeptronError(
            f"{name} has more than one row for the {key} {listing(repeated)}.",
            remedy("Keep one row for each, or name another column with {on}.", on=...),
            "repeated key",
            column=key,
        )
    rows = _matches(table, own_key, keys, log)
    own_keys = np.array(_words(table[own_key]), object)
    if (rows == UNSEEN).all():
        raise CeptronError(
            f"No {own_key} ({listing(own_keys, 3)}) is among those of {name} ({listing(keys, 3)}).",
            remedy("Spell them alike, or name another column with {on}.", on=...),
            "no matching key",
            column=key,
        )
    log.decide("join", f"{own_key!r} with {key!r} of {name}", on=...)
    if (rows == UNSEEN).any():
        lacking = dict.fromkeys(own_keys[rows == UNSEEN])
        text = (
            f"{name} has no row for the {own_key} {listing(lacking)}, so its cells are blank there."
        )
        log.tell(Notice("unmatched rows", text, facts={"keys": list(lacking)}))
    unused = [keys[at] for at in np.setdiff1d(np.arange(len(keys)), rows)]
    if unused:
        text = f"{count(len(unused), 'row')} of {name} matched nothing: {listing(unused)}."
        log.tell(Notice("unmatched keys", text, facts={"keys": unused}))

    more = second.drop(key)
    if not more.width:
        raise CeptronError(f"{name} has no column but its key, {key!r}. Check its separator.")
    log.key, log.matches = own_key, rows
    return more.select(pl.all().gather(pl.Series(rows).replace(UNSEEN, None)))


def _keys(table: pl.DataFrame, second: pl.DataFrame, name: str, log: Log) -> tuple[str, str]:
    stated = log.options.on
    choices = second.columns if stated is None else [find_column(second.columns, stated, "on")]
    shared = [
        (table.columns[at], key)
        for key, at in zip(
            choices, locate_names(choices, table.columns, second.columns), strict=True
        )
        if at != UNSEEN
    ]
    if len(shared) == 1 and (stated or shared[0][0] not in log.levels):
        return shared[0]
    matched = {
        (own, key): np.count_nonzero(_matches(table, own, _words(second[key]), log) != UNSEEN)
        for own in sorted(log.identifiers, key=lambda one: one not in log.levels)
        for key in choices
    }
    if matched and (stated or max(matched.values())):
        return max(matched, key=matched.__getitem__)
    if shared:
        raise CeptronError(
            f"It shares the columns {listing(key for _, key in shared)} with {name}.",
            remedy("Say which one names the rows, with {on}.", on=...),
            "ambiguous key",
            columns=[key for _, key in shared],
        )
    if log.identifiers:
        own = log.identifiers[0]
        raise CeptronError(
            f"No column of {name} holds the names of the samples, such as "
            f"{listing(_words(table[own]), 3)}. Add one."
        )
    raise CeptronError(
        f"It has no column {'in common with ' + name if stated is None else repr(choices[0])} to "
        "join on. Give the column that names the rows the same name in both."
    )


def _words(column: pl.Series) -> list[str]:
    words = Text.of(column, ["NA"]).to_series().fill_null("")
    return words.str.replace(r"^(-?\d+),(\d+)$", "${1}.${2}").to_list()


def without_repeat(name: str) -> str:
    """Cut a file's name down to what the repeats of one sample share: s12_a.csv gives s12."""
    return _REPEAT.sub("", _ENDING.sub("", name))


def _matches(table: pl.DataFrame, column: str, keys: list[str], log: Log) -> np.ndarray:
    """Find each row's key. A file goes by its name or its path, or else by a part of those."""
    words = _words(table[column])
    if column != "file":
        return _first_found([words], keys, log)
    keys = [key.replace("\\", "/") for key in keys]
    folders = [""] * len(words) if log.folders is None else log.folders.to_list()
    files: dict[tuple[str, str], int] = {}  # a recording has many rows
    owners = [files.setdefault(one, len(files)) for one in zip(folders, words, strict=True)]
    names = [[f"{folder}/{name}" for folder, name in files], [name for _, name in files]]
    tiers = [
        [*names, *([_ENDING.sub("", name) for name in own] for own in names)],
        [[folder for folder, _ in files], [folder.rpartition("/")[2] for folder, _ in files]],
        [list(map(without_repeat, own)) for own in names],
    ]
    for spellings in tiers:  # never mixed, or s1_2 would get the row of s1 for want of its own
        if ((rows := _first_found(spellings, keys, log)) != UNSEEN).any():
            break
    return rows[owners]


def _first_found(spellings: list[list[str]], keys: list[str], log: Log) -> np.ndarray:
    rows = np.full(len(spellings[0]), UNSEEN)
    for own in spellings:
        found = np.where(np.array(own, object) == "", UNSEEN, _positions(own, keys, log))
        rows = np.where(rows == UNSEEN, found, rows)
    return rows


def _positions(words: list[str], keys: list[str], log: Log) -> list[int]:
    """Find words among keys. Another spelling will do, unless a table has both."""
    own = set(words)

    def is_same(word: str, key: str) -> bool:
        if isinstance(loosely(word), float):  # 007 is 7, since a spreadsheet drops the zeros
            return key not in own and _PADDING.sub("", word) == _PADDING.sub("", key)
        return not log.options.keep_case and (key not in own or are_one_word([word, key]))

    return [
        at if at == UNSEEN or word == keys[at] or is_same(word, keys[at]) else UNSEEN
        for word, at in zip(words, locate(words, keys), strict=True)
    ]
