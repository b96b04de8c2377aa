"""Lines as a board prints them and a serial monitor keeps them. Files and streams share this."""

import re
from collections import Counter
from typing import NamedTuple

from ceptron.data.units import is_unit

_TIME = r"(?:[\d./-]{8,10}[ T])?\d\d?:\d\d:\d\d(?:[.,:]\d+)?"
# A time is no column if commas or labels, and not spaces, part what follows it.
_OWN_SEPARATOR = r"-?[\d.]+, ?-?[\d.]+,|-?\d+\.\d+, ?-?\d|>?[^\W\d][\w ]*[:=,]|[-=*]{3}"
# What a monitor or a logging library puts before the line itself.
PREFIXES = (
    rf"{_TIME}(?<=\.\d{{3}}) ?-?> ?",  # Arduino's and PlatformIO's monitors
    rf"{_TIME} ?-?>(?! ?{_TIME}) ?",  # but not a stretch of time
    rf"\[(?:\w{{3}} \w{{3}} [ \d]\d )?{_TIME}(?: \d{{4}})?\] ",  # Tera Term, minicom and others
    r"\[ *\d+\.\d+(?: \d+\.\d+)?\] ",  # the seconds since the start
    r"[IWEDV] \(\d+\) [\w.-]+: ",  # ESP-IDF
    r"\[[\d:.,]+\] <\w{3}> [\w.-]+: ",  # Zephyr
    rf"{_TIME}[ \t]+(?![A-Z]{{2,4}},|.*\t)(?={_OWN_SEPARATOR})",  # a bare time, but for its zone
)
_PREFIX = re.compile(f"(?:{'|'.join(PREFIXES)})+")
_TUPLE = re.compile(r"\(([-+\d.e]+(?:, ?[-+\d.e]+)+),?\)(\s*)")  # as Python prints it
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# As in gas1:512 for Arduino's plotter, "Gas 1 = 512 ppm", or a record of JSON.
_VALUE = r"(?:[-+]?\d+,(?=\d++(?![.,]\d)))?[^\s,;|}]*"  # with one decimal comma at most
_PAIR = re.compile(rf'([^\W\d][^:=,;|\t"]{{0,80}})"?\s*[:=]\s*(?:"([^"]*)"|({_VALUE}))')
_NEXT_WORD = re.compile(r" ([^\s,;|:=]+)(?=[\s,;|]|$)(?!\s*[:=])")
_AMOUNT = re.compile(r"([-+]?[\d.,]*\d(?:[eE][-+]?\d+)?)(\D.*)")

_FIRST = re.compile(r"([-+]?[\d.]+)[\s,;]+(?=[^\W\d])")  # a number of no name, such as a clock
_LAST = re.compile(r"[,;\t] *([^\W\d][\w -]*)")  # a word of no name, such as a class
_AXIS = re.compile(r"(.+ )[XYZxyz]")  # as in "Gyro X: 1, Y: 2"


class Labelled(NamedTuple):
    """A value that a line names itself."""

    name: str
    value: str
    unit: str = ""


def without_prefix(line: str) -> str:
    """Take off all that a monitor has added to a line."""
    line = _COLOUR.sub("", line) if "\x1b" in line else line
    line = line[found.end() :] if (found := _PREFIX.match(line)) else line
    return found[1] + found[2] if (found := _TUPLE.fullmatch(line)) else line


def labelled_values(line: str) -> list[Labelled]:
    """Find the names in a line, each with its value and any unit. No two are the same."""
    values, end = list[Labelled](), 0
    while (":" in line or "=" in line) and (pair := _PAIR.search(line, end)):
        name, value, unit, end = pair[1].strip(), pair[2] or pair[3] or "", "", pair.end()
        if name.lower() in ("y", "z") and values and (axis := _AXIS.fullmatch(values[-1].name)):
            name = axis[1] + name
        if amount := _amount(value):
            value, unit = amount
        elif value[-1:].isdigit() and (word := _NEXT_WORD.match(line, end)) and is_unit(word[1]):
            unit, end = word[1], word.end()
        values.append(Labelled(name, value, unit))
        if unit and (word := _NEXT_WORD.match(line, end)) and (amount := _amount(word[1])):
            values.append(Labelled(name, *amount))  # as in "21°C 70°F"
            end = word.end()
    if len(values) > 1 and (first := _FIRST.match(line)):
        values.insert(0, Labelled("column_1", first[1]))
    if len(values) > 1 and (last := _LAST.fullmatch(line.rstrip(), end)):
        values.append(Labelled(f"column_{len(values) + 1}", last[1]))
    times = Counter[str]()
    for at, one in enumerate(values):
        times[one.name] += 1
        if times[one.name] > 1:
            values[at] = one._replace(name=f"{one.name}_{times[one.name]}")
    return values


def _amount(word: str) -> tuple[str, str] | None:
    found = _AMOUNT.fullmatch(word)
    return (found[1], found[2]) if found and is_unit(found[2]) else None
