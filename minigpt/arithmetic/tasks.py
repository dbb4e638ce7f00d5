"""What the engine knows of a kind of problem. Two numbers and a sign are one task, and expressions are another."""

from collections.abc import Callable
from typing import NamedTuple, Protocol


class Question(Protocol):
    """A problem of any task. It is hashable, and `str` gives a text that its task parses back."""

    @property
    def operation(self) -> str:
        """The group in which its score is reported."""

    @property
    def answer(self) -> str:
        """The true answer. It marks what a model wrote, and never reaches the model."""

    @property
    def canonical(self) -> str:
        """One spelling for all the problems that would give each other away. They are held out together."""


class Task(NamedTuple):
    name: str
    parse: Callable[[str], Question]  # it raises UserError for a text that is no problem of this task
