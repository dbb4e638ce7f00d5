"""Users' problem files: one problem a line, with or without "= answer"."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from minigpt.arithmetic import Problem, parse
from minigpt.errors import UserError
from minigpt.files import read_lines


class Line(NamedTuple):
    number: int
    text: str
    problem: Problem | None  # None if the line is skipped
    remark: str = ""  # why it is skipped, or what is wrong with the answer that it states


def read_problems(path: Path) -> Iterator[Line]:
    """Every line that is not blank, in order."""
    for number, text in enumerate(read_lines(path), start=1):
        if text.strip():
            yield read_line(number, text.strip())


def read_line(number: int, text: str) -> Line:
    question, _, stated = text.partition("=")
    try:
        problem = parse(question)
    except UserError as error:
        return Line(number, text, None, str(error))
    stated = " ".join(stated.replace("−", "-").strip(" ?_").split())
    if stated and stated != problem.answer:
        return Line(
            number, text, problem, f"The file says {problem} = {stated}; it is scored against {problem.answer}."
        )
    return Line(number, text, problem)
