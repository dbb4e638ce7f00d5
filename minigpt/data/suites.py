"""Held-out problems to score a model on, drawn within its own trained range."""

from collections.abc import Iterable
from functools import partial
from random import Random

from minigpt.arithmetic import Problem
from minigpt.data.hard_cases import FAMILIES, Family
from minigpt.data.held_out import Split
from minigpt.data.sampling import distinct, draw_from_split
from minigpt.data.skills import Skill
from minigpt.errors import unknown

Cells = dict[str, list[Problem]]  # a suite is reported cell by cell
Source = tuple[Skill, Family | None]


def top(name: str, skill: Skill) -> dict[str, Source]:
    """Both operands at full length, uniformly."""
    return {name: (skill.at_full_length(), None)}


def held_out(name: str, skill: Skill) -> dict[str, Source]:
    """Every length and the hard cases, drawn as in training."""
    return {name: (skill, None)}


def hard(name: str, skill: Skill) -> dict[str, Source]:
    """Each family of hard cases on its own."""
    longest = skill.at_full_length(skill.hard)
    return {f"{name}: {family.__name__.replace('_', ' ')}": (longest, family) for family in FAMILIES[skill.operation]}


SUITES = {"top": top, "held-out": held_out, "hard": hard}


def draw_suite(suite: str, skills: Iterable[tuple[str, Skill]], size: int, split: Split = "test") -> Cells:
    """`size` problems shared equally among the cells. A cell whose range has too few gets all that turn up."""
    if suite not in SUITES:
        raise unknown("suite", suite, SUITES)
    sources = {cell: source for name, skill in skills for cell, source in SUITES[suite](name, skill).items()}
    cells = {}
    for number, (cell, (skill, family)) in enumerate(sources.items()):
        rng = Random(f"{suite} {split} {cell}")
        count = size // len(sources) + (number < size % len(sources))
        cells[cell] = distinct(partial(draw_from_split, rng, skill, split, family), count)
    return cells
