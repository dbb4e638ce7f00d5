"""Attention for generation, where each new token looks at keys and values that were kept from earlier passes.

It does one multiply-add for each number that it fetches, so memory sets its pace. Each slot is therefore laid out
to be read once, from start to end, in blocks of LANES positions.
"""

import math

from minigpt.backends.fast.compiling import inline, kernel
from minigpt.backends.fast.elementwise import LOG2_E, exp2
from minigpt.backends.fast.layout import Pointer, clear
from minigpt.backends.fast.vector import LANES, address, at, first, fma, largest, load, maximum, splat, store, total
from minigpt.backends.plain import Array


@inline
def softmax(scores: Pointer, seen: int, scale: float) -> None:
    """In place. The lanes past `seen` hold whatever the slot's last owner left, and are ignored."""
    peaks, running, lowest = splat(-math.inf), splat(0), splat(-math.inf)
    for t in range(0, seen, LANES):
        peaks = maximum(peaks, first(seen - t, load(scores, t, LANES), lowest))
    peak = splat(largest(peaks))
    for t in range(0, seen, LANES):
        weight = exp2((first(seen - t, load(scores, t, LANES), lowest) - peak) * splat(scale))
        store(scores, t, LANES, weight)
        running = running + weight
    share = splat(1 / total(running))
    for t in range(0, seen, LANES):
        store(scores, t, LANES, load(scores, t, LANES) * share)


@kernel
def cached_attention(
    y: Array, q: Array, k: Array, v: Array, keys: Array, values: Array, slots: Array, positions: Array, scores: Array
) -> None:
    """Keys are (slots, blocks, key width, LANES), a lane for each position. Values are (slots, T, key width)."""
    (tokens, width), key_width, (heads, length) = q.shape, k.shape[1], scores.shape
    size, group = width // heads, width // key_width
    for i in range(tokens):
        seen, home = positions[i] + 1, slots[i] * length * key_width
        own_keys, own_values = at(address(keys), home), at(address(values), home)
        query, out, lane = at(address(q), i * width), at(address(y), i * width), positions[i] % LANES
        for j in range(key_width):
            own_keys[(positions[i] - lane) * key_width + j * LANES + lane] = k[i, j]
            own_values[positions[i] * key_width + j] = v[i, j]
        for t in range(0, seen, LANES):
            for head in range(heads):
                block, score = at(own_keys, t * key_width + head // group * size * LANES), splat(0)
                for j in range(size):
                    score = fma(splat(query[head * size + j]), load(block, j * LANES, LANES), score)
                store(address(scores), head * length + t, LANES, score)
        for head in range(heads):
            softmax(at(address(scores), head * length), seen, LOG2_E / math.sqrt(size))
        clear(out, width)
        for t in range(0, seen, LANES):
            for head in range(heads):
                weights, column = at(address(scores), head * length), at(own_values, head // group * size)
                for j in range(0, size, LANES):
                    mixed = load(out, head * size + j, size - j)
                    for u in range(t, min(t + LANES, seen)):
                        mixed = fma(splat(weights[u]), load(column, u * key_width + j, size - j), mixed)
                    store(out, head * size + j, size - j, mixed)
