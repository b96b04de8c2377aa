"""What the headings of a spectrum say of its axis and of its ordinate, in any program's words."""

import re
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from ceptron.base.errors import CeptronError

# Each pattern, with all that it may mean. The first that is found in a heading counts, and of
# several columns the one with the earliest pattern is read.
AXES = (
    (r"raman|shift.*cm", ["cm-1"]),
    (r"(?<![a-z])nm(?![a-z])|nanomet", ["nm"]),
    (r"(?<![a-z])[uµμ]m(?![a-z])|micromet|micron", ["µm"]),
    (r"cm\W{0,3}([-−_]1|¹)|1/cm|wave.?n(um|o)|wellenzahl|(?<![a-z])wn(?![a-z])", ["cm-1"]),
    (r"wave.?l|wellenl|d.ond[ae]|波[长長]|волны|lambda|λ|(?<![a-z])wv?l(?![a-z])", ["nm", "µm"]),
    (r"^\W*wave$", ["nm", "µm", "cm-1"]),
    *(
        (rf"(?<![a-z]){unit}(?![a-z])", [unit])
        for unit in ("keV", "eV", "ppm", "Hz", "kHz", "MHz", "GHz", "THz", "m/z")
    ),
    (r"2.?(theta|θ)", ["2θ"]),
    (r"pixel", ["pixels"]),
)
FRACTION = " (as a fraction)"  # added to a heading that does not say so itself
ORDINATES = (
    (
        r"(?<![a-z])abs(?![a-z])|absor[bp]|optical.dens|extin[ck]t|吸光|поглощ|log\S*.?1/[rt]|^(a|od)$",
        ["A"],
    ),
    (r"kubelka|^k-?m$|f\(r\)", ["Kubelka-Munk"]),
    *(
        entry
        for words, letter in (
            (r"refle[ckx]|反射|отраж", "R"),
            (r"transm|透[过過射]|пропуск|^%\s*tr\b", "T"),
        )
        for either in [rf"({words}|^%?\s*{letter}\s*(\W+|{re.escape(FRACTION)})?$)"]
        for entry in (
            (rf"^(?=.*%)(?=.*{either})", [f"%{letter}"]),
            (rf"^(?=.*fraction)(?=.*{either})", [letter]),
            (either, [f"%{letter}", letter]),
        )
    ),
    (r"corrected|subtracted|processed", []),
    (r"counts?\W*(/|per)\W*s|(?<![a-z])cps", ["counts/s"]),
    (r"count", ["counts"]),
    (r"intensi[td]|[强強]度|irradiance|emission|arbitrary|single.channel", ["counts", "counts/s"]),
    (r"signal|^(sample|raw|scope|value|data|y)\b(?!\W*\d)", []),
)


class Headings(NamedTuple):
    """What a file calls the axis of a spectrum and its values, or "" where it does not say."""

    axis: str = ""
    ordinate: str = ""


class Meaning(NamedTuple):
    rank: int  # the position of its pattern, or their number if it has none
    units: list[str]  # that it may be in; none if it does not tell


@lru_cache(maxsize=1024)
def axis_meaning(heading: str) -> Meaning:
    return _meaning(heading, AXES)


@lru_cache(maxsize=1024)
def ordinate_meaning(heading: str) -> Meaning:
    return _meaning(heading, ORDINATES)


def unaccented(heading: str) -> str:
    """Take the accents off, so that one pattern serves "Référence" and "Reference"."""
    return re.sub("[\u0300-\u036f]", "", normalize("NFD", heading))


def _meaning(heading: str, patterns: tuple[tuple[str, list[str]], ...]) -> Meaning:
    for rank, (pattern, units) in enumerate(patterns):
        if re.search(pattern, unaccented(heading[:200]), re.IGNORECASE):
            return Meaning(rank, units)
    return Meaning(len(patterns), [])


def conflict_of(one: Headings, other: Headings) -> tuple[str, str] | None:
    """Find two headings that cannot mean the same, if there are any."""
    for meaning, own, theirs in zip((axis_meaning, ordinate_meaning), one, other, strict=True):
        units = meaning(own).units, meaning(theirs).units
        if all(units) and set(units[0]).isdisjoint(units[1]):
            return own, theirs
    return None


def check_headings(given: Headings, trained: Headings) -> None:
    """Refuse spectra that state another axis or ordinate than those of training."""
    if found := conflict_of(given, trained):
        raise CeptronError(
            f"The spectra are in {found[0]!r}, but the model was trained on {found[1]!r}. Export "
            "them as in training.",
            code="other unit",
            unit=found[0],
            trained_unit=found[1],
        )
