"""Whole-number arithmetic, plain enough for the kernels to compile too."""


def ceil_div(count: int, unit: int) -> int:
    """Count the units that it takes to hold `count`."""
    return (count + unit - 1) // unit


def round_up(count: int, unit: int) -> int:
    """Return the least multiple of `unit` that holds `count`."""
    return ceil_div(count, unit) * unit
