"""`perfq browse` in tmux, at 80 by 24. Its figures must be those of the command line."""
import os
import re
import signal
import threading
from pathlib import Path

import pytest

from support import TIMEOUT, wait_until
from support.annotated import USUAL, Build, line_named
from support.named_stacks import write_stacks
from support.scripted import Scripted, row, table
from support.slowed import slowed_pair
from support.tmux import Tmux
from support.writer import Recording

OLD = {("main", "reader", "codec"): 400, ("main", "writer", "codec"): 400, ("main", "same"): 300,
       ("main", "writer"): 100}
NEW = {**OLD, ("main", "writer", "codec"): 2400}
MANY = {("main", f"f{number:03}"): 400 - number for number in range(300)}


@pytest.fixture
def tmux(perfq):
    with Tmux(perfq) as instance:
        yield instance


@pytest.fixture
def pair(workshop, tmp_path):
    return [write_stacks(workshop, tmp_path / name, stacks).name
            for name, stacks in (("old.data", OLD), ("new.data", NEW))]


@pytest.fixture
def builds(workshop, tmp_path):
    build = Build(workshop, tmp_path / "build")
    slower = [(stack, count * 100 if "other-calls" in stack else count) for stack, count in USUAL]
    return build, build.record(name="old.data"), build.record(slower, name="new.data")


def figures(line):
    return re.findall(r"[-+]?\d[\d,.]*(?: [mun]?s\b|%|x\b)", line)


def line_with(lines, pattern):
    return next(line for line in lines if re.search(pattern, line))


def printed(perfq, *args):
    return perfq.run(*args).stdout.splitlines()


def test_rows_are_those_of_diff_and_of_report(perfq, tmux, pair):
    for command, files in (("diff", pair), ("report", pair[1:])):
        tmux.run("perfq", "browse", *files)
        screen, wanted = tmux.wait_for(r"^> .* codec$"), printed(perfq, command, *files)
        for name in ("codec", "same", "writer"):
            shown = figures(line_with(screen, rf"\d.*  {name}$"))
            assert len(shown) > 1
            assert shown == figures(line_with(wanted, rf"\d.*  {name}$"))[:len(shown)]
        tmux.press("q")
        tmux.wait_for("^status 0")


def test_it_opens_on_the_verdict_and_the_causes_of_explain(perfq, tmux, workshop, tmp_path):
    files, line = slowed_pair(workshop, tmp_path), line_named("leaf")
    wanted = printed(perfq, "explain", *files)
    tmux.run("perfq", "browse", *files)
    screen = tmux.wait_for(rf"1\. .*annotated.c:{line} in leaf")
    assert wanted[0].startswith("Slower") and wanted[0].startswith(screen[1].strip())
    assert line_with(screen, r" 1\. ").strip() == line_with(wanted, r"^1\. ")
    tmux.press("x", "n")
    tmux.wait_for(r"^> 1\. (.|\n)*\+ sink = x \* x;")
    tmux.press("Left", "1", "Right")
    tmux.wait_for(rf"^>.* {line} +edited +sink = x \* x; /\* leaf \*/")


def test_callers_and_callees_unfold_as_callchains_has_them(perfq, tmux, pair):
    tmux.run("perfq", "browse", *pair)
    tmux.press("Enter")
    screen = tmux.wait_for(r"Callers\n.*- codec\n.*\+ writer\n.*\+ reader")
    wanted = printed(perfq, "callchains", *pair, "--symbol", "codec", "--callers")
    for name in ("writer", "reader"):
        shown = figures(line_with(screen, rf"\+ {name}$"))
        assert shown == figures(line_with(wanted, f"- {name}$"))
    tmux.press("Right", "Right")
    tmux.wait_for(r"- writer\n>.* main$")
    tmux.press("Left", "Left")
    tmux.wait_for(r"^>.*\+ writer\n.*\+ reader")
    tmux.press("s", "/", "writer", "Enter", "+")
    tmux.wait_for(r"By inclusive cost(.|\n)*Callees\n.*- writer\n.* codec$")
    tmux.press("r")
    tmux.wait_for(r"Callers\n.*- writer\n.* main$")


