"""The trace styles, by name."""

from minigpt.arithmetic.bare import Answer, Reversed
from minigpt.arithmetic.gasing import Gasing
from minigpt.arithmetic.problems import Problem, parse
from minigpt.arithmetic.school import School
from minigpt.arithmetic.scratchpad import SCRATCHPADS
from minigpt.arithmetic.steps import Style, Trace
from minigpt.errors import unknown

SHIPPED: list[Style] = [Gasing(), School(), Reversed(), Answer(), *SCRATCHPADS]
STYLES = {style.name: style for style in SHIPPED}


def get_style(name: str) -> Style:
    if name not in STYLES:
        raise unknown("trace style", name, STYLES)
    return STYLES[name]


def trace(problem: str | Problem, style: str = "gasing") -> Trace:
    """The true trace of a problem, as the teacher writes it. No model is involved."""
    return get_style(style).trace(parse(problem) if isinstance(problem, str) else problem)
