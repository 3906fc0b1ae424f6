"""How soon `perfq browse` answers a key, on a pseudo-terminal of 80 by 24."""
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from statistics import median

import ours
from cold_rows import warm_pair
from places import Failure
from table import Row, duration
from timing import TIME_CAP, percentile_99

TARGET_SECONDS = 0.030
FUNCTIONS_A_REPEAT = 10
LEFT, RIGHT, PAGE_DOWN = "\x1bOD", "\x1bOC", " "
# Annotate, unfold two callers, annotate that path, unfold the callees, fold, and go on.
FOR_EACH_FUNCTION = ["a", "j", LEFT, RIGHT, RIGHT, "A", LEFT, "r", "\n", "r", "j"]
AT_THE_END = [*[PAGE_DOWN] * 10, "G", "g", "/btree\n", LEFT, "s", "j", "\n"]


def _await_answer(terminal: int, start: float, is_loading: bool = False) -> tuple[float, float]:
    """Seconds until the screen first changed, and until nothing on it is loading any more."""
    seen, first, last = b"", 0.0, 0.0
    while True:
        is_loading = seen.rfind(b"Loading") > seen.rfind(b"? help") or (
            is_loading and b"? help" not in seen)
        if not select.select([terminal], [], [], TIME_CAP if is_loading or not seen else 0.02)[0]:
            if is_loading or not seen:
                raise Failure(f"the browser gave no answer within {TIME_CAP} s")
            return first, last
        seen += os.read(terminal, 1 << 16)
        last = time.perf_counter() - start
        first = first or last


def _press(terminal: int, key: str) -> tuple[float, float]:
    start = time.perf_counter()
    os.write(terminal, key.encode())
    return _await_answer(terminal, start)


def keys(repeats: int) -> Iterator[Row]:
    files = warm_pair("native")
    terminal, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    # A vt100 cannot shift text within a line, so the bottom bar is always sent as it reads.
    with ours.new_daemon() as daemon, subprocess.Popen(
            [ours.PERFQ, "browse", *files], env={**daemon.env, "TERM": "vt100"},
            stdin=theirs, stdout=theirs) as browser:
        try:
            _await_answer(terminal, 0, is_loading=True)
            script = FOR_EACH_FUNCTION * FUNCTIONS_A_REPEAT * repeats + AT_THE_END
            times = [_press(terminal, key) for key in script]
        finally:
            browser.terminate()
            os.close(theirs)
            os.close(terminal)
    for what, seconds in zip(("the screen responds", "the whole answer is shown"), zip(*times)):
        tail = percentile_99(seconds)
        yield Row(f"`browse`, native: from a key until {what}, 99th percentile of {len(seconds)}",
                  ours=f"{duration(tail)} (median {duration(median(seconds))})",
                  target=f"at most {duration(TARGET_SECONDS)}", met=tail <= TARGET_SECONDS)