def test_annotation_of_all_calls_and_of_one_path(perfq, tmux, builds):
    _, *files = builds
    leaf = rf" {line_named('leaf')} "
    tmux.run("perfq", "browse", *files)
    for keys, context in ((["a"], []), (["Left", "Right", "A"], ["--context", "other"])):
        tmux.press(*keys)
        screen = tmux.wait_for(rf"{'one call path' * bool(context)}(.|\n)*^>.*{leaf}")
        wanted = printed(perfq, "annotate", *files, "--symbol", "leaf", "--no-asm", *context)
        assert line_with(screen, "Self ").strip() == line_with(wanted, "Self ")
        assert figures(line_with(screen, "^>")) == figures(line_with(wanted, leaf))
    tmux.press("s")
    tmux.wait_for("Instruction")


def test_the_editor_gets_the_line_and_gives_the_screen_back(tmux, builds, tmp_path):
    build, *files = builds
    editor = tmp_path / "my editor"
    editor.write_text('#!/bin/sh\nprintf "%s\\n" "$@" >edited\necho editing; read -r _\n')
    editor.chmod(0o755)
    tmux.run("env", f"EDITOR='{editor}' --wait", "perfq", "browse", *files)
    tmux.press("o")
    tmux.wait_for("^editing")
    assert (tmp_path / "edited").read_text().splitlines() == [
        "--wait", f"+{line_named('leaf')}", str(build.source)]
    tmux.press("Enter")
    tmux.wait_for("Esc back")


def test_search_paging_and_resizing(tmux, workshop, tmp_path):
    tmux.run("perfq", "browse", write_stacks(workshop, tmp_path / "perf.data", MANY))
    tmux.press("End", "Up")
    tmux.wait_for(r"^> .* f298\n.* f299\n.* 299/300$")
    tmux.press("/", "x", "BSpace", "F", "1", "2", "Enter")
    assert sum("  f12" in line for line in tmux.wait_for(r"^> .* f120(.|\n)* 1/10$")) == 10
    tmux.press("Escape")
    tmux.wait_for(" 1/300$")
    for columns, rows in ((120, 70), (8, 3), (50, 10)):
        tmux.call("resize-window", "-x", columns, "-y", rows)
        if columns > 8:
            assert len(tmux.wait_for(rf"^.{{{columns - 6}}}1/300\Z")) == rows


def test_zooming_to_a_thread_and_a_binary_and_switching_the_event(tmux, tmp_path):
    recording = Recording("cpu-clock", "page-faults")
    app = recording.process(1, "app")
    one, two = (app.map_range(name, start).start
                for name, start in (("/one.so", 0x7000_0000), ("/two.so", 0x8000_0000)))
    helper = app.thread(2, "helper")
    for task, address, count in ((app, one, 15), (helper, two, 3), (helper, one, 2)):
        task.sample(address, 1000, count, event=recording.events[0])
    app.sample(two, 1, 7, event=recording.events[1])
    tmux.run("perfq", "browse", recording.write(tmp_path / "perf.data"))
    tmux.wait_for(r"^> +85.00% .*one.so")
    tmux.press("t", "Down", "Enter")
    tmux.wait_for(r"thread helper 2(.|\n)*^> +15.00% .*two.so.*\n +10.00% .*one.so")
    tmux.press("d")
    assert not any("one.so" in line for line in tmux.wait_for("binary two.so"))
    for gone in ("binary", "thread"):
        tmux.press("Escape")
        tmux.wait_for(rf"\A(?!.*{gone})")
    tmux.press("Tab")
    tmux.wait_for(r"\A page-faults(.|\n)*^> +100.00% .*two.so")


