"""What the loop tells its listeners. The progress bar, the log and the dashboard only listen."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

Record = dict[str, Any]  # one line of metrics.jsonl


@dataclass(frozen=True)
class Event:
    """Every event comes between steps, so a listener may question the model, or hold the run by not returning."""

    kind: Literal["started", "stepped", "logged", "scored", "saved", "ended"]
    step: int  # the steps that are done
    record: Record = field(default_factory=dict)  # for "logged" and "scored"


Listener = Callable[[Event], None]
