"""The sizes past which ceptron refuses at once, before it allocates anything large."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise

from ceptron.base.errors import CeptronError

COLUMNS = 200_000
CELLS = 100_000_000  # that a sparse or terse file is filled out to; as floats they take 800 MB
SHEET_CELLS = 30_000_000  # each is a Python string at first, of about 100 bytes
LINE_BYTES = 10_000_000  # 50 for each of the most columns; also of a workbook's cell
HELD_BYTES = 2_000_000_000  # unpacked or piped, and read whole, which takes several times as much
# Measurements shrink about 4 times, and a table of nearly all zeros 100 times. One row that is
# repeated shrinks 400 times or more. Up to so many bytes, anything will do.
EXPANSION, FREE_BYTES = 200, 500_000_000
CLASSES = 10_000
CATEGORIES = 1_000_000  # in one column
WEIGHTS = 100_000_000  # in one network
SECOND_ORDER_WEIGHTS = 5_000  # three float64 matrices of W x W then take 600 MB
LAYERS = 1_000
NETWORKS = 1_000  # members of an ensemble, or random starts
TARGET = 1e150  # in size, so that a squared error fits float64
HEADER_BYTES = 100_000_000  # of a model file; safetensors reads no more

SOFT_LIMIT = 1e15  # where a soft clip is flat, and its square still fits float32

_stricter = ContextVar[tuple[int, str] | None]("stricter", default=None)


def enforce(amount: int, limit: int, what: str, remedy: str) -> None:
    if amount > limit:
        raise CeptronError(f"{amount:,} {what} is past the limit of {limit:,}. {remedy}")


def enforce_table(n_rows: int, width: int, remedy: str) -> None:
    """Before a table is filled out from a file that need not list every cell."""
    enforce(width, COLUMNS, "columns", remedy)
    enforce(n_rows * width, CELLS, "cells", remedy)


@contextmanager
def unpacking_at_most(size: int, remedy: str) -> Iterator[None]:
    """A lower limit meanwhile, for a process that must outlive any file."""
    token = _stricter.set((size, remedy))
    try:
        yield
    finally:
        _stricter.reset(token)


def enforce_unpacked(size: int, packed: int, held: bool = True) -> None:
    """On content of at least `size` bytes, from `packed` ones. It may be `held` in memory whole."""
    if (stricter := _stricter.get()) and size > stricter[0]:
        raise CeptronError(f"It expands to more than {stricter[0] // 10**6} MB. {stricter[1]}")
    if size > max(FREE_BYTES, EXPANSION * packed):
        raise CeptronError(
            f"It expands to more than {FREE_BYTES // 10**6} MB and {EXPANSION} times its own size, "
            "which is past the limit. If it is sound, unpack it or save it as plain CSV."
        )
    if held and size > HELD_BYTES:
        raise CeptronError(
            f"It comes to more than {HELD_BYTES // 10**9} GB, which is past the limit for what is "
            "unpacked or piped and read whole. Save it as a plain CSV file, or use fewer rows."
        )


def count_parameters(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * units for inputs, units in pairwise(sizes))
