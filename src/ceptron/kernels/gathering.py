"""Copying a chunk's rows into the workspace."""

from ceptron.kernels.compiler import inline, kernel
from ceptron.kernels.embedding import embed
from ceptron.kernels.layout import CACHE_LINE, OUTPUTS, Layer, Plan, Pointer, Span
from ceptron.kernels.processor import LANES
from ceptron.kernels.vectors import (
    lane_numbers,
    load,
    load_float,
    load_four,
    load_index,
    no_unrolling,
    prefetch,
    store,
    store_float,
    store_four,
    where,
)

LOOK_AHEAD = 12  # rows; shuffled rows defeat the processor's own prefetching
PREFETCH_FLOATS = 16 * CACHE_LINE  # of a longer row, the processor fetches the rest by itself


@inline
def copy_floats(source: Pointer, target: Pointer, count: int) -> None:
    """Copy `count` floats. The last move overlaps the one before, and so stays inside the row."""
    if count < 4:
        for j in range(count):
            store_float(target + j, load_float(source + j))
    elif count < LANES:
        for j in range(0, count - 4, 4):
            store_four(target + j, load_four(source + j))
        store_four(target + count - 4, load_four(source + count - 4))
    else:
        for j in range((count - 1) // LANES):
            store(target + j * LANES, load(source + j * LANES))
        store(target + count - LANES, load(source + count - LANES))


@inline
def _copy_and_prefetch(source: Pointer, target: Pointer, count: int, ahead: int) -> None:
    """Copy a row of at least one cache line, and fetch the row that is `ahead` floats on."""
    last_line = source + count - CACHE_LINE
    shift = target - source
    while True:
        prefetch(source + ahead)
        for j in range(0, CACHE_LINE, LANES):
            store(source + shift + j, load(source + j))
        if source == last_line:
            break
        source = min(source + CACHE_LINE, last_line)
    prefetch(last_line + ahead + CACHE_LINE - 1)


@kernel
def _copy_columns(plan: Plan, rows: Span, columns: Span, target: Pointer, stride: int) -> None:
    no_unrolling()
    width = plan.columns
    count = columns.end - columns.first
    x = plan.x + columns.first
    order = plan.order + 2 * plan.done
    last = plan.n_rows - plan.done - 1
    for row in range(*rows):
        if plan.hinted:
            pair_row = (2 * plan.next_pair + row) % (2 * plan.n_pairs)
            source = plan.pair_x + pair_row * width + columns.first
        else:
            source = x + load_index(order, row) * width
            coming = x + load_index(order, min(row + LOOK_AHEAD, last)) * width
            for j in range(0, min(count, PREFETCH_FLOATS) + CACHE_LINE - 1, CACHE_LINE):
                prefetch(coming + j)
        copy_floats(source, target + row * stride, count)


@kernel
def gather(plan: Plan, inputs: Layer, embedding: Layer, rows: Span) -> None:
    """Copy in some of a chunk's inputs, targets and sample weights; or if hinted, its pairs."""
    no_unrolling()
    x = plan.x
    columns = plan.columns
    n_embedded = plan.n_embedded
    outputs = inputs.outputs
    stride = inputs.stride
    order = plan.order + 2 * plan.done  # an int64 is as long as two floats
    last = plan.n_rows - plan.done - 1
    if columns >= CACHE_LINE and not n_embedded and not plan.hinted:
        for row in range(*rows):
            number = load_index(order, row)
            ahead = (load_index(order, min(row + LOOK_AHEAD, last)) - number) * columns
            _copy_and_prefetch(x + number * columns, outputs + row * stride, columns, ahead)
    else:
        # The embedding's padding would overwrite the other inputs, so those come after it.
        if n_embedded:
            _copy_columns(plan, rows, Span(0, n_embedded), plan.fractions, plan.embedded_stride)
            embed(plan, embedding, inputs, rows)
        others = outputs + n_embedded * embedding.units
        _copy_columns(plan, rows, Span(n_embedded, columns), others, stride)
    if plan.hinted or plan.goal == OUTPUTS:
        return

    # chunk_targets[target columns, rows] = targets[rows, target columns]ᵀ
    width = plan.target_columns
    for j in range(width):
        source = plan.targets + j
        target = plan.chunk_targets + j * plan.chunk
        for row in range(*rows):
            store_float(target + row, load_float(source + load_index(order, row) * width))

    # The spare lanes of the last vector weigh nothing.
    source = plan.sample_weight
    target = plan.chunk_sample_weight
    for row in range(rows.first, rows.end, LANES):
        store(target + row, where(lane_numbers() < rows.end - row, 1.0, 0.0))
    if source:
        for row in range(*rows):
            store_float(target + row, load_float(source + load_index(order, row)))
