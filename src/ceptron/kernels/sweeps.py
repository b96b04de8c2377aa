"""The kernels that Python calls: a sweep of the network over many rows, and the shuffle that orders
them.
"""

import math

import numpy as np

from ceptron.kernels.board import next_part, post_parts
from ceptron.kernels.compiler import LANES, entry, inline
from ceptron.kernels.curves import add_curve_gradient, tabulate
from ceptron.kernels.layers import flip, write_row_gradient
from ceptron.kernels.layout import (
    ADAM,
    ASSIST,
    GRADIENT,
    LEARN,
    OUTPUTS,
    PROPAGATE,
    ROW_GRADIENTS,
    TRAIN,
    Record,
)
from ceptron.kernels.stages import learn, propagate, scramble
from ceptron.kernels.updates import update
from ceptron.kernels.vectors import (
    flush_denormals,
    keep_loops,
    load,
    peek,
    restore_denormals,
    splat,
    total,
)


@entry
def shuffle(order: np.ndarray, key: int) -> None:
    """Permute `order` in place, by Fisher and Yates."""
    base = np.int64(scramble(key))
    for i in range(len(order) - 1, 0, -1):
        j = (scramble(base + i) >> np.uint64(32)) * np.uint64(i + 1) >> np.uint64(32)
        order[i], order[j] = order[j], order[i]


@inline
def _sum(at: int, count: int) -> float:
    """Of a buffer whose last vector is padded with zeros."""
    sums = splat(0.0)
    for j in range((count + LANES - 1) // LANES):
        sums += load(at + j * LANES)
    return total(sums)


@inline
def _schedule(plan: Record) -> None:
    elapsed = min(max(plan.step - plan.first_step, 0), plan.steps - 1)
    knot = plan.schedule + 2 * (elapsed * plan.knots // plan.steps)
    rate, strength, steps = plan.rate * peek(knot), peek(knot + 1), plan.step + 1.0
    plan.step_rate, plan.step_decay, plan.step_dropout = (
        rate,
        rate * plan.decay * strength,
        plan.dropout * strength,
    )
    if plan.rule == ADAM:
        plan.step_rate *= math.sqrt(1 - plan.beta2**steps) / (1 - plan.momentum**steps)


@inline
def _add_up(plan: Record) -> None:
    """What a propagated chunk adds to the totals."""
    if plan.hinted:
        plan.penalty_sum += _sum(plan.chunk_losses, plan.rows)
        plan.next_pair += plan.rows // 2
    else:
        plan.chunk_weight = _sum(plan.chunk_weights, plan.rows)
        plan.loss_sum += _sum(plan.chunk_losses, plan.rows)
        plan.weight_sum += plan.chunk_weight
        plan.pending_weight += plan.chunk_weight
        plan.pending += plan.rows


@inline
def _end_step(plan: Record, layers: np.ndarray) -> None:
    for n in range(1, len(layers) if plan.moving and plan.alpha else 0):
        plan.penalty_sum += 0.5 * plan.alpha * _sum(layers[n].squares, layers[n - 1].width // LANES)
    plan.step += 1
    plan.pending, plan.pending_weight = 0, 0.0


@entry
def sweep(plans: np.ndarray, records: np.ndarray, end: int, task: int, closing: bool) -> None:
    """Take the plan's rows as far as `task`, from where the last sweep stopped to `end`.

    Training steps after each batch, and a batch may span calls. With `closing`, the last rows get a
    step even if they do not fill one. The task ASSIST does parts of another thread's sweep, until
    it is dismissed.
    """
    keep_loops()
    mode, plan, layers, curves = (
        flush_denormals(),
        plans[0],
        records[:-1],
        records[len(records) - 1],
    )
    if task == ASSIST:
        part = next_part(plan, np.int64(0), task != ASSIST)
        while part >= 0:
            if plan.stage == PROPAGATE:
                propagate(plan, layers, curves, part)
            else:
                learn(plan, layers, part)
            part = next_part(plan, part, task != ASSIST)
        restore_denormals(mode)
        return

    plan.task, plan.step_dropout = task, 0.0
    tabulate(plan, curves)
    for n in range(1, len(layers) if task >= ROW_GRADIENTS else 0):
        flip(layers[n - 1], layers[n], (np.int64(0), layers[n - 1].units))
    stages = (
        1 if task < GRADIENT else 4 if plan.pairs else 2
    )  # a chunk of hint pairs follows each chunk of rows
    while plan.done < end:
        rows, steps = min(plan.chunk, end - plan.done), False
        if task == TRAIN:
            rows = min(rows, plan.batch - plan.pending)
            steps = plan.pending + rows == plan.batch or (closing and plan.done + rows == end)
            _schedule(plan)
        for stage in range(stages):
            plan.stage, plan.hinted = stage % 2, stage // 2
            plan.moving = steps and stage == stages - 1 and plan.pending_weight > 0
            if plan.stage == PROPAGATE:
                plan.rows, plan.fresh = plan.chunk if plan.hinted else rows, plan.pending == 0
            post_parts(plan)
            part = np.int64(0)
            while part >= 0:
                if plan.stage == PROPAGATE:
                    propagate(plan, layers, curves, part)
                else:
                    learn(plan, layers, part)
                part = next_part(plan, part, task != ASSIST) if plan.parts > 1 else -1
            if plan.stage == PROPAGATE and task != OUTPUTS:
                _add_up(plan)
            elif plan.stage == LEARN and plan.curves:
                add_curve_gradient(plan, curves, layers[0], plan.rows, plan.fresh != 0)
                if plan.moving:
                    update(plan, curves, (np.int64(0), plan.curve_rows))
                    tabulate(plan, curves)
        for row in range(rows if task == ROW_GRADIENTS else 0):
            for n in range(1, len(layers)):
                plan.results = write_row_gradient(layers[n - 1], layers[n], row, plan.results)
        plan.done += rows
        if steps:
            _end_step(plan, layers)
    restore_denormals(mode)
