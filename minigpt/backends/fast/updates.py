"""The optimisers' updates, fused. Their plain twins are in `backends/updates.py`."""

import math

from minigpt.backends.fast.buffers import empty
from minigpt.backends.fast.compiling import kernel
from minigpt.backends.fast.matmul import SCRATCH, multiply
from minigpt.backends.fast.vector import LANES, address, at, fma, load, splat, sqrt, store, total
from minigpt.backends.plain import Array
from minigpt.backends.updates import ADAM_EPSILON, NEWTON_SCHULZ

TINY = 1e-30  # holds a fading average just above the subnormal numbers, on which arithmetic is very slow


@kernel
def squared_norm(gradient: Array) -> float:
    squares = splat(0)
    for i in range(0, gradient.size, LANES):
        g = load(address(gradient), i, gradient.size - i)
        squares = fma(g, g, squares)
    return total(squares)


@kernel
def adamw(
    weight: Array,
    gradient: Array,
    mean: Array,
    square: Array,
    clip: float,
    rate: float,
    decay: float,
    beta1: float,
    beta2: float,
    step: int,
) -> None:
    stride, unbias = splat(-rate / (1 - beta1**step)), splat(1 / (1 - beta2**step))
    for i in range(0, weight.size, LANES):
        left = weight.size - i
        g = fma(load(address(gradient), i, left), splat(clip), splat(TINY))
        m, s = load(address(mean), i, left), load(address(square), i, left)
        m = fma(splat(1 - beta1), g - m, m)
        s = fma(splat(1 - beta2), fma(g, g, splat(TINY)) - s, s)
        store(address(mean), i, left, m)
        store(address(square), i, left, s)
        kept = load(address(weight), i, left) * splat(1 - rate * decay)
        store(address(weight), i, left, fma(stride, m / (sqrt(s * unbias) + splat(ADAM_EPSILON)), kept))


def muon(
    weight: Array, gradient: Array, mean: Array, clip: float, rate: float, decay: float, beta: float, rounds: int
) -> None:
    muon_kernel(weight, gradient, mean, clip, rate, decay, beta, rounds, empty(SCRATCH + 4 * weight.size))


@kernel
def muon_kernel(
    weight: Array,
    gradient: Array,
    mean: Array,
    clip: float,
    rate: float,
    decay: float,
    beta: float,
    rounds: int,
    scratch: Array,
) -> None:
    (rows, columns), count, work = weight.shape, weight.size, address(scratch)
    side, (a, b, c) = min(rows, columns), NEWTON_SCHULZ
    x, following = at(work, SCRATCH), at(work, SCRATCH + count)
    gram, mixer = at(work, SCRATCH + 2 * count), at(work, SCRATCH + 3 * count)
    squares = splat(0)
    for i in range(0, count, LANES):
        g, m = load(address(gradient), i, count - i) * splat(clip), load(address(mean), i, count - i)
        m = fma(splat(1 - beta), g - m, m)
        ahead = fma(splat(beta), m - g, g)
        store(address(mean), i, count - i, m)
        store(x, i, count - i, ahead)
        squares = fma(ahead, ahead, squares)
    shrink = splat(1 / (math.sqrt(total(squares)) + 1e-7))
    for i in range(0, count, LANES):
        store(x, i, count - i, load(x, i, count - i) * shrink)
    for _ in range(rounds):
        if rows <= columns:
            multiply(gram, work, 0, x, columns, 1, x, 1, columns, side, columns, side, work)
        else:
            multiply(gram, work, 0, x, 1, columns, x, columns, 1, side, rows, side, work)
        multiply(mixer, work, 0, gram, side, 1, gram, side, 1, side, side, side, work)
        for i in range(0, side * side, LANES):
            left = side * side - i
            store(mixer, i, left, fma(splat(b), load(gram, i, left), splat(c) * load(mixer, i, left)))
        for i in range(side):
            mixer[i * side + i] += a
        if rows <= columns:
            multiply(following, work, 0, mixer, side, 1, x, columns, 1, rows, side, columns, work)
        else:
            multiply(following, work, 0, x, columns, 1, mixer, side, 1, rows, side, columns, work)
        x, following = following, x
    stride = splat(-rate * math.sqrt(max(1, columns / rows)))
    for i in range(0, count, LANES):
        kept = load(address(weight), i, count - i) * splat(1 - rate * decay)
        store(address(weight), i, count - i, fma(stride, load(x, i, count - i), kept))
