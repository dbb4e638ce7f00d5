"""What an assignment's notebook imports. docs/teaching.md shows how to write one.

The other modules here are the tools behind `minigpt blank`, `check` and `grade`.
"""

from minigpt.course.assignments.borrowing import from_scratch
from minigpt.course.assignments.checks import CheckFailed, assignment, check
from minigpt.course.assignments.expectations import compare, expect, expect_equal, for_all

__all__ = ["CheckFailed", "assignment", "check", "compare", "expect", "expect_equal", "for_all", "from_scratch"]
