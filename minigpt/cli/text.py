"""Commands that need no model: trace, tokenize, syllables."""

from pathlib import Path
from typing import Annotated

import typer

from minigpt.cli.common import Json, PluginFile, ProblemText, print_json
from minigpt.files import read_lines

TextFile = Annotated[Path | None, typer.Argument(metavar="[FILE]", help="UTF-8 text. By default, standard input.")]


def trace(
    problem: ProblemText,
    style: Annotated[str, typer.Option(help="How the work is shown.")] = "gasing",
    gloss: Annotated[bool, typer.Option("--gloss", help="One step a line, with its English beside it.")] = False,
    plugin: PluginFile = None,
    as_json: Json = False,
) -> None:
    """Work a problem out as the teacher does. No model is involved."""
    from minigpt.arithmetic.styles import choose

    parsed, chosen = choose(problem, style)
    worked = chosen.trace(parsed)
    if as_json:
        steps = [step._asdict() for step in worked.steps]
        print_json(
            {
                "problem": str(parsed),
                "prompt": worked.prompt,
                "trace": worked.text,
                "answer": parsed.answer,
                "steps": steps,
            }
        )
    elif gloss:
        width = min(60, max(len(step.text) for step in worked.steps))
        print(worked.prompt + "\n".join(f"{step.text:<{width}}   {step.gloss}" for step in worked.steps))
    else:
        print(worked.prompt + worked.text)


def tokenize(
    file: TextFile = None,
    tokenizer: Annotated[str, typer.Option(help="By default, the 284 syllabic tokens.")] = "syllabic",
    plugin: PluginFile = None,
    as_json: Json = False,
) -> None:
    """Cut each line into tokens. Prints one JSON object a line."""
    from minigpt.tokenizers import get_tokenizer

    chosen = get_tokenizer(tokenizer)
    for line in read_lines(file):
        ids = chosen.encode(line)
        print_json({"tokens": [chosen.tokens[number] for number in ids], "ids": ids, "decoded": chosen.decode(ids)})


def syllables(file: TextFile = None, as_json: Json = False) -> None:
    """Split Indonesian words into syllables: puluhan gives pu.lu.han."""
    from minigpt.tokenizers.syllables import dotted

    for line in read_lines(file):
        if as_json:
            print_json({"text": line, "syllables": dotted(line)})
        else:
            print(dotted(line))
