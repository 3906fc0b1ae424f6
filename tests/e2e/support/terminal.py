"""The client as a person sees it: on a pseudo-terminal."""
import contextlib
import fcntl
import os
import pty
import re
import struct
import termios

from . import TIMEOUT

STYLE = re.compile(r"\x1b\[\d+m")


def on_terminal(perfq, *args, columns=80, env=None, streams=("stdout",), status=0):
    """What the client writes to a terminal this wide, which is its `streams`."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    client = perfq.popen(*args, env={"TERM": "xterm", **(env or {})},
                         **dict.fromkeys(streams, theirs))
    os.close(theirs)
    seen = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while block := terminal.read(65536):  # Ends with EIO.
            seen += block
    _, errors = client.communicate(timeout=TIMEOUT)
    assert client.returncode == status, errors
    return seen.decode().replace("\r\n", "\n")


def without_styles(text):
    return STYLE.sub("", text)
