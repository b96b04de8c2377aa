"""Giving every column a name of its own, and finding those that the user or a model means."""

import itertools
from collections import Counter
from collections.abc import Sequence

import polars as pl

from ceptron.base.errors import CeptronError, count, listing, suggestion
from ceptron.base.remedies import escaped, remedy
from ceptron.data.matching import locate_names
from ceptron.data.schema import UNSEEN, Column
from ceptron.data.spelling import locate
from ceptron.data.units import Namesake, check_units, namesakes
from ceptron.io.layout.expected import usual_names
from ceptron.io.layout.start import Layout
from ceptron.io.options import Log


def name_columns(cells: pl.DataFrame, layout: Layout, log: Log) -> dict[str, str]:
    """Name each column, by its position. Those with no name and no cells are left out."""
    columns = cells.get_columns()
    if layout.heading:
        used = [at for at, name in enumerate(layout.names) if name or _has_content(columns[at])]
    else:  # only its position identifies a column, so inner ones stay
        used = list(range(cells.width))
        if not any(len(names) == cells.width for names in usual_names(log)):
            first = next((at for at in used if _has_content(columns[at])), cells.width)
            last = next((at for at in reversed(used) if _has_content(columns[at])), 0)
            used = used[first : last + 1]
    if len(used) < cells.width:
        outcome = f"left out {count(cells.width - len(used), 'unnamed one')}"
        log.decide("empty columns", outcome, instead="Naming them")
    names = unique_names([layout.names[at] for at in used], log)
    units = [layout.units[at] if layout.units else "" for at in used]
    return dict(zip(map(str, used), with_units(names, units, log), strict=True))


def with_units(names: list[str], units: Sequence[str], log: Log) -> list[str]:
    """Keep the units that stand beside names. Spell "t [s]" as a model does, if it has "t (s)"."""
    given = dict(zip(names, units, strict=True))
    trained = {*log.trained.names, *log.inputs}
    if log.known and (absent := sorted(trained.difference(given))):
        found = namesakes(log.known.units_of(absent), given, trained)
        respelled = {one.given: one.trained for one in found if one.agrees and not _is_found(one)}
        names = [respelled.get(name, name) for name in names]
    log.dialect.units = {name: unit for name, unit in zip(names, units, strict=True) if unit}
    return names


def _is_found(pair: Namesake) -> bool:
    return locate([pair.trained], [pair.given]) != [UNSEEN]


def check_columns_units(names: Sequence[str], trained: Sequence[str], log: Log) -> None:
    """Refuse any of a file's columns that states another unit than a `trained` one of its name."""
    stated = log.dialect.units
    # Columns whose names are the model's can differ only by a unit beside them.
    doubtful = set(trained).difference(name for name in names if name not in stated)
    if log.known and doubtful:
        wanted = log.known.units_of(name for name in trained if name in doubtful)
        given = {name: stated.get(name, "") for name in names}
        check_units(wanted, given, {*log.trained.names, *log.inputs})


def with_names(cells: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
    """Keep the columns at these positions, under these names."""
    named = cells.clone() if len(names) == cells.width else cells[list(names)]
    named.columns = list(names.values())
    return named


def _has_content(column: pl.Series) -> bool:
    if column.dtype == pl.String:
        return (column.str.strip_chars() != "").any()
    return column.count() > 0


def unique_names(given: list[str], log: Log) -> list[str]:
    """Number the repeats. A file with no header takes the names of a training file of its width."""
    if log.known and not any(given):
        for names in usual_names(log):
            if len(names) == len(given):
                return list(names)
        if log.known.named:
            raise CeptronError(
                f"The table has no header and {count(len(given), 'column')}, so they cannot be "
                f"matched to the model's {len(log.known.names)}. "
                f"Add a header with {listing(log.known.names)}."
            )
    names = []
    taken = set(given)
    seen = Counter[str]()
    for at, own in enumerate(given):
        name = own or f"column_{at + 1}"
        seen[name] += 1
        if seen[name] > 1 or (not own and name in taken):
            numbered = (f"{name}_{number}" for number in itertools.count(max(seen[name], 2)))
            name = next(option for option in numbered if option not in taken)
        taken.add(name)
        names.append(name)
    repeated = [name for name, times in seen.items() if times > 1]
    if repeated:
        outcome = f"numbered the repeats of {listing(repeated)}"
        log.decide("repeated names", outcome, notice=True, instead="Renaming them")
    return names


def columns_among(names: list[str], wanted: Sequence[str]) -> list[str]:
    """Find those of the `wanted` columns that there are: by name, or else by number from 1."""
    return [
        names[int(one) - 1 if at == UNSEEN else at]
        for one, at in zip(wanted, locate(wanted, names), strict=True)
        if at != UNSEEN or (one.isdecimal() and 1 <= int(one) <= len(names))
    ]


def find_column(names: list[str], wanted: str, setting: str) -> str:
    """Find the column that the user gave for a `setting`, by name or by number from 1."""
    if found := columns_among(names, [wanted]):
        return found[0]
    choices = f"{suggestion(wanted, names)} Give a number from 1 to {len(names)}, or one of"
    advice = escaped(f"There is no column {wanted!r} for ") + f"{{{setting}}}."
    advice += escaped(f"{choices} {listing(names, 12)}.")
    raise CeptronError(remedy(advice), code="no such column", column=wanted)


def declared_columns(names: list[str], log: Log) -> dict[str, Column]:
    """Find what a model, and then the user, say that columns are."""
    declared: dict[str, Column] = {}
    if log.known and log.known.named:
        known = {one.name: one for one in log.known.columns}
        known |= {name: Column(name, kind) for name, kind in log.trained.other_kinds.items()}
        positions = locate_names(known, names, log.trained.names)
        placed = zip(positions, known.values(), strict=True)
        declared = {names[at]: column for at, column in placed if at != UNSEEN}
    options = log.options
    for setting, stated in (
        ("recording", list(filter(None, [options.recording]))),  # or 1.1 and 1.10 would be one
        ("categorical", options.categorical),
        ("numeric", options.numeric),
    ):
        for name in (find_column(names, wanted, setting) for wanted in stated):
            declared[name] = Column(name, "number" if setting == "numeric" else "category")
    return declared
