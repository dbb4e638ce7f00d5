"""Notebook files, and the text conventions by which the tools recognise a cell."""

import ast
import json
import re
import symtable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from minigpt.errors import UserError

FORMAT = 1  # of the markers and declarations, stamped into each blank
MEGABYTES = 50
CODE_STUB = "# YOUR CODE HERE"
TEXT_STUB = "YOUR ANSWER HERE"
QUESTION = re.compile(r"^#+ *Written answer: *(.+?) *\((\d+(?:\.\d+)?) points?\) *$", re.MULTILINE | re.IGNORECASE)
CHECK = re.compile(r"""^@(?:\w+\.)*check\(\s*(?:name\s*=\s*)?["'](.+?)["']\s*[,)]""", re.MULTILINE)
ASSIGNMENT = re.compile(r"""^(?:\w+\.)*assignment\(\s*(?:name\s*=\s*)?["'](.+?)["']\s*[,)]""", re.MULTILINE)


@dataclass(frozen=True)
class Cell:
    kind: str  # code, markdown or raw
    source: str
    id: str = ""
    tags: tuple[str, ...] = ()
    attachments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Notebook:
    cells: list[Cell]
    stamp: dict[str, Any] = field(default_factory=dict)  # what `minigpt blank` noted in the metadata

    @property
    def assignment(self) -> str | None:
        declared = (name for cell in self.cells if cell.kind == "code" for name in ASSIGNMENT.findall(cell.source))
        stamped = self.stamp.get("assignment")
        return next(declared, stamped if isinstance(stamped, str) else None)


def read_notebook(path: Path) -> Notebook:
    """Read leniently: editors write notebooks that fail nbformat's schema and are good work all the same."""
    if not path.is_file():
        raise UserError(f"There is no notebook at {path}. Give the path of an .ipynb file.")
    if path.stat().st_size > MEGABYTES * 2**20:
        raise UserError(f"{path.name} is over {MEGABYTES} MB. Clear its outputs and save it again.")
    try:
        stored = json.loads(path.read_bytes())
        cells = [_cell(cell) for cell in stored["cells"]]
        stamp = dict(stored.get("metadata", {}).get("minigpt", {}))
        newer = stamp.get("format", FORMAT) > FORMAT
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UserError(f"{path.name} is damaged or is no notebook. Save it again from JupyterLab.") from error
    if newer:
        raise UserError(f"{path.name} was made by a newer minigpt. Update this one.")
    return Notebook(cells, stamp)


def _cell(stored: dict[str, Any]) -> Cell:
    source = "".join(stored["source"]).replace("\r\n", "\n").encode("utf-8", "replace").decode("utf-8")
    tags = tuple(stored.get("metadata", {}).get("tags") or ())
    return Cell(str(stored["cell_type"]), source, str(stored.get("id", "")), tags, stored.get("attachments") or {})


def write_notebook(notebook: Notebook, path: Path) -> None:
    """Write the cells without any output, laid out as Jupyter does. (Importing nbformat takes seconds.)"""
    cells = []
    for number, cell in enumerate(notebook.cells):
        stored: dict[str, Any] = {"cell_type": cell.kind, "id": cell.id or f"cell-{number}"}
        stored |= {"metadata": {"tags": cell.tags} if cell.tags else {}, "source": cell.source.splitlines(True)}
        if cell.kind == "code":
            stored |= {"execution_count": None, "outputs": []}
        elif cell.attachments:
            stored["attachments"] = cell.attachments
        cells.append(stored)
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}, "minigpt": notebook.stamp}
    whole = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    write_aside(path, json.dumps(whole, ensure_ascii=False, indent=1, sort_keys=True) + "\n")


def write_aside(path: Path, text: str, encoding: str = "utf-8") -> None:
    """Write beside the file and rename, so that a failure leaves the old one whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{path.name}.part")
    try:
        aside.write_text(text, encoding=encoding, errors="replace", newline="")
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def as_python(source: str) -> str:
    """A cell's source with IPython's magics spelled as calls."""
    from IPython.core.inputtransformer2 import TransformerManager

    return TransformerManager().transform_cell(source)


def calls_to(function: str, source: str) -> list[ast.Call]:
    """The calls of `function` that stand at the top level of a cell, alone or as decorators."""
    found: list[ast.expr] = []
    for statement in ast.parse(source).body:
        found += [statement.value] if isinstance(statement, ast.Expr) else getattr(statement, "decorator_list", [])
    return [call for call in found if isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[-1] == function]


def names_defined(source: str) -> set[str]:
    try:
        symbols = symtable.symtable(as_python(source), "<cell>", "exec").get_symbols()
    except SyntaxError:
        return set()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
