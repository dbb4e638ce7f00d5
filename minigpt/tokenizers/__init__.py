"""From text to token ids and back."""

from minigpt.tokenizers.catalogue import get_tokenizer
from minigpt.tokenizers.syllables import syllables

__all__ = ["get_tokenizer", "syllables"]
