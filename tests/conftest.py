import signal
import subprocess
import sys

import pytest

# A recipe that takes a step in a few milliseconds.
TINY = """
steps = 30
[model]
layers = 1
width = 16
heads = 2
mlp_width = 24
context = 128
dropout = 0.1
[optimiser]
kind = "muon"
warmup = 3
[data]
window = 128
windows = 3
[data.skills]
add = { operation = "+", left = [0, 99], right = [0, 99] }
divide = { operation = "/", left = [0, 99], right = [1, 9] }
[watch]
log_every = 5
scorings = 2
problems = 3
"""


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell starts a background job with Ctrl-C ignored, and a test that sends one would wait for ever."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def tiny_recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "tiny.toml"
    path.write_text(TINY, encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def tiny_run(tiny_recipe, tmp_path_factory):
    import minigpt

    return minigpt.train(tiny_recipe, tmp_path_factory.mktemp("runs") / "tiny")


@pytest.fixture(scope="session")
def command():
    """Run `minigpt ARGS` in a process of its own."""

    def run(*arguments, **options):
        line = [sys.executable, "-m", "minigpt", *map(str, arguments)]
        return subprocess.run(line, capture_output=True, encoding="utf-8", check=False, **options)

    return run
