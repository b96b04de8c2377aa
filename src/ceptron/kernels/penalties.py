"""The penalty of hints, which takes the place of the loss in a chunk of `optimiser.Pairs`."""

from ceptron.kernels.compiler import kernel
from ceptron.kernels.layout import Layer, Plan, Span
from ceptron.kernels.vectors import load_float, no_unrolling, store_float


@kernel
def pair_deltas(plan: Plan, layer: Layer, rows: Span) -> None:
    """Write the pairs' deltas and penalties. Together they weigh as much as the chunk before."""
    no_unrolling()
    pair_weight = 2 * plan.chunk_weight_sum / plan.chunk_rows
    for row in range(rows.first, rows.end, 2):
        pair = (plan.next_pair + row // 2) % plan.n_pairs
        first = row * layer.stride
        second = first + layer.stride
        penalty = 0.0
        for unit in range(layer.units):
            terms = plan.pair_terms + (pair * layer.units + unit) * 3
            stiffness = load_float(terms)
            low = load_float(terms + 1)
            high = load_float(terms + 2)
            logits = layer.outputs + unit
            rise = load_float(logits + second) - load_float(logits + first)
            slope = min(max(stiffness * rise, low), high)
            penalty += slope * (rise - 0.5 * slope / stiffness)
            store_float(layer.deltas + first + unit, -pair_weight * slope)
            store_float(layer.deltas + second + unit, pair_weight * slope)
        store_float(plan.chunk_losses + row, pair_weight * penalty)
        store_float(plan.chunk_losses + row + 1, 0.0)
