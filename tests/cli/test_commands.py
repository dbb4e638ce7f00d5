import json
import subprocess
import sys

import pytest

from minigpt.model.checkpoint import LAST


def test_trace(command):
    result = json.loads(command("trace", "2345 : 15", "--json").stdout)
    assert (result["problem"], result["answer"]) == ("2345 / 15", "156 sisa 5")
    assert command("trace", "2345/15").stdout == result["prompt"] + result["trace"] + "\n"
    assert "glance right" in command("trace", "58+67", "--gloss").stdout


def test_light_commands_import_nothing_heavy():
    program = (
        "import sys, minigpt.cli; minigpt.trace('1 + 2');"
        "print([m for m in ('numpy', 'numba', 'torch', 'matplotlib', 'IPython') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"[]"


def test_tokenize_and_syllables_read_standard_input(command):
    lines = ["tulis 8", "", "kopi ☕\u2028 <end>"]
    rows = [json.loads(row) for row in command("tokenize", input="\n".join(lines)).stdout.splitlines()]
    assert [row["decoded"] for row in rows] == lines
    assert rows[0]["tokens"] == ["tu", "lis ", "8"]
    assert command("syllables", input="puluhan\npasangan\n").stdout == "pu.lu.han\npa.sa.ngan\n"


def test_train_then_info(command, tiny_recipe, tmp_path):
    folder = tmp_path / "lari é"
    result = json.loads(
        command("train", tiny_recipe, "--out", folder, "--steps", 4, "--set", "seed=3", "--json").stdout
    )
    assert result["steps"] == 4
    assert min(result["tokens"], result["seconds"], result["loss"]) > 0
    info = json.loads(command("info", folder, "--json").stdout)
    assert info["recipe"]["seed"] == 3
    assert info["parameters"] == 2 * 284 * 16 + 4 * 16 * 16 + 3 * 16 * 24 + 3 * 16 + 2 * 8


def test_solve_attempts_a_problem_out_of_range_and_says_so(command, tiny_run):
    result = command("solve", tiny_run.folder, "123 * 456", "--json")
    solution = json.loads(result.stdout)
    assert (solution["expected"], solution["correct"]) == ("56088", False)
    assert solution["trace"]
    assert "outside" in result.stderr


def test_eval_of_a_file_keeps_order_and_skips_aloud(command, tmp_path):
    problems, predictions = tmp_path / "problems.txt", tmp_path / "out.jsonl"
    problems.write_bytes("12+34=46\r\n\r\n5/0=\r\n44×78=\r\nhello\r\n9-2=8\r\n".encode("utf-8-sig"))
    result = command("eval", "gasing-mini", problems, "--predictions", predictions, "--json")
    report = json.loads(result.stdout)
    assert (report["n"], report["skipped"], report["correct"], report["accuracy"]) == (3, 2, 3, 1)
    rows = [json.loads(row) for row in predictions.read_text(encoding="utf-8").splitlines()]
    assert [row["answer"] for row in rows] == ["46", None, "3432", None, "7"]
    assert "division by zero" in rows[1]["reason"]
    assert all(words in result.stderr for words in ("line 3 skipped", "line 5 skipped", "line 6: The file says"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["trace", "5 / 0"], "division by zero"),
        (["trace", "five plus two"], "Write two whole numbers"),
        (["solve", "gasing-mini", "-5 + 2"], "neither negative"),
        (["trace", "1.250 + 2"], "thousands"),
        (["trace", "9" * 5000 + " + 1"], "limit is 100"),
        (["train", "quickstart", "--set", "model.widht=8"], "model.width"),
        (["train", "quikstart"], "Did you mean 'quickstart'"),
        (["solve", "nowhere", "1 + 1"], "no checkpoint"),
        (["eval", "gasing-mini", "nothing.txt"], "no file"),
        (["eval", "gasing-mini", "--suite", "tpo"], "Did you mean 'top'"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(command, tmp_path, arguments, cause):
    result = command(*arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"",
        lambda b: b[: len(b) // 2],
        lambda b: b[:-9] + bytes([b[-9] ^ 1]) + b[-8:],
        lambda b: b.replace(b"rope", b"ripe"),
    ],
    ids=["empty", "cut", "one bit", "header"],
)
def test_a_damaged_checkpoint_is_refused(command, tiny_run, tmp_path, damage):
    (tmp_path / "bad.safetensors").write_bytes(damage((tiny_run.folder / LAST).read_bytes()))
    result = command("solve", tmp_path / "bad.safetensors", "1 + 1")
    assert result.returncode == 2
    assert "damaged" in result.stderr
