"""The transformer, generation, and checkpoints."""

from minigpt.model.model import Model, load
from minigpt.model.solution import Solution

__all__ = ["Model", "Solution", "load"]
