"""The kernel that Python calls: a sweep of the network over many rows, a chunk at a time."""

import math

from ceptron.base.integers import ceil_div
from ceptron.kernels.compiler import inline, kernel
from ceptron.kernels.embedding import add_embedding_gradient, tabulate
from ceptron.kernels.layers import transpose_weights, write_row_gradient
from ceptron.kernels.layout import (
    ASSIST,
    GRADIENT,
    LEARN,
    LOSS,
    OUTPUTS,
    PROPAGATE,
    ROW_GRADIENTS,
    TRAIN,
    Layer,
    Plan,
    Pointer,
    Span,
)
from ceptron.kernels.processor import LANES
from ceptron.kernels.records import layer_at
from ceptron.kernels.shuffling import shuffle
from ceptron.kernels.stages import learn, propagate
from ceptron.kernels.updates import ADAM, update
from ceptron.kernels.vectors import (
    flush_denormals,
    load,
    load_float,
    load_index,
    no_unrolling,
    restore_denormals,
    splat,
    store_double,
    store_index,
    sum_lanes,
)
from ceptron.kernels.work_queue import NO_PART, next_part, post_parts


@inline
def _sum(at: Pointer, count: int) -> float:
    """Sum a buffer whose last vector is padded with zeros."""
    sums = splat(0.0)
    for j in range(ceil_div(count, LANES)):
        sums += load(at + j * LANES)
    return sum_lanes(sums)


@inline
def _power(base: float, exponent: int) -> float:
    """Compute a power by squaring, since kernels call no library."""
    result = 1.0
    while exponent:
        result *= base if exponent & 1 else 1.0
        base *= base
        exponent >>= 1
    return result


