"""A trained model: its weights, with all that is needed to ask it a question."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from minigpt.arithmetic import Problem, parse
from minigpt.arithmetic.steps import Style
from minigpt.arithmetic.styles import get_style
from minigpt.backends.backend import Backend, get_backend
from minigpt.data.batch import Batch
from minigpt.data.held_out import RULE, is_held_out
from minigpt.data.skills import Skill
from minigpt.errors import require
from minigpt.model import generation
from minigpt.model.checkpoint import Checkpoint, find_checkpoint
from minigpt.model.config import ModelConfig
from minigpt.model.sampling import Sampler
from minigpt.model.solution import Solution
from minigpt.model.transformer import Tap, Transformer, untouched
from minigpt.model.weights import Weights, count_parameters, shapes
from minigpt.settings import build
from minigpt.tokenizers.base import Tokenizer
from minigpt.tokenizers.catalogue import restore_tokenizer


@dataclass(eq=False)
class Model:
    config: ModelConfig
    weights: Weights = field(repr=False)
    tokenizer: Tokenizer = field(repr=False)
    style: Style = field(repr=False)
    skills: dict[str, Skill] = field(repr=False)  # the range that it was trained on
    backend_name: str | None = field(default=None, repr=False)
    device: str | None = field(default=None, repr=False)

    @property
    def parameters(self) -> int:
        return count_parameters(self.config)

    @cached_property
    def backend(self) -> Backend:
        return get_backend(self.backend_name, self.device)

    def in_range(self, problem: Problem) -> bool:
        return any(skill.covers(problem) for skill in self.skills.values())

    def is_unseen(self, problem: Problem) -> bool:
        """Whether training cannot have posed this problem."""
        return is_held_out(problem) or not self.in_range(problem)

    def solve(self, problem: str | Problem) -> Solution:
        """Let the model work one problem out, by greedy generation."""
        return self.solve_all([problem])[0]

    def solve_all(self, problems: Iterable[str | Problem], temperature: float = 0.0, seed: int = 0) -> list[Solution]:
        """The same for many problems, and far faster than one by one. Above temperature 0, tokens are drawn."""
        parsed = [parse(problem) if isinstance(problem, str) else problem for problem in problems]
        prompts = [self.tokenizer.encode(self.style.prompt(problem)) for problem in parsed]
        choose = Sampler(temperature, seed) if temperature else generation.greedy
        written = generation.generate(self.transformer(), self.backend, prompts, self.tokenizer, choose)
        return [
            Solution(problem, self.tokenizer.decode(ids), self.style, self.in_range(problem))
            for problem, ids in zip(parsed, written, strict=True)
        ]

    def write(self, problem: str | Problem) -> Iterator[str]:
        """The trace so far, after each token that the model writes."""
        prompt = self.tokenizer.encode(self.style.prompt(parse(problem) if isinstance(problem, str) else problem))
        ids = []
        for _, token in generation.stream(self.transformer(), self.backend, [prompt], self.tokenizer):
            ids.append(token)
            yield self.tokenizer.decode(ids)

    def logits(self, text: str, tap: Tap = untouched) -> np.ndarray:
        """The scores for the next token after each token of a text: (T, V). `tap` may read or replace activations."""
        tokens, context = self.tokenizer.encode(text), self.config.context
        require(0 < len(tokens) <= context, f"The text has {len(tokens)} tokens. Give from 1 to {context}.")

        def checked_tap(name: str, x: Any) -> Any:  # a kernel would read past the end of a smaller array
            replacement = tap(name, self.backend.fetch(x))
            require(np.shape(replacement) == tuple(x.shape), f"A tap must return {name} with shape {tuple(x.shape)}.")
            return self.backend.put(replacement)

        transformer = self.transformer(untouched if tap is untouched else checked_tap)
        return self.backend.fetch(transformer(self.backend.put_batch(Batch.of(tokens))))

    def transformer(self, tap: Tap = untouched) -> Transformer:
        fitting = {name: weight.shape for name, weight in self.weights.items()} == shapes(self.config)
        require(fitting, "The model's weights do not have the names and shapes that its config calls for.")
        weights = {name: self.backend.put(weight) for name, weight in self.weights.items()}
        return Transformer(self.config, weights, self.backend.ops(), tap)

    def header(self) -> dict[str, Any]:
        return {
            "model": asdict(self.config),
            "tokenizer": self.tokenizer.describe(),
            "style": {"name": self.style.name, "version": self.style.version},
            "split_rule": RULE,
            "skills": {name: asdict(skill) for name, skill in self.skills.items()},
        }

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, backend: str | None = None, device: str | None = None) -> "Model":
        header = checkpoint.header
        style = get_style(header["style"]["name"])
        known = header["style"]["version"] == style.version and header["split_rule"] == RULE
        require(known, "This checkpoint's trace style or held-out rule is from a newer minigpt. Update minigpt.")
        skills = {name: build(Skill, skill) for name, skill in header["skills"].items()}
        config, tokenizer = build(ModelConfig, header["model"]), restore_tokenizer(header["tokenizer"])
        return cls(config, checkpoint.weights, tokenizer, style, skills, backend, device)


def load(model: str | Path, *, backend: str | None = None, device: str | None = None) -> Model:
    """Open a run's folder, a checkpoint, or a shipped model such as "gasing-mini"."""
    return Model.from_checkpoint(Checkpoint.read(find_checkpoint(model)), backend, device)
