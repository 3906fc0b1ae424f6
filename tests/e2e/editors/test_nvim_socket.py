"""Where the Neovim plugin connects, what it refuses, and what it sends."""
import json
import os
import socket

import pytest

from support import TIMEOUT
from support.editor import Editor, neovim
from support.scripted import HangUp, Scripted, row, table

OTHER_USER = 54321


@pytest.fixture(params=["system", "current"])
def editor(request, cold_perfq):
    with Editor(neovim(request.param), cold_perfq) as instance:
        yield instance


@pytest.fixture
def listener(cold_perfq):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(cold_perfq.socket))
        server.listen()
        server.settimeout(TIMEOUT)
        yield server


def test_the_runtime_folder_is_the_default(editor, cold_perfq):
    cold_perfq.socket = cold_perfq.folder / "perfq/socket"
    cold_perfq.env["PERFQ_SOCKET"] = str(cold_perfq.socket)
    editor.run("unlet $PERFQ_SOCKET", f"let $XDG_RUNTIME_DIR = '{cold_perfq.folder}'", "Perfq")
    editor.notice("No such file")
    assert cold_perfq.listening()


@pytest.mark.parametrize("spoil, message", [
    (lambda path: os.chown(path, OTHER_USER, -1), "owned by another user"),
    (lambda path: os.chown(path.parent, OTHER_USER, -1), "owned by another user"),
    (lambda path: path.parent.chmod(0o777), "other users can write"),
], ids=["socket", "folder", "open-folder"])
def test_it_refuses_what_others_control(editor, cold_perfq, listener, spoil, message):
    try:
        spoil(cold_perfq.socket)
    except OSError:
        pytest.skip("needs root, to give a file away")
    editor.run("Perfq report")
    editor.notice(message)
    listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_an_edit_cancels_the_request_and_its_reply_is_ignored(editor, listener):
    def expect(method):
        request = json.loads(stream.readline())
        assert request["method"] == method
        return request

    def reply(request, result):
        stream.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}) + "\n")
        stream.flush()

    editor.run("edit app.c", "call setline(1, ['one', 'two'])", "Perfq diff")
    connection, _ = listener.accept()
    connection.settimeout(TIMEOUT)
    with connection, connection.makefile("rw") as stream:
        reply(expect("watch"), {"subscription": 1, "warnings": []})
        reply(expect("diff"), table([]))
        first = expect("lines")
        editor.run("call append(0, 'new')", "call append(0, 'newer')")
        assert expect("cancel")["params"] == {"id": first["id"]}
        second = expect("lines")
        assert second["params"]["text"] == "newer\nnew\none\ntwo\n"
        reply(first, table([row("f", line=1)], sampled=True))
        heat = editor.redrawn_by(lambda: reply(second, table([row("f", line=3)], sampled=True)))
        assert heat == {3: "+200 ms (3.0x)"} and editor.lua("return drawn") == 1


def test_the_list_joins_pages_and_keeps_names_as_text(editor, cold_perfq):
    rows = [row("faster", 300, 100)] * 1500 + [row("noise", significant=False), row("a\x1b[2J\nb")]

    def script(params):
        start = params.get("offset", 0)
        return table(rows[start:start + params.get("limit", 0)], count=len(rows))

    with Scripted(cold_perfq) as daemon:
        daemon.script = script
        editor.run("Perfq diff", "Perfq quickfix")
        (entry,) = editor.until(editor.quickfix, "the list")
        assert entry[2] == "+200 ms (3.0x)  a^[[2J^@b (app)"


def test_it_gives_up_on_a_daemon_that_always_hangs_up(editor, cold_perfq):
    def script(_):
        raise HangUp

    with Scripted(cold_perfq) as daemon:
        daemon.script = script
        editor.run("Perfq report")
        editor.notice("went away")
        assert len(daemon.requests) == 3
