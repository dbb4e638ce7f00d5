"""The batch for each step. It derives from the seed and the step alone, so a resumed run sees the same data."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random

import numpy as np

from minigpt.arithmetic import Problem
from minigpt.arithmetic.styles import get_style
from minigpt.data.batch import Batch
from minigpt.data.packing import Example, best_fit, example_of, lay_out
from minigpt.data.sampling import training_problems
from minigpt.data.skills import Skill
from minigpt.errors import UserError, require
from minigpt.tokenizers import get_tokenizer

BLOCK = 256  # windows that are packed together: enough for most gaps to find a short example


@dataclass(frozen=True)
class DataConfig:
    skills: dict[str, Skill] = field(default_factory=dict)
    style: str = "gasing"
    tokenizer: str = "syllabic"
    window: int = 256  # tokens
    windows: int = 4  # in a step
    mask_prompt: bool = True
    problems: int = 0  # above 0, a fixed corpus of this many distinct problems (see corpus.py), not fresh draws

    def __post_init__(self) -> None:
        get_style(self.style)
        require(self.window > 0 and self.windows > 0, "window and windows must be 1 or more")
        require(self.problems >= 0, "problems must not be negative")
        require(
            bool(self.trained_skills or not self.skills), "skills must hold at least one skill with a share above 0"
        )

    @property
    def trained_skills(self) -> dict[str, Skill]:
        return {name: skill for name, skill in self.skills.items() if skill.share > 0}


class Loader:
    def __init__(self, config: DataConfig, seed: int) -> None:
        self.config, self.seed = config, seed
        self.style, self.tokenizer = get_style(config.style), get_tokenizer(config.tokenizer)
        self._block: tuple[int, list[list[Example]]] = (-1, [])

    def batch(self, step: int) -> Batch:
        config = self.config
        windows = [self.window(step * config.windows + i) for i in range(config.windows)]
        noise = np.random.SeedSequence([self.seed, step]).generate_state(config.windows)
        return replace(lay_out(windows, config.window, self.tokenizer.pad, config.mask_prompt), noise=noise)

    def window(self, index: int) -> list[Example]:
        block, offset = divmod(index, BLOCK)
        if self._block[0] != block:
            self._block = block, self.pack_block(block)
        return self._block[1][offset]

    def pack_block(self, block: int) -> list[list[Example]]:
        """Draw fresh problems until the block's windows are full."""
        rng = Random(f"train {self.seed} {block}")
        drawn: list[Example] = []

        def lengths() -> Iterator[int]:
            for problem in training_problems(rng, self.config.trained_skills.values()):
                drawn.append(self.example(problem))
                yield drawn[-1].length

        windows = [[drawn[i] for i in numbers] for numbers in best_fit(lengths(), BLOCK, self.config.window)]
        rng.shuffle(windows)  # best fit sends the short examples to the early windows
        return windows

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
            problems = training_problems(rng, [skill.at_full_length(hard=skill.hard and 0.9)])
            for _ in range(300):
                self.example(next(problems))
