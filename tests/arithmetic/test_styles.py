"""What must hold of every style. The arithmetic is read back from the text, and redone with Python's integers."""

import math
import re

import pytest

from minigpt.arithmetic import Problem, trace
from minigpt.arithmetic.styles import STYLES, get_style
from minigpt.errors import UserError

EXPRESSION = r"\b\d++(?: [-+×] \d++)*+"
EQUATION = re.compile(f"({EXPRESSION}) = ({EXPRESSION})")
INDONESIAN = re.compile(
    r"\b(susun|tukar|banding|lirik|naik|turun|turunkan|tulis|tidak|bisa|pasangan|silang|gabung|ambil|muat|coba|sisa"
    r"|tabel|hasil|jadi|balik|simpan|pinjam|baris|tempat|puluh|ratus|(satu|puluh|ratus|ribu|juta|miliar|triliun)an)\b"
)


def value(expression):
    terms = expression.replace("- ", "+ -").split(" + ")
    return sum(math.prod(map(int, term.split(" × "))) for term in terms)


def numbers(text):
    return [int(number) for number in re.findall(r"\d+", text)]


def true_answer(left, operation, right):
    if operation == "/":
        return f"{left // right} sisa {left % right}".removesuffix(" sisa 0")
    return str({"+": left + right, "-": left - right, "*": left * right}[operation])


def test_a_trace_ends_with_the_true_answer(style, problems):
    for problem in problems:
        worked = style.trace(problem)
        assert style.read_answer(worked.text) == true_answer(*problem)
        assert worked.text.replace("remainder", "sisa").endswith(" " + true_answer(*problem))
        assert worked.prompt == style.prompt(problem) and numbers(worked.prompt) == [problem.left, problem.right]


def test_the_largest_product(style):
    left, right = 10**100 - 1, 7**118
    assert style.read_answer(style.trace(Problem(left, "*", right)).text) == str(left * right)


def test_every_statement_is_true(style, problems):
    for problem in problems:
        for step in style.trace(problem).steps:
            equations = EQUATION.findall(step.text)
            assert len(equations) == step.text.count("="), step
            assert all(value(a) == value(b) for a, b in equations), step
            assert all(value(a) < 0 for a in re.findall(f"({EXPRESSION}) tidak bisa", step.text)), step
            for a, sign, b in re.findall(r"\b(\d++) ([<>]) (\d+)", step.text):
                assert int(a) < int(b) if sign == "<" else int(a) > int(b), step
            assert all(value(a) == int(b) for a, b in re.findall(r"\b(\d++ - \d++) sisa (\d+)", step.text)), step
            for a, b, partner in re.findall(r"(\d) - (\d) pasangan (\d)", step.text):
                assert int(a) < int(b) == 10 - int(partner), step


def test_a_step_that_writes_a_digit_writes_the_answers_digit(style, problems):
    for problem in problems:
        if problem.operation != "*":  # there, the digits are those of the rows
            answer = abs(int(true_answer(*problem).split()[0]))
            written = [step for step in style.trace(problem).steps if step.kind == "digit"]
            for step in written:
                assert step.result in numbers(step.text)
                assert step.result % 10 == answer // 10**step.place % 10, (problem, step)
            assert not written or sum(step.result * 10**step.place for step in written) == answer


def test_spans_tile_the_text(style, problems):
    for problem in problems:
        worked, end = style.trace(problem), 0
        for step in worked.steps:
            assert worked.text[slice(*step.span)] == step.text == step.text.strip()
            assert worked.text[end : step.span[0]] in ([", ", "\n"] if end else ["", " "])
            assert step.text and not set(step.text) & set(",\n")  # the verifier ends a step at either
            end = step.span[1]
        assert end == len(worked.text)


def test_a_step_reads_the_earlier_steps_that_hold_its_numbers(style, problems):
    for problem in problems:
        steps = style.trace(problem).steps
        for number, step in enumerate(steps):
            assert all(0 <= read < number for read in step.reads) and len(set(step.reads)) == len(step.reads), step
            read = [steps[i] for i in step.reads]
            known = {problem.left, problem.right, *(n for source in read for n in numbers(source.text))}
            for expression, _ in EQUATION.findall(step.text):
                for n in numbers(expression):  # below 20 it is a digit, which may have borrowed ten
                    assert n < 20 or n in known or (step.kind == "merge" and n // 10 in known), step


def test_the_answer_rests_on_every_result(style, problems):
    for problem in problems:
        steps = style.trace(problem).steps
        needed = {len(steps) - 1}
        for number in reversed(range(len(steps))):
            if number in needed:
                needed.update(steps[number].reads)
        idle = {step.kind for number, step in enumerate(steps) if number not in needed}
        if not (style.name.startswith("gasing") and problem.operation == "/"):  # a table has entries to spare
            assert idle <= {"glance", "compare"}, problem  # looks that settled nothing


def test_a_gloss_is_english_and_keeps_the_numbers(style, problems):
    for problem in problems:
        for step in style.trace(problem).steps:
            assert step.gloss and not INDONESIAN.search(step.gloss), step
            assert set(numbers(step.text)) <= set(numbers(step.gloss)), step


def test_an_unfinished_or_overrun_trace_gives_no_answer(style):
    worked = style.trace(Problem(2345, "/", 15))
    unfinished = worked.text[: worked.steps[-1].span[0]]
    overrun = [worked.text + "\n", worked.text + " x", worked.text.removesuffix("5")]
    for text in ["", unfinished, *([] if style.longest else overrun)]:  # a style with a stopping rule reads up to there
        assert style.read_answer(text) is None


def test_styles_go_by_name():
    assert all(style.name == name and style.version >= 1 for name, style in STYLES.items())
    assert trace("1 + 2") == get_style("gasing").trace(Problem(1, "+", 2))
    with pytest.raises(UserError, match="Did you mean 'school'"):
        trace("1 + 2", "shool")
