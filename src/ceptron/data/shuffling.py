"""The order in which the rows of a large table are fetched."""

from collections.abc import Iterator

import numpy as np

from ceptron.base.integers import ceil_div

BLOCK_CELLS = 1 << 21  # bounds the memory of a block, at 8 MB in float32
STRETCHES = 512  # of neighbouring rows in a block


def block_rows(width: int) -> int:
    return max(16, BLOCK_CELLS // width)


def row_blocks(n_rows: int, width: int, key: int | None = None) -> Iterator[np.ndarray]:
    """Yield blocks of row numbers: in order, or with a `key` as short stretches from all over.

    Stretches are quick to fetch. Each block has one from every part of the table, so even a sorted
    one is well mixed.
    """
    size = block_rows(width)
    if key is None:
        yield from (np.arange(first, min(first + size, n_rows)) for first in range(0, n_rows, size))
        return
    length, blocks = max(1, size // STRETCHES), ceil_div(n_rows, size)
    shifts = np.random.default_rng(key).integers(blocks, size=ceil_div(n_rows, length * blocks))
    for block in range(blocks):
        starts = (np.arange(len(shifts)) * blocks + (shifts + block) % blocks) * length
        numbers = (starts[:, None] + np.arange(length)).ravel()
        yield numbers[numbers < n_rows]
