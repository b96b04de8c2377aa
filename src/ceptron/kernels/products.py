"""The matrix product and the transpose, as register tiles emitted in LLVM IR.

The blocking follows Goto and van de Geijn (2008), "Anatomy of High-Performance Matrix
Multiplication", without its packing of the operands.
"""

from typing import Annotated, NamedTuple

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils

from ceptron.kernels.compiler import kernel, type_of
from ceptron.kernels.intrinsics import (
    FLOATS,
    INT64,
    Index,
    Intrinsic,
    address,
    broadcast,
    interleave,
    intrinsic,
    pick_lanes,
)
from ceptron.kernels.layout import Pointer
from ceptron.kernels.processor import LANES, REGISTERS
from ceptron.kernels.vectors import fma, load, maximum, store

# How a tile is finished before it leaves the registers.
KEEP = 0  # as it is
RECTIFY = 1  # max(tile, 0)
GATE = 2  # zero where the operand ≤ 0
SCALE = 3  # times the operand

DEPTH_BLOCK = 256  # rows of the right matrix per pass, so that a panel of it stays in the L1 cache


class Matrix(NamedTuple):
    """Element (i, j) is at `at + i·row_stride + j·column_stride`."""

    at: Pointer
    row_stride: int
    column_stride: int


class Product(NamedTuple):
    """out[height, width] = finish(start + left[height, depth] · right[depth, width])"""

    out: Matrix
    left: Matrix  # the only one that may be a transpose
    right: Matrix
    start: Matrix  # with a row stride of 0 it is a bias, and `out` itself accumulates
    height: int
    depth: int
    width: int  # whole vectors
    finish: int
    operand: Pointer  # laid out like `out`


_PackedProduct = Annotated[Value, type_of(Product)]


def _keep_rolled(branch: ir.Instruction) -> None:
    """Keep a tile's loop rolled, or it would need more address registers than x86 has."""
    module = branch.module
    option = module.add_metadata(["llvm.loop.unroll.disable"])
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = (loop, option)
    branch.set_metadata("llvm.loop", loop)


def _panel(height: int, vectors: int) -> Intrinsic:
    """Make the code for one panel of a product's columns, in tiles of `height` by `vectors`."""

    @intrinsic
    def emit(
        builder: IRBuilder, packed: _PackedProduct, first: Index, end: Index, column: Index
    ) -> None:
        product = Product(*cgutils.unpack_tuple(builder, packed))
        out, left, right, start = (
            Matrix(*cgutils.unpack_tuple(builder, matrix))
            for matrix in (product.out, product.left, product.right, product.start)
        )

        def tile(matrix: Matrix, rows: list[Index]) -> list[Value]:
            """Return the addresses of the panel's vectors in these rows."""
            base = address(builder, builder.add(matrix.at, column))
            offsets = [
                builder.add(builder.mul(row, matrix.row_stride), INT64(vector * LANES))
                for row in rows
                for vector in range(vectors)
            ]
            return [builder.bitcast(builder.gep(base, [at]), FLOATS.as_pointer()) for at in offsets]

        sums = [cgutils.alloca_once(builder, FLOATS) for _ in range(height * vectors)]
        zero = FLOATS(None)
        last = builder.sub(end, INT64(1))
        with cgutils.for_range_slice(builder, first, end, INT64(height)) as (top, _):
            # A short last tile repeats its last row, so no matrix needs padded rows.
            rows = [builder.add(top, INT64(r)) for r in range(height)]
            rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
            left_rows = [
                address(builder, builder.add(left.at, builder.mul(row, left.row_stride)))
                for row in rows
            ]
            for slot, source in zip(sums, tile(start, rows), strict=True):
                builder.store(builder.load(source, align=4), slot)

            # sums[rows, vectors] += left[rows, k] · right[k, vectors]
            with cgutils.for_range(builder, product.depth) as k:
                right_row = [builder.load(source, align=4) for source in tile(right, [k.index])]
                along = builder.mul(k.index, left.column_stride)
                for r, left_row in enumerate(left_rows):
                    factor = broadcast(builder, builder.load(builder.gep(left_row, [along])))
                    for slot, value in zip(sums[r * vectors :], right_row, strict=False):
                        builder.store(fma(builder, factor, value, builder.load(slot)), slot)
                latch = builder.block
            _keep_rolled(latch.terminator)

            for finish in (RECTIFY, GATE, SCALE):
                with builder.if_then(builder.icmp_signed("==", product.finish, INT64(finish))):
                    operands = tile(out._replace(at=product.operand), rows)
                    for slot, operand in zip(sums, operands, strict=True):
                        value = builder.load(slot)
                        if finish == RECTIFY:
                            value = maximum(builder, value, zero)
                        elif finish == GATE:
                            is_open = builder.fcmp_ordered(
                                ">", builder.load(operand, align=4), zero
                            )
                            value = builder.select(is_open, value, zero)
                        else:
                            value = builder.fmul(value, builder.load(operand, align=4))
                        builder.store(value, slot)
            for slot, target in zip(sums, tile(out, rows), strict=True):
                builder.store(builder.load(slot), target, align=4)

    return emit


