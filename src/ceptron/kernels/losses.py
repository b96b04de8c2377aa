"""The output activation, the loss and the output deltas. No other kernel knows a particular loss.

A loss that compares an output with its target needs a code below and a branch in `_pointwise`. It
then works with every output activation, and may read one number of its own, `plan.loss_parameter`.

Output layers are narrow, so these kernels transpose LANES rows at a time: each vector then holds
one output unit of LANES rows, and a sum over the units is a plain vector sum. Throughout, z is a
logit, y an output and t its target.
"""

from ceptron.base.activations import EXP_CEILING
from ceptron.kernels.activations import EXP, IDENTITY, LOGISTIC, SOFTMAX, TANH
from ceptron.kernels.compiler import inline, kernel
from ceptron.kernels.functions import exp, log, logistic, tanh
from ceptron.kernels.intrinsics import Vector
from ceptron.kernels.layout import LOSS, LOSS_CODES, Layer, Plan, Pointer, Span
from ceptron.kernels.processor import LANES
from ceptron.kernels.products import transpose
from ceptron.kernels.vectors import fma, load, maximum, minimum, no_unrolling, splat, store, where

LOG_LOSS = LOSS_CODES["log_loss"]
SQUARED_ERROR = LOSS_CODES["squared_error"]
ABSOLUTE_ERROR = LOSS_CODES["absolute_error"]
HUBER = LOSS_CODES["huber"]
POISSON = LOSS_CODES["poisson"]
QUANTILE = LOSS_CODES["quantile"]

LEAST_COUNT = 1e-30  # stands for a count of 0 inside a logarithm


@inline
def _pointwise(plan: Plan, y: Vector, t: Vector) -> tuple[Vector, Vector]:
    """Give a loss that compares an output with its target, and its derivative in the output."""
    error = y - t
    if plan.loss == SQUARED_ERROR:
        return 0.5 * error * error, error
    if plan.loss == ABSOLUTE_ERROR:
        sign = where(error > 0.0, 1.0, where(error < 0.0, -1.0, 0.0))
        return sign * error, sign
    if plan.loss == HUBER:
        threshold = splat(plan.loss_parameter)
        clipped = minimum(maximum(error, -threshold), threshold)
        return clipped * (error - 0.5 * clipped), clipped
    if plan.loss == QUANTILE:
        level = splat(plan.loss_parameter)
        slope = where(error > 0.0, 1.0 - level, where(error < 0.0, -level, 0.0))
        return slope * error, slope
    return t * y, t  # injected


@inline
def _target(plan: Plan, unit: int, row: int) -> Vector:
    if plan.labelled:
        return where(load(plan.chunk_targets + row) == unit, plan.on, plan.off)
    return load(plan.chunk_targets + unit * plan.chunk + row)


@inline
def _softmax_units(
    plan: Plan, units: int, row: int, logits: Pointer, powers: Pointer, deltas: Pointer
) -> Vector:
    """Give the losses of LANES rows with softmax outputs, and write their deltas."""
    end = units * LANES
    top = load(logits)
    for at in range(LANES, end, LANES):
        top = maximum(top, load(logits + at))
    power_sum = splat(0.0)
    for at in range(0, end, LANES):
        power = exp(load(logits + at) - top)
        store(powers + at, power)
        power_sum += power
    normaliser = 1.0 / power_sum
    log_sum_exp = top + log(power_sum)
    sample_weight = load(plan.chunk_sample_weight + row)

    # The usual case: the targets sum to 1, so a delta is y − t.
    if plan.labelled and plan.loss == LOG_LOSS:
        loss = log_sum_exp
        labels = load(plan.chunk_targets + row)  # counted down, so 0 at the row's own class
        on = splat(plan.on)
        off = splat(plan.off)
        for at in range(0, end, LANES):
            t = where(labels == 0.0, on, off)
            labels -= 1.0
            loss = fma(-t, load(logits + at), loss)
            store(deltas + at, sample_weight * fma(load(powers + at), normaliser, -t))
        return loss

    # With g = y · d loss / d y, a delta is g − y · Σ g.
    loss = g_sum = splat(0.0)
    for unit in range(units):
        at = unit * LANES
        t = _target(plan, unit, row)
        if plan.loss == LOG_LOSS:
            term = t * (log_sum_exp - load(logits + at))
            g = -t
        else:
            y = load(powers + at) * normaliser
            term, derivative = _pointwise(plan, y, t)
            g = derivative * y
        store(deltas + at, g)
        loss += term
        g_sum += g
    for at in range(0, end, LANES):
        delta = fma(load(powers + at), -normaliser * g_sum, load(deltas + at))
        store(deltas + at, sample_weight * delta)
    return loss


@inline
def _separate_units(
    plan: Plan, units: int, row: int, activation: int, logits: Pointer, deltas: Pointer
) -> Vector:
    """Give the losses of LANES rows whose outputs each follow one logit, and write their deltas."""
    loss = splat(0.0)
    sample_weight = load(plan.chunk_sample_weight + row)
    for unit in range(units):
        z = load(logits + unit * LANES)
        t = _target(plan, unit, row)
        if plan.loss == LOG_LOSS:
            gain = 1.0
            if activation == TANH:  # (1 + tanh z) / 2 = logistic(2z)
                gain = 2.0
                z = z + z
                t = fma(t, 0.5, 0.5)
            small = exp(-maximum(z, -z))  # it cannot overflow
            term = maximum(z, 0.0) - t * z + log(1.0 + small)
            delta = gain * (where(z > 0.0, 1.0, small) / (1.0 + small) - t)
        else:
            if activation == IDENTITY:
                y = z
                slope = splat(1.0)
            elif activation == EXP:
                z = minimum(z, EXP_CEILING)
                y = slope = exp(z)
            elif activation == LOGISTIC:
                y = logistic(z)
                slope = y * (1.0 - y)
            else:
                y = tanh(z)
                slope = fma(-y, y, 1.0)
            if plan.loss == POISSON:  # half the deviance
                delta = y - t
                term = fma(t, log(maximum(t, LEAST_COUNT)) - z, delta)
            else:
                term, derivative = _pointwise(plan, y, t)
                delta = derivative * slope
        measured = t == t  # a NaN target was not measured
        loss += where(measured, term, 0.0)
        store(deltas + unit * LANES, where(measured, delta * sample_weight, 0.0))
    return loss


@kernel
def output_deltas(plan: Plan, layer: Layer, rows: Span, part: int) -> None:
    """Write the last layer's deltas from its logits, and each row's weighted loss."""
    no_unrolling()
    size = layer.width * LANES  # of each of this part's three scratch buffers: units x LANES rows
    logits = plan.scratch + part * 3 * size
    powers = logits + size
    deltas = powers + size
    for row in range(rows.first, rows.end, LANES):
        offset = row * layer.stride
        for j in range(0, layer.width, LANES):
            transpose(layer.outputs + offset + j, layer.stride, logits + j * LANES, LANES)
        if layer.activation == SOFTMAX:
            losses = _softmax_units(plan, layer.units, row, logits, powers, deltas)
        else:
            losses = _separate_units(plan, layer.units, row, layer.activation, logits, deltas)
        # Spare lanes hold stale logits, whose loss may be NaN.
        sample_weight = load(plan.chunk_sample_weight + row)
        store(plan.chunk_losses + row, where(sample_weight > 0.0, sample_weight * losses, 0.0))
        if plan.goal != LOSS:
            for j in range(0, layer.width, LANES):
                transpose(deltas + j * LANES, LANES, layer.deltas + offset + j, layer.stride)
