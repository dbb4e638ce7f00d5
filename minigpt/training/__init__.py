"""Recipes, the optimiser, the loop, and the events that it emits."""

from minigpt.training.loop import Run, train

__all__ = ["Run", "train"]
