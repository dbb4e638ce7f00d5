"""Fused attention: scores, softmax and the weighted mean in one pass, with no (T, T) matrix in memory.

It takes LANES queries at a time, one in each lane, and so keeps scores transposed: a row for each key.
The softmax then runs down the rows with whole vectors, and never has to sum across lanes.
"""

import math

from minigpt.backends.fast.compiling import inline, kernel, routine
from minigpt.backends.fast.elementwise import LOG2_E, exp2
from minigpt.backends.fast.matmul import Pointer, clear, multiply_panel, transpose
from minigpt.backends.fast.vector import (
    LANES,
    address,
    at,
    first,
    fma,
    index,
    load,
    maximum,
    pointer,
    splat,
    store,
)
from minigpt.backends.plain import Array


def scratch_size(longest: int, head_size: int) -> int:
    return LANES * (1 + 3 * head_size + 2 * longest) + 4 * longest * head_size + 2 * LANES * (head_size + LANES)


@routine((pointer, pointer, index, index, index))
def into_lanes(panel: Pointer, rows: Pointer, stride: int, count: int, size: int) -> None:
    """Turn `count` rows of one head into a panel of (size, LANES)."""
    if count < LANES:
        clear(panel, size * LANES)
    transpose(panel, LANES, rows, stride, count, size)


@routine((pointer, pointer, index, index, index, index))
def copy_rows(target: Pointer, source: Pointer, target_row: int, source_row: int, rows: int, size: int) -> None:
    for i in range(rows):
        for j in range(0, size, LANES):
            store(target, i * target_row + j, size - j, load(source, i * source_row + j, size - j))


@inline
def scale_panel(panel: Pointer, rows: int, factor: object) -> None:
    for i in range(rows):
        store(panel, i * LANES, LANES, load(panel, i * LANES, LANES) * factor)


@routine((pointer, pointer, pointer, pointer, index, index, index))
def score(scores: Pointer, zeros: Pointer, keys: Pointer, queries: Pointer, before: int, count: int, size: int) -> None:
    """Scores of (keys, LANES) for `count` queries that have `before` tokens in front of them."""
    multiply_panel(scores, LANES, zeros, 0, keys, size, 1, queries, LANES, before + count, size, LANES)
    for i in range(1, count):  # key before + i lies in the future of the first i queries
        row = (before + i) * LANES
        store(scores, row, LANES, first(i, splat(-math.inf), load(scores, row, LANES)))


