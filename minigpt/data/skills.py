"""A skill is an operation over a range of operands. A recipe trains a mix of them."""

from dataclasses import dataclass, replace

from minigpt.arithmetic.problems import MAX_DIGITS, OPERATIONS, Problem
from minigpt.errors import require


@dataclass(frozen=True)
class Skill:
    operation: str  # + - * /
    left: tuple[int, int]  # the smallest and the largest, both included
    right: tuple[int, int]
    share: float = 1.0  # of the problems, relative to the other skills
    full_length: float = 0.6  # the chance that an operand gets its full number of digits; otherwise any length
    short: float = 0.0  # the chance that both operands are cut to one shorter length, as in 7 + 5 or 48 + 31
    hard: float = 0.3  # the share of problems that are drawn from the hard cases

    def __post_init__(self) -> None:
        require(self.operation in OPERATIONS, f"operation must be one of + - * /, not {self.operation!r}")
        for side, (low, high) in {"left": self.left, "right": self.right}.items():
            require(0 <= low <= high, f"{side} must be [smallest, largest], neither negative, not [{low}, {high}]")
            require(high < 10**MAX_DIGITS, f"{side} must stay within {MAX_DIGITS} digits")
        require(self.operation != "/" or self.right[0] > 0, "right must start at 1 or more: it is a divisor")
        require(self.share >= 0, "share must not be negative")
        for name in ("full_length", "short", "hard"):
            require(0 <= getattr(self, name) <= 1, f"{name} must be from 0 to 1")

    def __str__(self) -> str:
        return f"({self.left[0]} to {self.left[1]}) {self.operation} ({self.right[0]} to {self.right[1]})"

    def at_full_length(self, hard: float = 0.0) -> "Skill":
        """The top of the range."""
        return replace(self, full_length=1.0, short=0.0, hard=hard)

    def covers(self, problem: Problem) -> bool:
        """Whether the problem is in range. Sums and products are trained in either order."""
        left, operation, right = problem
        return operation == self.operation and (
            self.fits(left, right) or (operation in "+*" and self.fits(right, left))
        )

    def fits(self, left: int, right: int) -> bool:
        return self.left[0] <= left <= self.left[1] and self.right[0] <= right <= self.right[1]
