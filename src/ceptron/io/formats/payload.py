"""One recording or spectrum as JSON: lists of values, among whatever else describes them.

Edge Impulse's acquisition format is one such, with its `sensors`, `values` and `interval_ms`.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ceptron.data.recordings.clock import NAMES_TIME
from ceptron.data.units import bare

LEAST_READINGS = 8  # a shorter list is several sensors of one record
CLOCK = "timestamp"  # as Edge Impulse calls it in CSV, where it is in milliseconds too
_INTERVAL = re.compile(r"(?i)(sampl\w*?)?(interval|period|dt)_?ms")
_RATE = re.compile(r"(?i)sampl\w*?(rate|freq[a-z]*)(_?hz)?|(rate|freq[a-z]*)_?hz|fs|hz")
_LABEL = re.compile(r"(?i)label|class|gesture|activity|target")

Record = dict[str, Any]


class Payload(NamedTuple):
    records: list[Record]  # one for each reading
    units: dict[str, str]


def find_payload(content: Any) -> Payload | None:
    """Find the one object within some JSON that holds readings."""
    objects = list(_objects(content))
    found = [own for one in objects if (own := _matrix(one) or _columns(one) or _records(one))]
    if len(found) != 1:
        return None
    records, units = found[0]
    settings = {key: value for one in objects for key, value in one.items()}
    intervals = [
        value if _INTERVAL.fullmatch(key) else 1000 / value
        for key, value in settings.items()
        if _is_number(value) and value > 0 and (_INTERVAL.fullmatch(key) or _RATE.fullmatch(key))
    ]
    labels = {
        key: value
        for key, value in settings.items()
        if _LABEL.fullmatch(key) and isinstance(value, str | int | float)
    }
    if intervals and not any(map(NAMES_TIME.fullmatch, records[0])):
        records = [{CLOCK: at * intervals[0]} | one for at, one in enumerate(records)]
        units = {CLOCK: "ms"} | units
    return Payload([one | labels for one in records], units)


def _objects(content: Any) -> Iterator[Record]:
    if isinstance(content, dict):
        yield content
        for value in content.values():
            yield from _objects(value)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _is_series(value: Any, least: int = LEAST_READINGS) -> bool:
    numbers = isinstance(value, list) and all(one is None or _is_number(one) for one in value)
    return numbers and len(value) >= least


def _matrix(part: Record) -> Payload | None:
    """Read a list with a row for each reading, by a list of the sensors if one lies beside it."""
    lists = [value for value in part.values() if isinstance(value, list) and value]
    described = [own for own in map(_sensors, lists) if own]
    tables = [own for own in lists if all(_is_series(row, 1) for row in own)]
    if not tables and "sensors" in part and list(map(len, described)) == [1]:  # its list is flat
        tables = [[[value] for value in own] for own in lists if _is_series(own, 2)]
    if len(tables) != 1 or len({len(row) for row in tables[0]}) > 1:
        return None
    [rows], width = tables, len(tables[0][0])
    units = next((own for own in described if len(own) == width), None)
    if units is None and len(rows) < LEAST_READINGS:
        return None
    units = units or {f"column_{at + 1}": "" for at in range(width)}
    return Payload([dict(zip(units, row, strict=True)) for row in rows], units)


def _sensors(items: list[Any]) -> dict[str, str]:
    """Read a list of names, or of objects with a name and a unit. Any other list has none."""
    if all(isinstance(one, str) for one in items):
        return dict.fromkeys(items, "")
    if not all(isinstance(one, dict) and "name" in one for one in items):
        return {}
    return {str(one["name"]): bare(str(one.get("units") or one.get("unit") or "")) for one in items}


def _columns(part: Record) -> Payload | None:
    """Read a list of one length for each sensor, or for an axis and its values."""
    columns = {key: value for key, value in part.items() if _is_series(value)}
    if len(columns) < 2 or len({len(one) for one in columns.values()}) > 1:
        return None
    rows = zip(*columns.values(), strict=True)
    return Payload([dict(zip(columns, row, strict=True)) for row in rows], {})


def _records(part: Record) -> Payload | None:
    """Read a record for each reading."""
    lists = [own for own in part.values() if isinstance(own, list) and len(own) >= LEAST_READINGS]
    tables = [own for own in lists if all(isinstance(one, dict) for one in own)]
    return Payload(tables[0], {}) if len(tables) == 1 else None
