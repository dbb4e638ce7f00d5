import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from typer.testing import CliRunner

from minigpt.cli.app import app
from minigpt.course import handout
from minigpt.errors import UserError

LESSON = "notebooks/00_first.ipynb"


@pytest.fixture(autouse=True)
def shipped(tmp_path, monkeypatch):
    """A small course, with the litter that working on it leaves, and no exercises/ at all."""
    root = tmp_path / "shipped"
    cell = new_code_cell("12 * 3", execution_count=4, outputs=[new_output("stream", text="36")])
    cell.metadata.tags = ["nbval-ignore-output"]
    lesson = new_notebook(cells=[new_markdown_cell("12 × 3 − 1"), cell], metadata={"widgets": {"state": {}}})
    files = {
        LESSON: nbformat.writes(lesson).encode(),
        "notebooks/.ipynb_checkpoints/00_first-checkpoint.ipynb": b"{}",
        "notebooks/runs/first/metrics.jsonl": b"{}",
        "datasets/suites/sums.txt": b"1+1\r\n",
        "solutions/00_first.ipynb": b"{}",
    }
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    monkeypatch.setattr(handout, "shipped_folder", root.joinpath)
    return root


def test_the_copy_holds_the_course_and_nothing_else(tmp_path):
    copy = tmp_path / "kelas André"
    added = handout.hand_out(copy).added
    assert added == [LESSON, "datasets/suites/sums.txt"]
    assert {path for path in copy.rglob("*") if path.is_file()} == {copy / name for name in added}
    assert (copy / "datasets/suites/sums.txt").read_bytes() == b"1+1\r\n"
    assert (copy / "exercises").is_dir()


def test_outputs_are_cleared_and_the_rest_stays(tmp_path, shipped):
    handout.hand_out(tmp_path / "copy")
    copy, original = (nbformat.read(root / LESSON, as_version=4) for root in (tmp_path / "copy", shipped))
    nbformat.validate(copy)
    assert original.cells[1].outputs
    assert copy.cells == [original.cells[0], {**original.cells[1], "outputs": [], "execution_count": None}]
    assert "widgets" not in copy.metadata


def test_a_second_handout_adds_what_is_missing_and_says_what_it_kept(tmp_path):
    copy = tmp_path / "copy"
    handout.hand_out(copy)
    (copy / LESSON).write_bytes(b"my work")
    (copy / "datasets/suites/sums.txt").unlink()
    result = CliRunner().invoke(app, ["course", str(copy), "--json"])
    assert json.loads(result.stdout) == {"added": ["datasets/suites/sums.txt"], "kept": [LESSON]}
    assert f"kept {LESSON}" in CliRunner().invoke(app, ["course", str(copy)]).stdout
    assert (copy / LESSON).read_bytes() == b"my work"


@pytest.mark.parametrize("name", ["copy", "copy/datasets"])
def test_a_file_in_the_way_is_refused_before_anything_is_written(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(UserError, match="Choose another folder"):
        handout.hand_out(tmp_path / "copy")
    assert (tmp_path / name).read_bytes() == b"mine"
    assert not (tmp_path / "copy/notebooks").exists()
