"""A recipe's problems are fresh draws, a fixed corpus or a curriculum. This file chooses."""

from collections.abc import Iterator
from itertools import count, islice

from minigpt.arithmetic import Problem
from minigpt.data.config import DataConfig
from minigpt.data.corpus import CorpusLoader, corpus_problems
from minigpt.data.curriculum import Curriculum, CurriculumLoader
from minigpt.data.loader import Loader
from minigpt.data.text import TextLoader


def open_loader(config: DataConfig, seed: int, processes: int = 1) -> Loader:
    """It may take a while: it reads the text, and makes the corpus or the stages."""
    text = TextLoader(Loader(config, seed)) if config.text and (config.text_steps or not config.skills) else None
    if config.stages:
        skills: Loader = CurriculumLoader(config, seed)
    else:
        skills = CorpusLoader(config, seed, processes=processes) if config.problems else Loader(config, seed)
    if text:
        text.skills = skills  # the text was read first, since a missing one should not wait for the corpus
    return text or skills


def recipe_problems(config: DataConfig, seed: int) -> Iterator[tuple[str | None, Problem]]:
    """What a run trains on, each with its stage: a curriculum or corpus once through, or fresh draws without end."""
    if config.stages:
        curriculum = Curriculum(config, seed)
        yield from ((curriculum.stage_at(place), problem) for place, problem in enumerate(curriculum.problems))
    elif config.problems:
        yield from ((None, problem) for problem in corpus_problems(config))
    else:
        loader = Loader(config, seed)
        for block in count():
            _, used = loader.fill_block(loader.rng(block))
            yield from ((None, problem) for problem in islice(loader.problems(loader.rng(block)), used))
