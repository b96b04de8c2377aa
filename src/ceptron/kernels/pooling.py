"""The operation of a program that runs a bank of filters, with a vector of rows at each time."""

from ceptron.base.filter_bank import TAPS
from ceptron.kernels.compiler import inline, kernel
from ceptron.kernels.layout import Operation, Pointer
from ceptron.kernels.processor import LANES
from ceptron.kernels.vectors import (
    fma,
    load,
    load_float,
    load_index,
    maximum,
    minimum,
    no_unrolling,
    splat,
    store,
)

PLACES = 3 + TAPS


@inline
def _tap(x: Pointer, places: Pointer, number: int) -> Pointer:
    return x + load_index(places, 3 + number) * LANES


@kernel
def pool(step: Operation, lines: Pointer, stride: int, scratch: Pointer) -> None:
    """Do as `FilterBank` does, for one vector of rows. `depth` is the times, `a_step` the sensors.

    One sensor at a time is copied between zeros, where the taps find it in the nearest cache.
    """
    no_unrolling()
    size, zero, copied = step.depth * LANES, splat(0.0), -1
    x = scratch + size
    for at in range(x, x + size, LANES):
        store(at - size, zero)
        store(at + size, zero)
    for j in range(step.count):
        places, terms = step.more + 2 * PLACES * j, step.terms + 3 * j
        if load_index(places, 0) != copied:
            copied = load_index(places, 0)
            for time in range(step.depth):
                line = step.a + time * step.a_step + copied
                store(x + time * LANES, load(lines + line * stride))
        a, b, c = _tap(x, places, 0), _tap(x, places, 1), _tap(x, places, 2)
        d, e, f = _tap(x, places, 3), _tap(x, places, 4), _tap(x, places, 5)
        gain, offset, total = splat(load_float(terms)), splat(load_float(terms + 1)), zero
        first, stop = load_index(places, 1), load_index(places, 2)
        for t in range(first * LANES, stop * LANES, LANES):
            z = load(a + t) + load(b + t) + load(c + t) - (load(d + t) + load(e + t) + load(f + t))
            total += minimum(maximum(fma(z, gain, offset), 0.0), 1.0)
        store(lines + (step.out + j) * stride, total / float(stop - first) - load_float(terms + 2))
