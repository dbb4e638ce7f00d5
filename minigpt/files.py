"""Reading users' text, and writing files that are never left half done."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from minigpt.errors import UserError, require


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a place to write aside, then renames it. Whenever the process dies, `path` is whole: old or new."""
    aside = path.with_name(path.name + ".partial")
    try:
        yield aside
        with aside.open("r+b") as file:
            os.fsync(file.fileno())
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def read_lines(path: Path | None, encoding: str = "utf-8-sig") -> Iterator[str]:
    """The lines of a file, or of standard input, without their endings."""
    require(path is None or (path.exists() and not path.is_dir()), f"There is no file {path}. Check the path.")
    try:
        with open(path or sys.stdin.fileno(), encoding=encoding, newline="\n", closefd=path is not None) as file:
            for line in file:
                yield line.removesuffix("\n").removesuffix("\r")
    except UnicodeDecodeError:
        raise UserError(f'{path or "The input"} is not UTF-8 text. Save it again, choosing "UTF-8".') from None
