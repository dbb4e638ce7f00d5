"""Batches from examples that come in a set order, as a fixed corpus's and a curriculum's do. None is skipped."""

from itertools import count

from minigpt.data.config import DataConfig
from minigpt.data.loader import Loader
from minigpt.data.packing import Example, fill


class OrderedLoader(Loader):
    def __init__(self, config: DataConfig, seed: int) -> None:
        super().__init__(config, seed)
        self.firsts = [0]  # where each block starts, in the endless stream of examples

    def example_at(self, place: int) -> Example:
        raise NotImplementedError

    def pack_block(self, block: int) -> list[list[Example]]:
        """Each block starts where the last one stopped, so a resumed run finds its place by packing them again."""
        for number in range(min(block, len(self.firsts) - 1), block + 1):
            examples = map(self.example_at, count(self.firsts[number]))
            windows, used = fill(examples, self.block_windows, self.config.window, self.config.packing)
            self.firsts[number + 1 : number + 2] = [self.firsts[number] + used]
        return windows