@kernel
def attention_forward(
    y: Array, peaks: Array, sums: Array, q: Array, k: Array, v: Array, bounds: Array, size: int, scratch: Array
) -> None:
    """Keeps each softmax's peak and sum, both (H, N), from which the backward pass rebuilds the pattern."""
    (tokens, width), key_width = q.shape, k.shape[1]
    zeros = address(scratch)
    queries = at(zeros, LANES)
    mixed = at(queries, size * LANES)
    scores = at(mixed, size * LANES)
    clear(zeros, LANES)
    for example in range(len(bounds) - 1):
        start, length = bounds[example], bounds[example + 1] - bounds[example]
        keys = at(scores, length * LANES)
        values = at(keys, length * size)
        for head in range(width // size):
            if head % (width // key_width) == 0:  # one head's keys and values, side by side, fit the first cache
                source = start * key_width + head // (width // key_width) * size
                copy_rows(keys, at(address(k), source), size, key_width, length, size)
                copy_rows(values, at(address(v), source), size, key_width, length, size)
            for before in range(0, length, LANES):
                count, here = min(LANES, length - before), (start + before) * width + head * size
                seen = before + count
                into_lanes(queries, at(address(q), here), width, count, size)
                scale_panel(queries, size, splat(LOG2_E / math.sqrt(size)))
                score(scores, zeros, keys, queries, before, count, size)
                peak, running = splat(-math.inf), splat(0)
                for i in range(seen):
                    peak = maximum(peak, load(scores, i * LANES, LANES))
                for i in range(seen):
                    weight = exp2(load(scores, i * LANES, LANES) - peak)
                    store(scores, i * LANES, LANES, weight)
                    running = running + weight
                multiply_panel(mixed, LANES, zeros, 0, values, 1, size, scores, LANES, size, seen, LANES)
                scale_panel(mixed, size, splat(1) / running)
                transpose(at(address(y), here), width, mixed, LANES, size, count)
                store(address(peaks), head * tokens + start + before, count, peak)
                store(address(sums), head * tokens + start + before, count, running)


@kernel
def attention_backward(
    dq: Array,
    dk: Array,
    dv: Array,
    dy: Array,
    y: Array,
    peaks: Array,
    sums: Array,
    q: Array,
    k: Array,
    v: Array,
    bounds: Array,
    size: int,
    scratch: Array,
) -> None:
    (tokens, width), key_width = q.shape, k.shape[1]
    group, padded, scale = width // key_width, (size + LANES - 1) // LANES * LANES, 1 / math.sqrt(size)
    zeros = address(scratch)
    queries = at(zeros, LANES)
    upstream = at(queries, size * LANES)
    panel = at(upstream, size * LANES)
    query_rows = at(panel, size * LANES)
    upstream_rows = at(query_rows, padded * LANES)
    pattern = at(upstream_rows, padded * LANES)
    clear(zeros, LANES * (1 + 3 * size + 2 * padded))
    for example in range(len(bounds) - 1):
        start, length = bounds[example], bounds[example + 1] - bounds[example]
        dscores = at(pattern, length * LANES)
        keys = at(dscores, length * LANES)
        values, dkeys, dvalues = at(keys, length * size), at(keys, 2 * length * size), at(keys, 3 * length * size)
        for head in range(width // size):
            source = start * key_width + head // group * size
            if head % group == 0:
                copy_rows(keys, at(address(k), source), size, key_width, length, size)
                copy_rows(values, at(address(v), source), size, key_width, length, size)
                clear(dkeys, 2 * length * size)
            for before in range(0, length, LANES):
                count, here = min(LANES, length - before), (start + before) * width + head * size
                seen, kept = before + count, head * tokens + start + before
                into_lanes(queries, at(address(q), here), width, count, size)
                scale_panel(queries, size, splat(LOG2_E * scale))
                into_lanes(upstream, at(address(dy), here), width, count, size)
                into_lanes(panel, at(address(y), here), width, count, size)
                overlap = splat(0)  # the sum of dpattern * pattern over the keys equals that of dy * y over the head
                for j in range(size):
                    overlap = fma(load(upstream, j * LANES, LANES), load(panel, j * LANES, LANES), overlap)
                score(pattern, zeros, keys, queries, before, count, size)
                multiply_panel(dscores, LANES, zeros, 0, values, size, 1, upstream, LANES, seen, size, LANES)
                peak = load(address(peaks), kept, count)
                share = splat(1) / first(count, load(address(sums), kept, count), splat(1))
                for i in range(0, seen * LANES, LANES):
                    weight = exp2(load(pattern, i, LANES) - peak) * share
                    store(pattern, i, LANES, weight)
                    store(dscores, i, LANES, weight * splat(scale) * (load(dscores, i, LANES) - overlap))
                multiply_panel(panel, LANES, zeros, 0, keys, 1, size, dscores, LANES, size, seen, LANES)
                transpose(at(address(dq), here), width, panel, LANES, size, count)
                copy_rows(query_rows, at(address(q), here), padded, width, count, size)
                copy_rows(upstream_rows, at(address(dy), here), padded, width, count, size)
                for j in range(0, size, LANES):
                    out, rows = at(dkeys, j), at(query_rows, j)
                    multiply_panel(out, size, out, size, dscores, LANES, 1, rows, padded, seen, count, size - j)
                    out, rows = at(dvalues, j), at(upstream_rows, j)
                    multiply_panel(out, size, out, size, pattern, LANES, 1, rows, padded, seen, count, size - j)
            if head % group == group - 1:
                copy_rows(at(address(dk), source), dkeys, key_width, size, length, size)
                copy_rows(at(address(dv), source), dvalues, key_width, size, length, size)
