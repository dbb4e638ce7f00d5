"""Time a workload in a process of its own, so that engines share no threads and no memory."""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from typing import Any

from minigpt.benchmark.workloads import Work

work: Work  # in the child process


def set_up(name: str, arguments: tuple[Any, ...], warm_ups: int) -> None:
    global work
    module, function = name.split(".")
    work = getattr(import_module(f"minigpt.benchmark.{module}"), function)(*arguments)
    for _ in range(warm_ups):
        work()


def repeat(seconds: float) -> tuple[int, float]:
    began, count = time.perf_counter(), work()
    while time.perf_counter() - began < seconds:
        count += work()
    return count, time.perf_counter() - began


def peak_memory() -> int:
    """The most that this process has held, in bytes, libraries included."""
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


class Stopwatch(ProcessPoolExecutor):
    def __init__(self) -> None:
        super().__init__(1, get_context("spawn"))

    def prepare(self, name: str, *arguments: Any, warm_ups: int = 1) -> None:
        """`name` is a function of this package, such as "peers.training". Compiling happens here, untimed."""
        self.submit(set_up, name, arguments, warm_ups).result()

    def time(self, seconds: float) -> tuple[int, float]:
        """Repeat the work for at least this long. Returns what it counted, and the seconds that it took."""
        return self.submit(repeat, seconds).result()

    def peak_memory(self) -> int:
        return self.submit(peak_memory).result()
