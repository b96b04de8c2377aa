"""One optimiser step. `solvers.Adam` and `solvers.SGD` give the equations."""

from ceptron.kernels.compiler import kernel
from ceptron.kernels.layout import RULE_CODES, Layer, Plan, Span
from ceptron.kernels.processor import LANES
from ceptron.kernels.vectors import (
    fma,
    lane_numbers,
    load,
    no_unrolling,
    splat,
    sqrt,
    store,
    store_float,
    sum_lanes,
    where,
)

ADAM = RULE_CODES["adam"]
NESTEROV = RULE_CODES["nesterov"]
BIAS_ROW = -1  # the biases lie directly before the weights


@kernel
def update(plan: Plan, layer: Layer, inputs: Span) -> None:
    """Move some rows of a layer's weights. Its biases may be one, and are never regularised.

    It takes LANES rows at a time. If there is a penalty to report, it keeps their sum of squares
    from before the move.
    """
    no_unrolling()
    section = plan.section
    rule = plan.rule
    weights = layer.weights
    width = layer.width
    stride = layer.stride
    narrow_stride = layer.narrow_stride
    to_mean = 1.0 if plan.summed else 1 / plan.pending_weight_sum
    epsilon = splat(plan.epsilon)
    downhill = splat(-plan.step_rate * layer.rate)
    momentum, one_less_momentum = splat(plan.momentum), splat(1 - plan.momentum)
    beta2, one_less_beta2 = splat(plan.beta2), splat(1 - plan.beta2)
    weight_alpha = splat(plan.alpha * to_mean)
    weight_shrink = splat(1 - plan.step_decay)

    first = inputs.first
    while first < inputs.end:
        are_weights = first > BIAS_ROW
        end = min(first + LANES, inputs.end) if are_weights else 0
        alpha = weight_alpha if are_weights else splat(0.0)
        shrink = weight_shrink if are_weights else splat(1.0)

        # From `at` to `last`, the rows lie in runs of floats with a gap after each.
        if narrow_stride and are_weights:  # one column of vectors, whose last lanes may be padding
            at = weights + first
            last = at + layer.units * narrow_stride
            run = LANES
            gap = narrow_stride - LANES
            scale = where(lane_numbers() < end - first, to_mean, 0.0)
        else:
            at = weights + first * stride
            last = weights + end * stride
            gap = stride - width
            run = width if gap else last - at
            scale = splat(to_mean)

        squares = splat(0.0)
        while at < last:
            stop = at + run
            while at < stop:
                w = load(at)
                g = fma(load(at + section), scale, alpha * w)
                if rule == ADAM:
                    m = fma(momentum, load(at + 2 * section), one_less_momentum * g)
                    v = fma(beta2, load(at + 3 * section), one_less_beta2 * g * g)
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
        if are_weights and plan.alpha and layer.squares:
            store_float(layer.squares + first // LANES, sum_lanes(squares))
        first = end