def test_it_follows_a_new_recording_and_outlives_its_daemon(perfq, tmux, pair, workshop, tmp_path):
    def replace_new(grown):
        write_stacks(workshop, tmp_path / "next", {**OLD, ("main", grown): 5000}).rename(
            tmp_path / "new.data")

    tmux.run("perfq", "browse", *pair)
    tmux.press("Enter")
    tmux.wait_for("Callers")
    replace_new("same")
    assert not any("Callers" in line for line in tmux.wait_for(r"^> .* same$"))
    perfq.kill()
    tmux.press("Enter")
    tmux.wait_for(r"Callers\n.*- same")
    replace_new("writer")
    tmux.wait_for(r"^> .* writer$")


def test_it_takes_keys_while_it_waits_and_asks_for_one_page(cold_perfq, tmp_path):
    loaded = threading.Event()

    def script(params):
        if "sides" in params:
            loaded.wait(TIMEOUT)
        return table([row(f"f{number}") for number in range(params.get("limit", 0))], count=100_000)

    for name in ("old", "new"):
        (tmp_path / name).touch()
    with Scripted(cold_perfq) as daemon, Tmux(cold_perfq) as tmux:
        daemon.script = script
        tmux.run("perfq", "browse", "old", "new")
        tmux.wait_for("Loading", loading=True)
        tmux.press("?")
        tmux.wait_for("Everywhere")
        tmux.press("Left", "Down", "Down")
        loaded.set()
        tmux.wait_for(r"^> .* f2$", loading=True)
        pages = [request["params"] for request in daemon.requests if request["method"] == "diff"]
        assert {(page["offset"], page["limit"]) for page in pages} == {(0, 50)}


@pytest.mark.parametrize("ending", ["q", signal.SIGINT, signal.SIGTERM, signal.SIGQUIT])
def test_the_terminal_is_restored(tmux, pair, tmp_path, ending):
    tmux.run("sh", "-c", 'ulimit -c 0; stty -g >before; echo $$ >pid; exec perfq browse "$@"', "-",
             *pair, then="true")
    tmux.wait_for("codec")
    assert (tmux.fact("alternate_on"), tmux.fact("cursor_flag")) == ("1", "0")
    pid = int((tmp_path / "pid").read_text())
    tmux.press(ending) if ending == "q" else os.kill(pid, ending)
    wait_until(lambda: not Path(f"/proc/{pid}").exists())
    tmux.run("sh", "-c", "stty -g | cmp before")
    tmux.wait_for("^status 0")
    assert (tmux.fact("alternate_on"), tmux.fact("cursor_flag")) == ("0", "1")


@pytest.mark.parametrize("refusal", ["", "1"])
def test_colour_can_be_refused(tmux, pair, refusal):
    tmux.run("env", f"NO_COLOR={refusal}", "perfq", "browse", *pair)
    tmux.press("Down")
    tmux.wait_for(r"codec\n> ")
    assert ("\x1b[31m" in "".join(tmux.lines("-e"))) == (not refusal)


def test_names_stay_text_and_errors_stay_on_the_screen(tmux, tmp_path):
    recording = Recording()
    app = recording.process(1, "app")
    app.sample(app.map_range("/a\x1b[2J日本.so", 0x7000_0000).start)
    tmux.run("perfq", "browse", recording.write(tmp_path / "perf.data"))
    tmux.press("Enter")
    tmux.wait_for(r"a\\x1b\[2J日本.so(.|\n)*perf record")
    tmux.press("w")
    tmux.wait_for(r"\[missing-binary\]")


def test_what_it_cannot_open_is_refused_plainly(perfq, tmux, pair):
    assert "needs a terminal" in perfq.fails("browse", *pair)
    assert "absent: No such file" in perfq.fails("browse", "absent")
    tmux.run("env", "TERM=dumb", "perfq", "browse", *pair)
    tmux.wait_for(r"cannot draw(.|\n)*status 2")
