"""Copying rows into the workspace, and results out of it."""

from ceptron.kernels.compiler import LANES, inline, kernel
from ceptron.kernels.curves import look_up
from ceptron.kernels.layout import LINE, OUTPUTS, Record, Span
from ceptron.kernels.vectors import (
    keep_loops,
    lane_numbers,
    load,
    peek,
    peek_index,
    poke,
    prefetch,
    store,
    where,
)

LOOK_AHEAD = 12  # rows; shuffled rows defeat the processor's own prefetching


@inline
def copy(source: int, target: int, count: int) -> None:
    if count < LANES:
        for j in range(count):
            poke(target + j, peek(source + j))
    else:  # the last vector overlaps the one before it, and so stays inside the row
        for j in range((count - 1) // LANES):
            store(target + j * LANES, load(source + j * LANES))
        store(target + count - LANES, load(source + count - LANES))


@inline
def _copy_ahead(source: int, target: int, count: int, ahead: int) -> None:
    """Copy a row of at least one cache line, and meanwhile fetch the row `ahead` floats
    further on.
    """
    end, shift = source + count - LINE, target - source
    while True:
        prefetch(source + ahead)
        for j in range(0, LINE, LANES):
            store(source + shift + j, load(source + j))
        if source == end:
            break
        source = min(source + LINE, end)
    prefetch(end + ahead + LINE - 1)


@kernel
def gather(plan: Record, inputs: Record, curves: Record, rows: Span) -> None:
    """Some of a chunk's inputs, targets and weights; or in a hinted chunk, its pairs."""
    keep_loops()
    x, columns, count, outputs, stride = (
        plan.x,
        plan.columns,
        plan.curves,
        inputs.outputs,
        inputs.stride,
    )
    order, last = plan.order + 2 * plan.done, plan.count - plan.done - 1
    if columns >= LINE and not count and not plan.hinted:
        for row in range(*rows):
            own, soon = (
                peek_index(order + 2 * row),
                peek_index(order + 2 * min(row + LOOK_AHEAD, last)),
            )
            _copy_ahead(x + own * columns, outputs + row * stride, columns, (soon - own) * columns)
    else:
        for row in range(*rows):
            if plan.hinted:
                source = plan.pair_x + (2 * plan.next_pair + row) % (2 * plan.pairs) * columns
            else:
                source = x + peek_index(order + 2 * row) * columns
                soon = x + peek_index(order + 2 * min(row + LOOK_AHEAD, last)) * columns
                for j in range(0, min(columns, 16 * LINE) + LINE - 1, LINE):
                    prefetch(soon + j)
            if count:
                look_up(plan, curves, source, outputs + row * stride, row)
            copy(source + count, outputs + row * stride + count * curves.units, columns - count)
    if plan.hinted or plan.task == OUTPUTS:
        return

    width, weights, chunk_weights = plan.target_columns, plan.row_weights, plan.chunk_weights
    for j in range(width):
        source, target = plan.targets + j, plan.chunk_targets + j * plan.chunk
        for row in range(*rows):
            poke(target + row, peek(source + peek_index(order + 2 * row) * width))
    for row in range(rows[0], rows[1], LANES):
        store(chunk_weights + row, where(lane_numbers() < rows[1] - row, 1.0, 0.0))
    for row in range(rows[0], rows[1] if weights else 0):
        poke(chunk_weights + row, peek(weights + peek_index(order + 2 * row)))
