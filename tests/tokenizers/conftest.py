from random import Random

import pytest

from minigpt import trace
from minigpt.errors import UserError
from minigpt.folders import shipped_folder
from minigpt.tokenizers import get_tokenizer, learn_tokenizer


@pytest.fixture(scope="session")
def pages():
    """The text to learn from, and the text to measure on."""
    folder = shipped_folder("datasets") / "indonesian"
    return [(folder / name).read_text(encoding="utf-8") for name in ("learn.txt", "unseen.txt")]


@pytest.fixture(scope="session")
def learned(pages):
    return learn_tokenizer(pages[0], 600)


@pytest.fixture(scope="session")
def gpt2():
    try:
        return get_tokenizer("gpt2")
    except UserError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session", params=["syllabic", "characters", "learned", "gpt2"])
def tokenizer(request):
    name = request.param
    return request.getfixturevalue(name) if name in ("learned", "gpt2") else get_tokenizer(name)


@pytest.fixture(scope="session")
def traces():
    """GASING traces of every operation, long enough between them to name every place."""
    rng = Random(0)
    lengths = [(1, 1), (2, 2), (4, 1), (4, 4), (3, 6), (18, 2), (18, 18)] * 3
    return [
        trace(f"{rng.randrange(10**left)} {operation} {rng.randrange(1, 10**right)}")
        for operation in "+-*/"
        for left, right in lengths
    ]
