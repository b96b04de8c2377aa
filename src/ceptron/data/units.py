"""Units as people write them, in a column's name or below it, and whether two are the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from ceptron.base.errors import CeptronError
from ceptron.data.spelling import loosely, rivals

# Each symbol, with the other ways to write it. Those may be in any case, and in the plural.
METRIC = {  # these take a prefix
    "m": "met(er|re)",
    "g": "gram(me)?",
    "s": "sec(ond)?",
    "L": "l|lit(er|re)",
    "mol": "mole",
    "Pa": "pascal",
    "bar": "bar",
    "Hz": "hertz",
    "V": "volt",
    "A": "amp(ere)?",
    "W": "watt",
    "J": "joule",
    "N": "newton",
    "Ω": "ohm",
    "S": "siemens",
    **{one: one for one in ("eV", "Wh", "Ah", "VA", "Nm", "cal", "Bq", "Sv", "Gy")},
}
OTHERS = {
    "°C": "°?c|oc|celsius",
    "°F": "°?f|of|fahrenheit",
    "K": "°k|kelvin",
    "°": "deg(ree)?|grad",
    "min": "minute",
    "h": "h(ou)?r",
    "d": "day",
    "yr": "year",
    "in": "inch(es)?",
    "ft": "foot|feet",
    "lb": "pound",
    "oz": "ounce",
    "t": "ton(ne)?",
    "mi": "mile",
    "lx": "lux",
    "count": "count|ct",
    "%": "%|percent|pct",
    **{one: one for one in ("ppm", "ppb", "psi", "atm", "torr", "mmHg", "inHg", "rpm", "mph")},
    **{one: one for one in ("dB", "rad", "gal", "ha", "hp", "Btu", "cP", "cSt", "NTU", "bpm", "‰")},
    **dict.fromkeys(("T", "mT", "μT", "nT", "M", "mM", "μM", "nM"), ""),
}
PREFIXES = {"G": "giga", "M": "mega", "k": "kilo", "h": "hecto", "d": "deci", "c": "centi"}
PREFIXES |= {"m": "milli", "μ": "micro|u", "n": "nano", "p": "pico", "": ""}
EQUAL = {"hPa": "mbar", "mL": "cm3", "cc": "cm3", "N/mm2": "MPa", "kph": "km/h", "kmh": "km/h"}
NO_UNIT = re.compile(r"(?i)[\s_=–—/.-]*|n/?a|none|unitless|dimensionless")
MOST_NAMED = 3  # columns in one message, so that it stays short

_DEGREES = re.compile(r"(?i)(?:°|\*|\bdeg(?:rees?)?|\bgrad)[ ._]*(c|f|k)(?:elsius|ahrenheit)?\b")
_PERCENT = re.compile(r"(?i)(?:[a-z]{2,5}\W{0,2})?%[ (]*(?:[a-z]{2,4}|[a-z]/[a-z])?\)?")  # wt%, %RH
_FACTOR = re.compile(r"(/?)[ (]*(\d*[^\s\d/*·.^()-]+)\^?(-?\d)?[\s*·.)]*")
_BRACKETED = re.compile(r"(.*?\S)[\s_]*[(\[]\s*([^\[\]]+?)\s*[)\]]")
_JOINT = re.compile(r"\s+in\s+|\s*[/,]\s*|[\s_]+")
# What is too short or too common to be a unit with no brackets, as in vitamin_C and temp_min.
_DOUBTFUL = re.compile(
    r"(?i)(?!(?-i:[cmknuµμ]m|[kmuµμ]g|m[lLsVA]|[Hh]z|Pa|k[WN]|dB|ft|lb)$)[a-z]{1,2}\d?"
    r"|(min|day|year|count|grad|second|amp|mole|ton|cal|gal|rad)s?"
)
# But these quantities make it plain.
_TELLING = re.compile(
    r"(?i)(.*temp[a-z]*|t)\d*[\W_]+[cfk]|(.*time|t|duration)[\W_]+(s|h|min|us|seconds)"
    r"|.*(mass|weight)[\W_]+g|.*(length|width|height|depth|distance)[\W_]+(m|in)|.*volt.*[\W_]v"
)

Factors = frozenset[tuple[str, int]]  # symbols with their powers


class Named(NamedTuple):
    """A column's name, in its two parts."""

    quantity: str
    unit: str  # or ""


def bare(unit: str) -> str:
    """Take the brackets off a unit. What stands for no unit, such as a dash, becomes ""."""
    unit = re.sub(r"^\[(.*)\]$|^\(([^()]*)\)$", r"\1\2", unit.strip()).strip()
    return "" if NO_UNIT.fullmatch(unit) else unit


@lru_cache(maxsize=4096)
def _symbol(word: str) -> str | None:
    """Find the symbol that a word spells. Its case counts only where it could be two."""
    symbols = [*OTHERS, *(prefix + base for base in METRIC for prefix in reversed(PREFIXES))]
    if word in symbols:
        return word
    for symbol, others in OTHERS.items():
        if re.fullmatch(f"(?i)({others})s?" if len(word) > 2 else f"(?i){others}", word):
            return symbol
    for base, others in METRIC.items():
        if found := re.fullmatch(f"(?i)(.*?)({others})s?", word):
            for prefix, long in PREFIXES.items():
                if found[1] == prefix or re.fullmatch(f"(?i){long}", found[1]):
                    return prefix + base
    spellings = (word.casefold(), word.casefold().replace("u", "μ", 1)) if word[1:] else ()
    alike = [one for one in symbols if one.casefold() in spellings]
    return min(alike, key=lambda one: (one[0] == "M", one != one.lower()), default=None)


