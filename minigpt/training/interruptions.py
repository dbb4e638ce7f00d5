"""Turn Ctrl-C, a notebook's stop button and SIGTERM into a request, so that a run ends between steps and saves."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def on_interruption(stop: Callable[[str], None]) -> Iterator[None]:
    """Call `stop` with the reason. Signals reach only the main thread, so elsewhere this does nothing."""
    reasons = {signal.SIGINT: "interrupted", signal.SIGTERM: "terminated"}
    if threading.current_thread() is not threading.main_thread():
        reasons = {}

    def handle(number: int, frame: FrameType | None) -> None:
        stop(reasons[signal.Signals(number)])

    before = {number: signal.signal(number, handle) for number in reasons}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
