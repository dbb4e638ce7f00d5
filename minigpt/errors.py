"""The one error that a user's mistake raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """A mistake that the user can mend. Its message names the cause and the remedy."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    """The error for a name that is not among the known ones, with the nearest as a suggestion."""
    choices = list(known)
    nearest = get_close_matches(name, choices, n=1)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return UserError(f"There is no {kind} {name!r}.{guess} Choose from: {', '.join(choices)}.")


def require(condition: bool, message: str) -> None:
    if not condition:
        raise UserError(message)
