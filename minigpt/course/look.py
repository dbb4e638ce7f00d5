"""One look for the whole course: its colours, its figures, and how it shows the engine's source."""

import inspect
from textwrap import dedent
from typing import Any

import matplotlib as mpl
from IPython.display import Code

from minigpt.palette import GREY, INK, OPERATION_COLOURS, OTHER_COLOURS, STYLE, WRONG

__all__ = ["GREY", "INK", "OPERATION_COLOURS", "OTHER_COLOURS", "WRONG", "show_source", "use_course_style"]


def use_course_style() -> None:
    mpl.rcParams.update(STYLE)


def show_source(*things: Any) -> Code:
    """The engine's real source, so that a lesson cannot drift from it."""
    sources = [dedent(inspect.getsource(getattr(thing, "py_func", thing))) for thing in things]
    return Code("\n\n".join(sources), language="python")
