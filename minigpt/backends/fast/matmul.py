"""Matrix multiplication, where most of a step's time goes.

A core can multiply and add far faster than it can fetch. So `multiply_panel` keeps a tile of the result in
registers, where each number that is fetched is used many times, and `multiply` feeds it from the nearest cache.
A matrix is a pointer with strides, counted in numbers: element (i, j) is at i * row + j * column.
"""

from typing import Any

from minigpt.backends.fast.compiling import inline, kernel, routine
from minigpt.backends.fast.vector import (
    LANES,
    address,
    at,
    fma,
    index,
    load,
    pointer,
    prefetch,
    splat,
    store,
    transpose_8x8,
)
from minigpt.backends.plain import Array

Pointer = Any

ROWS = 6  # of a tile: twelve AVX registers, which leaves room for the operands
DEPTH = 384  # the most rows in a panel of B, which every tile of a block reads again
HEIGHT = 16 * ROWS  # of a block of A, which every panel reads again, from the second cache
BREADTH = 2048  # of the part of B that is packed at one time
SCRATCH = DEPTH * (BREADTH + HEIGHT // ROWS * 8) + LANES


@routine((pointer, index, pointer, index, pointer, index, index, pointer, index, index, index, index))
def multiply_panel(
    c: Pointer,
    c_row: int,
    start: Pointer,
    start_row: int,
    a: Pointer,
    a_row: int,
    a_column: int,
    b: Pointer,
    b_row: int,
    rows: int,
    depth: int,
    columns: int,
) -> None:
    """C = start + A @ B, for B one vector wide. `start` is C itself, or one row (start_row 0), such as a bias."""
    for i in range(0, rows, ROWS):
        last = min(rows - i, ROWS) - 1  # a short tile repeats its last row, which is harmless
        r1, r2, r3, r4, r5 = min(1, last), min(2, last), min(3, last), min(4, last), last
        p, out, s = at(a, i * a_row), at(c, i * c_row), at(start, i * start_row)
        c0, c1 = load(s, 0, columns), load(s, r1 * start_row, columns)
        c2, c3 = load(s, r2 * start_row, columns), load(s, r3 * start_row, columns)
        if c_row > 8 * LANES:  # the rows of a wide C lie too far apart for the processor to foresee the next tile
            for r in range(ROWS, 2 * ROWS):
                prefetch(out, r * c_row)
        if last >= 4:
            c4, c5 = load(s, r4 * start_row, columns), load(s, r5 * start_row, columns)
            for k in range(depth):
                row, column = load(b, k * b_row, LANES), at(p, k * a_column)
                c0 = fma(splat(column[0]), row, c0)
                c1 = fma(splat(column[r1 * a_row]), row, c1)
                c2 = fma(splat(column[r2 * a_row]), row, c2)
                c3 = fma(splat(column[r3 * a_row]), row, c3)
                c4 = fma(splat(column[r4 * a_row]), row, c4)
                c5 = fma(splat(column[r5 * a_row]), row, c5)
            store(out, r5 * c_row, columns, c5)
            store(out, r4 * c_row, columns, c4)
        else:  # 16, 64 and 256 rows all leave four over
            for k in range(depth):
                row, column = load(b, k * b_row, LANES), at(p, k * a_column)
                c0 = fma(splat(column[0]), row, c0)
                c1 = fma(splat(column[r1 * a_row]), row, c1)
                c2 = fma(splat(column[r2 * a_row]), row, c2)
                c3 = fma(splat(column[r3 * a_row]), row, c3)
        store(out, r3 * c_row, columns, c3)
        store(out, r2 * c_row, columns, c2)
        store(out, r1 * c_row, columns, c1)
        store(out, 0, columns, c0)


@routine((pointer, index, pointer, index, index, index))
def transpose(target: Pointer, target_row: int, source: Pointer, source_row: int, rows: int, columns: int) -> None:
    """target[j, i] = source[i, j]."""
    whole_rows, whole_columns = rows - rows % 8, columns - columns % 8
    for i in range(0, whole_rows, 8):
        for j in range(0, whole_columns, 8):
            transpose_8x8(at(target, j * target_row + i), target_row, at(source, i * source_row + j), source_row)
    if whole_rows < rows or whole_columns < columns:
        for i in range(rows):
            for j in range(whole_columns if i < whole_rows else 0, columns):
                target[j * target_row + i] = source[i * source_row + j]


@inline
def clear(target: Pointer, count: int) -> None:
    for i in range(0, count, LANES):
        store(target, i, count - i, splat(0))


@routine((pointer, pointer, index, index, index, index))
def pack(panels: Pointer, b: Pointer, b_row: int, b_column: int, depth: int, columns: int) -> None:
    """Copy B into panels of (depth, LANES), so that the tile reads it in order. The last is padded with zeros."""
    if b_column == 1:
        for k0 in range(0, depth, 8):  # a few rows at a time, so that both reading and writing run in order
            for j in range(0, columns, LANES):
                for k in range(k0, min(k0 + 8, depth)):
                    store(panels, j * depth + k * LANES, LANES, load(b, k * b_row + j, columns - j))
    else:
        for j in range(0, columns, LANES):
            if columns - j < LANES:
                clear(at(panels, j * depth), depth * LANES)
            transpose(at(panels, j * depth), LANES, at(b, j * b_column), b_column, min(LANES, columns - j), depth)


@inline
def pack_strips(strips: Pointer, a: Pointer, a_column: int, rows: int, depth: int) -> None:
    """Copy a transposed A into strips of (depth, 8), one a tile. In place, each step down would miss the cache."""
    whole = rows - rows % ROWS
    for k in range(depth):
        source, target = at(a, k * a_column), at(strips, k * 8)
        for i in range(0, whole, ROWS):
            target[0], target[1], target[2], target[3], target[4], target[5] = (
                source[i], source[i + 1], source[i + 2], source[i + 3], source[i + 4], source[i + 5],
            )  # fmt: skip
            target = at(target, depth * 8)
        for i in range(whole, rows):
            target[i - whole] = source[i]


@routine((pointer, pointer, index, pointer, index, index, pointer, index, index, index, index, index, pointer))
def multiply(
    c: Pointer,
    bias: Pointer,
    biased: int,
    a: Pointer,
    a_row: int,
    a_column: int,
    b: Pointer,
    b_row: int,
    b_column: int,
    rows: int,
    depth: int,
    columns: int,
    scratch: Pointer,
) -> None:
    """C = A @ B, plus the bias if `biased`, block by block. C is contiguous."""
    panels, strips, zeros = scratch, at(scratch, DEPTH * BREADTH), at(scratch, SCRATCH - LANES)
    clear(zeros, LANES)
    in_strips = a_row == 1 and a_column > 64
    passes = max(1, -(-depth // DEPTH))
    stride = max(1, -(-depth // (8 * passes))) * 8  # passes of equal depth
    for j0 in range(0, columns, BREADTH):
        breadth = min(BREADTH, columns - j0)
        for k in range(0, max(depth, 1), stride):
            deep = min(stride, depth - k)
            pack(panels, at(b, k * b_row + j0 * b_column), b_row, b_column, deep, breadth)
            for i in range(0, rows, HEIGHT):
                high, block = min(HEIGHT, rows - i), at(a, i * a_row + k * a_column)
                if in_strips:
                    pack_strips(strips, block, a_column, high, deep)
                for j in range(j0, j0 + breadth, LANES):
                    out, panel, wide = at(c, i * columns + j), at(panels, (j - j0) * deep), columns - j
                    start, start_row = (out, columns) if k else (at(bias, j) if biased else zeros, 0)
                    if not in_strips:
                        multiply_panel(
                            out, columns, start, start_row, block, a_row, a_column, panel, LANES, high, deep, wide
                        )
                        continue
                    for t in range(0, high, ROWS):
                        multiply_panel(
                            at(out, t * columns),
                            columns,
                            at(start, t * start_row),
                            start_row,
                            at(strips, t // ROWS * deep * 8),
                            1,
                            8,
                            panel,
                            LANES,
                            min(ROWS, high - t),
                            deep,
                            wide,
                        )


@kernel
def linear_forward(y: Array, x: Array, weight: Array, turned: bool, bias: Array, scratch: Array) -> None:
    """y = x @ weight + bias. If `turned`, the weight is stored transposed. An empty bias is none."""
    (tokens, inputs), outputs = x.shape, y.shape[1]
    w_row, w_column = (1, inputs) if turned else (outputs, 1)
    multiply(
        address(y), address(bias), len(bias),
        address(x), inputs, 1,
        address(weight), w_row, w_column,
        tokens, inputs, outputs, address(scratch),
    )  # fmt: skip


@kernel
def linear_backward(
    dx: Array, dweight: Array, dbias: Array, dy: Array, x: Array, weight: Array, turned: bool, scratch: Array
) -> None:
    (tokens, inputs), outputs = x.shape, dy.shape[1]
    w_row, w_column = (1, inputs) if turned else (outputs, 1)
    sums, upstream, work = address(dbias), address(dy), address(scratch)
    multiply(
        address(dx), sums, 0, upstream, outputs, 1, address(weight), w_column, w_row, tokens, outputs, inputs, work
    )
    multiply(address(dweight), sums, 0, address(x), 1, inputs, upstream, outputs, 1, inputs, tokens, outputs, work)
    if len(dbias):
        clear(sums, outputs)
        for i in range(tokens):
            for j in range(0, outputs, LANES):
                left = outputs - j
                store(sums, j, left, load(sums, j, left) + load(upstream, i * outputs + j, left))
