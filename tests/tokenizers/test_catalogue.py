"""What holds for every tokenizer."""

import json
import os
import sys
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import minigpt
from minigpt.errors import UserError
from minigpt.tokenizers import get_tokenizer
from minigpt.tokenizers.catalogue import restore_tokenizer


@settings(derandomize=True, deadline=None, database=None)
@given(st.text() | st.text("aiungkstm 19,:+=×é\n"))
@example("<pad><end><A><|endoftext|>")
@example("\r\n\x00\ufeff  😀 ")
def test_any_text_survives(tokenizer, text):
    ids = tokenizer.encode(text)
    assert tokenizer.decode(ids) == text
    assert tokenizer.end not in ids and tokenizer.pad not in ids


def test_whatever_an_untrained_model_writes_decodes_to_printable_text(tokenizer):
    rng, ids = Random(0), range(len(tokenizer.tokens))
    for _ in range(200):
        garbage = rng.choices(rng.choice([ids, ids[:130], ids[-20:]]), k=rng.randint(1, 12))
        assert tokenizer.decode(garbage).encode("utf-8")


def test_prompt_and_trace_encode_the_same_apart_as_together(tokenizer, traces):
    for trace in traces[::3]:
        together = tokenizer.encode(trace.prompt + trace.text)
        assert tokenizer.encode(trace.prompt) + tokenizer.encode(trace.text) == together


def test_a_description_rebuilds_the_tokenizer(tokenizer, pages):
    restored = restore_tokenizer(json.loads(json.dumps(tokenizer.describe())))
    assert (restored.tokens, restored.pad, restored.end) == (tokenizer.tokens, tokenizer.pad, tokenizer.end)
    assert restored.encode(pages[1]) == tokenizer.encode(pages[1])


def test_characters_are_one_token_each():
    characters, text = get_tokenizer("characters"), "Berapa 12 × 3?\n"
    assert [characters.tokens[number] for number in characters.encode(text)] == list(text)


def test_gpt2_has_its_published_ids(gpt2):
    assert (len(gpt2.tokens), gpt2.pad, gpt2.end) == (50_257, 50_256, 50_256)
    assert gpt2.encode("Hello world") == [15496, 995]


def test_a_checkpoint_carries_its_learned_vocabulary(learned, tiny_recipe, tmp_path):
    learned.save(file := tmp_path / "vocabulary.json")
    changes = {"data.tokenizer": str(file), "model.vocabulary": 600, "watch.scorings": 0}
    changes |= {"data.window": 256, "model.context": 256}
    run = minigpt.train(tiny_recipe, tmp_path / "run", steps=1, settings=changes)
    file.unlink()
    assert run.model.tokenizer.describe() == learned.describe()


def test_a_gpt2_checkpoint_opens_without_the_hub(gpt2, tiny_recipe, tmp_path, monkeypatch):
    changes = {"data.tokenizer": "gpt2", "model.vocabulary": 50_257, "data.windows": 1, "watch.scorings": 0}
    run = minigpt.train(tiny_recipe, tmp_path / "run", steps=1, settings=changes)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert run.model.tokenizer.encode("Hello world") == [15496, 995]


def test_gpt2_without_its_packages_gives_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(UserError, match="install hub"):
        get_tokenizer("gpt2")


def test_gpt2_without_a_network_gives_the_remedy(command, tmp_path):
    pytest.importorskip("huggingface_hub", reason="needs the hub extra")
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    result = command("tokenize", "--tokenizer", "gpt2", input="", env=offline)
    assert result.returncode == 2 and "Connect to the internet" in result.stderr and "Traceback" not in result.stderr


def test_unknown_names_and_kinds_are_refused():
    with pytest.raises(UserError, match=r"Did you mean 'syllabic'.*vocabulary file"):
        get_tokenizer("sylabic")
    with pytest.raises(UserError, match="Update minigpt"):
        restore_tokenizer({"kind": "unigram"})
