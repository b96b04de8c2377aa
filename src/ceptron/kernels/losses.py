"""The output activation, the loss and the output deltas.

Output layers are narrow, so these kernels transpose LANES rows at a time: each vector then holds
one output unit of LANES rows, and a sum over the units is a plain vector sum.
"""

from ceptron.base.activations import EXP_CEILING
from ceptron.kernels.compiler import LANES, inline, kernel
from ceptron.kernels.functions import exp, log, tanh
from ceptron.kernels.layout import (
    ABSOLUTE_ERROR,
    EXP,
    HUBER,
    IDENTITY,
    LOG_LOSS,
    LOGISTIC,
    LOSS,
    POISSON,
    SOFTMAX,
    SQUARED_ERROR,
    TANH,
    Record,
    Span,
)
from ceptron.kernels.products import transpose
from ceptron.kernels.vectors import (
    Vector,
    at_least,
    at_most,
    fma,
    keep_loops,
    load,
    peek,
    poke,
    splat,
    store,
    where,
)


@inline
def _target(plan: Record, unit: int, row: int) -> Vector:
    if plan.labelled:
        return where(load(plan.chunk_targets + row) == unit, plan.on, plan.off)
    return load(plan.chunk_targets + unit * plan.chunk + row)


@inline
def _distance(loss: int, y: Vector, t: Vector) -> tuple[Vector, Vector]:
    """A loss that compares an output with its target, and its derivative in the output."""
    miss = y - t
    if loss == SQUARED_ERROR:
        return 0.5 * miss * miss, miss
    if loss == ABSOLUTE_ERROR:
        sign = where(miss > 0.0, 1.0, where(miss < 0.0, -1.0, 0.0))
        return sign * miss, sign
    if loss == HUBER:
        clipped = at_most(at_least(miss, -1.0), 1.0)
        return clipped * (miss - 0.5 * clipped), clipped
    return t * y, t


@inline
def _softmax_units(
    plan: Record, units: int, row: int, scores: int, outputs: int, deltas: int
) -> Vector:
    end = units * LANES
    top = load(scores)
    for at in range(LANES, end, LANES):
        top = at_least(top, load(scores + at))
    norm = splat(0.0)
    for at in range(0, end, LANES):
        power = exp(load(scores + at) - top)
        store(outputs + at, power)
        norm += power
    share, offset, weight = 1.0 / norm, top + log(norm), load(plan.chunk_weights + row)

    if (
        plan.labelled and plan.loss == LOG_LOSS
    ):  # the usual case: the targets sum to 1, so a delta is y − t
        loss, labels, on, off = (
            offset,
            load(plan.chunk_targets + row),
            splat(plan.on),
            splat(plan.off),
        )
        for at in range(0, end, LANES):
            t = where(labels == 0.0, on, off)
            loss, labels = fma(-t, load(scores + at), loss), labels - 1.0
            store(deltas + at, weight * fma(load(outputs + at), share, -t))
        return loss

    # With pull = y · d loss / d y, the delta of a score is pull − y · Σ pull.
    loss, pulls = splat(0.0), splat(0.0)
    for unit in range(units):
        at, t = unit * LANES, _target(plan, unit, row)
        if plan.loss == LOG_LOSS:
            part, pull = t * (offset - load(scores + at)), -t
        else:
            y = load(outputs + at) * share
            part, slope = _distance(plan.loss, y, t)
            pull = slope * y
        store(deltas + at, pull)
        loss += part
        pulls += pull
    for at in range(0, end, LANES):
        store(deltas + at, weight * fma(load(outputs + at), -share * pulls, load(deltas + at)))
    return loss


@inline
def _separate_units(
    plan: Record, units: int, row: int, kind: int, scores: int, deltas: int
) -> Vector:
    loss, weight = splat(0.0), load(plan.chunk_weights + row)
    for unit in range(units):
        z, t = load(scores + unit * LANES), _target(plan, unit, row)
        if plan.loss == LOG_LOSS:
            gain = 1.0
            if kind == TANH:  # (1 + tanh z) / 2 = logistic(2z)
                z, t, gain = z + z, fma(t, 0.5, 0.5), 2.0
            small = exp(-at_least(z, -z))
            part = at_least(z, 0.0) - t * z + log(1.0 + small)
            delta = gain * (where(z > 0.0, 1.0, small) / (1.0 + small) - t)
        else:
            if kind == IDENTITY:
                y, slope = z, splat(1.0)
            elif kind == EXP:
                z = at_most(z, EXP_CEILING)
                y = slope = exp(z)
            elif kind == LOGISTIC:
                y = 1.0 / (1.0 + exp(-z))
                slope = y * (1.0 - y)
            else:
                y = tanh(z)
                slope = fma(-y, y, 1.0)
            if plan.loss == POISSON:  # half the deviance
                part, delta = fma(t, log(at_least(t, 1e-30)) - z, y - t), y - t
            else:
                part, delta = _distance(plan.loss, y, t)
                delta *= slope
        measured = t == t  # a NaN target was not measured
        loss += where(measured, part, 0.0)
        store(deltas + unit * LANES, where(measured, delta * weight, 0.0))
    return loss


@kernel
def output_deltas(plan: Record, layer: Record, rows: Span, part: int) -> None:
    """Write the last layer's deltas from its scores, and each row's weighted loss."""
    keep_loops()
    scores = plan.scratch + part * 3 * layer.width * LANES
    outputs, deltas = scores + layer.width * LANES, scores + 2 * layer.width * LANES
    for row in range(rows[0], rows[1], LANES):
        for j in range(0, layer.width, LANES):
            transpose(
                layer.outputs + row * layer.stride + j, layer.stride, scores + j * LANES, LANES
            )
        if layer.activation == SOFTMAX:
            losses = _softmax_units(plan, layer.units, row, scores, outputs, deltas)
        else:
            losses = _separate_units(plan, layer.units, row, layer.activation, scores, deltas)
        weight = load(plan.chunk_weights + row)
        store(
            plan.chunk_losses + row, where(weight > 0.0, weight * losses, 0.0)
        )  # spare lanes hold stale scores
        for j in range(0, layer.width if plan.task != LOSS else 0, LANES):
            transpose(
                deltas + j * LANES, LANES, layer.deltas + row * layer.stride + j, layer.stride
            )


@kernel
def pair_deltas(plan: Record, layer: Record, rows: Span) -> None:
    """Write the deltas and penalties of hint pairs, which together weigh as much as the rows before
    them.
    """
    keep_loops()
    weight = 2 * plan.chunk_weight / plan.rows
    for row in range(rows[0], rows[1], 2):
        terms = plan.pair_terms + (plan.next_pair + row // 2) % plan.pairs * layer.units * 3
        first, second, penalty = row * layer.stride, (row + 1) * layer.stride, 0.0
        for unit in range(layer.units):
            stiffness, low, high = (
                peek(terms + 3 * unit),
                peek(terms + 3 * unit + 1),
                peek(terms + 3 * unit + 2),
            )
            rise = peek(layer.outputs + second + unit) - peek(layer.outputs + first + unit)
            slope = min(max(stiffness * rise, low), high)
            penalty += slope * (rise - 0.5 * slope / stiffness)
            poke(layer.deltas + first + unit, -weight * slope)
            poke(layer.deltas + second + unit, weight * slope)
        poke(plan.chunk_losses + row, weight * penalty)
        poke(plan.chunk_losses + row + 1, 0.0)
