"""Random orders from hashed counters. With no generator to save, a run resumes from its step."""

import numpy as np

from ceptron.kernels.compiler import inline, kernel
from ceptron.kernels.layout import Pointer
from ceptron.kernels.vectors import load_index, store_index


@inline
def scramble(counter: int) -> np.uint64:
    """Hash a counter by SplitMix64, after Steele, Lea and Flood (2014)."""
    bits = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@kernel
def shuffle(order: Pointer, count: int, key: int) -> None:
    """Permute an array of int64 in place, by Fisher and Yates."""
    base = int(np.int64(scramble(key)))
    for i in range(count - 1, 0, -1):
        fraction = scramble(base + i) >> np.uint64(32)  # in units of 2⁻³²
        j = np.int64(fraction * np.uint64(i + 1) >> np.uint64(32))
        moved = load_index(order, i)
        store_index(order, i, load_index(order, j))
        store_index(order, j, moved)
