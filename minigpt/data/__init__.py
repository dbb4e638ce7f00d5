"""From problems to batches: sampling, the held-out rule, packing, and reading users' files."""

from minigpt.data.held_out import is_held_out

__all__ = ["is_held_out"]
