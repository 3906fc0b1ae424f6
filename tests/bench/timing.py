"""Wall time of whole processes."""
import math
import os
import select
import signal
import tempfile
import time
from collections.abc import Sequence

from places import Command, Failure, need

TIME_CAP = 180


def timed(command: Command, env: dict[str, str], statuses: Sequence[int] = (0,)) -> float:
    """Seconds from spawn to exit, with the output discarded. Another status is a failure.

    It avoids `subprocess`, whose wait with a timeout sleeps for longer than a warm query takes.
    """
    words = [str(word) for word in command]
    program = need(words[0])
    with open(os.devnull, "r+b") as nothing, tempfile.TemporaryFile() as errors:
        streams = [(os.POSIX_SPAWN_DUP2, stream.fileno(), number)
                   for number, stream in enumerate((nothing, nothing, errors))]
        start = time.perf_counter()
        pid = os.posix_spawn(program, words, env, file_actions=streams, setpgroup=0)
        status = _wait(pid)
        seconds = time.perf_counter() - start
        if status not in statuses:
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip()[-300:]
            cause = f"took over {TIME_CAP} s" if seconds >= TIME_CAP else f"failed: {said}"
            raise Failure(f"{' '.join(words)} {cause}")
    return seconds


def _wait(pid: int) -> int:
    """Its status. At the cap, or on Ctrl-C, the process and its children are killed."""
    handle = os.pidfd_open(pid)
    ended = False
    try:
        ended = bool(select.select([handle], [], [], TIME_CAP)[0])
    finally:
        os.close(handle)
        if not ended:
            os.killpg(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def percentile_99(seconds: Sequence[float]) -> float:
    return sorted(seconds)[math.ceil(0.99 * len(seconds)) - 1]


def read_into_page_cache(*files: os.PathLike[str]) -> None:
    for path in files:
        with open(path, "rb", buffering=0) as file:
            while file.read(1 << 20):
                pass
