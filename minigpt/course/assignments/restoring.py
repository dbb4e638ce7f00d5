"""Put the key's checks and given cells back among a student's cells, however those were edited, split or moved."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from minigpt.course.assignments.keys import Key
from minigpt.course.assignments.markers import blank_source
from minigpt.course.assignments.notebooks import CHECK, QUESTION, TEXT_STUB, Cell, Notebook, names_defined

NBVAL_SKIP = re.compile(r"^\s*#+\s*NBVAL_SKIP\s*$", re.MULTILINE)
NBVAL_COMMENT = re.compile(r"^(\s*#+\s*(NBVAL|PYTEST_VALIDATE)_\w+)\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Step:
    """One cell to run."""

    role: str  # student, given or check
    source: str
    names: tuple[str, ...] = ()  # what a given cell defines, or the checks that a check cell holds
    cell: int | None = None  # its number in the student's notebook, from 1


def restore(notebook: Notebook, key: Key) -> list[Step]:
    """All of the student's code in their order, with the originals in their places.

    A check runs wherever the student has a copy of it, and again where its exercise ends if they wrote more code
    there. One pass is enough, so neither a second attempt below it nor a later experiment costs anything.
    """
    origins = _origins(notebook, key)
    anchors = SequenceMatcher(None, origins, range(len(key.cells)), autojunk=False).get_matching_blocks()
    steps: list[Step] = []
    at, key_at = 0, 0
    for start, key_start, length in anchors:  # the last has length 0, and stands at the end of both
        for index, key_index in [(start + n, key_start + n) for n in range(length)] or [(start, key_start)]:
            missing = range(key_at, key_index)
            first_answer = next((n for n in missing if key.roles[n] in ("answer", "check")), key_index)
            extra = [step for n in range(at, index) for step in _students(notebook, n, origins[n], key)]
            steps += _originals(key, range(key_at, first_answer)) + extra
            if extra and key_at and key.roles[key_at - 1] == "check":
                steps += _originals(key, range(key_at - 1, key_at))
            steps += _originals(key, range(first_answer, key_index))
            if length:
                steps += _students(notebook, index, key_index, key) + _originals(key, range(key_index, key_index + 1))
            at, key_at = index + 1, key_index + 1
    return [step for n, step in enumerate(steps) if n == 0 or step != steps[n - 1]]


def written_answers(notebook: Notebook, key: Key) -> dict[str, str]:
    """The text under each question's heading, and in the cells that the student added after it."""
    asked = {n: QUESTION.findall(key.cells[n].source)[0][0] for n, role in enumerate(key.roles) if role == "question"}
    lines: dict[str, list[str]] = {name: [] for name in asked.values()}
    name = None
    for cell, origin in zip(notebook.cells, _origins(notebook, key), strict=True):
        if origin is not None:
            name = asked.get(origin)
            printed = set(blank_source(key.cells[origin]).splitlines()) - {""}
        if name is not None:
            lines[name] += [line for line in cell.source.splitlines() if line not in printed] + [""]
    return {name: "\n".join(text).replace(TEXT_STUB, "").strip() for name, text in lines.items()}


def _origins(notebook: Notebook, key: Key) -> list[int | None]:
    """Which of the key's cells each cell came from. Ids alone will not do: copying or converting loses them."""
    known: dict[tuple[str, str], int | None] = {}
    for index, cell in enumerate(key.cells):
        for sign in _signs(Cell(cell.kind, blank_source(cell), cell.id)):
            known[sign] = None if known.get(sign, index) != index else index  # what two cells share tells nothing
    found = ([known.get(sign) for sign in _signs(cell)] for cell in notebook.cells)
    return [next((index for index in indexes if index is not None), None) for indexes in found]


def _signs(cell: Cell) -> list[tuple[str, str]]:
    """What a cell can be recognised by, surest first."""
    names = CHECK.findall(cell.source) if cell.kind == "code" else [name for name, _ in QUESTION.findall(cell.source)]
    signs = [*(("name", name) for name in names), ("source", cell.source.strip()), ("id", cell.id)]
    return [(kind, value) for kind, value in signs if value]


def _students(notebook: Notebook, index: int, origin: int | None, key: Key) -> list[Step]:
    """A student's cell, followed by the original of each check that it holds a copy of."""
    cell = notebook.cells[index]
    if cell.kind != "code" or not cell.source.strip():
        return []
    copied = set(CHECK.findall(cell.source))
    places = [
        n for n, role in enumerate(key.roles) if role == "check" and copied & set(CHECK.findall(key.cells[n].source))
    ]
    steps = [step for n in places for step in _originals(key, range(n, n + 1))]
    if origin is not None and key.roles[origin] in ("given", "check"):
        unchanged = cell.source.strip() in (key.cells[origin].source.strip(), blank_source(key.cells[origin]).strip())
        if unchanged:
            return _originals(key, range(origin, origin + 1))
    return [Step("student", _unmarked(cell.source), cell=index + 1), *steps]


def _originals(key: Key, indexes: range) -> list[Step]:
    steps = []
    for index in indexes:
        cell, role = key.cells[index], key.roles[index]
        if role == "check":
            steps.append(Step(role, cell.source, tuple(CHECK.findall(cell.source))))
        elif role == "given" and not NBVAL_SKIP.search(cell.source) and "nbval-skip" not in cell.tags:
            steps.append(Step(role, _unmarked(cell.source), tuple(sorted(names_defined(cell.source) - key.redefined))))
    return steps


def _unmarked(source: str) -> str:
    """nbval obeys comments such as NBVAL_SKIP only when they stand alone on a line."""
    return NBVAL_COMMENT.sub(r"\1 (ignored)", source)
