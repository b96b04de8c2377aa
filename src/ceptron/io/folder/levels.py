"""Which part of a file's path is its class, and which its specimen or site."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ceptron.base.errors import Notice, listing
from ceptron.base.remedies import remedy
from ceptron.io.options import Log, conflict

# Names that tell where, when or of what a file was measured: lot4, Site A, p12, 2024-05-01, train.
_ORIGIN = re.compile(
    r"(?i)(batch|day|device|instrument|lab|location|lot|machine|operator|participant|patient|person"
    r"|plant|rep|replicate|run|sample|scan|sensor|session|site|specimen|subject|take|trial|unit"
    r"|user|visit|week)(\d.*|[\W_].*|(?-i:[A-Z]).*)?|[sp][\W_]?\d+|\d{4}\D?\d\d\D?\d\d(\D.*)?"
    r"|train(ing)?|test(ing)?|val(id(ation)?)?"
)
_DOTTED = re.compile(r"([^.]*[^\W\d][^.]*)\.[^.]+\.[A-Za-z].*")  # coffee.3f2a.csv
_FIRST_WORD = re.compile(r"([^\W\d_]{2,}).*")  # coffee_12.csv
_STEM = re.compile(r"([^\d.]*[^\W\d_])")  # wave_left_03.csv

Names = list[str | None]  # one for each file


class Levels(NamedTuple):
    """Of each file, its class and its folder on the outermost other level."""

    labels: Names
    others: Names
    doubt: Notice | None = None  # for whoever takes the labels for the target


def find_levels(
    files: Sequence[PurePosixPath], log: Log, listed: Names, unlabelled: bool
) -> Levels:
    """Choose the class: as stated or `listed`, as a model's classes show, or else by the names.

    The files are `unlabelled` if they hold no target themselves.
    """
    folders = [file.parent.parts for file in files]
    levels: dict[int | str, Names] = {
        depth + 1: [own[depth] if depth < len(own) else None for own in folders]
        for depth in range(max(map(len, folders)))
    }
    whole: Names = ["/".join(own) or None for own in folders]
    choices = {"all": whole, **levels, "name": [_first_part(file.name) for file in files]}
    choices |= {"stem": [_stem(file.name) for file in files], "list": listed}
    varied = [at for at, names in levels.items() if len(set(names) - {None}) > 1]
    known = {at: sum(name in log.classes for name in names) for at, names in choices.items()}
    chosen, rivals = log.options.label_from, []
    if chosen is not None and not any(choices.get(chosen, ())):
        raise conflict(f"The files' paths have no part {chosen!r}. Check {{label_from}}.")
    if chosen is None and any(listed):
        chosen = "list"
    if chosen is None and any(known.values()):
        chosen = max(known, key=known.__getitem__)
    if chosen is None:
        # A level that only some of the folders have cannot be the class.
        possible = [at for at in varied if levels[at].count(None) == whole.count(None)]
        if log.options.join is None and _may_be_classes(files, choices["name"], whole):
            possible.append("name")
        elif not possible and unlabelled and log.options.join is None:
            possible = _by_names_alone(choices["name"], choices["stem"], log)
        chosen, *rivals = _likeliest({at: choices[at] for at in possible}) or ["all"]
    others = [levels[at] for at in varied if chosen not in (at, "all")]
    found = Levels(choices[chosen], others[0] if others else [None] * len(files))
    if rivals:
        return found._replace(doubt=_doubt({at: choices[at] for at in (chosen, *rivals)}))
    if found.labels != whole:
        stated = log.options.label_from is not None or chosen == "list"
        guessed = not stated and not log.known and log.options.join is None
        rival = [at for at in varied if at != chosen][:1] + ["all"] * (len(varied) > 1)
        outcome = _worded(chosen, found.labels)
        log.decide("class of a file", outcome, notice=guessed, label_from=tuple(rival) or ...)
    return found


def _first_part(name: str) -> str | None:
    found = _DOTTED.fullmatch(name.removesuffix(".gz")) or _FIRST_WORD.fullmatch(name)
    return found[1] if found else None


def _stem(name: str) -> str | None:
    found = _STEM.match(name)
    return found[1] if found else None


def _by_names_alone(parts: Names, stems: Names, log: Log) -> list[int | str]:
    """List the parts of the names that may be the class, where nothing else could be."""
    if None in stems or len(set(stems)) < 2 or _are_origins(stems):
        return []
    if log.take:  # there is a file for each class
        return ["stem"]
    wanted = log.targets is not None and set(log.targets) <= {"label"}
    usable = {
        level: len(set(own))
        for level, own in (("name", parts), ("stem", stems))
        if wanted and None not in own and 1 < len(set(own)) <= len(own) / 2
    }
    return list[int | str](usable)[: len(set(usable.values()))]


def _may_be_classes(files: Sequence[PurePosixPath], parts: Names, folders: Names) -> bool:
    """Tell whether the names start with one of a few words, which the folders do not repeat."""
    if None in parts or not 1 < len(set(parts)) <= len(parts) / 2 or _are_origins(parts):
        return False
    pairs = {(str(part).lower(), folder or "") for part, folder in zip(parts, folders, strict=True)}
    echoes = sum(bool(own) and (part in own.lower() or own.lower() in part) for part, own in pairs)
    if 2 * echoes > len(pairs):  # not all, since some are misspelled
        return False
    if all(_DOTTED.fullmatch(file.name.removesuffix(".gz")) for file in files):
        return True
    return any(folders) and len(pairs) >= 2 * max(len(set(parts)), len(set(folders)))


def _likeliest(levels: dict[int | str, Names]) -> list[int | str]:
    """List the levels that may be the class, the outermost first."""
    named = [at for at in levels if not _are_origins(levels[at])] or list(levels)

    def is_rival(at: int | str) -> bool:
        outer, own = levels[named[0]], levels[at]
        nested = len(set(zip(outer, own, strict=True))) == len(set(own))
        if _are_numbered(own):
            return not nested and _are_numbered(outer)
        return not nested or at in ("name", "stem")

    return [*named[:1], *filter(is_rival, named[1:])]


def _are_origins(names: Names) -> bool:
    distinct = {name for name in names if name}
    return {"train", "test"} <= distinct or all(map(_ORIGIN.fullmatch, distinct))


def _are_numbered(names: Names) -> bool:
    return all(len(name) == 1 or re.search(r"\d", name) for name in set(names) if name)


def _worded(level: int | str, names: Names) -> str:
    parts: dict[int | str, str] = {"name": "the first part of its name", "all": "its whole folder"}
    parts |= {"stem": "its name up to a number", "list": "as the list of labels has it"}
    examples = listing(dict.fromkeys(filter(None, names)), 3)
    return f"{parts.get(level, f'level {level} of its folders')} ({examples})"


def _doubt(rivals: dict[int | str, Names]) -> Notice:
    text = f"The class of a file could be {' or '.join(map(_worded, rivals, rivals.values()))}."
    choices = (*rivals, *["all"] * rivals.keys().isdisjoint(["name", "stem"]))
    advice = remedy("Say which, with {label_from}.", label_from=choices)
    return Notice("class in doubt", text, advice, {"levels": list(rivals)})
