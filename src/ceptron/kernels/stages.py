"""The two stages of a chunk, each in parts that threads can do at once.

Propagating is divided by the chunk's rows, and learning by the rows of the weights. Every sum then
runs in the same order however many parts there are, so the model does not depend on the number of
threads.
"""

import numpy as np

from ceptron.base.integers import ceil_div
from ceptron.kernels.activations import RELU, activate
from ceptron.kernels.compiler import inline, kernel
from ceptron.kernels.gathering import copy_floats, gather
from ceptron.kernels.layers import (
    add_bias_gradient,
    backward,
    forward,
    transpose_weights,
    weight_gradient,
)
from ceptron.kernels.layout import OUTPUTS, ROW_GRADIENTS, Layer, Plan, Span
from ceptron.kernels.losses import output_deltas
from ceptron.kernels.narrow import forward_narrow
from ceptron.kernels.penalties import pair_deltas
from ceptron.kernels.processor import LANES
from ceptron.kernels.products import GATE, KEEP, SCALE, multiply
from ceptron.kernels.records import layer_at
from ceptron.kernels.shuffling import scramble
from ceptron.kernels.updates import BIAS_ROW, update
from ceptron.kernels.vectors import no_unrolling


@inline
def _share(count: int, part: int, parts: int) -> Span:
    """Return one part of `count` rows, which starts at a whole number of vectors."""
    if parts == 1:
        return Span(0, count)
    vectors = ceil_div(count, LANES)
    first = vectors * part // parts * LANES
    end = vectors * (part + 1) // parts * LANES
    return Span(min(first, count), min(end, count))


@kernel
def propagate(plan: Plan, part: int) -> None:
    """Run the forward pass, the loss and the backward pass, as far as the plan's goal needs."""
    no_unrolling()
    rows = _share(plan.chunk_rows, part, plan.parts)
    if rows.first == rows.end:
        return
    last = plan.n_layers - 1
    dropout = 0.0 if plan.hinted else plan.step_dropout

    gather(plan, layer_at(plan.layers, 0), layer_at(plan.layers, last + 1), rows)
    for n in range(1, last + 1):
        layer: Layer = layer_at(plan.layers, n)
        # A plain ReLU is applied inside the product, and its outputs serve as its slopes.
        rectify = n < last and layer.activation == RELU and dropout == 0
        if layer.narrow_stride:
            forward_narrow(layer_at(plan.layers, n - 1), layer, rows, rectify)
        else:
            multiply(forward(layer_at(plan.layers, n - 1), layer, rows, rectify))
        if n < last and not rectify:
            rows_seen = plan.step * plan.batch + plan.pending_rows
            key = np.int64(scramble(plan.seed + rows_seen * last + n))
            activate(layer, rows, dropout, int(key))

    if plan.goal == OUTPUTS:
        layer = layer_at(plan.layers, plan.result_layer)
        for row in range(*rows):
            result = plan.results + (plan.done + row) * layer.units
            copy_floats(layer.outputs + row * layer.stride, result, layer.units)
    elif plan.hinted:
        pair_deltas(plan, layer_at(plan.layers, last), rows)
    else:
        output_deltas(plan, layer_at(plan.layers, last), rows, part)
    if plan.goal < ROW_GRADIENTS:
        return

    for n in range(last, 0, -1):
        below = layer_at(plan.layers, n - 1)
        if n == 1:
            finish = KEEP
        elif below.activation == RELU and dropout == 0:
            finish = GATE
        else:
            finish = SCALE
        if below.delta_width:
            multiply(backward(plan, below, layer_at(plan.layers, n), rows, finish))


@kernel
def learn(plan: Plan, part: int) -> None:
    """Add the chunk's gradient to its batch's, and take a step if that completes the batch."""
    no_unrolling()
    for n in range(plan.n_layers - 1, 0, -1):
        below = layer_at(plan.layers, n - 1)
        layer = layer_at(plan.layers, n)
        inputs = _share(below.units, part, plan.parts)
        if inputs.first == inputs.end:
            continue
        multiply(weight_gradient(plan, below, layer, inputs))
        has_biases = inputs.first == 0
        if has_biases:
            add_bias_gradient(plan, layer)
        if plan.closes_batch:
            update(plan, layer, Span(BIAS_ROW if has_biases else inputs.first, inputs.end))
            transpose_weights(below, layer, inputs)
