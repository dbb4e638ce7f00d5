"""Packing: several whole examples share a window, so that little of it is padding."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from minigpt.arithmetic import Problem
from minigpt.arithmetic.steps import Style
from minigpt.data.batch import NO_TARGET, PADDING, Batch
from minigpt.tokenizers.base import Tokenizer


class Example(NamedTuple):
    tokens: np.ndarray  # the prompt, the trace, the end token
    prompt_length: int

    @property
    def length(self) -> int:
        """The positions that it takes. The last token is only ever a target."""
        return len(self.tokens) - 1


def example_of(problem: Problem, style: Style, tokenizer: Tokenizer) -> Example:
    trace = style.trace(problem)
    prompt = tokenizer.encode(trace.prompt)
    return Example(np.array([*prompt, *tokenizer.encode(trace.text), tokenizer.end]), len(prompt))


def best_fit(lengths: Iterable[int], windows: int, window: int) -> list[list[int]]:
    """Put each example in the fullest window that has room, until one fits nowhere. Returns their numbers."""
    contents: list[list[int]] = [[] for _ in range(windows)]
    room = [(window, number) for number in range(windows)]  # kept sorted, the fullest first
    for example, length in enumerate(lengths):
        tightest = bisect_left(room, (length, 0))
        if tightest == len(room):
            break
        free, number = room.pop(tightest)
        contents[number].append(example)
        insort(room, (free - length, number))
    return contents


def lay_out(windows: Sequence[Sequence[Example]], window: int, pad: int, mask_prompt: bool = True) -> Batch:
    """Write the examples of each window one after another, and pad the rest."""
    tokens, targets, positions, examples = (
        np.full(len(windows) * window, blank) for blank in (pad, NO_TARGET, 0, PADDING)
    )
    number = 0
    for index, contents in enumerate(windows):
        start = index * window
        for example in contents:
            rows = slice(start, start + example.length)
            tokens[rows], targets[rows] = example.tokens[:-1], example.tokens[1:]
            positions[rows], examples[rows] = np.arange(example.length), number
            if mask_prompt:  # the operands are random, so there is nothing to learn from guessing them
                targets[start : start + example.prompt_length - 1] = NO_TARGET
            start, number = rows.stop, number + 1
    return Batch(tokens, targets, positions, examples, window)
