"""One optimiser step: Adam, or gradient descent with momentum."""

import math

from ceptron.kernels.compiler import LANES, kernel
from ceptron.kernels.layout import ADAM, NESTEROV, Record
from ceptron.kernels.vectors import fma, load, splat, sqrt, store, total


@kernel
def update(plan: Record, layer: Record, inputs: int, rate: float, decay: float) -> float:
    """Move one layer's biases and weights, and return the sum of its squared weights before the move."""
    section, rule, width = plan.section, plan.rule, layer.width
    mean = 1.0 if plan.summed else 1 / plan.pending_weight
    scale, epsilon = splat(mean), splat(plan.epsilon)
    momentum, fresh = splat(plan.momentum), splat(1 - plan.momentum)
    beta2, fresh2 = splat(plan.beta2), splat(1 - plan.beta2)
    if rule == ADAM:
        steps = plan.step + 1.0
        rate *= math.sqrt(1 - plan.beta2**steps) / (1 - plan.momentum**steps)
    downhill = splat(-rate * layer.rate)

    # Row 0 holds the biases, which are never regularised.
    alpha, shrink, squares = splat(0.0), splat(1.0), splat(0.0)
    for row in range(inputs + 1):
        first, row_squares = layer.biases + row * layer.stride, splat(0.0)
        for at in range(first, first + width, LANES):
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
            row_squares = fma(w, w, row_squares)
        if row:
            squares += row_squares
        else:
            alpha, shrink = splat(plan.alpha * mean), splat(1 - decay)
    return total(squares)
