"""The tokenizers, by name and from a checkpoint's description."""

from typing import Any

from minigpt.errors import unknown
from minigpt.tokenizers.base import Tokenizer
from minigpt.tokenizers.syllabic import SyllabicTokenizer


def get_tokenizer(name: str = "syllabic") -> Tokenizer:
    if name != "syllabic":
        raise unknown("tokenizer", name, ["syllabic"])
    return SyllabicTokenizer()


def restore_tokenizer(description: dict[str, Any]) -> Tokenizer:
    """The inverse of `Tokenizer.describe`."""
    if description["kind"] != "syllabic":
        raise unknown("kind of tokenizer", description["kind"], ["syllabic"])
    return SyllabicTokenizer(description["tokens"])
