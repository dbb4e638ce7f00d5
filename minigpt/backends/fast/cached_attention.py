"""Attention for generation, where each new token looks at keys and values that were kept from earlier passes."""

import math

from minigpt.backends.fast.compiling import kernel
from minigpt.backends.fast.elementwise import LOG2_E, exp2
from minigpt.backends.fast.vector import LANES, address, at, first, fma, largest, load, maximum, splat, store, total
from minigpt.backends.plain import Array


@kernel
def cached_attention(
    y: Array, q: Array, k: Array, v: Array, keys: Array, values: Array, slots: Array, positions: Array, scores: Array
) -> None:
    """The cache is (slots, key heads, blocks, S, LANES): a lane for each position, so that vectors run along time."""
    _, key_heads, blocks, size, _ = keys.shape
    tokens, width = q.shape
    block, group, weights = size * LANES, width // size // key_heads, address(scores)
    for i in range(tokens):
        newest, lane = divmod(positions[i], LANES)
        for head in range(width // size):
            home = (slots[i] * key_heads + head // group) * blocks * block
            own_keys, own_values = at(address(keys), home), at(address(values), home)
            query, out = at(address(q), i * width + head * size), at(address(y), i * width + head * size)
            if head % group == 0:
                for j in range(size):
                    own_keys[newest * block + j * LANES + lane] = k[i, head // group * size + j]
                    own_values[newest * block + j * LANES + lane] = v[i, head // group * size + j]
            peaks, running = splat(-math.inf), splat(0)
            for b in range(newest + 1):
                score = splat(0)
                for j in range(size):
                    score = fma(splat(query[j]), load(own_keys, b * block + j * LANES, LANES), score)
                if b == newest:  # the lanes beyond hold whatever the slot's last owner left
                    score = first(lane + 1, score, splat(-math.inf))
                store(weights, b * LANES, LANES, score)
                peaks = maximum(peaks, score)
            peak, scale = splat(largest(peaks)), splat(LOG2_E / math.sqrt(size))
            for b in range(newest + 1):
                weight = exp2((load(weights, b * LANES, LANES) - peak) * scale)
                if b == newest:
                    weight = first(lane + 1, weight, splat(0))
                store(weights, b * LANES, LANES, weight)
                running = running + weight
            share = 1 / total(running)
            for j in range(size):
                mixed = splat(0)
                for b in range(newest + 1):
                    mixed = fma(load(weights, b * LANES, LANES), load(own_values, b * block + j * LANES, LANES), mixed)
                out[j] = total(mixed) * share