@lru_cache(maxsize=4096)
def _factors(unit: str) -> Factors | None:
    """Reduce a unit to what its spellings share, as mg/l and mg L⁻¹ do. None if it is unknown."""
    text = normalize("NFKC", bare(unit).replace("º", "°").replace("˚", "°")).replace("−", "-")
    text = re.sub(r"[ _]per[ _]", "/", _DEGREES.sub(r"°\1", text)).removeprefix("1")
    if _PERCENT.fullmatch(text):
        return frozenset({("vol%" if re.search(r"(?i)vol|v/v", text) else "%", 1)})
    text, powers, sign = EQUAL.get(text, text), Counter[str](), 1
    found = list(_FACTOR.finditer(text))
    if not found or "".join(one[0] for one in found) != text:
        return None
    for slash, word, power in (one.groups() for one in found):
        times, letters = re.split(r"(?=\D)", word, maxsplit=1)  # as in g/100g
        if not (symbol := _symbol(letters)):
            return None
        sign = -1 if slash else sign
        symbol, own = ("cm", 3) if symbol == "mL" else (symbol, 1)
        own *= sign * int(power or 1)
        powers[f"{'1/' * (own < 0)}{times}{symbol}"] += abs(own)  # so g/g does not cancel
    return frozenset(powers.items())


def is_unit(text: str) -> bool:
    """Tell whether some text is a unit that is known here."""
    return len(text) < 40 and not text.isdigit() and _factors(text) is not None


def are_one_unit(one: str, other: str) -> bool:
    """Tell whether two spellings mean one unit. Unknown ones may differ in case and spaces."""
    if is_unit(one) and is_unit(other):
        return _factors(one) == _factors(other)
    first, second = (re.sub(r"[\s._]", "", normalize("NFKC", bare(own))) for own in (one, other))
    return first.casefold() == second.casefold()


def unit_in(name: str) -> Named:
    """Part a name such as "temp (°C)", "mass_kg" or "t / s" from its unit, if it has one."""
    if found := _BRACKETED.fullmatch(name):
        return Named(*found.groups()) if is_unit(found[2]) else Named(name, "")
    for joint in _JOINT.finditer(name[:100], 1):
        unit = name[joint.end() :]
        if (not _DOUBTFUL.fullmatch(unit) or _TELLING.fullmatch(name)) and is_unit(unit):
            return Named(name[: joint.start()], unit)
    return Named(name, "")


def unit_of_values(name: str) -> str:
    """Find the unit in a name, unless it is a position's or a condition's, as in "Abs 450 nm"."""
    quantity, unit = unit_in(name)
    apart = re.search(r"[\s_][\d.]+$", quantity) and name.endswith(unit)
    return "" if apart or re.search(r"^[\d.]+$|\d{3}$", quantity) or unit[:2].isdigit() else unit


class Namesake(NamedTuple):
    """A model's column and a given one that hold the same quantity, with their units."""

    trained: str
    given: str
    trained_unit: str
    unit: str

    @property
    def agrees(self) -> bool:
        return are_one_unit(self.trained_unit, self.unit)


def namesakes(
    trained: Mapping[str, str], given: Mapping[str, str], taken: Container[str] = ()
) -> Iterator[Namesake]:
    """Pair columns by their quantities. Each name comes with any unit that stood beside it.

    The names that are `taken` are those of other columns in training.
    """

    free = defaultdict(list)
    for name in given:
        if name not in trained and name not in taken:
            free[loosely(unit_in(name).quantity)].append(name)
    for name, stated in trained.items():
        quantity, unit = unit_in(name)
        found = [
            Namesake(name, own, stated or unit, given[own] or unit_in(own).unit)
            for own in ([name] if name in given else free[loosely(quantity)])
            if unit_in(own).quantity not in rivals(quantity)
        ]
        if found and (stated or unit):
            yield max(found, key=lambda one: (one.agrees, not one.unit))


def check_units(
    trained: Mapping[str, str], given: Mapping[str, str], taken: Container[str] = ()
) -> None:
    """Refuse columns that state another unit than they did in training."""
    refuse_others(namesakes(trained, given, taken))


def refuse_others(pairs: Iterable[Namesake]) -> None:
    """Refuse pairs of columns that both state a unit, and not the same."""
    others = [one for one in pairs if one.unit and one.trained_unit and not one.agrees]
    for first in others[:1]:
        faults = (
            f"{one.given!r} is in {one.unit}, but the model has {one.trained!r} in "
            f"{one.trained_unit}."
            for one in others[:MOST_NAMED]
        )
        raise CeptronError(
            f"{' '.join(faults)} Convert the values to the model's unit, and state that.",
            code="other unit",
            column=first.given,
            unit=first.unit,
            trained_unit=first.trained_unit,
        )
