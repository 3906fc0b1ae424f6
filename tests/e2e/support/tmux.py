"""A shell in a tmux server of its own, whose screen a test reads as a person would.

    with Tmux(perfq) as tmux:
        tmux.run("perfq", "browse", data)
        tmux.press("Down", "Enter")
        lines = tmux.wait_for("Callers")
"""
import re
import shlex

from . import need, wait_until
from .workshop import run


class Tmux:
    def __init__(self, perfq, columns=80, rows=24):
        self._command = [need("tmux"), "-u", "-f", "/dev/null", "-S", perfq.folder / "tmux"]
        self._env = {name: value for name, value in perfq.env.items()
                     if name not in ("VISUAL", "TMUX", "ENV")} | {"PS1": "$ "}
        self.call("new-session", "-d", "-x", columns, "-y", rows, "-c", perfq.cwd, "sh", "-i")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.call("kill-server")

    def call(self, *words):
        return run(*self._command, *map(str, words), env=self._env)

    def run(self, *words, then='echo "status $?"'):
        self.call("send-keys", "-l", f"clear; {shlex.join(map(str, words))}; {then}\n")

    def press(self, *keys):
        """Each is a name of tmux, such as "Enter", or else text to type."""
        self.call("send-keys", *keys)

    def fact(self, name):
        return self.call("display-message", "-p", f"#{{{name}}}").strip()

    def lines(self, *options):
        return self.call("capture-pane", "-p", *options).splitlines()

    def wait_for(self, pattern, loading=False):
        """The lines of the screen, once they match and nothing more is being loaded."""
        lines = []

        def is_there():
            lines[:] = self.lines()
            return (re.search(pattern, "\n".join(lines), re.MULTILINE)
                    and (loading or "Loading" not in lines[-1]))

        try:
            wait_until(is_there, repr(pattern))
        except BaseException:
            print(*lines, sep="\n")
            raise
        return lines
