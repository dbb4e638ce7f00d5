"""A baseline that groups digits from the left, as the tokenizers of most large models do."""

import re
from collections.abc import Sequence
from typing import Any

from minigpt.tokenizers.syllabic import SyllabicTokenizer
from minigpt.tokenizers.vocabulary import VOCABULARY

PAIRS = [f"{number:02}" for number in range(100)]


class DigitPairTokenizer(SyllabicTokenizer):
    """The syllabic tokenizer, but 12345 is 12, 34, 5. Which places share a token depends on the number's length."""

    def __init__(self, tokens: Sequence[str] = (*VOCABULARY, *PAIRS)) -> None:
        super().__init__(tokens)

    def encode(self, text: str) -> list[int]:
        singles, ids = super().encode(text), []
        marks = "".join("d" if self.tokens[number].isdigit() else "." for number in singles)
        for group in re.finditer("dd|.", marks):
            ids.append(self.ids["".join(self.tokens[number] for number in singles[group.start() : group.end()])])
        return ids

    def describe(self) -> dict[str, Any]:
        return {"kind": "digit-pairs", "tokens": self.tokens}
