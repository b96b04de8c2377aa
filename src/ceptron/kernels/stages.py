"""The two stages of a step, each in parts that threads can do at once.

Propagating is divided by the chunk's rows, and learning by the rows of the weights. Every sum then
runs in the same order however many parts there are, so the model does not depend on the number of
threads.
"""

import numpy as np

from ceptron.kernels.compiler import LANES, inline, kernel
from ceptron.kernels.gathering import copy, gather
from ceptron.kernels.layers import (
    activate,
    add_bias_gradient,
    backward,
    flip,
    forward,
    gradient_sum,
)
from ceptron.kernels.layout import OUTPUTS, RELU, ROW_GRADIENTS, Record, Span
from ceptron.kernels.losses import output_deltas, pair_deltas
from ceptron.kernels.narrow import forward_narrow
from ceptron.kernels.products import GATE, KEEP, SCALE, product
from ceptron.kernels.updates import update
from ceptron.kernels.vectors import keep_loops


@inline
def scramble(counter: int) -> np.uint64:
    """The SplitMix64 hash. Hashing counters stands in for a generator, so a run can resume from its
    step count.
    """
    bits = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@inline
def _span(count: int, part: int, parts: int) -> Span:
    """A share of `count` rows that starts at a whole number of vectors."""
    if parts == 1:
        return 0 * count, count
    vectors = (count + LANES - 1) // LANES
    return min(vectors * part // parts * LANES, count), min(
        vectors * (part + 1) // parts * LANES, count
    )


@kernel
def propagate(plan: Record, layers: np.ndarray, curves: Record, part: int) -> None:
    keep_loops()
    rows, last = _span(plan.rows, part, plan.parts), len(layers) - 1
    if rows[0] == rows[1]:
        return
    dropout = 0.0 if plan.hinted else plan.step_dropout
    gather(plan, layers[0], curves, rows)
    for n in range(1, last + 1):
        rectify = n < last and layers[n].activation == RELU and dropout == 0
        if layers[n].narrow:
            forward_narrow(layers[n - 1], layers[n], rows, rectify)
        else:
            product(*forward(layers[n - 1], layers[n], rows, rectify))
        if n < last and not rectify:
            key = scramble(plan.seed + (plan.step * plan.batch + plan.pending) * last + n)
            activate(layers[n], rows, dropout, np.int64(key))

    if plan.task == OUTPUTS:
        layer = layers[plan.result_layer]
        for row in range(*rows):
            copy(
                layer.outputs + row * layer.stride,
                plan.results + (plan.done + row) * layer.units,
                layer.units,
            )
    elif plan.hinted:
        pair_deltas(plan, layers[last], rows)
    else:
        output_deltas(plan, layers[last], rows, part)
    for n in range(last if plan.task >= ROW_GRADIENTS else 0, 0, -1):
        below = layers[n - 1]
        finish = KEEP if n == 1 else GATE if below.activation == RELU and dropout == 0 else SCALE
        if below.reached:
            product(*backward(below, layers[n], rows, plan.zeros, finish))


@kernel
def learn(plan: Record, layers: np.ndarray, part: int) -> None:
    keep_loops()
    for n in range(len(layers) - 1, 0, -1):
        below, layer = layers[n - 1], layers[n]
        inputs = _span(below.units, part, plan.parts)
        if inputs[0] == inputs[1]:
            continue
        product(*gradient_sum(plan, below, layer, inputs, plan.rows, plan.fresh != 0))
        if inputs[0] == 0:  # the first rows bring the biases with them
            add_bias_gradient(plan, layer, plan.rows, plan.fresh != 0)
        if plan.moving:
            update(plan, layer, (inputs[0] or -1, inputs[1]))
            flip(below, layer, inputs)
