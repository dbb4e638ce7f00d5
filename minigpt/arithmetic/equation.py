"""MathBananaMind's format: "59 + 45 =" is continued by " 104", and no work is shown."""

import re

from minigpt.arithmetic.expressions import EXPRESSIONS
from minigpt.arithmetic.steps import Step, Trace
from minigpt.arithmetic.tasks import Question


class Equation:
    name = "equation"
    version = 1
    task = EXPRESSIONS
    longest: int | None = 12  # the stopping rule, for a model that was never taught to stop

    def prompt(self, problem: Question) -> str:
        return f"{problem} ="

    def trace(self, problem: Question) -> Trace:
        answer = self.spelt(problem.answer)
        gloss = f"the answer is {answer.replace('sisa', 'remainder')}"
        step = Step("answer", None, (), int(answer.split()[0]), answer, gloss, (1, 1 + len(answer)), ())
        return Trace(self.prompt(problem), f" {answer}", [step])

    def spelt(self, answer: str) -> str:
        return answer

    def read_answer(self, text: str) -> str | None:
        """The number that the text starts with, to its last digit. Nothing tells it how long the true one is."""
        match = re.match(r" (-?[0-9]+(?: sisa [0-9]+)?)", text)
        return match[1] if match else None
