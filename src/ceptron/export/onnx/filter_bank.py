"""A bank of filters in ONNX, for the one row that a recording makes."""

from typing import TYPE_CHECKING

import numpy as np

from ceptron.base.filter_bank import TAPS, FilterBank

if TYPE_CHECKING:
    from ceptron.export.onnx.builder import OnnxBuilder


def pooled(op: "OnnxBuilder", bank: FilterBank, x: str, length: int) -> str:
    """Do as `FilterBank` does. The positions are computed, since they are too many to store."""
    lines = op("Transpose", op("Reshape", x, [length, bank.n_sensors]))
    padded = op("Reshape", op("Pad", lines, [0, length, 0, length]), [-1])
    starts, rows = np.unique(bank.taps(length), return_inverse=True)
    times = op("Range", 0, length, 1)
    shifted = op("Gather", padded, op("Add", starts[:, None], times))
    z, *others = (op("Gather", shifted, own) for own in rows.reshape(-1, TAPS).T)
    for number, other in enumerate(others, 1):
        z = op("Add" if number < TAPS // 2 else "Sub", z, other)
    gains, offsets, usual = bank.terms.T
    firing = op("Clip", op("Add", op("Mul", z, gains[:, None]), offsets[:, None]), 0.0, 1.0)
    first, stop = bank.places[:, 1:2], bank.places[:, 2:3]
    within = op("And", op("GreaterOrEqual", times, first), op("Less", times, stop))
    sums = op("ReduceSum", op("Mul", firing, op.cast(within, op.dtype)), [1], keepdims=0)
    return op("Sub", op("Div", sums, bank.counts.astype(float)), usual[None])
