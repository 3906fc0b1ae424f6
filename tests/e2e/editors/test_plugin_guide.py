"""The guides' own code, run: the client of docs/protocol.md and the recipes of docs/editors.md."""
import subprocess
import sys

import pytest

from support import TIMEOUT, need, paths, row_of
from support.editor import Project, block_of
from support.workshop import run

CLIENT = paths.SOURCE / "examples/plugin/hot_lines.py"


def test_the_client_starts_the_daemon_and_follows_recordings(cold_perfq, workshop, tmp_path):
    def check_next_listing():
        listing = list(iter(lambda: client.stdout.readline().strip(), ""))
        report = cold_perfq.json("report", "-s", "srcline")
        share = row_of(report, file=str(project.source), line=project.decode)["sides"][0]["share"]
        assert f"{project.source}:{project.decode}: {share:.2f}%" in listing

    project = Project(workshop, tmp_path)
    project.record()
    with subprocess.Popen(["timeout", str(TIMEOUT), sys.executable, CLIENT, "app.c", "perf.data"],
                          cwd=tmp_path, env=cold_perfq.env, stdout=subprocess.PIPE,
                          text=True) as client:
        try:
            check_next_listing()
            project.record(scale=8)
            check_next_listing()
        finally:
            client.terminate()


def first_in_vim(perfq):
    script = perfq.cwd / "recipe.vim"
    script.write_text(block_of("editors.md", "vim") + """
        cfirst
        call writefile([expand('%'), line('.')], 'place')
        qall!""")
    run(need("vim"), "-es", "-N", "-u", "NONE", "-i", "NONE", "-S", script, cwd=perfq.cwd,
        env=perfq.env, stdin=subprocess.DEVNULL)
    return (perfq.cwd / "place").read_text().splitlines()


def first_in_emacs(perfq):
    script = """(progn (compile "perfq diff --format quickfix")
        (while compilation-in-progress (accept-process-output nil 0.05))
        (next-error)
        (set-buffer (window-buffer))
        (princ (format "%s\\n%d" (buffer-name) (line-number-at-pos))))"""
    return run(need("emacs"), "-Q", "--batch", "--eval", script, cwd=perfq.cwd,
               env=perfq.env).splitlines()


@pytest.mark.parametrize("first", [first_in_vim, first_in_emacs])
def test_an_editor_jumps_to_the_worst_line(perfq, workshop, tmp_path, first):
    project = Project(workshop, tmp_path, "my app.c")
    project.record()
    project.record(scale=12)
    assert first(perfq) == ["my app.c", str(project.decode)]
