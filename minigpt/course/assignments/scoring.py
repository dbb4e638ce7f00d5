"""One notebook's points and feedback. Only a recorded pass of an original check earns anything."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from minigpt.course.assignments.checks import UNANSWERED
from minigpt.course.assignments.keys import Key, read_key, shipped_key
from minigpt.course.assignments.notebooks import Notebook, read_notebook
from minigpt.course.assignments.restoring import Step, restore, written_answers
from minigpt.course.assignments.running import Conditions, require_files, run
from minigpt.errors import UserError


@dataclass(frozen=True)
class Exercise:
    name: str
    points: float
    max_points: float
    passed: bool
    feedback: str


@dataclass(frozen=True)
class Result:
    status: str
    exercises: list[Exercise]
    notes: list[str]
    written: dict[str, str] = field(default_factory=dict)

    @property
    def points(self) -> float:
        return round(sum(exercise.points for exercise in self.exercises), 6)

    @property
    def max_points(self) -> float:
        return round(sum(exercise.max_points for exercise in self.exercises), 6)


def key_for(path: Path, key_path: Path | None) -> Key:
    """The key that was named, or else the course's original, or else the notebook's own checks."""
    declared = read_notebook(path).assignment
    key = read_key(key_path) if key_path else shipped_key(declared or path.stem) or read_key(path)
    if declared not in (None, key.name):
        raise UserError(f"{path.name} is assignment {declared!r}, but the key is for {key.name!r}. Give its own key.")
    require_files(key)
    return key


def score(notebook: Notebook, key: Key, conditions: Conditions) -> Result:
    steps = restore(notebook, key)
    events = run(steps, key, conditions)
    troubles = {event["step"]: text for event in events if (text := _trouble(event, steps, key, conditions))}
    exercises = []
    for name, points in key.points.items():
        outcomes = [event for event in events if event.get("check") == name]
        passed = any(event["passed"] for event in outcomes)
        feedback = "" if passed else _feedback(name, outcomes, steps, troubles)
        exercises.append(Exercise(name, points if passed else 0, points, passed, feedback))
    told = "\n".join(exercise.feedback for exercise in exercises)
    notes = [text for text in troubles.values() if text not in told]
    status = next((event["stopped"] for event in events if "stopped" in event), "graded")
    return Result(status, exercises, notes, written_answers(notebook, key))


def unscored(key: Key, status: str, note: str) -> Result:
    return Result(status, [Exercise(name, 0, points, False, "") for name, points in key.points.items()], [note])


def _feedback(name: str, outcomes: list[dict[str, Any]], steps: list[Step], troubles: dict[int | None, str]) -> str:
    """What the check said, after whatever went wrong since the check before it."""
    places = [number for number, step in enumerate(steps) if step.role == "check" and name in step.names]
    others = [number for number, step in enumerate(steps[: places[0]]) if step.role == "check"]
    section = range(max(others, default=-1) + 1, places[-1] + 1)
    lines = [troubles[number] for number in section if number in troubles]
    if any(line.endswith(UNANSWERED) for line in lines) and outcomes and "NameError" in outcomes[-1]["feedback"]:
        return UNANSWERED
    lines += [event["feedback"] for event in outcomes[-1:]]
    return "\n".join(dict.fromkeys(lines)) or "The run ended before this check."


def _trouble(event: dict[str, Any], steps: list[Step], key: Key, conditions: Conditions) -> str | None:
    if event.get("stopped") == "not run":
        return f"The kernel did not start: {event['detail']}."
    if event["step"] is None or not ("error" in event or "stopped" in event):
        return None
    step = steps[event["step"]]
    where = {"student": f"Cell {step.cell}", "given": "A given cell", "check": "The check"}[step.role]
    if step.role != "check":
        where += f" ({step.source.strip().partition(chr(10))[0][:40]!r})"
    if "error" in event:
        return f"{where}: {event['error']}"
    why = {
        "timed out": f"ran out of time (a cell may take {conditions.cell_seconds(key):g} s). Does every loop end?",
        "out of memory": f"was stopped for using over {conditions.memory} MB. Does something grow without end?",
        "crashed": "crashed the kernel. In compiled code, look for an index out of range.",
    }
    return f"{where} {why[event['stopped']]}"
