"""Bad input gets a message that names the cause, and exit status 2. The daemon carries on."""
import ctypes
import os
import shutil

import pytest

from support.writer import Recording


def write(path, event="cpu-clock", comm="app", count=3):
    recording = Recording(event)
    recording.process(1, comm).sample(0x1000, count=count)
    return recording.write(path)


@pytest.fixture
def good(perfq, tmp_path):
    """A recording that the same daemon must still answer for when the test is over."""
    path = write(tmp_path / "good.data")
    yield path
    assert perfq.json("report", path)["sides"][0]["samples"] == 3
    assert perfq.json("status")["pid"] == perfq.daemon.pid


BAD_FILES = {
    "missing": (lambda path: None, "not-found", "No such file"),
    "empty": (lambda path: path.touch(), "not-perf-data", "empty"),
    "text": (lambda path: path.write_text("hello\n" * 99), "not-perf-data", "not a perf.data"),
    "zeros": (lambda path: path.write_bytes(bytes(999)), "not-perf-data", "not a perf.data"),
    "half a header": (lambda path: os.truncate(write(path), 50), "corrupt-file", "cut off"),
    "no samples": (lambda path: write(path, count=0), "no-samples", "no samples"),
    "folder": (lambda path: path.mkdir(), "not-a-file", "folder"),
    "fifo": (os.mkfifo, "not-a-file", "FIFO"),
    "link to itself": (lambda path: path.symlink_to(path), "io-error", "symbolic links"),
}


@pytest.mark.parametrize("make, kind, cause", BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file(perfq, good, tmp_path, make, kind, cause):
    bad = tmp_path / "bad.data"
    make(bad)
    for command in (["report", bad], ["diff", good, bad], ["match", bad, good]):
        message = perfq.fails(*command)
        assert cause in message and "bad.data" in message
    assert perfq.connect().error("report", sides=[{"files": [bad]}])["data"]["kind"] == kind


def test_an_unreadable_file(cold_perfq, tmp_path):
    path = write(tmp_path / "secret.data")
    path.chmod(0)
    cold_perfq.start(preexec_fn=obey_permissions)
    error = cold_perfq.connect().error("info", files=[path])
    assert error["data"]["kind"] == "permission-denied"
    assert "secret.data: Permission denied" in cold_perfq.fails("report", path)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be a second user")
def test_a_recording_of_another_user_gets_its_mend(cold_perfq, tmp_path):
    path = write(tmp_path / "theirs.data")
    path.chmod(0o600)
    os.chown(path, 65534, 65534)
    cold_perfq.start(preexec_fn=obey_permissions)
    assert "sudo chown" in cold_perfq.fails("report", path)


def obey_permissions():
    """Gives up root's right to read everything, for the program that this process becomes."""
    capbset_drop, dac_override, dac_read_search = 24, 1, 2
    for capability in (dac_override, dac_read_search):
        ctypes.CDLL(None).prctl(capbset_drop, capability, 0, 0, 0)


def test_a_failure_is_not_remembered(perfq, good, tmp_path):
    path = tmp_path / "late.data"
    path.touch()
    perfq.fails("report", path)
    shutil.copy(good, path)
    assert perfq.json("info", path)["samples"] == 3


def test_no_default_file(perfq):
    assert "perf.data" in perfq.fails("report")
    assert "perf.data" in perfq.fails("diff")


def test_no_event_in_common(perfq, good, tmp_path):
    other = write(tmp_path / "other.data", "page-faults")
    message = perfq.fails("diff", good, other)
    assert "cpu-clock" in message and "page-faults" in message
    error = perfq.connect().error("diff", sides=[{"files": [good]}, {"files": [other]}])
    assert error["data"]["kind"] == "no-common-event"


@pytest.mark.parametrize("options, cause", [
    ("--frobnicate", "--frobnicate"), ("--sort colour", "colour"), ("--sort", "--sort"),
    ("--event cycles", "cpu-clock"), ("--event #7", "#7"), ("--limit many", "many"),
    ("--limit -1", "limit"), ("--percent-limit 101", "percent"), ("--percentage odd", "odd"),
    ("--pid me", "me"), ("--cpu x", "cpu"), ("--cpu 3-1", "cpu"), ("--time soon", "soon"),
    ("--time 5,1", "time"), ("--time 10%/11", "time"), ("--time 1,2:3,4:5,6", "time"),
    ("--match luck", "luck"), ("-c magic", "magic"), ("-c wdiff:1", "wdiff"),
    ("-c wdiff:0,1", "wdiff"), ("-o 2", "order"),
])
def test_a_bad_option(perfq, good, options, cause):
    done = perfq.run("diff", good, good, *options.split(), status=2)
    assert cause in done.stderr and done.stdout == ""


def test_an_unknown_command(perfq):
    assert "frobnicate" in perfq.fails("frobnicate")


@pytest.mark.parametrize("line, kind", [
    (b"{oops", "parse-error"),
    (b'{"jsonrpc":"2.0","id":1,"method":"status"} more', "parse-error"),
    (b"7", "invalid-request"),
    (b'{"jsonrpc":"2.0","id":1}', "invalid-request"),
    (b'{"jsonrpc":"2.0","id":1,"method":"frobnicate"}', "unknown-method"),
])
def test_a_malformed_request(perfq, good, line, kind):
    connection = perfq.connect()
    connection.send_raw(line + b"\n")
    assert connection.receive()["error"]["data"]["kind"] == kind
    assert connection.call("info", files=[good])["samples"] == 3


def test_bad_parameters_are_named(perfq, good):
    connection, side = perfq.connect(), {"files": [good]}
    for method, params, kind, cause in [
        ("report", {}, "invalid-params", "sides"),
        ("report", {"sides": []}, "invalid-params", "sides"),
        ("report", {"sides": [side, side]}, "invalid-params", "side"),
        ("diff", {"sides": [side]}, "invalid-params", "side"),
        ("report", {"sides": [{"files": ["good.data"]}]}, "invalid-params", "absolute"),
        ("report", {"sides": [side], "limit": "3"}, "invalid-params", "limit"),
        ("report", {"sides": [side], "limit": 1.5}, "invalid-params", "limit"),
        ("report", {"sides": [side], "colour": 1}, "unknown-parameter", "colour"),
        ("report", {"sides": [{**side, "colour": 1}]}, "unknown-parameter", "colour"),
    ]:
        error = connection.error(method, params)
        assert (error["data"]["kind"], cause in error["message"]) == (kind, True), error


def test_names_from_a_recording_stay_text(perfq, tmp_path):
    path = write(tmp_path / "odd \x1b[2J.data", comm=b"a\x1b[2J\n\xff\"\\")
    assert perfq.json("report", path)["rows"][0]["comm"].startswith("a\x1b[2J\n")
    for command in (["report", path], ["info", path], ["diff", path, path, "--sort", "comm"],
                    ["report", f"{path}.absent"]):
        done = perfq.run(*command, status=None)
        assert "[2J" in done.stdout + done.stderr and "\x1b" not in done.stdout + done.stderr


def test_messages_call_standard_input_by_its_name(perfq, tmp_path):
    assert perfq.fails("report", "-", input="no recording, but text\n" * 9).startswith(
        "perfq: standard input ")
    cut = write(tmp_path / "perf.data").read_bytes()[:-8]
    assert b"warning: standard input " in perfq.run("report", "-", input=cut, text=False).stderr
