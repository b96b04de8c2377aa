"""JSON: a list of records, a record on each line, or the layouts that pandas writes."""

import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from ceptron.base import limits
from ceptron.base.errors import CeptronError
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.formats.payload import Payload, find_payload
from ceptron.io.names import with_units
from ceptron.io.source import Source, lines_of, parsing

_ASIDE = re.compile(r"(?m)^[ \t]*(//|```).*")  # a comment, or the fence of a pasted block
UNEVEN = "Give all records the same keys, or save it as CSV."
NO_TABLE = (
    "It is JSON, but not clearly a table. Save it as a list of records, one for each row "
    '(in pandas, to_json(orient="records")).'
)


class Json(TableFile):
    options = ("encoding", "transpose", "ordinate")
    typed = False  # it has no dates, and often spells numbers as text

    @staticmethod
    def recognises(source: Source) -> bool:
        return bool(re.match(r'\s*(\[\s*[\[{]|\{\s*")', _ASIDE.sub("", source.head.text[:4096])))

    def read(self, verbatim: bool = False) -> Piece:
        with parsing("JSON"):
            content = _parsed(self.source.text(long_lines=True))
            given, units = self._payload(content) or (_records(content), {})
            records = [dict(_flat("", one)) for one in given]
            limits.enforce_table(len(records), len(set().union(*records)), UNEVEN)
            cells = pl.DataFrame(records, infer_schema_length=None, strict=False)
        stated = [units.get(name, "") for name in cells.columns]
        cells.columns = with_units(cells.columns, stated, self.log)
        return Piece(cells)

    def _payload(self, content: Any) -> Payload | None:
        """Find readings, unless it is a table as pandas writes one, or one row for the model."""
        if not isinstance(content, dict) or {"columns", "data"} <= content.keys():
            return None
        if all(isinstance(one, list) and _is_flat(one) for one in content.values()):
            return None
        payload, inputs = find_payload(content), set(self.log.inputs)
        as_one_row = payload and any(name in inputs for name, _ in _flat("", content))
        return None if as_one_row else payload


def _is_flat(cells: list[Any]) -> bool:
    return not any(isinstance(cell, list | dict) for cell in cells[:1])


def _parsed(text: str) -> Any:
    """Parse one value, or one on each line. Unlike polars, Python takes the NaN that it writes."""
    content, end = json.JSONDecoder().raw_decode(text := _ASIDE.sub("", text).strip())
    if end == len(text):
        return content
    return [json.loads(line) for line in lines_of(text) if line.strip()]


def _records(content: Any) -> list[dict[str, Any]]:
    if isinstance(content, list):
        if all(isinstance(row, dict) for row in content):
            return content
        if not all(isinstance(row, list) for row in content):
            raise CeptronError(NO_TABLE)
        named = len(content) > 1 and all(isinstance(cell, str) for cell in content[0])
        names = content[0] if named else [f"column_{at + 1}" for at in range(len(content[0]))]
        return _records({"columns": names, "data": content[named:]})
    if {"columns", "data"} <= content.keys():
        names = list(map(str, content["columns"]))
        if len(set(names)) < len(names):
            raise CeptronError("Two of its columns have the same name. Rename one.")
        return [dict(zip(names, row, strict=True)) for row in content["data"]]

    parts = list(content.values())
    tables = [one for one in parts if isinstance(one, list) and one and isinstance(one[0], dict)]
    if len(tables) == 1:
        return _records(tables[0])
    if not tables and all(isinstance(part, list) for part in parts):
        return [dict(zip(content, row, strict=True)) for row in zip(*parts, strict=True)]
    if not tables and not all(isinstance(part, dict) for part in parts):
        return [content]
    # Objects within objects: row numbers, as pandas has them, tell which are the rows.
    if not tables and all(key.isdecimal() for key in parts[0]):
        keys = dict.fromkeys(key for part in parts for key in part)
        limits.enforce_table(len(keys), len(parts), UNEVEN)
        return [{name: part.get(key) for name, part in content.items()} for key in keys]
    if not tables and all(key.isdecimal() for key in content):
        return parts
    raise CeptronError(NO_TABLE)


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield a column for each value within: "gas.ppm", or "sensors_1" for the first of a list."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flat(f"{name}.{key}" if name else key, item)
    elif isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from _flat(f"{name}_{number}", item)
    else:
        yield name, value
