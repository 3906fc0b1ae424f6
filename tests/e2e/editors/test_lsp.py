"""The language server against the real daemon, on recordings whose every figure is known."""
import json
import os
import signal

import pytest

from support import wait_until
from support.annotated import TEXT, Build, line_named, record_extra_call, two_callers
from support.language_client import LanguageClient, frame

LEAF, OWN, CALLS = (line_named(name) for name in ("leaf", "middle-own", "middle-calls"))
LEAF_HEAD = LEAF - 2
CONTENT_MODIFIED, CANCELLED = -32801, -32800
WARNING, INFORMATION = 2, 3


@pytest.fixture
def build(workshop, tmp_path):
    made = Build(workshop, tmp_path / "my prøject #1 [100%]")
    made.record(two_callers())
    return made


@pytest.fixture
def slower(build):
    """`leaf` takes four times as long, all of the growth under `middle`."""
    (build.folder / "perf.data").rename(build.folder / "perf.data.old")
    build.record(two_callers(700))
    return build


@pytest.fixture
def editor(cold_perfq):
    with LanguageClient(cold_perfq) as instance:
        yield instance


def start(editor, build, **options):
    editor.initialize(build.folder, **options)
    editor.open(build.source)


def line_of(item):
    return item["range"]["start"]["line"] + 1


def test_one_recording_gives_hints_lenses_and_hover(editor, build):
    start(editor, build)
    hints = editor.hints()
    assert (hints[LEAF], hints[OWN], hints[CALLS]) == ("20.0%", "40.0%", "10.0% with calls")
    assert [hint["label"] for hint in editor.answer("inlayHint", LEAF, LEAF)] == ["20.0%"]
    lenses = editor.lenses()
    assert lenses[LEAF_HEAD] == "self 20.0% (200.0 us)"
    assert lenses[CALLS - 2] == "self 40.0% (400.0 us); with calls 50.0% (500.0 us)"
    hover = editor.answer("hover", LEAF)["contents"]["value"]
    assert hover.startswith("```text\nperfq: 20.0%\n")
    assert "100.0 us  10.00%  under middle" in hover and "under other" in hover
    assert editor.answer("hover", 1) is None
    heat = editor.said("perfq/heat")[-1]["lines"]
    assert {"line": OWN - 1, "kind": "hot", "share": 40} in heat
    assert not editor.diagnostics


def test_a_comparison_marks_the_regression(editor, slower, cold_perfq):
    editor.initialize(slower.folder)
    # The file is not open yet.
    (found,) = editor.until(lambda: editor.diagnostics.get(slower.source.as_uri()))
    assert (line_of(found), found["message"]) == (LEAF_HEAD, "leaf is slower: +600.0 us (+300.0%)")
    assert [line_of(place["location"]) for place in found["relatedInformation"]] == [LEAF]
    editor.open(slower.source)
    hints = editor.hints()
    assert (hints[LEAF], hints[OWN]) == ("+600.0 us (+300.0%)", "25.0%")
    assert editor.lenses()[LEAF_HEAD] == "self 200.0 us -> 800.0 us, +600.0 us (+300.0%)"
    hover = editor.answer("hover", LEAF)["contents"]["value"].splitlines()
    assert hover[4].split() == (
        "100.0 us 10.00% 700.0 us 43.75% +600.0 us (+600.0%) under middle".split())
    editor.until(lambda: editor.status["findings"])
    assert editor.status["summary"] == "slower, +600.0 us (+60.0%)"
    verdict = cold_perfq.run("diff", cwd=slower.folder).stdout.splitlines()[0]
    assert editor.status["verdict"].startswith(f"{verdict} Both sides ran the same binaries. What")
    assert "<html" in editor.call("perfq/flameGraph")["html"]


def test_a_cause_links_to_where_its_time_went(editor, workshop, tmp_path):
    build = record_extra_call(workshop, tmp_path)
    start(editor, build)
    cause, victim = editor.until(lambda: editor.diagnostics.get(editor.uri))
    assert (line_of(cause), cause["code"], cause["severity"]) == (CALLS + 1, "edit", WARNING)
    assert cause["message"].startswith("+600.0 us: ")
    (landed,) = cause["relatedInformation"]
    assert (landed["message"], landed["location"]["uri"]) == ("+600.0 us in leaf", editor.uri)
    assert (line_of(victim), victim["severity"]) == (LEAF_HEAD, INFORMATION)
    editor.edit(build.text.replace("leaf(x + 1);", "leaf(x + 2);"))
    editor.until(lambda: editor.diagnostics[editor.uri][0]["message"].endswith("(edited since)"))


