"""One optimiser step: Adam, or gradient descent with momentum."""

from ceptron.kernels.compiler import LANES, kernel
from ceptron.kernels.layout import ADAM, NESTEROV, Record, Span
from ceptron.kernels.vectors import fma, keep_loops, load, poke, splat, sqrt, store, total


@kernel
def update(plan: Record, layer: Record, inputs: Span) -> None:
    """Move some rows of a layer's weights. Row −1 is the biases, which are never regularised.

    If there is a penalty to report, the sum of squares of each LANES rows is kept from before the move.
    """
    keep_loops()
    section, rule, width, stride = plan.section, plan.rule, layer.width, layer.stride
    mean = 1.0 if plan.summed else 1 / plan.pending_weight
    scale, epsilon, downhill = splat(mean), splat(plan.epsilon), splat(-plan.step_rate * layer.rate)
    momentum, fresh = splat(plan.momentum), splat(1 - plan.momentum)
    beta2, fresh2 = splat(plan.beta2), splat(1 - plan.beta2)
    penalty, decay = splat(plan.alpha * mean), splat(1 - plan.step_decay)

    first = inputs[0]
    while first < inputs[1]:
        end = min(first + LANES, inputs[1]) if first >= 0 else 0
        alpha, shrink, squares = penalty if end else splat(0.0), decay if end else splat(1.0), splat(0.0)
        run = (end - first) * width if stride == width else width  # rows without a gap are one run
        at, last = layer.weights + first * stride, layer.weights + end * stride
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
            at += stride - width
        if end and plan.alpha and layer.squares:
            poke(layer.squares + first // LANES, total(squares))
        first = end
