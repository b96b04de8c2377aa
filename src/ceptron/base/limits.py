"""The sizes past which ceptron refuses at once, before it allocates anything large."""

from collections.abc import Sequence
from itertools import pairwise

from ceptron.base.errors import CeptronError

COLUMNS = 200_000
CELLS = 100_000_000  # that a sparse or terse file is filled out to; as floats they take 800 MB
CLASSES = 10_000
CATEGORIES = 1_000_000  # in one column
WEIGHTS = 100_000_000  # in one network
SECOND_ORDER_WEIGHTS = 5_000  # three float64 matrices of W x W then take 600 MB
LAYERS = 1_000
NETWORKS = 1_000  # members of an ensemble, or random starts
TARGET = 1e150  # in size, so that a squared error fits float64
HEADER_BYTES = 100_000_000  # of a model file; safetensors reads no more

SOFT_LIMIT = 1e15  # where a soft clip is flat, and its square still fits float32


def enforce(amount: int, limit: int, what: str, remedy: str) -> None:
    if amount > limit:
        raise CeptronError(f"{amount:,} {what} is past the limit of {limit:,}. {remedy}")


def count_parameters(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * units for inputs, units in pairwise(sizes))
