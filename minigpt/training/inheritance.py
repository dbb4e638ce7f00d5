"""Starting a run from another model's weights: after language pretraining, or to fine-tune."""

from dataclasses import asdict

from minigpt.data.skills import Skill
from minigpt.errors import require
from minigpt.model import Model, load
from minigpt.tokenizers.base import Tokenizer
from minigpt.training.recipe import Recipe

FREE = {"dropout", "balance"}  # settings of the model that change how it trains, and not what its weights mean


def ancestor(recipe: Recipe, tokenizer: Tokenizer) -> Model:
    """The model that `init_from` names, if it fits the recipe."""
    model, ours = load(recipe.init_from), asdict(recipe.model)
    free = FREE | ({"context"} if recipe.model.positions == "rope" else set())
    differences = [
        f"model.{name} is {theirs!r} there and {ours[name]!r} here"
        for name, theirs in asdict(model.config).items()
        if name not in free and theirs != ours[name]
    ]
    where = f"init_from names {recipe.init_from}"
    require(not differences, f"{where}, a model of another shape: {'; '.join(differences)}. Make the recipe agree.")
    same = model.tokenizer.describe() == tokenizer.describe()
    require(same, f"{where}, which was trained with other tokens. Set data.tokenizer to the one that it used.")
    return model


def with_earlier(skills: dict[str, Skill], earlier: dict[str, Skill]) -> dict[str, Skill]:
    """What a model has met before stays in its range: it is not unseen, and it can be forgotten."""
    merged = dict(skills)
    for name, skill in earlier.items():
        if skill not in merged.values():
            while name in merged:
                name = f"earlier {name}"
            merged[name] = skill
    return merged
