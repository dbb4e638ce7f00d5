"""From problems to batches: sampling, the held-out rule, packing, and reading users' files."""

from minigpt.data.choices import Choice, read_choices
from minigpt.data.held_out import is_held_out

__all__ = ["Choice", "is_held_out", "read_choices"]
