import pytest

from minigpt.errors import UserError
from minigpt.tokenizers import get_tokenizer, measure
from minigpt.tokenizers.measures import renyi_efficiency


def test_renyi_efficiency_at_its_ends():
    assert renyi_efficiency([7] * 16, 16) == pytest.approx(1)
    assert renyi_efficiency([7] * 4, 16) == pytest.approx(0.5)
    assert renyi_efficiency([7], 16) == 0


def test_renyi_efficiency_matches_a_published_example():
    """The first example in the README of Zouhar's tokenization-scorer: its figure is that of the default order, 3."""
    assert renyi_efficiency([3, 1, 2, 1], 4, order=3) == pytest.approx(0.8031528501359657)


def test_measures_count_what_they_say():
    assert measure(get_tokenizer(), "tulis 11")[:5] == (284, 3, 8, 4, 2.0)
    with pytest.raises(UserError, match="no text"):
        measure(get_tokenizer(), "")
