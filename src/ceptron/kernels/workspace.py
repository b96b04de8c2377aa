"""One zeroed, cache-aligned array for every buffer of a network, and the records that map it."""

import ctypes
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.integers import ceil_div, round_up
from ceptron.kernels.layout import (
    CACHE_LINE,
    QUEUE_SIZE,
    YIELD_ADDRESS,
    Layer,
    Plan,
    Pointer,
    pointer_to,
)
from ceptron.kernels.optimiser import EMBEDDING_UNITS, Section
from ceptron.kernels.processor import LANES

GUARD = CACHE_LINE  # unused floats on both sides of every buffer, where tests look for stray writes
KEPT_SLOTS = 50_000  # bounds the memory that outlives a workspace
PAGE = 1024  # in floats: 4 kB
# A parameter and its moments must not lie whole pages apart, or their loads and stores collide.
SECTION_SKEW = 17 * CACHE_LINE


def _stride(width: int) -> int:
    """Pad a long row to an odd number of cache lines, or a column would crowd a few cache sets."""
    if width <= 2 * CACHE_LINE:
        return width
    return (ceil_div(width, CACHE_LINE) | 1) * CACHE_LINE


def _is_narrow(below: Layer, layer: Layer) -> bool:
    """Tell whether the products take fewer multiply-adds along the inputs than along the units."""
    forward = round_up(layer.units, 4) * (below.width + 2.5 * LANES)  # with adding up the lanes
    gradient = max(layer.units, 4) * below.width
    return layer.units < 16 and forward + gradient < 1.9 * below.units * layer.width


@lru_cache(32)
def _known(*shape: object) -> dict[str, Any]:
    """Hold what was worked out for one shape, since an ensemble makes many workspaces of each."""
    return {}


class Workspace:
    """The memory of one engine. Each `Section` comes first, and then the chunk's buffers."""

    def __init__(
        self,
        sizes: Sequence[int],
        chunk: int,
        edge_counts: Sequence[int],
        embedding_units: int,
        parts: int,
    ) -> None:
        self.plan = plan = Plan(chunk=chunk, parts=parts, yield_core=YIELD_ADDRESS)
        plan.n_embedded = len(edge_counts)
        plan.n_edges = sum(edge_counts)
        plan.n_vectors = ceil_div(plan.n_edges * EMBEDDING_UNITS, LANES)
        plan.embedded_stride = round_up(plan.n_embedded, LANES)
        records = (Layer * (len(sizes) + 1))()
        *self.layers, self.embedding = records
        plan.layers, plan.n_layers = ctypes.addressof(records), len(sizes)
        self._shape_layers(sizes, embedding_units)

        # Place the buffers once to learn their total size, and again in the memory for them.
        self._known = _known(tuple(sizes), chunk, tuple(edge_counts), embedding_units, parts)
        size = self._known.get("size") or self._known.setdefault("size", self._place_buffers(0))
        memory = np.zeros(size + CACHE_LINE, np.float32)
        self._origin = round_up(first := pointer_to(memory), CACHE_LINE)
        self.memory = memory[self._origin - first :][:size]
        self._place_buffers(self._origin)

        self.sections = self.memory[: len(Section) * plan.section].reshape(len(Section), -1)
        self.queue = self._view(plan.queue, QUEUE_SIZE).view(np.int32)
        self._view(plan.first_edges + 1, plan.n_embedded)[:] = list(accumulate(edge_counts))

    def _view(self, at: Pointer, size: int) -> np.ndarray:
        return self.memory[at - self._origin :][:size]

    def _shape_layers(self, sizes: Sequence[int], embedding_units: int) -> None:
        for layer, units in zip(self.layers, sizes, strict=True):
            layer.units = units
            layer.width = layer.delta_width = round_up(units, LANES)
            layer.stride = _stride(layer.width)
        self.embedding.units = embedding_units
        self.embedding.width = self.embedding.stride = LANES

        inputs = self.layers[0]
        embedded = self.plan.n_embedded * embedding_units
        inputs.delta_width = round_up(embedded, LANES)
        # The last input's padding must not reach into the next row, which may be another thread's.
        reach = round_up(embedded - embedding_units + EMBEDDING_UNITS, LANES)
        inputs.stride = _stride(max(inputs.width, reach))
        for below, layer in pairwise(self.layers):
            layer.narrow_stride = below.stride if _is_narrow(below, layer) else 0

    def _place_buffers(self, origin: Pointer) -> int:
        """Point the records at their buffers. Return how many floats these take."""
        plan, embedding = self.plan, self.embedding
        self.buffers: dict[int, int] = {}  # their sizes, by their offsets in the memory
        end = GUARD

        def reserve(size: int) -> Pointer:
            nonlocal end
            offset = end
            self.buffers[offset] = size
            end += round_up(size, CACHE_LINE) + GUARD
            return origin + offset

        for below, layer in pairwise(self.layers):
            if layer.narrow_stride:
                size = round_up(layer.units, 4) * layer.narrow_stride
            else:
                size = below.width * layer.stride
            layer.biases = reserve(layer.stride + size)
            layer.weights = layer.transposed = layer.biases + layer.stride
        table_size = plan.n_vectors * LANES
        embedding.weights = reserve(table_size)
        plan.section = round_up(end, PAGE) + SECTION_SKEW
        end = len(Section) * plan.section

        inputs = self.layers[0]
        inputs.outputs = reserve(plan.chunk * inputs.stride)
        if inputs.delta_width:
            inputs.deltas = reserve(plan.chunk * inputs.stride)
        for below, layer in pairwise(self.layers):
            size = plan.chunk * layer.stride
            layer.outputs = reserve(size)
            layer.deltas = reserve(size)
            layer.slopes = reserve(size)
            if below.delta_width and not layer.narrow_stride:
                layer.transposed = reserve(layer.width * below.stride)
            layer.squares = reserve(round_up(below.width // LANES, LANES))

        output = self.layers[-1]
        plan.table = reserve(table_size)
        plan.table_gradient = reserve(table_size)
        plan.bins = reserve(plan.chunk * plan.embedded_stride)
        plan.fractions = reserve(plan.chunk * plan.embedded_stride)
        plan.first_edges = reserve(plan.embedded_stride + 1)
        plan.zeros = reserve(max(layer.width for layer in self.layers))
        plan.chunk_targets = reserve(output.units * plan.chunk)
        plan.chunk_sample_weight = reserve(plan.chunk)
        plan.chunk_losses = reserve(plan.chunk)
        plan.queue = reserve(QUEUE_SIZE)
        plan.scratch = reserve(plan.parts * 3 * output.width * LANES)
        return end

    @cached_property
    def slots(self) -> np.ndarray:
        """Where each element of the flat parameter vector lies within a section."""
        if "slots" in self._known:
            return self._known["slots"]
        parts = []
        for below, layer in pairwise(self.layers):
            strides = (1, layer.narrow_stride) if layer.narrow_stride else (layer.stride, 1)
            parts.append(self._weight_slots(layer, below.units, *strides))
            parts.append(layer.biases - self._origin + np.arange(layer.units))
        parts.append(self._weight_slots(self.embedding, self.plan.n_edges, EMBEDDING_UNITS, 1))
        slots = np.concatenate(parts)
        return self._known.setdefault("slots", slots) if len(slots) < KEPT_SLOTS else slots

    def _weight_slots(self, layer: Layer, inputs: int, down: int, along: int) -> np.ndarray:
        row_starts = layer.weights - self._origin + down * np.arange(inputs)
        return np.add.outer(row_starts, along * np.arange(layer.units)).ravel()
