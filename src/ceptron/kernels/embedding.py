"""The piecewise-linear embedding of single inputs, at a cost that does not grow with their bins.

Such an input arrives as a position: its bin, plus how far through the bin it lies. It becomes
`units` values, interpolated between the table's rows for the bin's two edges. The parameters are
the table's increments, so that a step moves a whole stretch of a function and weight decay flattens
it.

This equals a linear layer on the piecewise-linear encoding of Gorishniy, Rubachev and Babenko
(2022), "On Embeddings for Numerical Features in Tabular Deep Learning".
"""

from ceptron.kernels.compiler import LANES, inline, kernel
from ceptron.kernels.intrinsics import Vector
from ceptron.kernels.layout import Layer, Plan, Pointer, Span
from ceptron.kernels.vectors import (
    fma,
    lane_numbers,
    load,
    load_float,
    no_unrolling,
    splat,
    store,
    store_float,
    where,
)


@inline
def _edges(plan: Plan, column: int) -> Span:
    """One input's rows of the table."""
    at = plan.first_edges + column
    return Span(int(load_float(at)), int(load_float(at + 1)))


@inline
def _centring(rows: Pointer, edges: Span) -> Vector:
    """−½ Σ rows[edges]"""
    level = splat(0.0)
    for edge in range(*edges):
        level = fma(load(rows + edge * LANES), -0.5, level)
    return level


@kernel
def tabulate(plan: Plan, embedding: Layer) -> None:
    """table[k] = Σ_{j ≤ k} increment[j] − ½ Σ_j increment[j], for each input"""
    no_unrolling()
    for column in range(plan.n_embedded):
        edges = _edges(plan, column)
        level = _centring(embedding.weights, edges)
        for edge in range(*edges):
            level += load(embedding.weights + edge * LANES)
            store(plan.table + edge * LANES, level)


@kernel
def embed(plan: Plan, embedding: Layer, source: Pointer, target: Pointer, row: int) -> None:
    """target[n_embedded, units] from one row's source[n_embedded]

    Each vector's padding is overwritten by the next.
    """
    no_unrolling()
    units = embedding.units
    table = plan.table
    positions = plan.positions + row * plan.n_embedded
    for column in range(plan.n_embedded):
        first, end = _edges(plan, column)
        given = load_float(source + column)
        position = first + (min(given, end - first - 1.0) if given > 0 else 0.0)  # NaN becomes 0
        store_float(positions + column, position)
        edge = min(int(position), end - 2)
        low = load(table + edge * LANES)
        high = load(table + (edge + 1) * LANES)
        store(target + column * units, fma(high - low, position - edge, low))


@kernel
def add_embedding_gradient(plan: Plan, embedding: Layer, inputs: Layer) -> None:
    """The backward pass of `embed` and then of `tabulate`, for the whole chunk."""
    no_unrolling()
    n_embedded = plan.n_embedded
    units = embedding.units
    gradient = plan.table_gradient
    is_unit = lane_numbers() < units
    for row in range(plan.chunk_rows):
        positions = plan.positions + row * n_embedded
        deltas = inputs.deltas + row * inputs.stride
        for column in range(n_embedded):
            position = load_float(positions + column)
            edge = int(position)
            delta = where(is_unit, load(deltas + column * units), 0.0)
            upper = delta * (position - edge)  # 0 at the last edge, so the next input's row is safe
            at = gradient + edge * LANES
            store(at, load(at) + (delta - upper))
            store(at + LANES, load(at + LANES) + upper)

    for column in range(n_embedded):
        edges = _edges(plan, column)
        level = _centring(gradient, edges)
        for edge in range(edges.end - 1, edges.first - 1, -1):
            level += load(gradient + edge * LANES)
            store(gradient + edge * LANES, 0.0)  # for the next chunk
            at = embedding.weights + plan.section + edge * LANES
            store(at, level if plan.opens_batch else level + load(at))
