"""A plug-in: write a number in binary, by halving it until nothing is left. docs/plugins.md explains each part."""

import re
from random import Random
from typing import NamedTuple

from minigpt.arithmetic import Page, Trace

NAME = "binary"
VERSION = 1  # raise it when the wording changes, since a model knows only the wording that it was taught
VOCABULARY = [" in binary?\n", "half ", "rest ", ", ", "so "]  # anything else is spelt out


class Conversion(NamedTuple):
    number: int

    def __str__(self) -> str:
        return f"{self.number} in binary"

    @property
    def answer(self) -> str:
        return f"{self.number:b}"  # from Python, not from the procedure that it checks

    @property
    def canonical(self) -> str:
        return str(self)

    @property
    def operation(self) -> str:
        return "binary"

    @property
    def size(self) -> int:
        return len(str(self.number))


def parse(text: str) -> Conversion:
    if not (match := re.fullmatch(r"([0-9]{1,30})(?: in binary)?\??", text.strip())):
        raise ValueError("it is no whole number of at most 30 digits")
    return Conversion(int(match[1]))


def sample(rng: Random, size: int) -> Conversion:
    return Conversion(rng.randrange(10 ** (size - 1), 10**size))


def trace(problem: Conversion) -> Trace:
    page, number, width = Page(f"{problem}?\n"), problem.number, problem.size
    halving: list[int] = []  # the step that left the number
    bits: list[int] = []
    while number or not bits:
        half, bit = divmod(number, 2)
        bits.append(page.write("bit", len(bits), (number,), bit, f"rest {bit}", f"it leaves {bit}", halving))
        text = f"half {half:0{width}}"  # all at one width, so that a digit is always as far back as the last time
        halving = [page.write("half", None, (number,), half, text, f"half of {number} is {half}", halving)]
        number = half
    page.new_line()
    page.write("answer", None, (), int(problem.answer), f"so {problem.answer}", "the bits, last first", bits)
    return page.trace()


def read_answer(text: str) -> str | None:
    match = re.search(r"^so ([01]+)\Z", text, re.MULTILINE)
    return match[1] if match else None
