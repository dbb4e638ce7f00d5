"""How well a vocabulary suits a text."""

import math
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from minigpt.errors import require
from minigpt.tokenizers.base import Tokenizer

RENYI_ORDER = 2.5


class Measures(NamedTuple):
    size: int  # of the vocabulary
    used: int  # how many of its tokens the text needed
    characters: int  # spaces and line ends included
    tokens: int
    characters_per_token: float
    renyi_efficiency: float  # of order RENYI_ORDER


def measure(tokenizer: Tokenizer, text: str) -> Measures:
    """Measure on text that the vocabulary was not learned from: on its own text, any vocabulary looks good."""
    require(bool(text), "There is no text to measure on. Give a file with some words in it.")
    counts = Counter(tokenizer.encode(text))
    size, tokens = len(tokenizer.tokens), counts.total()
    return Measures(size, len(counts), len(text), tokens, len(text) / tokens, renyi_efficiency(counts.values(), size))


def renyi_efficiency(counts: Collection[int], size: int, order: float = RENYI_ORDER) -> float:
    """How evenly a vocabulary is used: 1 if all `size` tokens are equally common, 0 if one does all the work."""
    total = sum(counts)
    entropy = math.log(1 / sum((count / total) ** order for count in counts)) / (order - 1)
    return entropy / math.log(size)