def test_a_cause_in_a_file_without_samples_follows_saved_edits(editor, workshop, tmp_path):
    text = '#include "step.h"\n' + TEXT.replace("x + 1;", "x + step();")
    for side, step, samples in ("old", 1, 100), ("new", 2, 700):
        header = tmp_path / side / "step.h"
        header.parent.mkdir()
        header.write_text(f"typedef int amount;\n\n#define step() ((amount){step})\n")
        build = Build(workshop, header.parent, text.replace("void leaf(int", "void leaf(amount"))
        build.record(two_callers(samples))
    editor.initialize(build.folder, old="../old/perf.data")
    (cause,) = editor.until(lambda: editor.diagnostics.get(header.as_uri()))
    assert (line_of(cause), cause["code"]) == (3, "definition")
    header.write_text("// saved since\n" + header.read_text())
    editor.open(header)
    editor.edit("// not saved\n" + header.read_text())
    editor.until(lambda: [line_of(each) for each in editor.diagnostics[editor.uri]] == [5])


def test_everything_follows_unsaved_edits(editor, slower):
    start(editor, slower)
    hints, lenses = editor.hints(), editor.lenses()
    editor.until(lambda: editor.diagnostics.get(editor.uri))
    editor.edit("// one\n// two\n" + TEXT)
    assert editor.hints() == {line + 2: label for line, label in hints.items()}
    assert editor.lenses() == {line + 2: title for line, title in lenses.items()}
    editor.until(lambda: line_of(editor.diagnostics[editor.uri][0]) == LEAF_HEAD + 2)
    editor.edit(TEXT.replace("x + 1;", "x + 7;"))
    assert editor.hints()[LEAF] == hints[LEAF] + " before your edit"
    editor.edit(TEXT.replace("\tsink = x + 1; /* leaf */\n", ""))
    assert sorted(editor.hints().values()) == sorted(
        label for line, label in hints.items() if line != LEAF)
    editor.edit("\n" * 9 + TEXT)
    editor.until(lambda: line_of(editor.diagnostics[editor.uri][0]) == LEAF_HEAD + 9)
    editor.notify("textDocument/didClose", textDocument={"uri": editor.uri})
    editor.until(lambda: line_of(editor.diagnostics[editor.uri][0]) == LEAF_HEAD)


def test_a_code_action_narrows_to_one_caller(editor, build):
    start(editor, build)
    before = editor.hints()
    assert editor.answer("codeAction", 1, 2) == []
    assert len(editor.answer("codeAction", LEAF - 1, LEAF + 1)) == 2
    actions = {each.pop("title"): each for each in editor.answer("codeAction", LEAF, LEAF)}
    editor.call("workspace/executeCommand", **actions["perfq: count only calls from other"])
    assert editor.hints() == {LEAF: "10.0%"}
    editor.until(lambda: editor.status["summary"].endswith("under other"))
    (undo,) = editor.answer("codeAction", 1)
    editor.call("workspace/executeCommand", command=undo["command"])
    assert editor.hints() == before


def test_narrowing_hides_no_regression(editor, slower):
    start(editor, slower)
    editor.call("workspace/executeCommand", command="perfq.narrow", arguments=["other"])
    assert editor.lenses() == {LEAF_HEAD: "self 100.0 us, within noise"}
    editor.until(lambda: editor.status["narrowed"] and editor.status["findings"])
    assert editor.status["outcome"] == "slower" and editor.diagnostics[editor.uri]


