"""Spectra, each with its own axis, as one table with a row for each and a column per channel."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import polars as pl

from ceptron.base import limits
from ceptron.base.errors import CeptronError, Notice, count, listing
from ceptron.base.remedies import remedy
from ceptron.data.axis import Axis, interpolate, spell_positions
from ceptron.data.headings import FRACTION, Headings, check_headings, conflict_of, ordinate_meaning
from ceptron.io.formats.base import Piece
from ceptron.io.options import Log

LEAST_SHARED = 0.5  # of the usual axis, that every spectrum must cover
MOST_FRACTION = 1.5  # a transmittance or a reflectance that stays below it is no percentage


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The values `y` along an axis `x`."""

    x: np.ndarray
    y: np.ndarray
    names: dict[str, str] = field(default_factory=dict)  # what tells it from the others, by column
    values: dict[str, object] = field(default_factory=dict)  # what else is known, such as a label
    headings: Headings = field(default_factory=Headings)
    units: dict[str, str] = field(default_factory=dict)  # of those values
    peaks: bool = False  # it lists only those, and has nothing between them

    def __post_init__(self) -> None:
        if len(self.x) != len(self.y) or len(self.x) < (1 if self.peaks else 2):
            raise CeptronError(
                f"It has {count(len(self.y), 'value')} for an axis of {len(self.x):,} points, so "
                "it is damaged or holds no spectrum. Export it again."
            )
        if np.isnan(self.y).all():
            raise CeptronError("It has an axis, but no values. Export it again, or leave it out.")
        ordered = np.sort(self.x)
        if not np.isfinite(self.x).all() or not np.diff(ordered).all():
            raise CeptronError(
                "Its axis has a blank or a repeated value. Keep one spectrum in each file, with "
                "each point once."
            )

    @property
    def name(self) -> str:
        return " ".join(self.names.values())

    @property
    def axis(self) -> Axis:
        return Axis(np.arange(len(self.x)), self.x)


def tabulate(spectra: Sequence[Spectrum], log: Log) -> Piece:
    """Make a row of each spectrum: its names first, and other values last, as a target is."""
    log.dialect.axis, log.dialect.ordinate = headings = _shared_headings(spectra, log)
    if log.known:
        check_headings(headings, log.known.headings)
    for one in spectra:
        log.dialect.units = one.units | log.dialect.units
    x, matrix = (_at_peaks if any(one.peaks for one in spectra) else _on_one_axis)(spectra, log)
    channels = pl.DataFrame(matrix, spell_positions(x), orient="row")
    names = _columns([one.names for one in spectra])
    values = _columns([one.values for one in spectra])
    log.decide("spectra", f"{len(spectra):,}, of {Axis(np.arange(len(x)), x)}", format=...)
    log.oriented = True
    log.identifiers += [column.name for column in names]
    log.analytes += [column.name for column in values if column.dtype.is_numeric()]
    # The channels would swamp a table of predictions.
    shown = [*names, *values] or [pl.Series("spectrum", range(1, len(spectra) + 1))]
    return Piece(pl.DataFrame([*names, *channels, *values]), pl.DataFrame(shown))


def _columns(rows: Sequence[dict[str, str] | dict[str, object]]) -> list[pl.Series]:
    keys = dict.fromkeys(key for row in rows for key in row)
    return [pl.Series(key, [row.get(key) for row in rows]) for key in keys]


def _shared_headings(spectra: Sequence[Spectrum], log: Log) -> Headings:
    """Find the commonest headings, and refuse any spectrum that states other units."""
    alike = defaultdict(list)
    for one in spectra:
        axis, ordinate = one.headings
        either = ordinate_meaning(ordinate).units[1:] in (["R"], ["T"])  # or else a percentage
        if either and np.nanmax(one.y) < MOST_FRACTION:
            ordinate += FRACTION
        alike[Headings(axis, ordinate)].append(one.name)
    ranked = sorted(alike, key=lambda headings: -len(alike[headings]))
    for usual, rarer in combinations(ranked, 2):
        if found := conflict_of(rarer, usual):
            odd, example = listing(alike[rarer], 3), alike[usual][0]
            raise CeptronError(
                f"The spectra differ in their units: {found[0]!r} in {odd}, but {found[1]!r} in "
                f"{example!r}. Export them alike.",
                code="mixed units",
                units=list(found),
            )
    for rarer in ranked[1:] if log.options.ordinate is None else ():
        if (own := rarer.ordinate) not in ("", ranked[0].ordinate) and not ordinate_meaning(
            own
        ).units:
            raise CeptronError(
                f"{listing(alike[rarer], 3)} has other columns than most: its values would be "
                f"{own!r}.",
                remedy(
                    "Export it as the others, or name the column with {ordinate}.", ordinate=...
                ),
                "other columns",
            )
    return Headings(*(next(filter(None, own), "") for own in zip(*ranked, strict=True)))


def _at_peaks(spectra: Sequence[Spectrum], log: Log) -> tuple[np.ndarray, np.ndarray]:
    """Make a channel wherever one has a peak, or the model had one. The others have 0 there."""
    for one in spectra:
        if not one.peaks or (one.x % 1).any():
            raise CeptronError(
                "Peak tables can be lined up only with each other, and at whole positions such as "
                f"nominal masses. {one.name!r} is not such a table. Export the whole spectra."
            )
    x = found = np.unique(np.concatenate([one.x for one in spectra]))
    if log.known and log.known.axis:
        x = log.known.axis.positions
        new = np.setdiff1d(found, x).astype(int).tolist()
        if (x % 1).any() or len(new) == len(found):
            raise CeptronError(
                f"It holds peak tables, which do not fit the model's {log.known.axis}. Export the "
                "whole spectra."
            )
        if new:
            text = f"Training had no peak at {listing(new)}, so those are not used."
            log.tell(Notice("new peaks", text, facts={"positions": new}))
    limits.enforce(len(spectra) * len(x), limits.CELLS, "cells", "Export a narrower range.")
    heights = (dict(zip(one.x.tolist(), one.y.tolist(), strict=True)) for one in spectra)
    return x, np.array([[own.get(at, 0.0) for at in x.tolist()] for own in heights])


def _on_one_axis(spectra: Sequence[Spectrum], log: Log) -> tuple[np.ndarray, np.ndarray]:
    [(key, _)] = Counter(one.x.tobytes() for one in spectra).most_common(1)
    usual = next(one for one in spectra if one.x.tobytes() == key)
    x, slack = usual.x, 1e-3 * usual.axis.step
    if np.ptp(np.sign(np.diff(x))):
        x = np.sort(x)
    shared = np.ones(len(x), bool)
    for one in spectra:
        shared &= (one.x.min() - slack <= x) & (x <= one.x.max() + slack)
        if shared.mean() < LEAST_SHARED:
            raise CeptronError(
                f"The axes do not overlap enough: {one.name!r} has {one.axis}, and {usual.name!r} "
                f"has {usual.axis}. Check the unit and the range, or leave that file out."
            )
    moved = [
        one.name
        for one in spectra
        if len(one.x) != len(x) or np.abs(np.sort(one.x) - np.sort(x)).max() > slack
    ]
    x = x[shared]
    if moved:
        text = (
            f"The axis of {listing(moved)} differs from the usual one, so all were interpolated "
            f"to the {Axis(np.arange(len(x)), x)} that they share."
        )
        log.notices.append(Notice("another axis", text))
    rows = [
        one.y if np.array_equal(one.x, x) else interpolate(one.y[None], one.x, x)[0]
        for one in spectra
    ]
    return x, np.array(rows, float)
