"""Recordings damaged by accident give what they hold, and say what is missing."""
import gzip
import lzma
import os
import random
import signal
import subprocess
import tarfile
import time

import pytest

from support import TIMEOUT, row_of, wait_until, warning_codes
from support.report import report
from support.writer import Recording

SAMPLE_SIZE, COUNT = 56, 200


@pytest.fixture
def recording(workshop):
    binary, recording = workshop.compile("workload.c"), Recording()
    # A cut takes the build-ids with it, and then the binary must be older than the samples.
    recording.time = time.monotonic_ns()
    app = recording.process(1, "app")
    app.sample(app.map(binary)["heavy"], count=COUNT)
    return recording


def end_of_samples(data):
    """Of the fixture above: the last sample ends in its period."""
    return data.rindex(b"\x09\0\0\0\x02\0\x38\0") + SAMPLE_SIZE


def assert_truncated(perfq, path, samples):
    info, result = perfq.json("info", path), perfq.json("report", path)
    assert (info["samples"], info["complete"]) == (samples, False)
    assert "truncated" in warning_codes(info) & warning_codes(result)
    assert row_of(result, symbol="heavy")["sides"][0]["samples"] == samples
    return info


@pytest.mark.parametrize("pipe", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize("lost_bytes", [1, 49, 57, 50 * SAMPLE_SIZE + 3])
def test_a_cut_copy_gives_every_whole_sample(perfq, recording, tmp_path, pipe, lost_bytes):
    path = recording.write(tmp_path / "perf.data", pipe=pipe)
    end = end_of_samples(path.read_bytes())
    os.truncate(path, end - lost_bytes)
    lost = -(-lost_bytes // SAMPLE_SIZE)
    info = assert_truncated(perfq, path, COUNT - lost)
    assert info["bytes_read"] == end - lost * SAMPLE_SIZE


@pytest.mark.parametrize("kept", [-SAMPLE_SIZE, 0, 20, 300])
def test_a_cut_between_records_or_in_the_features_is_noticed(perfq, recording, tmp_path, kept):
    path = recording.write(tmp_path / "perf.data")
    os.truncate(path, end_of_samples(path.read_bytes()) + kept)
    assert_truncated(perfq, path, COUNT - (kept < 0))


@pytest.mark.parametrize("form", [{}, {"compress": 81}, {"compress": 83}, {"big_endian": True},
                                  {"folder": True}], ids=str)
def test_an_unfinished_header(perfq, recording, tmp_path, form):
    assert_truncated(perfq, recording.write(tmp_path / "perf.data", killed=True, **form), COUNT)


@pytest.mark.parametrize("compress", [81, 83])
def test_a_cut_compressed_file(perfq, recording, tmp_path, compress):
    path = recording.write(tmp_path / "perf.data", compress=compress, pipe=True)
    os.truncate(path, path.stat().st_size - 5)
    samples = perfq.json("info", path)["samples"]
    assert COUNT - 8 <= samples < COUNT
    assert_truncated(perfq, path, samples)


def test_a_cut_part_of_a_folder_spares_the_others(perfq, recording, tmp_path):
    recording.records = [(None if at < 2 else at % 2, record)
                         for at, (_, record) in enumerate(recording.records)]
    path = recording.write(tmp_path / "perf.data", folder=True)
    os.truncate(path / "data.0", 10 * SAMPLE_SIZE + 1)
    assert_truncated(perfq, path, COUNT // 2 + 10)


@pytest.mark.parametrize("tail", [b"[ perf record: Woken up 1 times to write data ]\n",
                                  b"some output of the program\n" * 3000, bytes(4096)],
                         ids=["perf's text", "much text", "zeros"])
def test_stray_bytes_after_a_pipe_file(perfq, recording, tmp_path, tail):
    path = recording.write(tmp_path / "perf.data", pipe=True)
    path.write_bytes(path.read_bytes() + tail)
    assert_truncated(perfq, path, COUNT)


def test_a_sample_shorter_than_its_fields_is_not_taken_for_whole(perfq, recording, tmp_path):
    recording.add_record(9, bytes(16), misc=2)
    result = perfq.json("report", recording.write(tmp_path / "perf.data"))
    assert result["sides"][0]["samples"] == COUNT and result["warnings"]


def test_a_recording_that_is_being_written_and_then_killed(perfq, workshop, tmp_path):
    workshop.need_recording()
    path = tmp_path / "perf.data"

    def samples():
        return perfq.json("info", path)["samples"]

    # With so many steps `heavy` has nearly all the time, and sampling cannot rank another first.
    with subprocess.Popen(["perf", "record", "-qN", "-m1", "-e", "cpu-clock:u", "-o", path,
                           workshop.compile("workload.c"), "plain", "1000000", "30000000"],
                          start_new_session=True) as perf:
        try:
            wait_until(lambda: path.exists() and path.stat().st_size > 30000)
            early = samples()
            wait_until(lambda: samples() > early + 100)
        finally:
            os.killpg(perf.pid, signal.SIGKILL)
    result = perfq.json("report", path)
    assert "truncated" in warning_codes(result)
    assert result["rows"][0]["symbol"] == "heavy" and result["sides"][0]["samples"] > early


@pytest.mark.parametrize("kind", ["lose_records", "lose_samples"])
def test_losses_are_counted_and_shown(perfq, recording, tmp_path, kind):
    for count in (300, 21):
        getattr(recording.task(1), kind)(count)
    path = recording.write(tmp_path / "perf.data")
    info, result = perfq.json("info", path), perfq.json("report", path)
    assert (info["lost"], info["complete"], result["sides"][0]["lost"]) == (321, True, 321)
    assert warning_codes(result) == {"lost-samples"}
    assert "321" in perfq.run("report", path).stderr


@pytest.mark.parametrize("form", [{}, {"pipe": True}, {"compress": 83}], ids=str)
def test_spoiled_bytes_never_harm_the_daemon(perfq, recording, tmp_path, form):
    del recording.records[12:]
    recording.task(1).fork(2).sample(5, callers=[6, 7])
    whole = recording.write(tmp_path / "whole.data", **form).read_bytes()
    connection, chance, outcomes = perfq.connect(), random.Random(1), set()
    for attempt in range(300):
        data = bytearray(whole)
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.choice([0, 1, 0x7f, 0x80, 0xff])
        path = tmp_path / f"{attempt}.data"
        path.write_bytes(data)
        reply = connection.reply(connection.send("report", sides=[{"files": [path]}]))
        outcomes.add(reply["error"]["data"]["kind"] if "error" in reply else "answered")
    assert {"answered"} < outcomes and not {"internal", "out-of-memory"} & outcomes
    assert report(perfq, "whole.data", "symbol")["heavy", ] == (10, 10000)


@pytest.mark.parametrize("pack, words", [(gzip.compress, ["gzip", "gunzip"]),
                                         (lzma.compress, ["xz"])])
def test_a_packed_recording_is_told_how_to_unpack(perfq, recording, tmp_path, pack, words):
    path = recording.write(tmp_path / "perf.data")
    path.write_bytes(pack(path.read_bytes()))
    message = perfq.fails("report", path)
    assert all(word in message for word in words)


def test_a_perf_archive(perfq, tmp_path):
    (tmp_path / ".build-id").mkdir()
    with tarfile.open(tmp_path / "perf.data.tar.bz2", "w:bz2") as archive:
        archive.add(tmp_path / ".build-id", ".build-id")
    assert "perf archive" in perfq.fails("report", "perf.data.tar.bz2")


@pytest.mark.parametrize("options", [[], ["--header"], ["-G"]], ids=str)
def test_the_text_of_perf_script(perfq, system_perf, workshop, tmp_path, options):
    recording = workshop.record(workshop.compile("workload.c"), "fork", options=["-g"])
    (tmp_path / "out").write_text(system_perf.run("script", "-i", recording, *options).stdout)
    assert "perf script" in perfq.fails("report", "out")


@pytest.mark.parametrize("output", ["counts", "-"])
def test_a_perf_stat_recording(perfq, workshop, tmp_path, output):
    workshop.need_recording()
    done = subprocess.run(["perf", "stat", "record", "-e", "task-clock:u", "-o", output, "true"],
                          cwd=tmp_path, capture_output=True, check=True, timeout=TIMEOUT)
    if output == "-":
        (tmp_path / "counts").write_bytes(done.stdout)
    assert "perf stat" in perfq.fails("report", "counts")


def test_a_program_in_place_of_its_recording(perfq, workshop):
    assert "perf record" in perfq.fails("report", workshop.compile("workload.c"))
