"""One optimiser step: Adam, or gradient descent with momentum."""

from ceptron.kernels.compiler import LANES, kernel
from ceptron.kernels.layout import ADAM, NESTEROV, Record, Span
from ceptron.kernels.vectors import (
    fma,
    keep_loops,
    lane_numbers,
    load,
    poke,
    splat,
    sqrt,
    store,
    total,
    where,
)


@kernel
def update(plan: Record, layer: Record, inputs: Span) -> None:
    """Move some rows of a layer's weights. Row −1 is the biases, which are never regularised.

    If there is a penalty to report, the sum of squares of each LANES rows is kept from before the
    move.
    """
    keep_loops()
    section, rule = plan.section, plan.rule
    weights, width, stride, narrow = layer.weights, layer.width, layer.stride, layer.narrow
    mean = 1.0 if plan.summed else 1 / plan.pending_weight
    epsilon, downhill = splat(plan.epsilon), splat(-plan.step_rate * layer.rate)
    momentum, fresh = splat(plan.momentum), splat(1 - plan.momentum)
    beta2, fresh2 = splat(plan.beta2), splat(1 - plan.beta2)
    penalty, decay = splat(plan.alpha * mean), splat(1 - plan.step_decay)

    first = inputs[0]
    while first < inputs[1]:
        end = min(first + LANES, inputs[1]) if first >= 0 else 0
        alpha, shrink, squares = (
            penalty if end else splat(0.0),
            decay if end else splat(1.0),
            splat(0.0),
        )
        if narrow and end:  # those rows are one column of vectors, and the last may hold padding
            at, run, gap = weights + first, LANES, narrow - LANES
            last, scale = at + layer.units * narrow, where(lane_numbers() < end - first, mean, 0.0)
        else:  # rows without a gap are one run
            at, run, gap = (
                weights + first * stride,
                width if stride > width else (end - first) * width,
                stride - width,
            )
            last, scale = weights + end * stride, splat(mean)
        while at < last:
            stop = at + run
            while at < stop:
                w = load(at)
                g = fma(load(at + section), scale, alpha * w)
                if rule == ADAM:
                    m = fma(momentum, load(at + 2 * section), fresh * g)
                    v = fma(beta2, load(at + 3 * section), fresh2 * g * g)
                    store(at + 3 * section, v)
                    move = downhill * m / (sqrt(v) + epsilon)
                else:
                    m = fma(momentum, load(at + 2 * section), downhill * g)
                    move = fma(momentum, m, downhill * g) if rule == NESTEROV else m
                store(at + 2 * section, m)
                store(at, fma(w, shrink, move))
                squares = fma(w, w, squares)
                at += LANES
            at += gap
        if end and plan.alpha and layer.squares:
            poke(layer.squares + first // LANES, total(squares))
        first = end
