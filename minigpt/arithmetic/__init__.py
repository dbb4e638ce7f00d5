"""Problems, the traces that work them out, and the verifier. No tensors."""

from minigpt.arithmetic.problems import Problem, parse
from minigpt.arithmetic.steps import Step, Trace
from minigpt.arithmetic.styles import trace
from minigpt.arithmetic.verifier import Mistake, first_mistake

__all__ = ["Mistake", "Problem", "Step", "Trace", "first_mistake", "parse", "trace"]
