"""The sizes past which ceptron refuses at once, before it allocates anything large."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise

from ceptron.base.errors import CeptronError
from ceptron.base.remedies import Remedy, escaped

COLUMNS = 200_000  # of a table; each has a name, a type and statistics of its own
CELLS = 100_000_000  # that a sparse or terse file is filled out to; as floats they take 800 MB
SHEET_CELLS = 30_000_000  # each is a Python string at first, of about 100 bytes
LINE_BYTES = 10_000_000  # 50 for each of the most columns; also of a workbook's cell
HELD_BYTES = 2_000_000_000  # unpacked or piped, and read whole, which takes several times as much
# Measurements shrink about 4 times, and a table of nearly all zeros 100 times. One row that is
# repeated shrinks 400 times or more. Up to so many bytes, anything will do.
EXPANSION, FREE_BYTES = 200, 500_000_000
CLASSES = 10_000  # each is an output unit; more are likely to be numbers or names
CATEGORIES = 1_000_000  # in one column; each is held as a Python string
WEIGHTS = 100_000_000  # in one network; with their gradient and two moments they take 1.6 GB
SECOND_ORDER_WEIGHTS = 5_000  # three float64 matrices of W x W then take 600 MB
LAYERS = 1_000  # in one network; it only catches a mistyped setting
NETWORKS = 1_000  # members of an ensemble, or random starts; likewise
TARGET = 1e150  # in size, so that a squared error fits float64
HEADER_BYTES = 100_000_000  # of a model file; safetensors reads no more

SOFT_LIMIT = 1e15  # where a soft clip is flat, and its square still fits float32

_stricter = ContextVar[tuple[int, str] | None]("stricter", default=None)


def enforce(amount: int, limit: int, what: str, remedy: str | Remedy) -> None:
    """Refuse an `amount` of `what` that is past its limit."""
    if amount > limit:
        raise _refusal(f"{amount:,} {what} is past the limit of {limit:,}.", remedy, amount, limit)


def enforce_table(n_rows: int, width: int, remedy: str | Remedy) -> None:
    """Refuse to fill out too large a table from a file that need not list every cell."""
    enforce(width, COLUMNS, "columns", remedy)
    enforce(n_rows * width, CELLS, "cells", remedy)


@contextmanager
def unpacking_at_most(size: int, remedy: str) -> Iterator[None]:
    """Lower the limit on unpacked bytes within the block, for a process that must not die."""
    token = _stricter.set((size, remedy))
    try:
        yield
    finally:
        _stricter.reset(token)


def enforce_unpacked(size: int, packed: int, held: bool = True) -> None:
    """Refuse `packed` bytes that expand to too great a `size`, or too great to be `held` whole."""
    if (stricter := _stricter.get()) and size > stricter[0]:
        limit, remedy = stricter
        raise _refusal(f"It expands to more than {limit // 10**6} MB.", remedy, size, limit)
    if size > (limit := max(FREE_BYTES, EXPANSION * packed)):
        text = (
            f"It expands to more than {FREE_BYTES // 10**6} MB and {EXPANSION} times its own size, "
            "which is past the limit."
        )
        raise _refusal(text, "If it is sound, unpack it or save it as plain CSV.", size, limit)
    if held and size > HELD_BYTES:
        text = (
            f"It comes to more than {HELD_BYTES // 10**9} GB, which is past the limit for what is "
            "unpacked or piped and read whole."
        )
        raise _refusal(text, "Save it as a plain CSV file, or use fewer rows.", size, HELD_BYTES)


def _refusal(statement: str, remedy: str | Remedy, count: int, limit: int) -> CeptronError:
    remedy = Remedy(escaped(remedy)) if isinstance(remedy, str) else remedy
    return CeptronError(statement, remedy, "past a limit", count=count, limit=limit)


def count_parameters(sizes: Sequence[int]) -> int:
    """Count the weights and biases of a network whose layers have these sizes."""
    return sum((inputs + 1) * units for inputs, units in pairwise(sizes))
