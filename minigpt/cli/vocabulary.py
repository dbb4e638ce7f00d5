"""Commands that learn a vocabulary from a text, and measure one on a text."""

from pathlib import Path
from typing import Annotated

import typer

from minigpt.cli.common import Json, note, print_json
from minigpt.errors import require
from minigpt.files import read_lines

app = typer.Typer(no_args_is_help=True, help="Learn a vocabulary from a text, or measure one.")

TextFiles = Annotated[list[Path], typer.Argument(metavar="FILE...", help="UTF-8 text.")]


@app.command()
def learn(
    files: TextFiles,
    out: Annotated[Path, typer.Option(help="The JSON file to write.")],
    size: Annotated[int, typer.Option(help="How many tokens, in all.")] = 3500,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Learn frequent syllables and merges. The file serves as --tokenizer, and as a recipe's data.tokenizer."""
    from minigpt.tokenizers import learn_tokenizer

    require(out.parent.is_dir() and not out.is_dir(), f"Cannot write {out}. Name a file in a folder that exists.")
    require(force or not out.exists(), f"{out} exists already. Choose another name, or replace it with --force.")
    tokenizer = learn_tokenizer(read_text(files), size)
    tokenizer.save(out)
    learned = len(tokenizer.tokens)
    if learned < size:
        note(f"The text gave only {learned:,} tokens: each of its words is now one. For {size:,}, give more text.")
    if as_json:
        print_json({"file": str(out), "size": learned, "merges": len(tokenizer.merges)})
    else:
        print(f"Wrote {out}: {learned:,} tokens, {len(tokenizer.merges):,} merges.")


@app.command()
def measure(
    files: TextFiles,
    names: Annotated[
        list[str] | None,
        typer.Option("--tokenizer", help="syllabic (the default), characters, gpt2 or a file. Repeat it to compare."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Characters per token and Rényi efficiency (order 2.5). Use text that the vocabulary was not learned from."""
    from minigpt import tokenizers

    text = read_text(files)
    rows = {name: tokenizers.measure(tokenizers.get_tokenizer(name), text) for name in names or ["syllabic"]}
    if as_json:
        print_json([{"tokenizer": name, **row._asdict()} for name, row in rows.items()])
        return
    width = max(map(len, ["tokenizer", *rows]))
    print(f"{'tokenizer':<{width}}     size     used      tokens  characters a token  Rényi efficiency")
    for name, row in rows.items():
        counts = f"{row.size:>9,}{row.used:>9,}{row.tokens:>12,}"
        print(f"{name:<{width}}{counts}{row.characters_per_token:>20.2f}{row.renyi_efficiency:>18.2f}")


def read_text(files: list[Path]) -> str:
    return "".join(line + "\n" for file in files for line in read_lines(file))
