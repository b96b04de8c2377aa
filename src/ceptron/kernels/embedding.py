"""The piecewise-linear embedding of single inputs, at a cost that does not grow with their bins.

Such an input arrives as a position: its bin, plus how far through the bin it lies. It becomes
`units` values, interpolated between the table's rows for the bin's two edges. The parameters are
the table's increments, so that a step moves a whole stretch of a function and weight decay flattens
it.

This equals a linear layer on the piecewise-linear encoding of Gorishniy, Rubachev and Babenko
(2022), "On Embeddings for Numerical Features in Tabular Deep Learning".
"""

from ceptron.kernels.compiler import inline, kernel
from ceptron.kernels.intrinsics import Vector
from ceptron.kernels.layout import Layer, Plan, Pointer, Span
from ceptron.kernels.optimiser import EMBEDDING_UNITS as ROW
from ceptron.kernels.processor import LANES
from ceptron.kernels.vectors import (
    floor,
    fma,
    lane_numbers,
    load,
    load_float,
    load_four,
    minimum,
    no_unrolling,
    splat,
    store,
    store_four,
    where,
)


@inline
def _rows(plan: Plan, column: int) -> Span:
    """Find where one input's rows of the table start and end, in floats."""
    at = plan.first_edges + column
    return Span(ROW * int(load_float(at)), ROW * int(load_float(at + 1)))


@inline
def _centring(table: Pointer, rows: Span) -> Vector:
    """Compute −½ Σ table[rows]."""
    level = splat(0.0)
    for at in range(rows.first, rows.end, ROW):
        level += load_four(table + at)
    return level * -0.5


@kernel
def tabulate(plan: Plan, embedding: Layer) -> None:
    """Fill table[k] = Σ_{j ≤ k} increment[j] − ½ Σ_j increment[j], for each input."""
    no_unrolling()
    increments = embedding.weights
    table = plan.table
    for column in range(plan.n_embedded):
        rows = _rows(plan, column)
        level = _centring(increments, rows)
        for at in range(rows.first, rows.end, ROW):
            level += load_four(increments + at)
            store_four(table + at, level)


@kernel
def embed(plan: Plan, embedding: Layer, inputs: Layer, rows: Span) -> None:
    """Fill outputs[rows, n_embedded, units] from the positions gathered into `fractions`.

    Each input's four values overwrite the padding of the one before.
    """
    no_unrolling()
    n_embedded = plan.n_embedded
    across = plan.embedded_stride
    bins = plan.bins
    fractions = plan.fractions
    for column in range(0, n_embedded, LANES):
        first = load(plan.first_edges + column)
        n_bins = load(plan.first_edges + column + 1) - first - 1.0
        for at in range(rows.first * across + column, rows.end * across, across):
            given = load(fractions + at)
            position = where(given > 0.0, minimum(given, n_bins), 0.0)  # NaN becomes 0
            own_bin = minimum(floor(position), n_bins - 1.0)
            store(bins + at, first + own_bin)
            store(fractions + at, position - own_bin)

    units = embedding.units
    table = plan.table
    rises = embedding.weights + ROW  # from one edge's row of the table to the next
    for row in range(*rows):
        target = inputs.outputs + row * inputs.stride
        for at in range(row * across, row * across + n_embedded):
            low = ROW * int(load_float(bins + at))
            rise = load_four(rises + low)
            store_four(target, fma(rise, load_float(fractions + at), load_four(table + low)))
            target += units


@kernel
def add_embedding_gradient(plan: Plan, embedding: Layer, inputs: Layer) -> None:
    """Run the backward pass of `embed` and then of `tabulate`, for the whole chunk."""
    no_unrolling()
    n_embedded = plan.n_embedded
    across = plan.embedded_stride
    bins = plan.bins
    fractions = plan.fractions
    units = embedding.units
    gradient = plan.table_gradient
    for row in range(plan.chunk_rows):
        deltas = inputs.deltas + row * inputs.stride
        for at in range(row * across, row * across + n_embedded):
            low = gradient + ROW * int(load_float(bins + at))
            delta = load_four(deltas)
            upper = delta * load_float(fractions + at)
            store_four(low, load_four(low) + (delta - upper))
            store_four(low + ROW, load_four(low + ROW) + upper)
            deltas += units

    is_unit = lane_numbers() < units  # the others took in the next input's deltas
    results = embedding.weights + plan.section
    opens_batch = plan.opens_batch
    for column in range(n_embedded):
        rows = _rows(plan, column)
        level = _centring(gradient, rows)
        for at in range(rows.end - ROW, rows.first - ROW, -ROW):
            level += load_four(gradient + at)
            store_four(gradient + at, 0.0)  # for the next chunk
            total = level if opens_batch else level + load_four(results + at)
            store_four(results + at, where(is_unit, total, 0.0))
