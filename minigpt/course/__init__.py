"""What the notebooks show and check: widgets, figures, assignments and grading."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from minigpt.course.live import ask, follow, train_live

__all__ = ["ask", "follow", "train_live"]

_HOMES = {"ask": "live", "follow": "live", "train_live": "live"}


def __getattr__(name: str) -> Any:
    """Import each part at its first use, so that an assignment's checks do not wait for widgets and matplotlib."""
    if name not in _HOMES:
        raise AttributeError(f"module 'minigpt.course' has no attribute {name!r}")
    return getattr(import_module(f"minigpt.course.{_HOMES[name]}"), name)
