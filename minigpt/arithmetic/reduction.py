"""GASING for expressions: take out one operation, work it as a problem of its own, put its result back, and repeat.

The teaching scripts stop at one operation and have no negative numbers, so this outer procedure is ours.
"""

from typing import Any

from minigpt.arithmetic import gasing
from minigpt.arithmetic.expressions import EXPRESSIONS, Expression, Term, parts, value
from minigpt.arithmetic.problems import Problem
from minigpt.arithmetic.steps import Page, Trace

GAP: Any = "n"  # it holds the place of the operation that is being worked


class GasingExpression(gasing.Gasing):
    name = "gasing-expression"
    version = 1
    task = EXPRESSIONS

    def trace(self, problem: Problem | Expression) -> Trace:
        if isinstance(problem, Problem):
            return super().trace(problem)
        page = Page(self.prompt(problem))
        left: Term = problem
        source: list[int] = []  # the step that wrote what is left of the expression
        while isinstance(left, Expression):
            left, source = reduce_once(page, left, source)
        gasing.conclude(page, left, source)
        return page.trace()


def reduce_once(page: Page, expression: Expression, source: list[int]) -> tuple[Term, list[int]]:
    first = next(parts(expression))._replace(bracketed=False)
    a, b, result = value(first.left), value(first.right), value(first)
    page.new_line()
    chosen = page.write("choose", None, (a, b), 0, f"dulu {written(first)}", f"first {written(first)}", source)
    later = written(with_first(expression, GAP))
    rest = page.write("rest", None, (), 0, f"lalu {later}", f"then {later}", [*source, chosen])
    problem, flips = unsigned(a, first.operator, b)
    word, gloss = ("balik", "the sign will flip") if flips else ("sama", "the sign will stay")
    sign = page.write("sign", None, (a, b), -1 if flips else 1, f"tanda {word}", gloss, [chosen])
    worked = work_out(page, problem, [chosen, sign])
    page.new_line()
    again = page.write("sign", None, (), -1 if flips else 1, f"tanda {word}", gloss.replace("will ", "must "), [sign])
    found = page.write("result", None, (), result, f"n = {result}", f"n = {result}", [worked, again])
    left = with_first(expression, result)
    if isinstance(left, Expression):
        text = written(left)
        found = page.write("rewrite", None, (), 0, f"menjadi {text}", f"that makes {text}", [rest, found])
    return left, [found]


def unsigned(a: int, operator: str, b: int) -> tuple[Problem, bool]:
    """The same operation without negative numbers, and whether its result must change sign: -5 - 9 is -(5 + 9)."""
    if operator in "*/":
        return Problem(abs(a), operator, abs(b)), (a < 0) != (b < 0)
    pull_together = (a < 0) == ((b < 0) != (operator == "-"))
    return Problem(abs(a), "+" if pull_together else "-", abs(b)), a < 0


def work_out(page: Page, problem: Problem, reads: list[int]) -> int:
    """Pose a problem and work it, word for word as GASING does on its own. Returns the step with its answer."""
    page.new_line()
    text, inputs = written(problem), (problem.left, problem.right)
    posed = page.write("pose", None, inputs, 0, f"Berapa {text}?", f"what is {text}?", reads)
    page.new_line()
    gasing.PROCEDURES[problem.operation](page, problem.left, problem.right)
    # What would read the prompt reads the posed problem instead.
    page.steps[posed + 1 :] = [step._replace(reads=(posed, *step.reads)) for step in page.steps[posed + 1 :]]
    page.steps[-1] = page.steps[-1]._replace(kind="outcome")  # "answer" is kept for the last step of all
    return len(page.steps) - 1


def with_first(expression: Expression, replacement: Term) -> Term:
    """The expression with something else in place of the operation that comes first."""
    if isinstance(expression.left, Expression):
        return expression._replace(left=with_first(expression.left, replacement))
    if isinstance(expression.right, Expression):
        return expression._replace(right=with_first(expression.right, replacement))
    return replacement


def written(term: object) -> str:
    return str(term).translate(gasing.PRINTED_SIGNS)
