"""The simplest baseline: one token a character."""

from collections.abc import Sequence
from typing import Any

from minigpt.tokenizers.syllabic import SyllabicTokenizer
from minigpt.tokenizers.vocabulary import CHARACTERS, DIGITS, END, HALF_BYTES, PAD

ALPHABET = [*DIGITS, PAD, END, "×", "÷", *CHARACTERS, *HALF_BYTES]  # the least that spells any text, and our signs


class CharacterTokenizer(SyllabicTokenizer):
    """The syllabic tokenizer with nothing but its fallback."""

    def __init__(self, tokens: Sequence[str] = ALPHABET) -> None:
        super().__init__(tokens)

    def encode(self, text: str) -> list[int]:
        return self.spell(text)

    def describe(self) -> dict[str, Any]:
        return {"kind": "characters", "tokens": self.tokens}
