"""The batch for each step. It derives from the seed and the step alone, so a resumed run sees the same data."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from minigpt.arithmetic import Problem
from minigpt.arithmetic.styles import get_style
from minigpt.data.batch import Batch
from minigpt.data.config import DataConfig
from minigpt.data.packing import Example, example_of, fill, lay_out
from minigpt.data.sampling import training_problems
from minigpt.errors import UserError
from minigpt.tokenizers import get_tokenizer

BLOCK = 256  # windows that are packed together: enough for most gaps to find a short example


class Loader:
    block_windows = BLOCK

    def __init__(self, config: DataConfig, seed: int) -> None:
        self.config, self.seed = config, seed
        self.style, self.tokenizer = get_style(config.style), get_tokenizer(config.tokenizer)
        self._block: tuple[int, list[list[Example]]] = (-1, [])

    def batch(self, step: int) -> Batch:
        config = self.config
        windows = [self.window(step * config.windows + i) for i in range(config.windows)]
        noise = np.random.SeedSequence([self.seed, step]).generate_state(config.windows)
        batch = lay_out(windows, config.window, self.tokenizer.pad, config.mask_prompt, config.isolate)
        return replace(batch, noise=noise)

    def window(self, index: int) -> list[Example]:
        block, offset = divmod(index, self.block_windows)
        if self._block[0] != block:
            self._block = block, self.pack_block(block)
        return self._block[1][offset]

    def pack_block(self, block: int) -> list[list[Example]]:
        """Draw fresh problems until the block's windows are full."""
        rng = self.rng(block)
        windows, _ = self.fill_block(rng)
        rng.shuffle(windows)  # best fit sends the short examples to the early windows
        return windows

    def fill_block(self, rng: Random) -> tuple[list[list[Example]], int]:
        return fill(map(self.example, self.problems(rng)), self.block_windows, self.config.window, self.config.packing)

    def problems(self, rng: Random) -> Iterator[Problem]:
        return training_problems(rng, self.config.trained_skills.values())

    def rng(self, block: int) -> Random:
        return Random(f"train {self.seed} {block}")

    def whereabouts(self, step: int) -> dict[str, Any]:
        """What the log should say about the data of a step that was just taken."""
        return {}

    def example(self, problem: Problem) -> Example:
        example = example_of(problem, self.style, self.tokenizer)
        if example.length > self.config.window:
            raise UserError(
                f"The trace of {problem} takes {example.length} tokens, and data.window is {self.config.window}. "
                "Widen data.window (and model.context), or narrow the range."
            )
        return example

    def check_lengths(self) -> None:
        """Look for a trace that outgrows the window now, among the longest kinds, and not an hour into the run."""
        rng = Random("lengths")
        for skill in self.config.trained_skills.values():
            problems = training_problems(rng, [replace(skill.at_full_length(hard=skill.hard and 0.9), share=1)])
            for _ in range(300):
                self.example(next(problems))
