"""Drawing the next token at a temperature, where greedy generation takes the likeliest."""

import math

import numpy as np

from minigpt.errors import require


class Sampler:
    """Each prompt has its own stream of chance, so what it gets does not depend on its batch or its thread."""

    def __init__(self, temperature: float, seed: int) -> None:
        require(0 <= temperature < math.inf, f"The temperature must be 0 (greedy) or more, not {temperature}.")
        require(seed >= 0, f"The seed must not be negative, but is {seed}.")
        self.temperature, self.seed = temperature, seed
        self.streams: dict[int, np.random.Generator] = {}

    def __call__(self, logits: np.ndarray, numbers: list[int]) -> np.ndarray:
        """After adding Gumbel noise, the largest score is a fair draw from the softmax."""
        for number in numbers:
            if number not in self.streams:
                self.streams[number] = np.random.default_rng([self.seed, number])
        noise = np.stack([self.streams[number].gumbel(size=logits.shape[1]) for number in numbers])
        return (logits + self.temperature * noise).argmax(1)
