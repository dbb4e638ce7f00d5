from random import Random

import pytest

from minigpt.arithmetic import Problem
from minigpt.arithmetic.styles import STYLES

EDGES = [(0, 1), (1, 1), (9, 9), (7, 15), (10, 10), (99, 1), (1, 999), (1000, 1), (100, 99), (999, 999), (9009, 9)]


def operand(rng, length):
    """Often made of zeros and nines, or of fours and fives, so that carries and borrows travel far."""
    return int("".join(rng.choices(rng.choice(["0123456789", "0123456789", "09", "45", "0001"]), k=length)))


def draw(operation, count, longest):
    rng = Random(f"{operation} {longest}")
    pairs = [(operand(rng, rng.randint(1, longest)), operand(rng, rng.randint(1, longest))) for _ in range(count)]
    return [Problem(left, operation, right) for left, right in pairs if right or operation != "/"]


# test_wording.py shows that these two only recombine the procedures of the other two scratchpads.
@pytest.fixture(params=[name for name in STYLES if name not in ("scratchpad-pairwise", "scratchpad-partial")])
def style(request):
    return STYLES[request.param]


@pytest.fixture(params="+-*/", ids=["add", "subtract", "multiply", "divide"])
def operation(request):
    return request.param


@pytest.fixture
def short_problems(operation):
    zeros = [] if operation == "/" else [(0, 0), (25, 0)]
    return [Problem(left, operation, right) for left, right in EDGES + zeros] + draw(operation, 60, 5)


@pytest.fixture
def problems(operation, short_problems):
    """Up to the limit of 100 digits. Two such factors make 10,000 products, which one test of its own covers."""
    rng = Random(operation)
    longest = 10**99 + operand(rng, 99)
    others = [1 + operand(rng, 3)] if operation == "*" else [1 + operand(rng, 3), 10**99 + operand(rng, 99)]
    return short_problems + draw(operation, 5, 14) + [Problem(longest, operation, other) for other in others]
