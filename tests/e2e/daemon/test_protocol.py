"""Framing, envelopes, parameters and the limits on them, spoken without the client."""
import json
import os
import socket

import pytest

from support import paths, wait_until
from support.serving import kind_of, request_line, small_recording

HELLO = b'{"jsonrpc":"2.0","id":1,"method":"hello"'


def test_hello_lists_the_methods_that_have_a_schema(perfq):
    hello = perfq.call("hello")
    assert (hello["protocol"], hello["pid"]) == (1, perfq.daemon.pid)
    assert hello["methods"] == sorted(hello["methods"])
    assert {"hello", "load", "watch"} <= set(hello["methods"])
    assert set(hello["methods"]) <= {path.stem for path in paths.SCHEMAS.glob("*.json")}


BAD_LINES = [
    (b"{oops", None, "parse-error", "not valid JSON"),
    (b"\xff\xfe", None, "parse-error", "not valid JSON"),
    (HELLO + b"} x", None, "parse-error", "byte 43"),
    (HELLO + b"}\0", None, "parse-error", "not valid JSON"),
    (HELLO + b"}" + HELLO + b"}", None, "parse-error", "one JSON object a line"),
    (b'{"jsonrpc":"2.0","id":01,"method":"hello"}', None, "parse-error", "not valid JSON"),
    (b'{"jsonrpc":"2.0","id":1,"method":"hello\\uZZZZ"}', None, "parse-error", "not valid JSON"),
    (b'{"jsonrpc":"2.0","id":1,"method":"hello\\u0000x"}', 1, "invalid-request", "NUL"),
    (HELLO + b',"method":"shutdown"}', 1, "invalid-request", "'method' is given twice"),
    (HELLO + b',"limit":3}', 1, "invalid-request", "'limit'"),
    (b"[" + HELLO + b"}]", None, "invalid-request", "batches"),
    (b"17", None, "invalid-request", "object"),
    (b'{"id":1,"method":"hello"}', 1, "invalid-request", "jsonrpc"),
    (b'{"jsonrpc":"2.0","method":4}', None, "invalid-request", "method"),
    (b'{"jsonrpc":"2.0","id":[1],"method":"hello"}', None, "invalid-request", "'id'"),
    (b'{"jsonrpc":"2.0","id":"\xff","method":"hello"}', None, "invalid-request", "'id'"),
    (b'{"jsonrpc":"2.0","id":1,"method":"\xffx"}', 1, "unknown-method", "\ufffdx"),
    (HELLO + b',"params":[1]}', 1, "invalid-params", "must be an object"),
    (HELLO + b',"params":' + b"[" * 70 + b"]" * 70 + b"}", 1, "limit-exceeded", "64 levels"),
    (b"[" * 100_000, None, "limit-exceeded", "64 levels"),
    (b"[" + b"0," * 1_000_000 + b"0]", None, "limit-exceeded", "1000000 JSON values"),
    (b"x" * (65 << 20), None, "limit-exceeded", "64 MiB"),
]


def test_a_bad_line_gets_one_error_and_the_connection_carries_on(perfq):
    connection = perfq.connect()
    for line, number, kind, words in BAD_LINES:
        connection.send_raw(line + b"\n" + request_line("hello", "next"))
        reply = connection.receive()
        assert (reply["id"], kind_of(reply)) == (number, kind), line[:80]
        assert words in reply["error"]["message"]
        assert connection.receive()["id"] == "next"


@pytest.mark.parametrize("number", [b"0", b"-1.50", b"18446744073709551617", b"null",
                                    '"é\\n\\"1"'.encode()])
def test_an_id_comes_back_as_it_was_written(perfq, number):
    connection = perfq.connect()
    connection.send_raw(b'{"params":{"id":5},"jsonrpc":"2.0","method":"cancel","id":%s}\n' % number)
    assert b'"id":%s,"result"' % number in connection.socket.recv(4096)


def test_blank_lines_crlf_and_pieces_are_all_fine(perfq):
    connection = perfq.connect()
    for byte in b"\n \r\n\xef\xbb\xbf" + HELLO + b',"params":[]} \r\n\n':
        connection.send_raw(bytes([byte]))
    assert connection.receive()["result"]["protocol"] == 1


def test_a_notification_runs_and_gets_no_reply(perfq, tmp_path):
    data = small_recording(tmp_path / "perf.data")
    connection = perfq.connect()
    for method in ("absent", "load"):
        connection.send_raw(json.dumps({"jsonrpc": "2.0", "method": method, "params": {
            "files": [str(data)], "progress": True}}).encode() + b"\n")
    connection.socket.shutdown(socket.SHUT_WR)
    assert connection.receive() is None
    assert perfq.call("status")["loads"] == 1


def test_a_client_that_stops_sending_still_gets_every_reply(perfq, tmp_path):
    data = small_recording(tmp_path / "perf.data")
    connection = perfq.connect()
    connection.send_raw(b"".join(request_line("load", n, files=[data]) for n in range(500))[:-1])
    connection.socket.shutdown(socket.SHUT_WR)
    replies = list(iter(connection.receive, None))
    assert sorted(reply["id"] for reply in replies if "result" in reply) == list(range(500))
    assert perfq.call("status")["loads"] == 1


