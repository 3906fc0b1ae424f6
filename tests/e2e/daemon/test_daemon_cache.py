"""Which recordings the daemon keeps, and for how long."""
import os
import shutil

import pytest

from support import wait_until
from support.serving import loaded_paths, request_line, small_recording
from support.writer import Recording


def test_a_renamed_file_is_not_loaded_again_and_a_superseded_one_goes(perfq, tmp_path):
    new, old = tmp_path / "perf.data", tmp_path / "perf.data.old"
    small_recording(new, 1)
    for samples in (2, 3, 4):
        new.rename(old)
        small_recording(new, samples)
        result = perfq.call("load", files=[old, new])
        assert [profile["samples"] for profile in result["profiles"]] == [samples - 1, samples]
        assert perfq.call("status")["loads"] == samples
        assert sorted(loaded_paths(perfq)) == [str(new), str(old)]


def test_a_file_overwritten_in_place_is_loaded_again(perfq, tmp_path):
    data = small_recording(tmp_path / "perf.data", 3)
    perfq.call("load", files=[data])
    shutil.copyfile(small_recording(tmp_path / "other", 5), data)
    assert perfq.call("load", files=[data])["profiles"][0]["samples"] == 5
    assert loaded_paths(perfq) == [str(data)]


def test_an_idle_daemon_lets_go_of_a_deleted_file(perfq, tmp_path):
    def holds_it():
        folder = f"/proc/{perfq.daemon.pid}/fd"
        return any(str(data) in os.path.realpath(f"{folder}/{fd}") for fd in os.listdir(folder))

    data = small_recording(tmp_path / "perf.data")
    perfq.call("load", files=[data])
    assert holds_it()
    data.unlink()
    perfq.call("hello")
    wait_until(lambda: not holds_it())


def test_unload_by_any_name_or_all(perfq, tmp_path):
    a, b, c = (small_recording(tmp_path / name) for name in "abc")
    link = tmp_path / "link"
    link.symlink_to(a)
    perfq.call("load", sides=[{"files": [a, link]}, {"files": [b, c]}])
    status = perfq.call("status")
    assert status["loads"] == 3
    assert status["memory"]["profiles"] == sum(p["bytes"] for p in status["profiles"]) > 0
    assert perfq.call("unload", files=[link, tmp_path / "absent"])["unloaded"] == [str(link)]
    assert sorted(perfq.call("unload")["unloaded"]) == [str(b), str(c)]
    assert loaded_paths(perfq) == []


def test_a_bad_file_fails_its_request_alone(perfq, tmp_path):
    good = small_recording(tmp_path / "good")
    (tmp_path / "text").write_text("This is not a recording. " * 10)
    os.mkfifo(tmp_path / "fifo")
    connection = perfq.connect()
    for name, kind in [("absent", "not-found"), ("text", "not-perf-data"), ("fifo", "not-a-file"),
                       (".", "not-a-file")]:
        error = connection.error("load", files=[good, tmp_path / name])
        assert error["data"]["kind"] == kind and str(tmp_path / name) in error["message"]
    assert connection.call("load", files=[good])["profiles"][0]["samples"] == 3


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """A recording whose index takes some room."""
    recording = Recording()
    app = recording.process(100, "app")
    start = app.map_range("/absent/app", 0x40_0000, 1 << 20).start
    for offset in range(20_000):
        app.sample(start + offset)
    return recording.write(tmp_path_factory.mktemp("wide") / "perf.data")


def test_loads_that_do_not_fit_together_take_turns(cold_perfq, wide, tmp_path):
    cold_perfq.start("--max-memory", "16M", "--threads", "1")
    files = [shutil.copyfile(wide, tmp_path / str(number)) for number in range(24)]
    connection = cold_perfq.connect()
    connection.send_raw(b"".join(request_line("load", file.name, files=[file]) for file in files))
    assert [reply for file in files if "error" in (reply := connection.reply(file.name))] == []


def test_the_budget_evicts_and_refuses(cold_perfq, wide, tmp_path):
    files = [wide]
    cold_perfq.start("--max-memory", "1M")
    error = cold_perfq.connect().error("load", files=files)
    assert error["data"]["kind"] == "out-of-memory" and "--max-memory" in error["message"]
    cold_perfq.stop()

    cold_perfq.start("--max-memory", "32M", "--threads", "1")
    size = cold_perfq.call("load", files=files)["profiles"][0]["bytes"]
    for number in range(1, (32 << 20) // size + 2):
        files.append(shutil.copyfile(files[0], tmp_path / str(number)))
        cold_perfq.call("load", files=files[-1:])
    kept = loaded_paths(cold_perfq)
    assert 1 < len(kept) < len(files) and kept == list(map(str, files[::-1][:len(kept)]))
    assert cold_perfq.call("load", files=files[:1])["profiles"][0]["samples"] == 20_000
    assert cold_perfq.call("status")["loads"] == len(files) + 1
