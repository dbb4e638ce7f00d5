"""A vocabulary that a plug-in lists. The longest token that fits is taken, and whatever is left is spelt out."""

import re
from collections.abc import Sequence
from typing import Any

from minigpt.tokenizers.characters import ALPHABET
from minigpt.tokenizers.syllabic import SyllabicTokenizer
from minigpt.tokenizers.vocabulary import END, HALF_BYTES, PAD


class ListedTokenizer(SyllabicTokenizer):
    def __init__(self, tokens: Sequence[str]) -> None:
        super().__init__(list(dict.fromkeys([*ALPHABET, *tokens])))
        typed = sorted(set(self.tokens) - {PAD, END, *HALF_BYTES}, key=len, reverse=True)
        self._piece = re.compile("|".join([*map(re.escape, typed), "."]), re.DOTALL)

    def encode(self, text: str) -> list[int]:
        pieces = self._piece.findall(text)
        return [
            number for piece in pieces for number in ([self.ids[piece]] if piece in self.ids else self.spell(piece))
        ]

    def describe(self) -> dict[str, Any]:
        return {"kind": "listed", "tokens": self.tokens}
