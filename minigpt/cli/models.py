"""Commands that question a model: solve, eval, info."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from minigpt.cli.common import BackendName, Device, Json, ModelName, ProblemText, note, print_json
from minigpt.errors import require
from minigpt.files import replacing

if TYPE_CHECKING:
    from minigpt.data.problem_files import Line
    from minigpt.model import Model, Solution


def solve(
    model: ModelName, problem: ProblemText, backend: BackendName = None, device: Device = None, as_json: Json = False
) -> None:
    """Let a model work a problem out."""
    from minigpt.arithmetic import parse
    from minigpt.model import load

    parsed = parse(problem)
    loaded = load(model, backend=backend, device=device)
    solution = loaded.solve(parsed)
    if as_json:
        print_json(solution.as_json())
    else:
        print(f"{loaded.style.prompt(parsed)}{solution.trace}\n\n{solution.verdict()}")
    if not solution.in_range:
        note(f"note: this problem is outside the model's trained range: {trained_range(loaded)}.")


def trained_range(model: "Model") -> str:
    return "; ".join(map(str, model.skills.values()))


def evaluate(
    model: ModelName,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="One problem a line.")] = None,
    suite: Annotated[
        str | None, typer.Option(help="Without a file: top (the default), held-out, hard or kasliwal.")
    ] = None,
    size: Annotated[int, typer.Option(help="How many problems a suite draws.")] = 2000,
    temperature: Annotated[float, typer.Option(help="Above 0, draw each token instead of taking the likeliest.")] = 0.0,
    seed: Annotated[int, typer.Option(help="For those draws.")] = 0,
    predictions: Annotated[Path | None, typer.Option(help="Write each solution here, as JSON Lines.")] = None,
    backend: BackendName = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Score a model on a file of problems, or on held-out problems in its own range."""
    from minigpt import evaluation
    from minigpt.evaluation.scoring import score_file
    from minigpt.model import load

    require(not (file and suite), "Give a file or --suite, not both.")
    if predictions:
        require(predictions.parent.is_dir(), f"There is no folder {predictions.parent} for the predictions. Make it.")
        same = file and predictions.resolve() == file.resolve()
        require(not same, "--predictions would overwrite the problems. Give it another name.")
    loaded = load(model, backend=backend, device=device)
    if file:
        report = evaluation.Report()
        write_predictions(file_predictions(score_file(loaded, file, report, temperature, seed)), predictions)
    else:
        report = evaluation.evaluate(loaded, suite=suite or "top", size=size, temperature=temperature, seed=seed)
        write_predictions((solution.as_json() for solution in report.solutions), predictions)
    if report.outside_range:
        note(f"note: {report.outside_range:,} of the problems are outside the trained range: {trained_range(loaded)}.")
    if as_json:
        print_json(report.as_json())
    else:
        print(report, *([f"skipped  {report.skipped:,}"] if report.skipped else []), sep="\n")


def file_predictions(scored: Iterator[tuple["Line", "Solution | None"]]) -> Iterator[dict[str, Any]]:
    for line, solution in scored:
        if line.remark:
            note(f"line {line.number}{'' if solution else ' skipped'}: {line.remark}")
        skipped = {"problem": line.text, "trace": None, "answer": None, "expected": None, "correct": False}
        yield solution.as_json() if solution else skipped | {"reason": line.remark}


def write_predictions(predictions: Iterator[dict[str, Any]], path: Path | None) -> None:
    """Go through all the predictions, and keep them if there is a place for them."""
    if path is None:
        for _ in predictions:
            pass
        return
    with replacing(path) as aside, aside.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(prediction) + "\n" for prediction in predictions)


def info(
    name: Annotated[
        str, typer.Argument(metavar="RECIPE|MODEL", help="A recipe, a run, a checkpoint or a shipped model.")
    ],
    as_json: Json = False,
) -> None:
    """Describe a recipe or a model."""
    import tomli_w

    from minigpt.model.checkpoint import Checkpoint, find_checkpoint, shipped_models
    from minigpt.model.model import Model
    from minigpt.model.weights import count_parameters
    from minigpt.training.recipe import load_recipe, shipped_recipes

    is_model = name in shipped_models() or (Path(name).exists() and not name.endswith(".toml"))
    if is_model or not (name in shipped_recipes() or name.endswith(".toml")):
        checkpoint = Checkpoint.read(find_checkpoint(name))
        progress = checkpoint.header["progress"]
        facts = {"parameters": Model.from_checkpoint(checkpoint).parameters, "steps": progress["step"]}
        facts |= {"tokens": progress["tokens"], "seconds": round(progress["seconds"], 1)}
        recipe = checkpoint.header["recipe"]
    else:
        loaded = load_recipe(name)
        facts, recipe = {"parameters": count_parameters(loaded.model), "steps": loaded.steps}, asdict(loaded)
    if as_json:
        print_json(facts | {"recipe": recipe})
    else:  # a recipe that can be saved and trained
        print(*(f"# {key}: {value:,}" for key, value in facts.items()), tomli_w.dumps(recipe), sep="\n", end="")
