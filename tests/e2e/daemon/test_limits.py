"""The limits on what queries and recordings hold. test_protocol.py has those of a connection."""
import os
import struct

import pytest

from support import specimens
from support.serving import kind_of, small_recording
from support.writer import Recording


@pytest.fixture
def questions(tmp_path):
    return [(method, params) for method, params in specimens.queries(specimens.lay_out(tmp_path))
            if "sides" in params]


def refusal(perfq, method, params, **more):
    error = perfq.connect().error(method, params, **more)
    assert error["data"]["kind"] in ("limit-exceeded", "invalid-params")
    return error["message"]


@pytest.mark.parametrize("name, item, limit", [
    ("symbols", "find_entry", 4096), ("dsos", "wordcount", 4096), ("comms", "wordcount", 4096),
    ("pid", 100, 4096), ("pairs", "find_entry=find_entry", 4096), ("source_map", "/a=/b", 256)])
def test_a_list_may_reach_its_limit_and_no_more(perfq, questions, name, item, limit):
    method, params = questions[2]
    connection = perfq.connect()
    one, most = (connection.reply(connection.send(method, params, **{name: [item] * count}))
                 for count in (1, limit))
    assert "result" in one
    if name == "pairs":  # The list is taken, and then its content is refused.
        assert "that another pair names too" in most["error"]["message"]
    else:
        assert most["result"]["rows"] == one["result"]["rows"]
    assert str(limit) in refusal(perfq, method, params, **{name: [item] * (limit + 1)})


def test_files_and_sides(perfq, tmp_path):
    file = small_recording(tmp_path / "perf.data")
    assert len(perfq.call("diff", sides=[{"files": [file] * 4}] * 64)["sides"]) == 64
    assert "64" in refusal(perfq, "diff", {"sides": [{"files": [file]}] * 65})
    assert "256" in refusal(perfq, "diff", {"sides": [{"files": [file] * 129}] * 2})


@pytest.mark.parametrize("option, named", [
    ({"focus": "a" * 16385}, "16384"), ({"ignore": "(.?){30}(.?){30}(?!)|(*FAIL)x"}, "steps"),
    ({"time": " ".join(f"{n},{n}.5" for n in range(257))}, "256")])
def test_a_dear_filter_is_refused(perfq, questions, option, named):
    assert named in refusal(perfq, *questions[0], **option)


def test_the_deepest_stack_that_a_record_can_hold(perfq, tmp_path):
    depth = 8100
    recording = Recording()
    app = recording.process(100, "app")
    code = app.map(specimens.lay_out(tmp_path) / "new" / "wordcount")
    app.sample(code["find_entry"], callers=[code["find_entry"] + 1] * (depth - 1))
    sides = [{"files": [recording.write(tmp_path / "perf.data")]}]
    folded = perfq.call("export", sides=sides, format="folded", inline=False)["content"]
    assert folded.count("find_entry") == depth
    for method, params in [("callchains", {"limit": 9}),
                           ("callchains", {"limit": 9, "order": "callee"}),
                           ("diff", {"children": True}), ("export", {"format": "html"})]:
        assert perfq.call(method, params, sides=sides * 2)["sides"][1]["samples"] == 1
    assert perfq.call("export", sides=sides, format="pprof")["content"]


@pytest.mark.parametrize("depth, dso, codes", [(4096, "app", set()),
                                               (4097, "[unknown]",
                                                {"deep-forks", "missing-mappings"})])
def test_maps_are_inherited_through_a_long_line_of_forks(perfq, tmp_path, depth, dso, codes):
    recording = Recording()
    task = recording.process(100, "app")
    code = task.map_range("/absent/app", 0x40_0000)
    for pid in range(101, 101 + depth):
        task = task.fork(pid)
        task.map_range("/absent/lib", 0x80_0000)
    task.sample(code.start)
    result = perfq.call("report", sides=[{"files": [recording.write(tmp_path / "perf.data")]}])
    assert [row["dso"] for row in result["rows"]] == [dso]
    assert {warning["code"] for warning in result["warnings"]} - {"missing-binary"} == codes


def too_large(path):
    path.write_text("400000 10 first\n")
    os.truncate(path, (1 << 30) + 1)


@pytest.mark.parametrize("make, cause", [
    (too_large, "limit of 1 GiB"),
    (lambda path: path.symlink_to("/proc/self/mem"), "output error")])
def test_a_jit_map_is_read_whole_or_not_at_all(perfq, tmp_path, make, cause):
    make(tmp_path / "perf-4999999.map")
    recording = Recording()
    app = recording.process(4999999, "app")
    app.sample(app.map_range("//anon", 0x40_0000).start)
    result = perfq.call("report", sides=[{"files": [recording.write(tmp_path / "perf.data")]}],
                        symfs=tmp_path)
    assert result["rows"][0]["symbol"] is None and cause in str(result["warnings"])


def test_a_recording_that_inflates_beyond_reason_is_refused(perfq, tmp_path):
    recording = Recording()
    # zstd by hand: a literal block with a record's header, then a run of zeros for its body.
    record = (bytes([8 << 3, 0, 0]) + struct.pack("<IHH", 68, 0, 65008) +
              (65000 << 3 | 2).to_bytes(3, "little") + b"\0")
    frame = b"\x28\xb5\x2f\xfd\x00\x38" + record * 12_000
    for start in range(0, 180_000, 60_000):
        recording.add_record(81, frame[start:start + 60_000])
    bomb = recording.write(tmp_path / "perf.data")
    assert "2000 times" in refusal(perfq, "load", {"files": [bomb]})


@pytest.mark.parametrize("dear", [
    {"symbols": [f"f{n}" for n in range(4095)] + ["find_entry"]},
    {"pairs": [f"f{n}=g{n}" for n in range(4096)]},
    {"context": ";".join(["find_entry"] * 50_000)}], ids=lambda dear: next(iter(dear)))
def test_a_dear_request_is_answered_or_cancelled(perfq, questions, dear):
    connection = perfq.connect()
    for method, params in questions:
        sides = [{"files": side["files"] * 128} for side in params["sides"]]
        reply = connection.reply(connection.send(method, params, sides=sides, **dear))
        if "context" in dear and method in ("streams", "blocks"):
            assert kind_of(reply) == "no-stacks"
        else:
            assert "result" in reply, (method, reply)
        number = connection.send(method, params, sides=sides, **dear)
        in_time = connection.call("cancel", id=number)["cancelled"]
        again = connection.reply(number)
        assert again.keys() == reply.keys() or in_time and kind_of(again) == "cancelled"
