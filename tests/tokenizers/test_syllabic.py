import subprocess
import sys
from random import Random

import pytest

from minigpt.tokenizers import get_tokenizer
from minigpt.tokenizers.syllabic import PIECE

SYLLABIC = get_tokenizer()


def tokens(text):
    return [SYLLABIC.tokens[number] for number in SYLLABIC.encode(text)]


def test_there_are_284_distinct_tokens():
    assert len(SYLLABIC.tokens) == len(set(SYLLABIC.tokens)) == 284


def test_a_line_of_a_trace():
    assert "|".join(tokens("puluhan: 5 + 4 = 9, tulis 10")) == "pu|lu|han|: |5| + |4| = |9|, |tu|lis |1|0"


def test_the_fallback_is_characters_and_then_half_bytes():
    assert tokens("zebra é") == ["z", "e", "b", "ra", " ", "<C>", "<3>", "<A>", "<9>"]


def test_half_a_byte_is_not_taken_for_a_letter():
    assert SYLLABIC.decode([SYLLABIC.ids["<6>"]]) == "\ufffd"


def test_in_a_trace_nothing_falls_back_and_decoding_is_concatenation(traces):
    for trace in traces:
        text = trace.prompt + trace.text
        assert tokens(text) == PIECE.findall(text)
        assert "".join(tokens(text)) == text


def test_in_a_trace_a_digit_is_alone_and_a_space_never_is(traces):
    for token in {token for trace in traces for token in tokens(trace.prompt + trace.text)}:
        assert token != " "
        assert len(token) == 1 or not any(character.isdigit() for character in token)


def test_oniguruma_cuts_the_same_pieces(traces, pages):
    """Export hands PIECE to the `tokenizers` library, whose regex engine is not Python's."""
    library = pytest.importorskip("tokenizers", reason="needs the hub extra")
    split = library.pre_tokenizers.Split(library.Regex(PIECE.pattern), "isolated")
    rng = Random(0)
    awkward = "aaiiuueonngyksrthNGAI  -(1,:+=éÉßſKİıﬆ\r\n\u2028\x85٣😀"  # among them, letters that fold to ASCII
    noise = ["".join(rng.choices(awkward, k=40)) for _ in range(500)]
    for text in [*pages, *noise, *(trace.prompt + trace.text for trace in traces[:28:3])]:
        assert [piece for piece, _ in split.pre_tokenize_str(text)] == PIECE.findall(text)


LONG_INPUT = """
from minigpt.tokenizers import learn_tokenizer
from minigpt.tokenizers.syllabic import PIECE
n = 300_000
for text in ["b" * n, "a" + "b" * n + "a", "a" + "ng" * n + "é", "a " + "-(" * n, " " * n, "ai" * n]:
    assert "".join(PIECE.findall(text)) == text
word = "bakuli" * 20_000
learned = learn_tokenizer(word, 200)
assert learned.decode(learned.encode(word)) == word
"""


def test_long_input_is_not_quadratic():
    """Quadratic time would be hours here. The limit only turns that hang into a failure."""
    subprocess.run([sys.executable, "-c", LONG_INPUT], check=True, timeout=300)
