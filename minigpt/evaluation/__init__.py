"""Scoring a model, and how far a score can be trusted."""

from minigpt.evaluation.scoring import Report, evaluate
from minigpt.evaluation.statistics import Score

__all__ = ["Report", "Score", "evaluate"]