def test_new_recordings_are_shown_only_once_finished(editor, build):
    data, old = build.folder / "perf.data", build.folder / "perf.data.old"
    whole = build.record(two_callers(700), name="later").read_bytes()
    start(editor, build)
    assert editor.hints()[LEAF] == "20.0%"
    data.rename(old)
    with data.open("wb", buffering=0) as file:
        file.write(whole[:len(whole) // 2])
        editor.edit(TEXT + "\n")
        assert editor.hints() == {}
        refreshes = len(editor.said("workspace/inlayHint/refresh"))
        file.write(whole[len(whole) // 2:])
    editor.until(lambda: editor.diagnostics.get(editor.uri))
    assert len(editor.said("workspace/inlayHint/refresh")) > refreshes
    assert editor.hints()[LEAF] == "+600.0 us (+300.0%)"
    assert not [message for message in editor.shown() if "truncated" in message]


@pytest.mark.parametrize("name", ["perf.data", "out/release/perf.data"])
def test_the_first_recording_is_found(editor, build, cold_perfq, name):
    (build.folder / "perf.data").rename(build.folder / "later")
    start(editor, build)
    assert editor.hints() == {} and not editor.shown()
    assert not cold_perfq.listening(), "a workspace without recordings needs no daemon"
    os.renames(build.folder / "later", build.folder / name)
    if "/" in name:
        editor.notify("textDocument/didSave", textDocument={"uri": editor.uri})
    editor.until(lambda: editor.status["state"] == "ready")
    assert editor.hints()[LEAF] == "20.0%"


def test_settings_choose_runs_and_filters(editor, build):
    for number in range(3):
        build.record(two_callers(100 + number), name=f"a{number}")
        build.record(two_callers(700 + number), name=f"b{number}")
    start(editor, build, old=["a0", "a1", "a2"], new=["b0", "b1", "b2"])
    assert editor.hints()[LEAF].startswith("+600.0 us")

    def configure(**settings):
        editor.notify("workspace/didChangeConfiguration", settings={"perfq": settings})
        return editor.hints()

    assert configure(new="a0", options=["--focus", "descend"]).keys() == {
        line_named("descend-own"), line_named("main-descend")}
    assert configure(options=["--frobnicate"]) == {}
    assert "unknown option '--frobnicate'" in editor.shown()[-1]
    assert configure(new=[7]) == {}
    assert "'new' must be a list of strings" in editor.shown()[-1]
    assert configure(new="annotated.c") == {}
    assert "annotated.c" in editor.shown()[-1]
    assert configure()[LEAF] == "20.0%"


def test_the_command_line_chooses_too(cold_perfq, build):
    with LanguageClient(cold_perfq, build.record(two_callers(1100), name="other")) as editor:
        start(editor, build, notifications=False)
        assert editor.hints()[LEAF] == "60.0%"
        editor.until(lambda: any("2,000.0 us of" in message for message in editor.shown()))
        assert not editor.said("perfq/heat") and not editor.status


def test_it_outlives_the_daemon(perfq, editor, build):
    start(editor, build)
    assert editor.hints()[LEAF] == "20.0%"
    perfq.daemon.send_signal(signal.SIGSTOP)
    editor.edit("\n" + TEXT)
    interrupted = editor.ask("inlayHint")
    editor.reply(editor.send("perfq/none"))  # By its refusal, the edit has been sent on.
    perfq.kill()
    assert any(hint["label"] == "20.0%" for hint in editor.reply(interrupted)["result"])
    perfq.run("stop")
    build.record(two_callers(1100), name="next").rename(build.folder / "perf.data")
    editor.until(lambda: editor.status["summary"].startswith("2,000.0 us"))
    assert editor.hints()[LEAF + 1] == "60.0%"


def test_a_stalled_daemon_blocks_nothing(perfq, editor, build):
    start(editor, build)
    editor.hints()
    perfq.daemon.send_signal(signal.SIGSTOP)
    try:
        padding = "// more than a socket's buffer holds\n" * 20_000
        editor.edit(TEXT + padding)
        outdated = editor.ask("inlayHint")
        editor.edit("\n" + TEXT + padding)
        assert editor.reply(outdated)["error"]["code"] == CONTENT_MODIFIED
        unwanted, wanted = editor.ask("codeLens"), editor.ask("inlayHint", LEAF + 1, LEAF + 1)
        editor.notify("$/cancelRequest", id=unwanted)
        assert editor.reply(unwanted)["error"]["code"] == CANCELLED
    finally:
        perfq.daemon.send_signal(signal.SIGCONT)
    assert editor.reply(wanted)["result"][0]["label"] == "20.0%"


def test_a_warning_is_shown_once(editor, build):
    data = build.folder / "perf.data"
    data.write_bytes(data.read_bytes()[:-20])
    start(editor, build)
    for blank_lines in range(3):
        editor.edit("\n" * blank_lines + TEXT)
        assert editor.hints()
    assert len([message for message in editor.shown() if "[truncated]" in message]) == 1


@pytest.mark.parametrize("offered, chosen, width", [
    (None, "utf-16", 3), (["utf-8", "utf-16"], "utf-8", 6), (["ebcdic", "utf-32"], "utf-32", 2)])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_columns_are_in_the_agreed_encoding(editor, build, offered, chosen, width, ending):
    capabilities = editor.initialize(build.folder, {"general": {"positionEncodings": offered}})
    assert capabilities["positionEncoding"] == chosen
    text = TEXT.replace("/* leaf */", "/* leaf é🔥*/").replace("Never", "\0 \ud800 \\u0000")
    editor.open(build.source, text.replace("\n", ending))
    (hint,) = editor.answer("inlayHint", LEAF, LEAF)
    assert hint["position"]["character"] == len(TEXT.splitlines()[LEAF - 1]) + width


def test_a_workspace_behind_a_link(editor, slower, tmp_path):
    link = tmp_path / "li nk"
    link.symlink_to(slower.folder)
    editor.initialize(link)
    editor.until(lambda: editor.diagnostics)
    assert list(editor.diagnostics) == [(link / "annotated.c").as_uri()]
    # Another spelling of the same URI, with lower-case digits and a host.
    spelled = (link / "annotated.c").as_uri().replace("annotated.c", "annotated%2ec").replace(
        "file://", "file://localhost")
    editor.open(slower.source, uri=spelled)
    assert editor.hints()[LEAF].startswith("+600.0 us")
    editor.until(lambda: editor.diagnostics.get(spelled))
    assert [uri for uri, found in editor.diagnostics.items() if found] == [spelled]


def test_other_documents_get_empty_answers(editor, build):
    start(editor, build)
    editor.open(build.folder / "notes.txt", "nothing ran here\n")
    assert (editor.hints(), editor.lenses(), editor.answer("hover")) == ({}, {}, None)
    editor.open(build.source, uri="untitled:Untitled-1")
    assert editor.answer("inlayHint") is None


def test_malformed_messages_get_errors(editor, build):
    assert editor.reply(editor.send("shutdown"))["error"]["code"] == -32002
    start(editor, build)
    for data, code in [
            (frame(b"{not json"), -32700), (frame(b"[]"), -32600), (frame(b""), -32700),
            (frame(b"{}"), -32600), (frame(b'{"id":{},"method":"shutdown"}'), -32600),
            (b"Content-Length: many\r\n\r\n{}", -32700), (b"Content-Length: -1\r\n\r\n", -32700),
            (b"Content-Length: 99999999999999999999\r\n\r\n", -32700),
            (b"Content-Length: 5\r\n\r\n" + b'{"id":1,"method":"x"}', -32700),
            (b"x" * 100_000, -32700)]:
        editor.write(data)
        assert editor.reply(None)["error"]["code"] == code, data[:50]
        assert editor.hints()[LEAF] == "20.0%"
    for method, code in [("textDocument/rename", -32601), ("textDocument/hover", -32602),
                         ("workspace/executeCommand", -32602), ("initialize", -32600)]:
        assert editor.reply(editor.send(method))["error"]["code"] == code
    body = json.dumps({"id": "é", "method": "textDocument/codeLens",
                       "params": {"textDocument": {"uri": editor.uri}}}).encode()
    for byte in b"content-type: text/plain\r\n" + frame(body).lower()[:-len(body)] + body:
        editor.write(bytes([byte]))
    assert editor.reply("é")["result"]


def test_it_ends_with_its_editor(editor, build, cold_perfq):
    start(editor, build)
    editor.hints()
    editor.process.stdin.close()
    editor.process.stdin = None
    assert editor.process.wait() == 1
    wait_until(lambda: cold_perfq.json("status")["clients"] == 1, "the server to disconnect")
