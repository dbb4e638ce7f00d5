from dataclasses import replace
from random import Random

import numpy as np
import pytest

import minigpt
from minigpt.data.places import places_of, table_rows
from minigpt.errors import UserError
from minigpt.experiments.measures import sums_of_length
from minigpt.tokenizers import get_tokenizer


def pieces(text, name="syllabic"):
    tokenizer = get_tokenizer(name)
    return [tokenizer.tokens[number] for number in tokenizer.encode(text)]


def test_digits_of_one_column_share_a_place():
    for name, expected in {"syllabic": [3, 2, 1, 2, 1, 1, 2, 3, 3, 2, 1], "digit-pairs": [2, 1, 1, 2, 3, 2, 1]}.items():
        tokens = pieces("Berapa 478 + 56?\nbalik 435\njadi 534", name)
        assert [place for token, place in zip(tokens, places_of(tokens), strict=True) if token.isdigit()] == expected


def test_a_position_depends_on_the_tokens_so_far_whatever_is_written():
    rng, prompt = Random(0), pieces("Berapa 9478 + 56?\n")
    for _ in range(100):
        tokens = prompt + rng.choices(["1", "7", "\n", "ja", "lik "], k=20)
        whole = table_rows(tokens, np.arange(16))
        assert whole.min() >= 0 and whole.max() < 6 * 16
        assert all((table_rows(tokens[:n], np.arange(16)) == whole[:n]).all() for n in range(len(prompt), len(tokens)))


def test_long_addition_trained_on_five_digits_adds_ten():
    model = minigpt.load("long-addition")
    assert [skill.left[1] for skill in model.skills.values()] == [99_999]
    assert all(sums_of_length(model, *lengths).accuracy >= 0.95 for lengths in [(10, 10), (10, 3), (3, 10)])


@pytest.mark.parametrize("backend", ["numba", "plain", "torch"])
def test_writing_with_the_cache_in_a_batch_equals_reading_the_whole_text(backend):
    if backend == "torch":
        pytest.importorskip("torch")
    model = minigpt.load("long-addition", backend=backend)
    rng = np.random.default_rng(0)  # a shaken model writes wrong digits too, and they must be placed alike
    model = replace(model, weights={name: w + 0.03 * rng.standard_normal(w.shape) for name, w in model.weights.items()})
    for solution in model.solve_all(["1234567890 + 999", "7 + 85", "999999 + 1"]):
        prompt, written = model.style.prompt(solution.problem), model.tokenizer.encode(solution.trace)
        assert model.logits(prompt + solution.trace)[-len(written) - 1 : -1].argmax(1).tolist() == written


def test_torch_trains_place_values_as_numba_does(tmp_path):
    pytest.importorskip("torch")
    settings = {"steps": 3, "watch.scorings": 0, "optimiser.kind": "adamw"}
    runs = [
        minigpt.train("long-addition", tmp_path / name, settings=settings, backend=name) for name in ("numba", "torch")
    ]
    assert runs[0].loss == pytest.approx(runs[1].loss, rel=1e-4)


def test_place_values_need_the_reversed_style(tmp_path):
    with pytest.raises(UserError, match="reversed style"):
        minigpt.train("long-addition", tmp_path, settings={"data.style": "gasing"})
