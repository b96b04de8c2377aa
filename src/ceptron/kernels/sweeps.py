"""The kernels that Python calls: a sweep of the network over many rows, and the shuffle that orders them."""

import numpy as np

from ceptron.kernels.compiler import LANES, entry, inline, kernel
from ceptron.kernels.layers import activate, add_gradient, backward, flip, forward
from ceptron.kernels.layout import DELTAS, GRADIENT, OUTPUTS, RELU, TRAIN, Record
from ceptron.kernels.losses import output_deltas
from ceptron.kernels.updates import update
from ceptron.kernels.vectors import flush_denormals, load, peek, poke, prefetch, restore_denormals, store

LOOK_AHEAD = 8  # rows; shuffled rows defeat the processor's own prefetching
LINE = 16  # floats in a cache line


@inline
def _scramble(counter: int) -> np.uint64:
    """The SplitMix64 hash. Hashing counters stands in for a generator, so a run can resume from its step count."""
    bits = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@entry
def shuffle(order: np.ndarray, key: int) -> None:
    """Permute `order` in place, by Fisher and Yates."""
    base = np.int64(_scramble(key))
    for i in range(len(order) - 1, 0, -1):
        j = (_scramble(base + i) >> np.uint64(32)) * np.uint64(i + 1) >> np.uint64(32)
        order[i], order[j] = order[j], order[i]


@inline
def _copy(source: int, target: int, count: int) -> None:
    if count < LANES:
        for j in range(count):
            poke(target + j, peek(source + j))
    else:  # the last vector overlaps the one before it, and so stays inside the row
        for j in range(0, count - LANES, LANES):
            store(target + j, load(source + j))
        store(target + count - LANES, load(source + count - LANES))


@kernel
def _gather(plan: Record, inputs: Record, order: np.ndarray, first: int, rows: int) -> float:
    """Copy a chunk's inputs, targets and weights into the workspace, and return the sum of its weights."""
    x, units, targets, columns = plan.x, inputs.units, plan.targets, plan.target_columns
    weight_sum = 0.0
    for row in range(rows):
        soon = order[min(first + row + LOOK_AHEAD, len(order) - 1)]
        for j in range(0, min(units, 16 * LINE) + LINE - 1, LINE):
            prefetch(x + soon * units + j)
        prefetch(targets + soon * columns)
        source = order[first + row]
        _copy(x + source * units, inputs.outputs + row * inputs.stride, units)
        for j in range(columns):
            poke(plan.chunk_targets + j * plan.chunk + row, peek(targets + source * columns + j))
        weight = peek(plan.row_weights + source) if plan.row_weights else 1.0
        poke(plan.chunk_weights + row, weight)
        weight_sum += weight
    for row in range(rows, rows + -rows % LANES):
        poke(plan.chunk_weights + row, 0.0)
    return weight_sum


@entry
def sweep(plans: np.ndarray, layers: np.ndarray, order: np.ndarray, task: int, closing: bool) -> None:
    """Take the rows named by `order` as far as `task`. Training steps after each batch.

    A batch may span calls. With `closing`, the last rows get a step even if they do not fill one.
    """
    mode = flush_denormals()
    plan, last, done = plans[0], len(layers) - 1, 0
    while done < len(order):
        rows = min(plan.chunk, len(order) - done)
        rate = strength = dropout = 0.0
        if task == TRAIN:
            rows = min(rows, plan.batch - plan.pending)
            elapsed = min(max(plan.step - plan.first_step, 0), plan.steps - 1)
            knot = plan.schedule + 2 * (elapsed * plan.knots // plan.steps)
            rate, strength = plan.rate * peek(knot), peek(knot + 1)
            dropout = plan.dropout * strength
        weight = _gather(plan, layers[0], order, done, rows)

        for n in range(1, last + 1):
            rectify = n < last and layers[n].activation == RELU and dropout == 0
            forward(layers[n - 1], layers[n], rows, rectify)
            if n < last and not rectify:
                key = _scramble(plan.seed + (plan.step * plan.batch + plan.pending) * last + n)
                activate(layers[n], rows, dropout, np.int64(key))

        if task == OUTPUTS:
            layer = layers[plan.result_layer]
            for row in range(rows):
                _copy(layer.outputs + row * layer.stride, plan.results + (done + row) * layer.units, layer.units)
        else:
            plan.loss_sum += output_deltas(plan, layers[last], rows)
            plan.weight_sum += weight

        if task >= DELTAS:
            for n in range(last, 0, -1):
                below = layers[n - 1]
                if task >= GRADIENT:
                    add_gradient(plan, below, layers[n], rows)
                if n > 1:
                    if plan.pending == 0:
                        flip(below, layers[n])
                    backward(below, layers[n], rows, plan.zeros, below.activation == RELU and dropout == 0)
            plan.pending += rows
            plan.pending_weight += weight

        done += rows
        if task == TRAIN and (plan.pending == plan.batch or (closing and done == len(order))):
            if plan.pending_weight > 0:
                for n in range(1, last + 1):
                    squares = update(plan, layers[n], layers[n - 1].units, rate, rate * plan.decay * strength)
                    plan.penalty_sum += 0.5 * plan.alpha * squares
            plan.step += 1
            plan.pending, plan.pending_weight = 0, 0.0
    restore_denormals(mode)
