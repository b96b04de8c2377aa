"""Which of some columns is a spectrum's axis, and which holds its values."""

import re
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ceptron.base.errors import listing
from ceptron.data.headings import (
    AXES,
    ORDINATES,
    Headings,
    axis_meaning,
    conflict_of,
    ordinate_meaning,
    unaccented,
)
from ceptron.data.units import unit_in
from ceptron.io.formats.instrument import expected, stated_ordinate
from ceptron.io.formats.spectra import Spectrum
from ceptron.io.options import Log

# What a spectrometer saves beside its result. "Dark subtracted" is a result.
AUXILIARY = re.compile(
    r"(?i)^(?!.*(corrected|subtracted|processed|choc))"
    r".*((?<![a-z])(ref|sd|err|bg)(?![a-z])|dark|dunkel|referen[cz]|background|baseline|blank"
    r"|暗|参[考比]|背景|st\w*.?dev|(?<![a-z])std$|deviation|sigma|error|uncertain|noise|pixel|index"
    r"|time)"
)
LEAST_SAMPLES = 3  # columns of unlike and unknown names; fewer may be a value and its error
MOST_PARTS = 4  # columns from which a result may have been computed; it bounds the work
_MEAN = re.compile(r"(?i)mean|average|avg")
_NUMBER = re.compile(r"[\W_]*\d+|[\W_]+\w$")  # of a repeat, as in "Scan 2" and "tea_b"


class Trace(NamedTuple):
    """One column of a file."""

    heading: str  # or ""
    values: np.ndarray
    number: int  # from 1

    @property
    def name(self) -> str:
        return self.heading or f"column_{self.number}"

    @property
    def runs_one_way(self) -> bool:
        steps = np.diff(self.values[~np.isnan(self.values)])
        return len(steps) > 0 and bool((steps > 0).all() or (steps < 0).all())

    @property
    def counts(self) -> bool:
        """Whether it only numbers the rows."""
        return self.values[0] in (0, 1) and bool((np.diff(self.values) == 1).all())

    @property
    def names_axis(self) -> bool:
        return axis_meaning(self.heading).rank < len(AXES) and not self.names_values

    @property
    def names_values(self) -> bool:
        return ordinate_meaning(self.heading).rank < len(ORDINATES)


class Curve(NamedTuple):
    x: Trace
    y: Trace
    title: str = ""  # of its block, if the file has several
    picked: bool = False  # among others, so that its heading is no mere name of the sample

    @property
    def name(self) -> str:
        return f"{self.title} {self.y.heading}".strip() or self.y.name

    def spectrum(self, names: dict[str, str], stated: Headings) -> Spectrum:
        """Make a spectrum. The units `stated` among the file's settings stand in for headings."""
        x, y = self.x.values, self.y.values
        rows = ~(np.isnan(x) & np.isnan(y))  # below the end of a short pair
        axis = self.x.heading if self.x.names_axis else stated.axis
        telling = ordinate_meaning(self.name).units or (self.picked and not stated.ordinate)
        headings = Headings(axis, self.name if telling else stated.ordinate)
        return Spectrum(x[rows], y[rows], names, headings=headings)


def curves_of(traces: list[Trace], log: Log, title: str = "") -> list[Curve]:
    """Choose the axis, and pair it with each column that is no other axis."""
    wanted = expected(log)

    def rank(one: Trace) -> tuple[bool, bool, int, bool]:
        own = axis_meaning(one.heading).rank if one.names_axis else len(AXES)
        other = bool(conflict_of(Headings(one.heading), wanted))
        return not one.runs_one_way, other and len(traces) > 2, own, len(traces) > 2 and one.counts

    x = min(traces, key=rank)
    rest = [one for one in traces if one is not x]
    values = [one for one in rest if not (one.counts or (one.names_axis and one.runs_one_way))]
    return [Curve(x, y, title) for y in values or rest]


def chosen_curves(curves: list[Curve], log: Log) -> list[Curve]:
    """Choose the one result among a file's curves, or all that are samples or repeats."""
    if log.options.ordinate is not None:
        return _stated(curves, log)
    if len(curves) == 1:
        return curves
    wanted = expected(log)

    def rank(one: Curve) -> tuple[bool, bool, bool, int, bool]:
        other = bool(conflict_of(Headings("", one.name), wanted))
        flat = np.nanmin(one.y.values) == np.nanmax(one.y.values)
        aside = bool(AUXILIARY.match(unaccented(one.name)))
        return one.name != wanted.ordinate, aside, other, ordinate_meaning(one.name).rank, flat

    best = min(curves, key=rank)
    results = [one for one in curves if (one.y.heading or one.title) and not rank(one)[1]]
    results = [one for one in results if not _MEAN.fullmatch(one.name)]
    # A single letter may name a sample, as A does beside B and C.
    named = best.name == wanted.ordinate or (ordinate_meaning(best.name).units and best.name[1:])
    if not named and _ends_in_ratio(curves):
        return curves[-1:]
    if not named and sum(not one.y.names_values for one in results) >= LEAST_SAMPLES:
        return results
    repeats = [one for one in results if _NUMBER.sub("", one.name) == _NUMBER.sub("", best.name)]
    return repeats if len(repeats) > 1 else [best]


def _ends_in_ratio(curves: list[Curve]) -> bool:
    """Tell whether the last is (sample - dark) / (reference - dark), in % or as an absorbance."""
    *parts, last = (one.y.values for one in curves)
    if len(parts) > MOST_PARTS or any(one.x is not curves[0].x for one in curves):
        return False
    with np.errstate(all="ignore"):
        for sample, reference, dark in permutations([*parts, np.zeros_like(last)], 3):
            ratio = (sample - dark) / (reference - dark)
            for result in (ratio, 100 * ratio, -np.log10(ratio)):
                if np.mean(np.abs(result - last) < 0.01 * np.nanstd(last)) > 0.8:
                    return True
    return False


def _stated(curves: list[Curve], log: Log) -> list[Curve]:
    if (wanted := log.options.ordinate or "").isdecimal() and not curves[0].title:
        named = [one for one in curves if wanted == one.y.heading]
        if found := named or [one for one in curves if one.y.number == int(wanted)]:
            return found
    names = [[one.name, unit_in(one.name).quantity, str(one.y.number)] for one in curves]
    return [curves[at] for at in stated_ordinate(names, log)]


def tell_choice(chosen: list[Curve], curves: list[Curve], log: Log) -> None:
    """Record which curves were read, and tell the user if others were passed over unasked."""
    names = dict.fromkeys(one.name for one in chosen)
    others = dict.fromkeys(one.name for one in curves if one.name not in names)
    split = len(names) > 1 and len({id(one.x) for one in chosen}) == 1
    outcome = f"read {listing(names)} against {chosen[0].x.name!r}{', each as a sample' * split}"
    outcome += f", and not {listing(others)}" if others else ""
    unasked = log.options.ordinate is None and expected(log).ordinate not in names
    notice = bool(others or split) and unasked
    log.decide("spectrum", outcome, notice, ordinate=...)
