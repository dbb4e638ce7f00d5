"""docs/traces.md shows real traces and real lengths."""

from pathlib import Path

import pytest

from minigpt.arithmetic import trace
from minigpt.arithmetic.styles import STYLES
from minigpt.tokenizers import get_tokenizer

MANUAL = (Path(__file__).parents[2] / "docs" / "traces.md").read_text(encoding="utf-8")
EXAMPLES = {
    "gasing": ["4859 + 3148", "329 - 421", "47 * 36", "2345 / 15"],
    "school": ["821 - 329"],
    "reversed": ["4859 + 3148"],
    "scratchpad": ["58 + 67", "821 - 329", "23 * 12", "95 / 4"],
    "scratchpad-pairwise": ["23 * 12"],
    "scratchpad-partial": ["95 / 4"],
}


@pytest.mark.parametrize("style", EXAMPLES)
def test_its_examples_are_current(style):
    for problem in EXAMPLES[style]:
        text = trace(problem, style).text
        assert text in MANUAL, f"Put this in docs/traces.md:\n{text}"


@pytest.mark.parametrize("style", [name for name in STYLES if "partial" not in name and name != "gasing-expression"])
def test_its_syllabic_lengths_are_current(style):
    row = next(line for line in MANUAL.split("\n") if line.startswith(f"| `{style}`"))
    stated = [int(cell.split(",")[0]) for cell in row.split("|")[3:5]]
    traces = [trace(problem, style) for problem in ["4859 + 3148", "987 * 789"]]
    assert stated == [len(get_tokenizer().encode(worked.prompt + worked.text)) for worked in traces]