# A tile must fit the registers, and needs 8 sums in flight to hide a multiply-add's latency.
WIDE = 4 if REGISTERS == 32 else 2
_six_rows = _panel(6, WIDE)
_four_rows = _panel(4, WIDE)
_three_vectors = _panel(REGISTERS // 4, 3)
_two_vectors = _panel(8, 2)
_one_vector = _panel(8, 1)
LEFT_FOR_FOURS = (0, 7, 8, 3, 4, 0)  # by height % 6: the rows that waste less in tiles of four


@kernel
def multiply(product: Product) -> None:
    """Compute a product, by blocks of its depth and then by panels of its columns."""
    out, left, right, start, height, depth, width, finish, operand = product
    in_sixes = height if height > 4 else 0
    if height > 6:
        in_sixes -= LEFT_FOR_FOURS[height % 6]
    for done in range(0, depth, DEPTH_BLOCK):
        block = Product(
            out=out,
            left=Matrix(left.at + done * left.column_stride, left.row_stride, left.column_stride),
            right=Matrix(right.at + done * right.row_stride, right.row_stride, 1),
            start=out if done else start,
            height=height,
            depth=min(DEPTH_BLOCK, depth - done),
            width=width,
            finish=finish if done + DEPTH_BLOCK >= depth else KEEP,
            operand=operand,
        )
        column = 0
        while column < width:
            remaining = (width - column) // LANES
            vectors = 3 if remaining == WIDE + 1 else min(remaining, WIDE)  # leaves no lone vector
            if vectors == WIDE:
                _six_rows(block, 0, in_sixes, column)
                _four_rows(block, in_sixes, height, column)
            elif vectors == 3:
                _three_vectors(block, 0, height, column)
            elif WIDE > 2 and vectors == 2:
                _two_vectors(block, 0, height, column)
            else:
                _one_vector(block, 0, height, column)
            column += vectors * LANES


@intrinsic
def transpose(
    builder: IRBuilder, source: Index, source_stride: Index, target: Index, target_stride: Index
) -> None:
    """Transpose one block of LANES x LANES."""

    def row_at(first: Index, stride: Index, row: int) -> Index:
        return builder.add(first, builder.mul(stride, INT64(row)))

    rows = [load(builder, row_at(source, source_stride, row)) for row in range(LANES)]
    # Shuffles are cheap within groups of four lanes, so transpose those first, then swap groups.
    for distance in (2, 1, *range(4, LANES // 2 + 1, 4)):
        low = [i - distance + LANES if i & distance else i for i in range(LANES)]
        high = [i + distance for i in low]
        for upper in range(LANES):
            if upper & distance:
                continue
            lower = upper + distance
            pair = rows[upper], rows[lower]
            if distance < 4:
                rows[upper], rows[lower] = interleave(builder, *pair)
            else:
                rows[upper] = pick_lanes(builder, *pair, low)
                rows[lower] = pick_lanes(builder, *pair, high)
    for row, value in enumerate(rows):
        store(builder, row_at(target, target_stride, row), value)