BAD_PARAMETERS = [
    ({"files": "/a"}, "'files' must be an array, but it is \"/a\""),
    ({"files": []}, "'files' must have at least 1 item,"),
    ({"files": ["/a"] * 257}, "'files' must have at most 256 items"),
    ({"files": ["/a", "b"]}, "'files[1]' must be an absolute path"),
    ({"files": ["/" + "a" * (16 << 20)]}, "'files[0]' must have at most 4096 characters"),
    ({"files": ["/a"], "progress": 1}, "'progress' must be a boolean"),
    ({"sides": [{"files": ["/a"]}, {}]}, "'sides[1].files' is missing"),
    ({"sides": [{"files": ["/a"], "pid": [1.5]}]}, "'sides[0].pid[0]' must be an integer"),
    ({"sides": [{"files": ["/a"], "pid": [-2]}]}, "must be at least -1, but it is -2"),
    ({}, "'files' or 'sides'"),
]


def test_a_bad_parameter_is_named(perfq):
    connection = perfq.connect()
    for params, words in BAD_PARAMETERS:
        error = connection.error("load", params)
        assert (error["code"], error["data"]["kind"]) == (-32602, "invalid-params")
        assert words in error["message"]


def test_what_is_unknown_comes_with_the_daemons_version(perfq):
    connection = perfq.connect()
    version = connection.call("hello")["version"]
    assert connection.error("dif")["data"] == {"kind": "unknown-method", "version": version}
    error = connection.error("load", sides=[{"Files": ["/a"]}])
    assert error["data"] == {"kind": "unknown-parameter", "version": version, "parameter": "Files"}
    assert "sides[0].Files" in error["message"]


def test_a_path_need_not_be_utf8(perfq, tmp_path):
    data = small_recording(tmp_path / os.fsdecode(b"caf\xe9.data"))
    connection = perfq.connect()
    connection.send_raw(request_line("load", files=["@"]).replace(b"@", os.fsencode(data)))
    assert connection.receive()["result"]["profiles"][0]["path"].endswith("caf\ufffd.data")


def test_cancel_hits_exactly_the_request_that_it_names(perfq, tmp_path):
    data = small_recording(tmp_path / "perf.data")
    doomed, spared = 2**53, 2**53 + 1  # one double
    connection = perfq.connect()
    connection.send_raw(request_line("load", doomed, files=[data])
                        + request_line("load", spared, files=[data])
                        + request_line("cancel", "stop it", id=doomed))
    assert connection.reply("stop it")["result"]["cancelled"]
    assert kind_of(connection.reply(doomed)) == "cancelled"
    assert "result" in connection.reply(spared)
    assert not connection.call("cancel", id=spared)["cancelled"]


def test_progress_comes_only_on_request_and_before_the_reply(perfq, tmp_path):
    files = [str(small_recording(tmp_path / name)) for name in "abc"]
    connection = perfq.connect()
    connection.call("load", files=files[:1])
    assert not connection.notifications
    number = connection.send("load", files=files, progress=True)
    connection.reply(number)
    assert {(note["method"], note["params"]["id"], note["params"]["path"])
            for note in connection.notifications} == {("progress", number, f) for f in files[1:]}


def test_rude_clients_cost_the_others_nothing(perfq):
    half_a_line, deaf = perfq.connect(), perfq.connect()
    half_a_line.send_raw(HELLO)
    deaf.send_raw(request_line("hello") * 5000 + request_line("status") * 100)
    for _ in range(20):
        with perfq.connect() as leaving:
            leaving.send_raw(request_line("status") * 50)
    wait_until(lambda: perfq.call("status")["clients"] == 3)
    half_a_line.close()
    deaf.close()
    wait_until(lambda: perfq.call("status")["clients"] == 1)


def test_a_client_that_does_not_read_is_held_back_and_loses_nothing(perfq):
    deaf = perfq.connect()
    line = request_line("hello", "x" * 1000)
    deaf.socket.settimeout(1)
    sent = 0
    with pytest.raises(TimeoutError):
        while sent < 100_000:
            deaf.socket.sendall(line)
            sent += 1
    assert perfq.call("status")["clients"] == 2
    deaf.socket.settimeout(60)
    deaf.socket.shutdown(socket.SHUT_WR)
    with deaf.socket.makefile("rb") as replies:
        assert sum(b'"result"' in reply for reply in replies) == sent


def test_long_lines_keep_their_place_in_the_order(perfq, tmp_path):
    padded = request_line("hello", "long")[:-1] + b" " * (1 << 20) + b"\n"
    connection = perfq.connect()
    connection.send_raw((padded + request_line("hello", "short")) * 3 + padded[:-1])
    connection.socket.shutdown(socket.SHUT_WR)
    assert [reply["id"] for reply in iter(connection.receive, None)] == [
        "long", "short"] * 3 + ["long"]
    for _ in range(10):
        with perfq.connect() as leaving:
            leaving.send_raw(request_line("watch", files=[tmp_path / "a"])[:-1] + padded[-99999:])
    wait_until(lambda: perfq.call("status")["clients"] == 1)
