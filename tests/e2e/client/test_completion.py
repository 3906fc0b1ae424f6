"""Tab, pressed in the real shells."""
import os
import pty
import re
import select
import subprocess

import pytest

from support import TIMEOUT, need, paths

# Ctrl-T prints the line as it stands, and clears it.
SETUP = {
    "bash": r"""source {build}/share/bash/perfq
        show() {{ printf '<%s>\n' "LINE$READLINE_LINE"; READLINE_LINE=; }}
        bind -x '"\C-t": show'""",
    "zsh": r"""fpath=({build}/share/zsh $fpath); autoload compinit; compinit -u -D
        show() {{ print -r -- "<LINE$BUFFER>"; BUFFER=; }}
        zle -N show; bindkey -e; bindkey '^T' show""",
}
COMPLETIONS = {
    "perfq di": "perfq diff",
    "perfq --vers": "perfq --version",
    "perfq help expo": "perfq help export",
    "perfq --socket x rep": "perfq --socket x report",
    "perfq diff --fail-a": "perfq diff --fail-above",
    "perfq report --fail-a": "perfq report --fail-a",
    "perfq diff --old-symf": "perfq diff --old-symfs",
    "perfq diff --format q": "perfq diff --format quickfix",
    "perfq diff --format=m": "perfq diff --format=markdown",
    "perfq --socket=x export --format h": "perfq --socket=x export --format html",
    "perfq diff -c ra": "perfq diff -c ratio",
    "perfq report -s dso,srcl": "perfq report -s dso,srcline",
    "perfq diff a.data my": r"perfq diff a.data my\ run.data",
    "perfq diff my\\ r": r"perfq diff my\ run.data",
    "perfq diff --symfs ro": "perfq diff --symfs root/",
    "perfq diff --kallsyms=root.": "perfq diff --kallsyms=root.txt",
    "perfq diff --event my": "perfq diff --event my",
    "perfq stop my": "perfq stop my",
    "perfqd --max-m": "perfqd --max-memory",
}


class Shell:
    def __init__(self, name, perfq):
        self.terminal, theirs = pty.openpty()
        options = ["--norc"] if name == "bash" else ["-f"]
        self.process = subprocess.Popen(
            [need("setsid"), "-c", need(name), *options, "-i"], stdin=theirs, stdout=theirs,
            stderr=theirs, cwd=perfq.cwd, env={**perfq.env, "TERM": "dumb"})
        os.close(theirs)
        (perfq.home / "setup").write_text(SETUP[name].format(build=paths.BUILD))
        self.type("source ~/setup; PS1=$'\\x3cLINE\\x3e'\n")

    def type(self, keys):
        os.write(self.terminal, keys.encode())
        seen = b""
        while not (found := re.search(rb"<LINE([^\n>]+)>" if "\t" in keys else rb"<LINE()>", seen)):
            assert select.select([self.terminal], [], [], TIMEOUT)[0], seen
            seen += os.read(self.terminal, 65536)
        return found[1].decode()

    def complete(self, start):
        """The line after Tab, without what the shell adds to lead on to the next word."""
        return self.type(f"{start}\t\x14").rstrip(" =,")


@pytest.fixture(params=SETUP)
def shell(request, cold_perfq):
    made = Shell(request.param, cold_perfq)
    yield made
    made.process.kill()
    made.process.wait()
    os.close(made.terminal)


def test_tab_completes(shell, cold_perfq, tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "root.txt").touch()
    (tmp_path / "my run.data").touch()
    assert {start: shell.complete(start) for start in COMPLETIONS} == COMPLETIONS
    assert not cold_perfq.listening()


def test_every_command_completes_its_options(shell, cold_perfq):
    commands = re.findall(r"^  ([a-z]+)  ", cold_perfq.run("--help").stdout, re.M)
    assert "diff" in commands
    for command in set(commands) - {"help"}:
        assert shell.complete(f"perfq {command} --sock") == f"perfq {command} --socket"
