"""The marked regions of a solved cell, and what stands in their place in the blank."""

import re
from dataclasses import dataclass, field

from minigpt.course.assignments.notebooks import CODE_STUB, TEXT_STUB, Cell
from minigpt.errors import UserError

KINDS = "SOLUTION|HIDDEN TESTS|RUBRIC|MARK SCHEME"  # the last is nbgrader's word for a rubric
MARKER = re.compile(rf"\s*[#=]+\s*(BEGIN|END) +({KINDS})[\s#=]*", re.IGNORECASE)
NEARLY_A_MARKER = re.compile(r"(BEGIN|END)[ _-]*(SOLUTION|HIDDEN|RUBRIC|MARK)")
STARTER = re.compile(r"\s*###\s*STARTER\s*", re.IGNORECASE)


@dataclass
class Region:
    kind: str
    indent: str
    lines: list[str] = field(default_factory=list)
    starter: list[str] | None = None


def split(cell: Cell) -> list[str | Region]:
    """A cell as its plain lines and its regions. A slip in the markers is refused, because it would leak an answer."""
    parts: list[str | Region] = []
    region = None
    for line in cell.source.split("\n"):
        if marker := MARKER.fullmatch(line):
            begins, kind = marker[1].upper() == "BEGIN", marker[2].upper().replace("MARK SCHEME", "RUBRIC")
            if begins and region is None:
                region = Region(kind, line[: len(line) - len(line.lstrip())])
                parts.append(region)
            elif not begins and region is not None and region.kind == kind:
                region = None
            else:
                raise _slip(cell, f"has {line.strip()!r} out of place. Pair each BEGIN with its END, unnested")
        elif NEARLY_A_MARKER.search(line):
            raise _slip(cell, f"has {line.strip()!r}. Give a marker a line of its own, as in ### BEGIN SOLUTION")
        elif cell.kind == "code" and STARTER.fullmatch(line):
            if region is None or region.kind != "SOLUTION" or region.starter is not None:
                raise _slip(cell, "has ### STARTER out of place. Put it once between BEGIN and END SOLUTION")
            region.starter = []
        elif region is None:
            parts.append(line)
        elif region.starter is None:
            region.lines.append(line)
        elif line.strip() and not line.lstrip().startswith("#"):
            raise _slip(cell, f"has {line.strip()!r} after ### STARTER. Comment those lines out")
        else:
            region.starter.append(re.sub("# ?", "", line, count=1))
    if region is not None:
        raise _slip(cell, f"never ends its {region.kind.lower()}. Add ### END {region.kind}")
    return parts


def regions(cell: Cell, kind: str) -> list[Region]:
    return [part for part in split(cell) if isinstance(part, Region) and part.kind == kind]


def blank_source(cell: Cell) -> str:
    lines: list[str] = []
    for part in split(cell):
        if isinstance(part, str):
            lines.append(part)
        elif part.kind == "SOLUTION" and cell.kind == "code":
            lines += [part.indent + CODE_STUB, *(part.starter or [part.indent + "raise NotImplementedError"])]
        elif part.kind == "SOLUTION":
            lines.append(TEXT_STUB)
    return "\n".join(lines).rstrip()


def _slip(cell: Cell, fault: str) -> UserError:
    opening = cell.source.strip().splitlines()[0][:60]
    return UserError(f"The cell that starts {opening!r} {fault}.")
