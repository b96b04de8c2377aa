"""One dense layer's forward and backward pass. The caller runs its products by `multiply`."""

from ceptron.base.integers import round_up
from ceptron.kernels.compiler import inline, kernel
from ceptron.kernels.layout import Layer, Plan, Pointer, Span
from ceptron.kernels.processor import LANES
from ceptron.kernels.products import GATE, KEEP, RECTIFY, Matrix, Product, transpose
from ceptron.kernels.vectors import load, load_float, no_unrolling, splat, store, store_float


@inline
def _rows_from(first: int, buffer: Pointer, layer: Layer) -> Matrix:
    return Matrix(buffer + first * layer.stride, layer.stride, 1)


@inline
def forward(below: Layer, layer: Layer, rows: Span, rectify: bool) -> Product:
    """Set up outputs[rows, units] = below.outputs[rows, inputs] · weights + biases."""
    return Product(
        out=_rows_from(rows.first, layer.outputs, layer),
        left=_rows_from(rows.first, below.outputs, below),
        right=Matrix(layer.weights, layer.stride, 1),
        start=Matrix(layer.biases, 0, 1),
        height=rows.end - rows.first,
        depth=below.units,
        width=layer.width,
        finish=RECTIFY if rectify else KEEP,
        operand=0,
    )


@inline
def backward(plan: Plan, below: Layer, layer: Layer, rows: Span, finish: int) -> Product:
    """Set up below.deltas[rows, inputs] = deltas[rows, units] · weightsᵀ ⊙ below.slopes.

    The padding of the weights is zero, so padded units get no delta and their weights stay zero.
    """
    operand = below.outputs if finish == GATE else below.slopes
    return Product(
        out=_rows_from(rows.first, below.deltas, below),
        left=_rows_from(rows.first, layer.deltas, layer),
        right=Matrix(layer.transposed, below.stride, 1),
        start=Matrix(plan.zeros, 0, 1),
        height=rows.end - rows.first,
        depth=layer.units,
        width=below.delta_width,
        finish=finish,
        operand=operand + rows.first * below.stride,
    )


@inline
def weight_gradient(plan: Plan, below: Layer, layer: Layer, inputs: Span) -> Product:
    """Set up gradient[inputs, units] += below.outputsᵀ[inputs, rows] · deltas[rows, units]."""
    gradient = layer.weights + plan.section
    if layer.narrow_stride:  # the same, transposed
        out = Matrix(gradient + inputs.first, below.stride, 1)
        left = Matrix(layer.deltas, 1, layer.stride)
        right = Matrix(below.outputs + inputs.first, below.stride, 1)
        height = layer.units
        width = round_up(inputs.end - inputs.first, LANES)
    else:
        out = _rows_from(inputs.first, gradient, layer)
        left = Matrix(below.outputs + inputs.first, 1, below.stride)
        right = Matrix(layer.deltas, layer.stride, 1)
        height = inputs.end - inputs.first
        width = layer.width
    start = Matrix(plan.zeros, 0, 1) if plan.opens_batch else out
    return Product(out, left, right, start, height, plan.chunk_rows, width, KEEP, 0)


@kernel
def add_bias_gradient(plan: Plan, layer: Layer) -> None:
    """Add Σ deltas[rows, units] to gradient[units], in four sums to hide an addition's latency."""
    no_unrolling()
    gradient = layer.biases + plan.section
    deltas = layer.deltas
    stride = layer.stride
    n_rows = plan.chunk_rows
    for j in range(0, layer.width, LANES):
        a = load(plan.zeros if plan.opens_batch else gradient + j)
        b = c = d = splat(0.0)
        for fours in range(n_rows // 4):
            at = deltas + 4 * fours * stride + j
            a += load(at)
            b += load(at + stride)
            c += load(at + 2 * stride)
            d += load(at + 3 * stride)
        for row in range(n_rows - n_rows % 4, n_rows):
            a += load(deltas + row * stride + j)
        store(gradient + j, (a + b) + (c + d))


@kernel
def transpose_weights(below: Layer, layer: Layer, inputs: Span) -> None:
    """Fill transposed[units, inputs] = weights[inputs, units]ᵀ, as far as `backward` needs it."""
    no_unrolling()
    if layer.narrow_stride:
        return
    for i in range(inputs.first, min(inputs.end, below.delta_width), LANES):
        for j in range(0, layer.width, LANES):
            source = layer.weights + i * layer.stride + j
            target = layer.transposed + j * below.stride + i
            transpose(source, layer.stride, target, below.stride)


@kernel
def write_row_gradient(below: Layer, layer: Layer, row: int, at: Pointer) -> Pointer:
    """Write one row's unpadded gradient, [inputs, 1]ᵀ · deltas, and return where it ends."""
    no_unrolling()
    deltas = layer.deltas + row * layer.stride
    units = layer.units
    in_vectors = units - units % LANES
    for i in range(below.units + 1):
        signal = load_float(below.outputs + row * below.stride + i) if i < below.units else 1.0
        for j in range(0, in_vectors, LANES):
            store(at + j, load(deltas + j) * signal)
        for j in range(in_vectors, units):
            store_float(at + j, load_float(deltas + j) * signal)
        at += units
    return at
