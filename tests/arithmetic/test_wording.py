"""A trained model knows one wording. If one of these texts must change, so must its style's version."""

import re

import pytest

from minigpt.arithmetic import Problem, trace
from minigpt.arithmetic.styles import STYLES
from minigpt.tokenizers import get_tokenizer
from minigpt.tokenizers.syllabic import PIECE

INDONESIAN = ["gasing", "school", "reversed", "answer"]
ENGLISH = [name for name in STYLES if name.startswith("scratchpad")]
SPLIT = "A: 23 = 20 + 3, 12 = 10 + 2, "
PRODUCTS = SPLIT + "20 × 10 = 200, 20 × 2 = 40, 3 × 10 = 30, 3 × 2 = 6, "
VERSION_1 = {
    ("answer", "5 - 60"): "jadi -55",
    ("reversed", "5 - 125"): "balik -021\njadi -120",
    ("reversed", "2352 / 15"): "balik 651 sisa 21\njadi 156 sisa 12",
    ("school", "95 + 7"): (
        "susun 95 + 07\nsatuan: 5 + 7 = 12, tulis 2, simpan 1\npuluhan: 9 + 0 + 1 = 10, tulis 10\njadi 102"
    ),
    ("school", "5 - 60"): (
        "susun 05 - 60\nbanding 0 < 6, tukar 60 - 05\nsatuan: 0 - 5 tidak bisa, pinjam 10 - 5 = 5, tulis 5\n"
        "puluhan: 6 - 0 - 1 = 5, tulis 5\njadi -55"
    ),
    ("school", "24 * 16"): (
        "satuan: 4 × 6 = 24, tulis 4, simpan 2, 2 × 6 + 2 = 14, tulis 14, baris 144\n"
        "puluhan: 4 × 1 = 4, tulis 4, 2 × 1 = 2, tulis 2, baris 240\nsusun 144 + 240\n"
        "satuan: 4 + 0 = 4, tulis 4\npuluhan: 4 + 4 = 8, tulis 8\nratusan: 1 + 2 = 3, tulis 3\njadi 384"
    ),
    ("school", "95 / 4"): (
        "puluhan: ambil 9, tulis 2, 2 × 4 = 8, 9 - 8 = 1\n"
        "satuan: turunkan 15, tulis 3, 3 × 4 = 12, 15 - 12 = 3\njadi 23 sisa 3"
    ),
    ("scratchpad", "23 + 12"): SPLIT + "20 + 10 = 30, 3 + 2 = 5, 30 + 5 = 35, so 35",
    ("scratchpad", "5 - 60"): "A: swap 60 - 5, borrow 10 - 5 = 5, 6 - 0 - 1 = 5, so -55",
    ("scratchpad", "7 * 8"): "A: 7 × 8 = 56, so 56",
    ("scratchpad", "23 * 12"): PRODUCTS + "200 + 40 + 30 + 6 = 276, so 276",
    ("scratchpad-pairwise", "23 * 12"): PRODUCTS + "200 + 40 = 240, 240 + 30 = 270, 270 + 6 = 276, so 276",
    ("scratchpad", "95 / 4"): (
        "A: take 9, fits 2, 2 × 4 = 8, 9 - 8 = 1, down 15, fits 3, 3 × 4 = 12, 15 - 12 = 3, so 23 remainder 3"
    ),
    ("scratchpad-partial", "92 / 4"): (
        "A: fits 20, 20 × 4 = 80, 92 - 80 = 12, fits 3, 3 × 4 = 12, 12 - 12 = 0, 20 + 3 = 23, so 23"
    ),
}


@pytest.mark.parametrize(("name", "problem"), VERSION_1)
def test_version_one(name, problem):
    assert STYLES[name].version == 1
    assert trace(problem, name).text == VERSION_1[name, problem]


def test_prompts():
    assert {trace("902 * 45", name).prompt for name in INDONESIAN} == {"Berapa 902 × 45?\n"}
    assert {trace("902 * 45", name).prompt for name in ENGLISH} == {"Q: What is 902 * 45?\n"}


@pytest.mark.parametrize("name", ENGLISH)
def test_a_scratchpads_name_says_how_it_differs(name):
    for problem in ["902 + 45", "902 - 45"]:
        assert trace(problem, name) == trace(problem, "scratchpad")
    assert trace("902 * 45", name) == trace("902 * 45", "scratchpad-pairwise" if "pairwise" in name else "scratchpad")
    assert trace("902 / 45", name) == trace("902 / 45", "scratchpad-partial" if "partial" in name else "scratchpad")


@pytest.mark.parametrize("name", INDONESIAN)
def test_no_indonesian_style_needs_the_character_fallback(name, problems):
    vocabulary = set(get_tokenizer().tokens)
    for problem in problems:
        worked = trace(problem, name)
        pieces = set(PIECE.findall(worked.prompt + worked.text))
        assert pieces <= vocabulary and " " not in pieces, problem
        assert not re.search(r"\d \d", worked.text)


@pytest.mark.parametrize("name", ENGLISH)
def test_the_longest_product_of_the_study_fits_its_window(name):
    """GPT-2 gives a token to each of these words and signs, and at worst one to every two digits."""
    prompt, text, _ = trace(Problem(999, "*", 999), name)
    assert len(re.findall(r"[A-Za-z]+|\d\d?|[^ ]", prompt + text)) < 256
