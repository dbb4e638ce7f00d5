"""One look for the whole course: its colours, its figures, and how it shows the engine's source."""

import inspect
from textwrap import dedent
from typing import Any

import matplotlib as mpl
from cycler import cycler
from IPython.display import Code

__all__ = ["GREY", "INK", "OPERATION_COLOURS", "OTHER_COLOURS", "WRONG", "show_source", "use_course_style"]

# Okabe and Ito's colours, which readers with any common kind of colour blindness can tell apart.
OPERATION_COLOURS = {"+": "#0072B2", "-": "#E69F00", "*": "#009E73", "/": "#CC79A7"}
WRONG, INK, GREY = "#D55E00", "#222222", "#999999"
OTHER_COLOURS = ["#332288", "#56B4E9", "#999933", "#882255", GREY]  # for whatever is not an operation


def use_course_style() -> None:
    mpl.rcParams.update(
        {
            "figure.figsize": (7, 3.2),
            "figure.dpi": 96,
            "figure.constrained_layout.use": True,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlelocation": "left",
            "axes.titlesize": 11,
            "axes.titleweight": "bold",
            "axes.prop_cycle": cycler(color=OTHER_COLOURS),
            "legend.frameon": False,
        }
    )


def show_source(*things: Any) -> Code:
    """The engine's real source, so that a lesson cannot drift from it."""
    sources = [dedent(inspect.getsource(getattr(thing, "py_func", thing))) for thing in things]
    return Code("\n\n".join(sources), language="python")
