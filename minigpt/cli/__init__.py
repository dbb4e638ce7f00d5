"""The `minigpt` command. Each command imports the engine only when it runs, so that the light ones start at once."""

from minigpt.cli.app import main

__all__ = ["main"]
