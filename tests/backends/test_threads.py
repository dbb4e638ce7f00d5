import os
import subprocess
import sys

import pytest

from minigpt import UserError
from minigpt.backends.threads import in_parallel, thread_count


def test_the_setting_overrides_and_is_checked(monkeypatch):
    monkeypatch.setenv("MINIGPT_THREADS", "3")
    assert thread_count() == 3
    for bad in ("0", "two", "-1"):
        monkeypatch.setenv("MINIGPT_THREADS", bad)
        with pytest.raises(UserError, match="MINIGPT_THREADS"):
            thread_count()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no affinity masks")
def test_only_permitted_cores_count(monkeypatch):
    monkeypatch.delenv("MINIGPT_THREADS", raising=False)
    program = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "from minigpt.backends.threads import thread_count; print(thread_count())"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"1"


def test_outcomes_keep_their_order_and_errors_surface():
    assert in_parallel(lambda n: n * n, range(4)) == [0, 1, 4, 9]
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda n: 1 / n, [1, 0])
