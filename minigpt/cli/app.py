"""The list of commands, and what happens when one of them fails."""

import io
import sys

import typer

from minigpt.cli import assignments
from minigpt.cli.common import note
from minigpt.errors import UserError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def minigpt() -> None:
    """Train a transformer to do arithmetic."""


app.command()(assignments.blank)
app.command()(assignments.check)
app.command()(assignments.grade)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # Windows would choose cp1252 for a pipe
    try:
        app(prog_name="minigpt")
    except UserError as error:
        note(f"error: {error}")
        sys.exit(2)
    except OSError as error:
        note(f"error: {error}. Check the path, its permissions and the free disk space.")
        sys.exit(2)
