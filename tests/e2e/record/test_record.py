"""`perfq record`, with the real perf, and with stand-ins for one that is missing or forbidden."""
import fcntl
import os
import pty
import resource
import shlex
import shutil
import signal
import termios

import pytest

from support import TIMEOUT


def printed_command(done):
    return shlex.split(done.stderr.splitlines()[0].removeprefix("perfq: "))


def test_stacks_are_whole_and_outlast_the_binary(perfq, project):
    project.build()
    done = perfq.run("record", "--", "./app")
    assert printed_command(done)[:2] == ["perf", "record"]
    assert {"--switch-events", "mono"} <= set(printed_command(done))
    (project.folder / "app").unlink()
    folded = perfq.run("export", "--format", "folded").stdout.splitlines()
    in_churn = [line for line in folded if "churn" in line]
    assert in_churn and all(";main;serve;churn" in line for line in in_churn)


def test_the_streams_and_the_status_are_the_programs(perfq):
    done = perfq.run("record", "sh", "-c", "cat; echo oh >&2; exit 3", input="hi\n", status=3)
    assert done.stdout == "hi\n" and "\noh\n" in done.stderr


def test_the_program_does_not_inherit_ignored_signals(perfq):
    perfq.run("record", "sh", "-c", "kill -PIPE $$", status=-signal.SIGPIPE)


@pytest.mark.parametrize("name", ["TERM", "INT", "USR1"])
def test_a_signal_reaches_the_program_and_the_recording_is_whole(perfq, name):
    script = f"trap 'exit 7' {name}; echo ready; while :; do sleep 0.02; done"
    with perfq.popen("record", "sh", "-c", script) as client:
        assert client.stdout.readline() == "ready\n"
        client.send_signal(signal.Signals[f"SIG{name}"])
        assert client.wait(TIMEOUT) == 7
    assert perfq.json("info")["complete"]


def test_perf_options_replace_ours(perfq):
    words = printed_command(perfq.run("record", "-gF", "97", "-e", "task-clock:u", "true", "-e"))
    assert not {"-F", "--call-graph", "cpu-clock", "cpu-clock:u"} & set(words)
    assert words[-3:] == ["--", "true", "-e"]
    assert perfq.json("info")["events"][0]["name"] == "task-clock:u"


def test_runs_are_numbered_and_only_perf_sets_files_aside(perfq, tmp_path):
    (tmp_path / "run").write_text("mine")
    (tmp_path / "run.1").write_text("earlier")
    perfq.run("record", "-o", "run", "--runs", "2", "--", "true")
    assert {path.name for path in tmp_path.iterdir()} == {"run", "run.1", "run.1.old", "run.2"}
    assert (tmp_path / "run").read_text() == "mine"
    assert (tmp_path / "run.1.old").read_text() == "earlier"


