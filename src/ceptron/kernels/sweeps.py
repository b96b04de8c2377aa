"""The kernels that Python calls: a sweep of the network over many rows, and the shuffle that orders them."""

import numpy as np

from ceptron.kernels.compiler import LANES, entry, inline, kernel
from ceptron.kernels.curves import add_curve_gradient, look_up, tabulate
from ceptron.kernels.layers import activate, add_gradient, backward, flip, forward, write_row_gradient
from ceptron.kernels.layout import GRADIENT, OUTPUTS, RELU, ROW_GRADIENTS, TRAIN, Record
from ceptron.kernels.losses import output_deltas, pair_deltas
from ceptron.kernels.products import GATE, KEEP, SCALE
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


@inline
def _load_row(plan: Record, inputs: Record, curves: Record, source: int, row: int) -> None:
    target = inputs.outputs + row * inputs.stride
    if plan.curves:
        look_up(plan, curves, source, target, row)
    _copy(source + plan.curves, target + plan.curves * curves.units, plan.columns - plan.curves)


@kernel
def _gather(plan: Record, inputs: Record, curves: Record, order: np.ndarray, first: int, rows: int) -> float:
    """Copy a chunk's inputs, targets and weights into the workspace, and return the sum of its weights."""
    x, units, targets, columns = plan.x, plan.columns, plan.targets, plan.target_columns
    weight_sum = 0.0
    for row in range(rows):
        soon = order[min(first + row + LOOK_AHEAD, len(order) - 1)]
        for j in range(0, min(units, 16 * LINE) + LINE - 1, LINE):
            prefetch(x + soon * units + j)
        prefetch(targets + soon * columns)
        source = order[first + row]
        _load_row(plan, inputs, curves, x + source * units, row)
        for j in range(columns):
            poke(plan.chunk_targets + j * plan.chunk + row, peek(targets + source * columns + j))
        weight = peek(plan.row_weights + source) if plan.row_weights else 1.0
        poke(plan.chunk_weights + row, weight)
        weight_sum += weight
    for row in range(rows, rows + -rows % LANES):
        poke(plan.chunk_weights + row, 0.0)
    return weight_sum


@inline
def _gather_pairs(plan: Record, inputs: Record, curves: Record, pairs: int) -> None:
    for row in range(2 * pairs):
        source = plan.pair_x + (2 * plan.next_pair + row) % (2 * plan.pairs) * plan.columns
        _load_row(plan, inputs, curves, source, row)


@inline
def _forward_pass(plan: Record, layers: np.ndarray, rows: int, dropout: float) -> None:
    last = len(layers) - 1
    for n in range(1, last + 1):
        rectify = n < last and layers[n].activation == RELU and dropout == 0
        forward(layers[n - 1], layers[n], rows, rectify)
        if n < last and not rectify:
            key = _scramble(plan.seed + (plan.step * plan.batch + plan.pending) * last + n)
            activate(layers[n], rows, dropout, np.int64(key))


@inline
def _backward_pass(plan: Record, layers: np.ndarray, curves: Record, rows: int, dropout: float, summing: bool) -> None:
    fresh = plan.pending == 0  # the first chunk since the weights moved
    for n in range(len(layers) - 1, 0, -1):
        below = layers[n - 1]
        if summing:
            add_gradient(plan, below, layers[n], rows, fresh)
        width = below.width if n > 1 else plan.curves * curves.units + -(plan.curves * curves.units) % LANES
        if fresh:
            flip(below, layers[n], width)
        finish = KEEP if n == 1 else GATE if below.activation == RELU and dropout == 0 else SCALE
        if width:
            backward(below, layers[n], rows, width, plan.zeros, finish)
    if summing and plan.curves:
        add_curve_gradient(plan, curves, layers[0], rows, fresh)


@inline
def _write_results(plan: Record, layers: np.ndarray, rows: int, task: int) -> None:
    layer = layers[plan.result_layer]
    for row in range(rows):
        if task == OUTPUTS:
            _copy(layer.outputs + row * layer.stride, plan.results, layer.units)
            plan.results += layer.units
        else:
            for n in range(1, len(layers)):
                plan.results = write_row_gradient(layers[n - 1], layers[n], row, plan.results)


@entry
def sweep(plans: np.ndarray, records: np.ndarray, order: np.ndarray, task: int, closing: bool) -> None:
    """Take the rows named by `order` as far as `task`. Training steps after each batch.

    A batch may span calls. With `closing`, the last rows get a step even if they do not fill one.
    """
    mode = flush_denormals()
    layers, curves = records[:-1], records[len(records) - 1]
    plan, top, done = plans[0], layers[len(layers) - 1], 0
    tabulate(plan, curves)
    while done < len(order):
        rows = min(plan.chunk, len(order) - done)
        rate = strength = 0.0
        if task == TRAIN:
            rows = min(rows, plan.batch - plan.pending)
            elapsed = min(max(plan.step - plan.first_step, 0), plan.steps - 1)
            knot = plan.schedule + 2 * (elapsed * plan.knots // plan.steps)
            rate, strength = plan.rate * peek(knot), peek(knot + 1)

        weight, dropout = _gather(plan, layers[0], curves, order, done, rows), plan.dropout * strength
        _forward_pass(plan, layers, rows, dropout)
        if task != OUTPUTS:
            plan.loss_sum += output_deltas(plan, top, rows)
            plan.weight_sum += weight
        if task >= ROW_GRADIENTS:
            _backward_pass(plan, layers, curves, rows, dropout, task >= GRADIENT)
            plan.pending += rows
            plan.pending_weight += weight
        if task == OUTPUTS or task == ROW_GRADIENTS:  # noqa: SIM109
            _write_results(plan, layers, rows, task)
        done += rows

        if task >= GRADIENT and plan.pairs:
            pairs = plan.chunk // 2
            _gather_pairs(plan, layers[0], curves, pairs)
            _forward_pass(plan, layers, 2 * pairs, 0.0)
            plan.penalty_sum += pair_deltas(plan, top, pairs, weight / pairs)
            _backward_pass(plan, layers, curves, 2 * pairs, 0.0, True)
            plan.next_pair += pairs

        if task == TRAIN and (plan.pending == plan.batch or (closing and done == len(order))):
            if plan.pending_weight > 0:
                for n in range(1, len(layers)):
                    squares = update(plan, layers[n], layers[n - 1].units, rate, rate * plan.decay * strength)
                    plan.penalty_sum += 0.5 * plan.alpha * squares
                if plan.curves:
                    update(plan, curves, plan.curve_rows, rate, rate * plan.decay * strength)
                    tabulate(plan, curves)
            plan.step += 1
            plan.pending, plan.pending_weight = 0, 0.0
    restore_denormals(mode)
