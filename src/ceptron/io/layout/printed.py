"""Lines as a board prints them and a serial monitor keeps them. Files and streams share this."""

import re
from typing import NamedTuple

from ceptron.data.units import is_unit

_TIME = r"(?:[\d./-]{8,10}[ T])?\d\d?:\d\d:\d\d(?:[.,:]\d+)?"
# A time is no column if commas or labels, and not spaces, part what follows it.
_OWN_SEPARATOR = r"-?[\d.]+, ?-?[\d.]+,|-?\d+\.\d+, ?-?\d|>?[^\W\d][\w ]*[:=,]|[-=*]{3}"
# What a monitor or a logging library puts before the line itself.
PREFIXES = (
    rf"{_TIME} ?-?> ?",  # Arduino's and PlatformIO's monitors
    rf"\[(?:\w{{3}} \w{{3}} [ \d]\d )?{_TIME}(?: \d{{4}})?\] ",  # Tera Term, minicom and others
    r"\[ *\d+\.\d+(?: \d+\.\d+)?\] ",  # the seconds since the start
    r"[IWEDV] \(\d+\) [\w.-]+: ",  # ESP-IDF
    rf"{_TIME}[ \t]+(?![A-Z]{{2,4}},|.*\t)(?={_OWN_SEPARATOR})",  # a bare time, but for its zone
)
_PREFIX = re.compile(f"(?:{'|'.join(PREFIXES)})+")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# As in gas1:512 for Arduino's plotter, "Gas 1 = 512 ppm", or a record of JSON.
_VALUE = r"(?:[-+]?\d+,(?=\d++(?![.,]\d)))?[^\s,;|}]*"  # with one decimal comma at most
_PAIR = re.compile(rf'([^\W\d][^:=,;|\t"]{{0,80}})"?\s*[:=]\s*(?:"([^"]*)"|({_VALUE}))')
_NEXT_WORD = re.compile(r" ([^\s,;|:=]+)(?=[\s,;|]|$)(?!\s*[:=])")
_AMOUNT = re.compile(r"([-+]?[\d.,]*\d(?:[eE][-+]?\d+)?)(\D.*)")


class Labelled(NamedTuple):
    """A value that a line names itself."""

    name: str
    value: str
    unit: str = ""


def without_prefix(line: str) -> str:
    """Take off all that a monitor has added to a line."""
    line = _COLOUR.sub("", line) if "\x1b" in line else line
    return line[found.end() :] if (found := _PREFIX.match(line)) else line


def labelled_values(line: str) -> list[Labelled]:
    """Find the names in a line, each with its value and any unit."""
    values, end = [], 0
    while (":" in line or "=" in line) and (pair := _PAIR.search(line, end)):
        value, unit, end = pair[2] or pair[3] or "", "", pair.end()
        if (joined := _AMOUNT.fullmatch(value)) and is_unit(joined[2]):
            value, unit = joined.groups()
        elif value[-1:].isdigit() and (word := _NEXT_WORD.match(line, end)) and is_unit(word[1]):
            unit, end = word[1], word.end()
        values.append(Labelled(pair[1].strip(), value, unit))
    return values
