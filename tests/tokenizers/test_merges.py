from collections import Counter
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from minigpt.tokenizers.merges import apply_merges, commonest_pairs, merge


def recounting_every_time(words):
    """BPE as it is defined, on words that are written with a space between their tokens."""
    spelt = [(f" {'  '.join(word)} ", count) for word, count in words.items()]
    while counts := Counter(pair for word, count in spelt for pair in list(pairwise(word.split())) * count):
        a, b = min(counts, key=lambda pair: (-counts[pair], len(pair[0] + pair[1]), pair))
        yield a, b
        spelt = [(word.replace(f" {a}  {b} ", f" {a}{b} "), count) for word, count in spelt]


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.lists(st.sampled_from(["a", "b", "c", "ab"]), max_size=8).map(tuple), st.integers(1, 5)))
def test_the_quick_trainer_follows_the_definition(words):
    assert list(commonest_pairs(words)) == list(recounting_every_time(words))


def test_a_run_merges_from_the_left():
    assert merge(("a",) * 5, ("a", "a")) == ("aa", "aa", "a")


def test_the_earliest_merge_goes_first_wherever_it_stands():
    assert apply_merges(("ma", "ka", "nan"), {("ka", "nan"): 0, ("ma", "ka"): 1}) == ("ma", "kanan")
