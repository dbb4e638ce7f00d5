"""Byte-pair encoding (BPE): join the commonest pair of neighbours into one token, and repeat."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from heapq import heappop, heappush
from itertools import pairwise

Word = tuple[str, ...]  # its tokens
Pair = tuple[str, str]


def merge(word: Word, pair: Pair) -> Word:
    """Join the pair wherever it stands in the word, from the left."""
    merged: list[str] = []
    for token in word:
        if merged and (merged[-1], token) == pair:
            merged[-1] += token
        else:
            merged.append(token)
    return tuple(merged)


def apply_merges(word: Word, ranks: Mapping[Pair, int]) -> Word:
    """Replay the merges that fit this word, the earliest learned first."""
    while known := [pair for pair in pairwise(word) if pair in ranks]:
        word = merge(word, min(known, key=ranks.__getitem__))
    return word


def commonest_pairs(words: Mapping[Word, int]) -> Iterator[Pair]:
    """Yield the commonest pair, merge it, and go on until each word is one token. `words` holds their counts.

    Of equally common pairs the shortest goes first, since it is the likeliest to turn up in another text.
    Counting afresh after each merge would be slow, so only the words that it changes are counted again.
    """
    spellings, frequencies = list(words), list(words.values())
    counts: Counter[Pair] = Counter()
    homes: defaultdict[Pair, set[int]] = defaultdict(set)  # the words in which a pair has stood, by number
    changed: set[Pair] = set()
    queue: list[tuple[int, int, Pair]] = []  # a heap, the best pair first

    def tally(number: int, sign: int) -> None:
        for pair in pairwise(spellings[number]):
            counts[pair] += sign * frequencies[number]
            homes[pair].add(number)
            changed.add(pair)

    for number in range(len(spellings)):
        tally(number, +1)
    while changed or queue:
        for pair in changed:
            heappush(queue, (-counts[pair], len("".join(pair)), pair))
        changed.clear()
        priority, _, best = heappop(queue)
        if counts[best] == -priority > 0:  # otherwise the entry is out of date
            yield best
            for number in list(homes[best]):
                tally(number, -1)
                spellings[number] = merge(spellings[number], best)
                tally(number, +1)
