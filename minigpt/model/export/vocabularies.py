"""Our tokenizers in the format of Hugging Face's `tokenizers` library."""

from importlib.util import find_spec

from minigpt.errors import require
from minigpt.tokenizers.base import Tokenizer
from minigpt.tokenizers.syllabic import PIECE

PIECES = {"syllabic": PIECE.pattern, "characters": ".|\n"}
# Ours spells an unknown character in half bytes, which that library cannot. It would drop the character in silence,
# unless it is told of an unknown token that the vocabulary lacks: then it raises an error that quotes this.
UNKNOWN = "(the text has a character that this model's vocabulary lacks)"


def definition_of(tokenizer: Tokenizer) -> str:
    """The text of tokenizer.json."""
    description = tokenizer.describe()
    kind = description["kind"]
    if kind == "gpt2":
        return description["definition"]
    require(
        kind in PIECES,
        f"transformers has no exact equivalent of this model's {kind} tokenizer. "
        "To export, train with data.tokenizer = syllabic, characters or gpt2.",
    )
    remedy = "Run `python start.py install hub`, or `pip install tokenizers`."
    require(find_spec("tokenizers") is not None, f"Export needs the package tokenizers. {remedy}")
    import tokenizers

    ids = {token: number for number, token in enumerate(tokenizer.tokens)}
    # A BPE with no merges gives a piece's own token if there is one, and otherwise its characters.
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE(ids, [], unk_token=UNKNOWN, ignore_merges=True))
    theirs.pre_tokenizer = tokenizers.pre_tokenizers.Split(tokenizers.Regex(PIECES[kind]), "isolated")
    theirs.decoder = tokenizers.decoders.Fuse()
    theirs.add_special_tokens([tokenizer.tokens[tokenizer.pad], tokenizer.tokens[tokenizer.end]])
    return theirs.to_str(pretty=True)
