import json


def test_learn_then_measure_and_tokenize(command, tmp_path):
    (text := tmp_path / "teks é.txt").write_text("makan malam\n" * 3, encoding="utf-8")
    file = tmp_path / "kosakata.json"
    learning = command("vocabulary", "learn", text, "--out", file, "--json")
    assert json.loads(learning.stdout) == {"file": str(file), "size": 123, "merges": 2}
    assert "only 123 tokens" in learning.stderr
    measuring = command("vocabulary", "measure", text, "--tokenizer", file, "--tokenizer", "characters", "--json")
    assert [row["characters_per_token"] for row in json.loads(measuring.stdout)] == [4, 1]
    cutting = command("tokenize", "--tokenizer", file, input="makan malam\n")
    assert json.loads(cutting.stdout)["tokens"] == ["makan", " malam"]


def test_learn_replaces_a_file_only_by_force(command, tmp_path):
    (text := tmp_path / "text.txt").write_text("makan", encoding="utf-8")
    refused = command("vocabulary", "learn", text, "--out", text)
    assert refused.returncode == 2 and "--force" in refused.stderr
    assert text.read_text(encoding="utf-8") == "makan"
    assert command("vocabulary", "learn", text, "--out", text, "--force").returncode == 0
    assert json.loads(text.read_text(encoding="utf-8"))["format"] == 1