@inline
def _follow_schedule(plan: Plan) -> None:
    """Set this step's rate, decay and dropout."""
    elapsed = min(max(plan.step - plan.first_step, 0), plan.steps - 1)
    multiples = plan.schedule + 2 * (elapsed * plan.schedule_rows // plan.steps)
    regularisation = load_float(multiples + 1)
    plan.step_rate = plan.rate * load_float(multiples)
    plan.step_decay = plan.step_rate * plan.decay * regularisation
    plan.step_dropout = plan.dropout * regularisation
    if plan.rule == ADAM:  # the correction of the moments' bias
        t = plan.step + 1
        plan.step_rate *= math.sqrt(1 - _power(plan.beta2, t)) / (1 - _power(plan.momentum, t))


@inline
def _add_to_totals(plan: Plan) -> None:
    """Count a chunk that has been propagated."""
    chunk_loss = _sum(plan.chunk_losses, plan.chunk_rows)
    if plan.hinted:
        plan.penalty_sum += chunk_loss
        plan.next_pair += plan.chunk_rows // 2
    else:
        plan.loss_sum += chunk_loss
        plan.chunk_weight_sum = _sum(plan.chunk_sample_weight, plan.chunk_rows)
        plan.weight_sum += plan.chunk_weight_sum
        plan.pending_weight_sum += plan.chunk_weight_sum
        plan.pending_rows += plan.chunk_rows


@inline
def _end_step(plan: Plan) -> None:
    if plan.closes_batch and plan.alpha:
        for n in range(1, plan.n_layers):
            squares = _sum(
                layer_at(plan.layers, n).squares, layer_at(plan.layers, n - 1).width // LANES
            )
            plan.penalty_sum += 0.5 * plan.alpha * squares
    plan.step += 1
    plan.pending_rows = 0
    plan.pending_weight_sum = 0.0


@kernel
def _do_parts(plan: Plan, part: int, leading: bool) -> None:
    """Do this part of the stage in hand, and then any others that no thread has taken."""
    while part != NO_PART:
        if plan.stage == PROPAGATE:
            propagate(plan, part)
        else:
            learn(plan, part)
        part = next_part(plan, part, leading) if plan.parts > 1 or not leading else NO_PART


@kernel
def sweep(plan: Plan, end: int, goal: int, closing: int) -> None:
    """Take the plan's rows as far as `goal`, from where the last sweep stopped to `end`.

    Training steps after each batch, and a batch may span calls. With `closing`, the last rows get a
    step even if they do not fill one. With the goal ASSIST, it does parts of another thread's
    sweep until it is dismissed.
    """
    no_unrolling()
    mode = flush_denormals()
    embedding: Layer = layer_at(plan.layers, plan.n_layers)
    if goal == ASSIST:
        _do_parts(plan, next_part(plan, 0, False), False)
        restore_denormals(mode)
        return

    # Python may have written new parameters, so renew all that follows from them.
    plan.goal = goal
    plan.step_dropout = 0.0
    tabulate(plan, embedding)
    if goal >= ROW_GRADIENTS:
        for n in range(1, plan.n_layers):
            transpose_weights(
                layer_at(plan.layers, n - 1),
                layer_at(plan.layers, n),
                Span(0, layer_at(plan.layers, n - 1).units),
            )

    # A chunk is propagated and then learnt from. With hints, a chunk of pairs follows it.
    n_stages = 1
    if goal >= GRADIENT:
        n_stages = 4 if plan.n_pairs else 2
    while plan.done < end:
        n_rows = min(plan.chunk, end - plan.done)
        ends_batch = False
        if goal == TRAIN:
            room = plan.batch - plan.pending_rows
            n_rows = min(n_rows, room)
            ends_batch = n_rows == room or (closing > 0 and plan.done + n_rows == end)
            _follow_schedule(plan)
        for stage in range(n_stages):
            plan.stage = stage % 2
            plan.hinted = stage >= 2
            plan.closes_batch = ends_batch and stage == n_stages - 1 and plan.pending_weight_sum > 0
            if plan.stage == PROPAGATE:
                plan.chunk_rows = plan.chunk if plan.hinted else n_rows
                plan.opens_batch = plan.pending_rows == 0

            post_parts(plan)
            _do_parts(plan, 0, True)
            if plan.stage == PROPAGATE and goal != OUTPUTS:
                _add_to_totals(plan)
            elif plan.stage == LEARN and plan.n_embedded:
                add_embedding_gradient(plan, embedding, layer_at(plan.layers, 0))
                if plan.closes_batch:
                    update(plan, embedding, Span(0, plan.n_vectors))
                    tabulate(plan, embedding)
        if goal == ROW_GRADIENTS:
            for row in range(n_rows):
                for n in range(1, plan.n_layers):
                    plan.results = write_row_gradient(
                        layer_at(plan.layers, n - 1), layer_at(plan.layers, n), row, plan.results
                    )
        plan.done += n_rows
        if ends_batch:
            _end_step(plan)
    restore_denormals(mode)


@inline
def _pass(plan: Plan, block: Pointer, order: Pointer, goal: int) -> None:
    """Sweep a whole block, which lists its inputs, targets, weights, rows and their number."""
    plan.x, plan.targets = load_index(block, 0), load_index(block, 1)
    plan.sample_weight, plan.order = load_index(block, 2), order
    plan.n_rows = load_index(block, 4)
    plan.done = plan.pending_rows = plan.next_pair = 0
    plan.pending_weight_sum = plan.weight_sum = plan.loss_sum = plan.penalty_sum = 0.0
    sweep(plan, plan.n_rows, goal, 1)


@kernel
def train_epochs(
    plan: Plan, block: Pointer, watched: Pointer, order: Pointer, key: int, count: int, out: Pointer
) -> None:
    """Train for some epochs. Write each one's loss and penalty, and any watched rows' loss."""
    no_unrolling()
    for epoch in range(count):
        for at in range(load_index(block, 4)):
            store_index(order, at, load_index(load_index(block, 3), at))
        shuffle(order, load_index(block, 4), key + epoch)
        _pass(plan, block, order, TRAIN)
        store_double(out, 3 * epoch, plan.loss_sum / plan.weight_sum)
        store_double(out, 3 * epoch + 1, plan.penalty_sum / plan.weight_sum)
        if watched:
            _pass(plan, watched, load_index(watched, 3), LOSS)
            store_double(out, 3 * epoch + 2, plan.loss_sum / plan.weight_sum)
