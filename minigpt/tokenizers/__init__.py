"""From text to token ids and back."""

from minigpt.tokenizers.catalogue import get_tokenizer
from minigpt.tokenizers.learned import learn_tokenizer
from minigpt.tokenizers.measures import measure
from minigpt.tokenizers.syllables import syllables

__all__ = ["get_tokenizer", "learn_tokenizer", "measure", "syllables"]
