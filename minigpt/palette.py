"""One look for every figure, in a lesson or in a report."""

from typing import Any

from cycler import cycler

# Okabe and Ito's colours, which readers with any common kind of colour blindness can tell apart.
OPERATION_COLOURS = {"+": "#0072B2", "-": "#E69F00", "*": "#009E73", "/": "#CC79A7"}
WRONG, INK, GREY = "#D55E00", "#222222", "#999999"
OTHER_COLOURS = ["#332288", "#56B4E9", "#999933", "#882255", GREY]  # for whatever is not an operation

STYLE: Any = {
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


def plain(text: str) -> str:
    """A user's name for something, which matplotlib would otherwise read as mathematics between two dollar signs."""
    return text.replace("$", r"\$")
