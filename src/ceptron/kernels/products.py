"""The matrix product and the transpose, as register tiles emitted in LLVM IR."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ceptron.kernels.compiler import LANES, REGISTERS, kernel
from ceptron.kernels.vectors import (
    FLOATS,
    at_least,
    fma,
    index,
    pointer,
    primitive,
    repeat,
    shuffle,
    type_index,
)

# What happens to a tile before it leaves the registers.
KEEP, RECTIFY, GATE, SCALE = range(4)  # nothing; max(·, 0); zero where `other` ≤ 0; times `other`

DEPTH_BLOCK = (
    256  # rows of the right matrix per pass, so that one panel of it stays in the first cache
)


class Matrix(NamedTuple):
    """Element (i, j) is at position `at + i·row + j·column`.

    Swapping the two strides transposes it.
    """

    at: int
    row: int
    column: int


Product = tuple[Matrix, Matrix, Matrix, Matrix, tuple[int, int, int], int, int]
matrix = types.NamedUniTuple(index, 3, Matrix)


def _keep_rolled(branch: Any) -> None:
    """Unrolled, a tile's loop needs more address registers than x86 has, and spends its loads on
    spills.
    """
    module = branch.module
    option = module.add_metadata(["llvm.loop.unroll.disable"])
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = (loop, option)
    branch.set_metadata("llvm.loop", loop)


def _panel(height: int, vectors: int) -> Any:
    """The code for rows `first` to `last` of one panel of columns, in tiles of `height` rows by
    `vectors`.
    """

    @primitive(types.void, matrix, matrix, matrix, matrix, types.UniTuple(index, 6))
    def emit(builder: Any, *arguments: Any) -> None:
        out, left, right, start, (first, last, column, depth, finish, other) = (
            cgutils.unpack_tuple(builder, argument) for argument in arguments
        )

        def row_of(source: Any, row: Any) -> list[Any]:
            base = pointer(builder, builder.add(source[0], column))
            offsets = (
                builder.add(builder.mul(row, source[1]), type_index(v * LANES))
                for v in range(vectors)
            )
            return [
                builder.bitcast(builder.gep(base, [offset]), FLOATS.as_pointer())
                for offset in offsets
            ]

        def read(source: Any, rows: list[Any]) -> list[Any]:
            return [
                builder.load(address, align=4) for row in rows for address in row_of(source, row)
            ]

        sums = [cgutils.alloca_once(builder, FLOATS) for _ in range(height * vectors)]
        zero, final = FLOATS(None), builder.sub(last, type_index(1))
        with cgutils.for_range_slice(builder, first, last, type_index(height)) as (top, _):
            # A short last tile repeats its final row, so no matrix needs padded rows.
            rows = [builder.add(top, type_index(r)) for r in range(height)]
            rows = [
                builder.select(builder.icmp_signed("<", row, final), row, final) for row in rows
            ]
            lefts = [
                pointer(builder, builder.add(left[0], builder.mul(row, left[1]))) for row in rows
            ]
            for slot, value in zip(sums, read(start, rows), strict=True):
                builder.store(value, slot)

            with cgutils.for_range(builder, depth) as loop:
                rights, along = read(right, [loop.index]), builder.mul(loop.index, left[2])
                for r, base in enumerate(lefts):
                    factor = repeat(builder, builder.load(builder.gep(base, [along])))
                    for slot, value in zip(sums[r * vectors :], rights, strict=False):
                        builder.store(fma(builder, factor, value, builder.load(slot)), slot)
                latch = builder.block
            _keep_rolled(latch.terminator)

            finishes = {
                RECTIFY: lambda value, _: at_least(builder, value, zero),
                GATE: lambda value, gate: builder.select(
                    builder.fcmp_ordered(">", gate, zero), value, zero
                ),
                SCALE: builder.fmul,
            }
            for code, apply in finishes.items():
                with builder.if_then(builder.icmp_signed("==", finish, type_index(code))):
                    addresses = [
                        address for row in rows for address in row_of((other, out[1]), row)
                    ]
                    for slot, address in zip(sums, addresses, strict=True):
                        operand = None if code == RECTIFY else builder.load(address, align=4)
                        builder.store(apply(builder.load(slot), operand), slot)
            for slot, address in zip(
                sums, [address for row in rows for address in row_of(out, row)], strict=True
            ):
                builder.store(builder.load(slot), address, align=4)

    return emit


# A tile needs at least 8 sums in flight to hide the latency of a multiply-add, and must fit the
# registers.
WIDE = 4 if REGISTERS == 32 else 2
_six_rows, _four_rows = _panel(6, WIDE), _panel(4, WIDE)
_three_vectors, _two_vectors, _one_vector = _panel(REGISTERS // 4, 3), _panel(8, 2), _panel(8, 1)


@kernel
def product(
    out: Matrix,
    left: Matrix,
    right: Matrix,
    start: Matrix,
    shape: tuple[int, int, int],
    finish: int,
    other: int,
) -> None:
    """out = finish(start + left · right), for shape = (rows, depth, width).

    The width is whole vectors.

    Only `left` may be a transpose. A `start` with row stride 0 is a bias, and `out` itself
    accumulates. `other` is the position of a matrix laid out like `out`.
    """
    rows, depth, width = shape
    tall = (
        rows - (0, 7, 8, 3, 4, 0)[rows % 6] if rows > 6 else 6 * (rows > 4)
    )  # the rest wastes less in fours
    tall = min(tall, rows)
    for done in range(0, depth, DEPTH_BLOCK):
        part = min(DEPTH_BLOCK, depth - done)
        a = Matrix(left.at + done * left.column, left.row, left.column)
        b = Matrix(right.at + done * right.row, right.row, right.column)
        c = out if done else start
        ending = finish if done + part == depth else KEEP
        column = 0
        while column < width:
            remaining = (width - column) // LANES
            vectors = 3 if remaining == WIDE + 1 else min(remaining, WIDE)
            whole = (np.int64(0), rows, column, part, ending, other)
            if vectors == WIDE:
                _six_rows(out, a, b, c, (np.int64(0), tall, column, part, ending, other))
                _four_rows(out, a, b, c, (tall, rows, column, part, ending, other))
            elif vectors == 3:
                _three_vectors(out, a, b, c, whole)
            elif WIDE > 2 and vectors == 2:
                _two_vectors(out, a, b, c, whole)
            else:
                _one_vector(out, a, b, c, whole)
            column += vectors * LANES


@primitive(types.void, index, index, index, index)
def transpose(builder: Any, source: Any, source_row: Any, target: Any, target_row: Any) -> None:
    """Transpose one block of LANES x LANES."""

    def address(at: Any, stride: Any, row: int) -> Any:
        return pointer(builder, builder.add(at, builder.mul(stride, type_index(row))), FLOATS)

    rows = [builder.load(address(source, source_row, row), align=4) for row in range(LANES)]

    def exchange(distance: int, low: list[int], offset: int) -> None:
        for a in (row for row in range(LANES) if not row & distance):
            pair = rows[a], rows[a + distance]
            rows[a], rows[a + distance] = (
                shuffle(builder, *pair, low),
                shuffle(builder, *pair, (i + offset for i in low)),
            )

    # Every processor shuffles cheaply within groups of four lanes, so transpose those first, then
    # swap groups.
    for distance in (2, 1):
        exchange(distance, [i // 4 * 4 + i % 4 // 2 + i % 2 * LANES for i in range(LANES)], 2)
    for distance in (4, 8)[: LANES // 8]:
        exchange(
            distance, [i - distance + LANES if i & distance else i for i in range(LANES)], distance
        )
    for row, value in enumerate(rows):
        builder.store(value, address(target, target_row, row), align=4)
