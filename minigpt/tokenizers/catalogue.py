"""The tokenizers: by name, from a vocabulary file, and from a checkpoint's description."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from minigpt.errors import UserError, unknown
from minigpt.tokenizers.base import Tokenizer
from minigpt.tokenizers.characters import CharacterTokenizer
from minigpt.tokenizers.gpt2 import Gpt2Tokenizer
from minigpt.tokenizers.learned import LearnedTokenizer, read_tokenizer
from minigpt.tokenizers.syllabic import SyllabicTokenizer

NAMED: dict[str, Callable[[], Tokenizer]] = {
    "syllabic": SyllabicTokenizer,
    "characters": CharacterTokenizer,
    "gpt2": Gpt2Tokenizer.download,
}


def get_tokenizer(name: str | Path = "syllabic") -> Tokenizer:
    """The tokenizer "syllabic", "characters" or "gpt2", or the one in a vocabulary file."""
    if isinstance(name, str) and name in NAMED:
        return NAMED[name]()
    if not Path(name).is_file():
        raise UserError(f"{unknown('tokenizer', str(name), NAMED)} Or give the path of a vocabulary file.")
    return read_tokenizer(Path(name))


def restore_tokenizer(description: dict[str, Any]) -> Tokenizer:
    """The inverse of `Tokenizer.describe`."""
    match description["kind"]:
        case "syllabic":
            return SyllabicTokenizer(description["tokens"])
        case "characters":
            return CharacterTokenizer(description["tokens"])
        case "learned":
            return LearnedTokenizer(description["tokens"], description["merges"])
        case "gpt2":
            return Gpt2Tokenizer(description["definition"])
    raise UserError(f"The tokenizer {description['kind']!r} is from a newer minigpt. Update minigpt to use it.")