def test_a_run_that_fails_is_the_last(perfq, tmp_path):
    perfq.run("record", "--runs", "3", "false", status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["perf.data.1"]


@pytest.mark.parametrize("words, message", [
    (["./absent"], "no such program"), ([], "name the command"),
    (["--runs", "0", "true"], "from 1"), (["-o"], "needs a value")])
def test_a_mistake_leaves_the_last_recording(perfq, tmp_path, words, message):
    (tmp_path / "perf.data").write_text("earlier")
    assert message in perfq.fails("record", *words)
    assert (tmp_path / "perf.data").read_text() == "earlier"


def with_perf(folder, script):
    """An environment whose only program is this `perf`."""
    if script:
        (folder / "perf").write_text(f"#!/bin/sh\n{script}\n")
        (folder / "perf").chmod(0o755)
    return {"PATH": str(folder)}


@pytest.mark.parametrize("script, message", [
    (None, "install linux-perf"),
    ("echo 'perf_event_paranoid setting is 4' >&2; exit 255", "kernel.perf_event_paranoid is"),
    ("echo 'perf not found for this kernel' >&2; exit 2", "perf not found for this kernel")])
def test_a_perf_that_cannot_record_gets_its_mend(perfq, tmp_path, script, message):
    assert message in perfq.fails("record", "/bin/sh", env=with_perf(tmp_path, script))


def with_perf_that_refuses(folder, pattern):
    return with_perf(folder, f'case "$*" in {pattern}) exit 255;; esac; '
                             f'exec {shutil.which("perf")} "$@"')


def test_what_perf_refuses_is_left_out_and_nothing_else(perfq, tmp_path):
    refused = "mono"
    env = with_perf_that_refuses(tmp_path, f"*{refused}*")
    words = set(printed_command(perfq.run("record", "/bin/sh", "-c", ":", env=env)))
    wanted = {"mono", "--buildid-mmap", "--switch-events", "--call-graph", "--no-bpf-event"}
    assert words & wanted == wanted - {refused} and perfq.json("info")["complete"]


def test_a_perf_without_zstd_records_even_if_asked_to_compress(perfq, tmp_path):
    perfq.run("record", "-z", "/bin/sh", "-c", ":", env=with_perf_that_refuses(tmp_path, '*" -z"*'))
    assert perfq.json("info")["complete"]


def test_branches_are_not_asked_of_context_switches(perfq, tmp_path):
    """Few test machines record branches, so the stand-in gives the clock none either."""
    script = ('for word; do shift; [ "$word" = cycles ] && word=cpu-clock/branch_type=no/; '
              '[ "$word" = cycles:u ] && word=cpu-clock/branch_type=no/u; '
              f'set -- "$@" "$word"; done; exec {shutil.which("perf")} "$@"')
    plain = printed_command(perfq.run("record", "/bin/sh", "-c", ":"))
    words = printed_command(perfq.run("record", "-b", "/bin/sh", "-c", ":",
                                      env=with_perf(tmp_path, script)))
    assert "-b" in words and words.count("-e") == plain.count("-e")


def test_ctrl_c_lets_the_program_shut_down(perfq):
    script = ("trap 'echo killed; exit 1' TERM; trap 'sleep 0.3; echo tidied; exit 0' INT; "
              "echo ready; while :; do sleep 0.02; done")
    keyboard, terminal = pty.openpty()
    with perfq.popen("record", "sh", "-c", script, stdin=terminal, start_new_session=True,
                     preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) as client:
        assert client.stdout.readline() == "ready\n"
        os.write(keyboard, b"\x03")
        assert client.stdout.read() == "tidied\n" and client.wait(TIMEOUT) == 0
    os.close(keyboard), os.close(terminal)
    assert perfq.json("info")["complete"]


def test_a_file_that_cannot_grow_is_not_the_commands_fault(perfq, tmp_path):
    (tmp_path / "perf.data").write_text("earlier")
    message = perfq.fails("record", "true", preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_FSIZE, (1024, 1024)))
    assert "cannot write perf.data: File too large" in message
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("words", [["-o", "results"], ["--raw", "-o", "results"],
                                   ["--runs", "2", "-o", "results/"]])
def test_a_folder_is_not_taken_for_the_file(perfq, tmp_path, words):
    (tmp_path / "results").mkdir()
    (tmp_path / "results/data").write_text("mine")
    assert "is a folder" in perfq.fails("record", *words, "touch", "ran")
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["results", "data"]


def test_a_child_that_outlives_the_command_is_recorded(perfq, project):
    project.build()
    perfq.run("record", "sh", "-c", "(sleep 0.1; exec ./app) &")
    assert "churn" in [row["symbol"] for row in perfq.json("report")["rows"]]


def test_all_is_kept_when_it_returns(perfq, project):
    project.build()
    os.truncate(project.folder / "app", 64 << 20)
    perfq.run("record", "./app")
    perfq.kill()
    (project.folder / "app").unlink()
    perfq.start()
    assert "churn" in [row["symbol"] for row in perfq.json("report")["rows"]]
