"""A baseline that was learned from English: GPT-2's byte-level BPE, run by the `tokenizers` library."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from minigpt.errors import UserError

REPOSITORY, REVISION = "openai-community/gpt2", "607a30d783dfa663caf39e06633721c8d4cfcd7e"


class Gpt2Tokenizer:
    def __init__(self, definition: str) -> None:
        """`definition` is the text of a tokenizer.json. A checkpoint keeps it, and so opens with no network."""
        self.definition = definition
        self._bpe = optional("tokenizers").Tokenizer.from_str(definition)
        self._bpe.encode_special_tokens = True  # a typed "<|endoftext|>" stays text
        self.tokens: list[str] = [self._bpe.id_to_token(number) for number in range(self._bpe.get_vocab_size())]
        self.pad = self.end = self._bpe.token_to_id("<|endoftext|>")

    @classmethod
    def download(cls) -> "Gpt2Tokenizer":
        """Fetch the vocabulary from Hugging Face. After the first time it comes from their cache on disk."""
        hub = optional("huggingface_hub")
        try:
            path = hub.hf_hub_download(REPOSITORY, "tokenizer.json", revision=REVISION)
        except Exception as error:  # the hub lets its HTTP library's errors through, and they share no other base
            raise UserError(
                f"Cannot download GPT-2's tokenizer from {REPOSITORY} on Hugging Face ({type(error).__name__}). "
                "Connect to the internet for its first use (1.4 MB), or choose the tokenizer syllabic or characters."
            ) from error
        return cls(Path(path).read_text(encoding="utf-8"))

    def encode(self, text: str) -> list[int]:
        return self._bpe.encode(text).ids

    def decode(self, ids: Iterable[int]) -> str:
        return self._bpe.decode(list(ids), skip_special_tokens=False)

    def describe(self) -> dict[str, Any]:
        return {"kind": "gpt2", "definition": self.definition}


def optional(package: str, purpose: str = "GPT-2's tokenizer") -> ModuleType:
    try:
        return import_module(package)
    except ImportError:
        raise UserError(
            f"{purpose} needs the package {package}. "
            "Run `python start.py install hub`, or `pip install tokenizers huggingface_hub pyarrow`."
        ) from None
