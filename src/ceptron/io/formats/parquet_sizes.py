"""How far a Parquet file expands, which polars does not tell.

Its footer and the headers of its pages are in Thrift's compact protocol. Fields are known by their
numbers in parquet.thrift.
"""

import io
from pathlib import Path
from typing import Any, BinaryIO

CELL_BYTES = 2  # as in the tersest text; Parquet itself gives a run of equal cells next to none
ROW_GROUPS, COLUMNS, N_ROWS, METADATA = 4, 1, 3, 3
STORED, DATA_START, DICTIONARY_START = 7, 9, 11
PAGE_SIZE, PAGE_STORED, PAGE_KINDS, N_VALUES = 2, 3, (5, 7, 8), 1
TRUE, FALSE, BYTE, DOUBLE, BINARY, LIST, STRUCT = 1, 2, 3, 7, 8, 9, 12
INTEGERS = (4, 5, 6)


def row_group_sizes(content: Path | bytes) -> list[int]:
    """Measure the bytes that each row group expands to."""
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
        end = file.seek(-8, io.SEEK_END)
        length = int.from_bytes(file.read(4), "little")
        if file.read() != b"PAR1" or length > end:
            raise ValueError("its end is missing")
        file.seek(end - length)
        footer = _value(io.BytesIO(file.read(length)), STRUCT)
        return [
            sum(_column_size(file, one[METADATA], group[N_ROWS]) for one in group[COLUMNS])
            for group in footer[ROW_GROUPS]
        ]


def _column_size(file: BinaryIO, column: dict[int, Any], n_rows: int) -> int:
    """Add up its pages, since polars allocates whatever they claim, and aborts if it cannot."""
    start = file.seek(min(column.get(DICTIONARY_START) or column[DATA_START], column[DATA_START]))
    size = 0
    while n_rows and file.tell() < start + column[STORED]:
        page = _value(file, STRUCT)
        n_values = sum(page[kind][N_VALUES] for kind in PAGE_KINDS if kind in page)
        if min(n_values, page[PAGE_STORED], page[PAGE_SIZE]) < 0:
            raise ValueError("it is damaged")
        size += max(page[PAGE_SIZE], CELL_BYTES * n_values)
        file.seek(page[PAGE_STORED], io.SEEK_CUR)
    return max(size, CELL_BYTES * n_rows)


def _value(file: BinaryIO, kind: int) -> Any:
    if kind in INTEGERS:
        number = _unsigned(file)
        return (number >> 1) ^ -(number & 1)
    if kind == STRUCT:
        fields, field = {}, 0
        while header := file.read(1)[0]:
            field = field + (header >> 4) if header >> 4 else _value(file, INTEGERS[0])
            fields[field] = header & 15 in (TRUE, FALSE) or _value(file, header & 15)
        return fields
    if kind == LIST:
        length, item = divmod(file.read(1)[0], 16)
        return [_value(file, item) for _ in range(_unsigned(file) if length == 15 else length)]
    if kind == BINARY:
        return file.read(_unsigned(file))
    return file.read({TRUE: 1, FALSE: 1, BYTE: 1, DOUBLE: 8}[kind])[0]


def _unsigned(file: BinaryIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = file.read(1)[0]
        number |= (byte & 127) << shift
        if byte < 128:
            break
    return number
