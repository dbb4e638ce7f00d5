import hashlib
import json
from pathlib import Path

import pytest

from minigpt.errors import UserError
from minigpt.folders import shipped_folder
from minigpt.tokenizers import get_tokenizer, learn_tokenizer, measure

FIXTURE = Path(__file__).parents[1] / "fixtures" / "tokenizers" / "vocabulary-1.json"


def tokens(tokenizer, text):
    return [tokenizer.tokens[number] for number in tokenizer.encode(text)]


@pytest.mark.parametrize("size", [117, 118, 119, 284, 1000])
def test_a_vocabulary_has_the_size_that_was_asked_for(pages, size):
    tokenizer = learn_tokenizer(pages[0], size)
    assert len(tokenizer.tokens) == len(set(tokenizer.tokens)) == size


def test_learning_ends_when_every_word_is_one_token():
    tokenizer = learn_tokenizer("makan malam, makanan", 3500)
    assert tokens(tokenizer, "makan malam, makanan") == ["makan", " malam", ", ", "makanan"]
    assert len(tokenizer.tokens) < 140


def test_a_larger_vocabulary_shortens_unseen_text(pages):
    lengths = [measure(learn_tokenizer(pages[0], size), pages[1]).tokens for size in (117, 200, 400, 800)]
    assert lengths[0] == len(pages[1]) and lengths == sorted(set(lengths), reverse=True)


def test_digits_stay_single_however_common_a_number_is():
    tokenizer = learn_tokenizer("tahun 2024 ke2024an 2024 " * 50, 500)
    assert [token for token in tokens(tokenizer, "tahun 2024") if token != "tahun "] == list("2024")


def test_a_saved_vocabulary_is_the_same_in_any_process(command, learned, tmp_path):
    source = shipped_folder("datasets") / "indonesian" / "learn.txt"
    assert command("vocabulary", "learn", source, "--size", 600, "--out", tmp_path / "v.json").returncode == 0
    assert get_tokenizer(tmp_path / "v.json").describe() == learned.describe()


def test_a_file_of_format_1_still_opens_and_cuts_as_it_did():
    ids = get_tokenizer(FIXTURE).encode("Saya makan 12 mangga di pantai é")
    assert ids == [134, 118, 24, 14, 27, 98, 1, 2, 138, 120, 139, 98, 113, 104, 111, 110]


STORED = json.loads(FIXTURE.read_text(encoding="utf-8"))
DAMAGE = [
    {"kind": "gpt2"},
    {"format": "one"},
    {"tokens": STORED["tokens"][1:]},
    {"tokens": [*STORED["tokens"], "a"]},
    {"tokens": [*STORED["tokens"], 7]},
    {"tokens": [*STORED["tokens"], ""]},
    {"merges": [["q", "q"]]},
    {"merges": [["a"]]},
    {"merges": None},
]


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"format": 1, "ki', *(json.dumps(STORED | d) for d in DAMAGE)])
def test_a_damaged_file_is_refused(content, tmp_path):
    (path := tmp_path / "v.json").write_text(content, encoding="utf-8")
    with pytest.raises(UserError, match="is damaged"):
        get_tokenizer(path)


def test_a_newer_file_asks_for_an_update(tmp_path):
    (path := tmp_path / "v.json").write_text('{"format": 2}', encoding="utf-8")
    with pytest.raises(UserError, match="Update minigpt"):
        get_tokenizer(path)


def test_too_small_a_size_or_no_text_is_refused():
    with pytest.raises(UserError, match="117 tokens"):
        learn_tokenizer("makan", 116)
    with pytest.raises(UserError, match="no text"):
        learn_tokenizer(" \n", 500)


def test_the_pages_match_their_manifest():
    folder = shipped_folder("datasets") / "indonesian"
    listed = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))["files"]
    found = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.glob("*.txt")}
    assert found == {name: entry["sha256"] for name, entry in listed.items()}
