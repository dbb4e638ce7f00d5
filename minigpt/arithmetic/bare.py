"""Two styles that show no work: the answer alone, and the answer written backwards first."""

from minigpt.arithmetic.gasing import Gasing, conclude
from minigpt.arithmetic.problems import Problem
from minigpt.arithmetic.steps import Page, Trace


class Answer(Gasing):
    """GASING's prompt and last line, with nothing between them."""

    name = "answer"
    version = 1

    def trace(self, problem: Problem) -> Trace:
        page = Page(self.prompt(problem))
        answer, remainder = outcome(problem)
        conclude(page, answer, [], remainder)
        return page.trace()


class Reversed(Gasing):
    """The units come first, so a digit follows the ones that carry into it. The model then turns the number round."""

    name = "reversed"
    version = 1

    def trace(self, problem: Problem) -> Trace:
        page = Page(self.prompt(problem))
        answer, remainder = outcome(problem)
        text = gloss = backwards(answer)
        if remainder:
            text, gloss = f"{text} sisa {backwards(remainder)}", f"{gloss}, remainder {backwards(remainder)}"
        inputs = (problem.left, problem.right)
        step = page.write("reverse", None, inputs, answer, f"balik {text}", f"backwards: {gloss}")
        conclude(page, answer, [step], remainder)
        return page.trace()


def outcome(problem: Problem) -> tuple[int, int]:
    """The answer as a number, and the remainder."""
    answer, _, remainder = problem.answer.partition(" sisa ")
    return int(answer), int(remainder or 0)


def backwards(number: int) -> str:
    """The sign stays in front: -120 gives -021."""
    return ("-" if number < 0 else "") + str(abs(number))[::-1]
