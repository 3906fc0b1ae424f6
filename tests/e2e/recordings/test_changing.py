"""Files that change under the daemon, and things that are no files."""
import os
import shutil
from pathlib import Path

import pytest

from support import need, specimens, warning_codes
from support.branches import Build
from support.serving import kind_of
from support.workshop import run
from support.writer import Branch, Event, Recording


def overwrite(path, content=None):
    with path.open("r+b") as file:
        file.write(content or b"x" * path.stat().st_size)


CHANGES = {"cut": lambda path: os.truncate(path, 100), "overwritten": overwrite,
           "deleted": Path.unlink}
NO_FILES = {"fifo": os.mkfifo, "folder": Path.mkdir,
            "device": lambda path: path.symlink_to("/dev/zero")}
each_change = pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
each_non_file = pytest.mark.parametrize("make", NO_FILES.values(), ids=NO_FILES)


def split_debug_file(build):
    run(need("objcopy"), "--only-keep-debug", "app", "app.debug", cwd=build.folder)
    run(need("objcopy"), "--strip-debug", "--add-gnu-debuglink=app.debug", "app", cwd=build.folder)


def answers(perfq, build, recording):
    sides = [{"files": [recording]}] * 2
    return [{**perfq.call(method, params, sides=sides), "snapshot": None} for method, params in [
        ("diff", {"sort": ["srcline"]}), ("annotate", {"symbol": "work"}), ("streams", {}),
        ("blocks", {}), ("lines", {"source": build.folder / "app.c", "with_text": True})]]


@each_change
@pytest.mark.parametrize("name", ["app", "app.debug", "app.c"])
def test_what_changes_after_a_load_changes_no_answer(perfq, tmp_path, name, change):
    build = Build(tmp_path / "app")
    split_debug_file(build)
    recording = build.record((5, [("b", "a", 7)] * 4))
    expected = answers(perfq, build, recording)
    assert "sink += 10" in str(expected[1])
    perfq.stop()
    perfq.start()
    perfq.call("load", files=[recording])
    change(build.folder / name)
    found = answers(perfq, build, recording)
    # `lines` is about the file as it is now, so it need only answer.
    assert found[:4] == expected[:4] and (name == "app.c" or found == expected)


def share_with_dwz(build):
    shutil.copyfile(build.binary, build.folder / "twin")
    run(need("dwz"), "-m", build.folder / "common", "app", "twin", cwd=build.folder)
    return build.folder / "common"


@pytest.mark.parametrize("flags, part_of", [
    (["-gsplit-dwarf"], lambda build: build.folder / "app.dwo"), ([], share_with_dwz)],
    ids=["dwo", "dwz"])
def test_a_lost_part_of_the_debug_information_is_named(perfq, tmp_path, flags, part_of):
    build = Build(tmp_path / "app", flags=["-g", *flags])
    part, sides = part_of(build), [{"files": [build.record_stacks((5, ["a"]))]}]
    part.rename(tmp_path / "away")
    assert not perfq.call("report", sides=sides)["warnings"]
    (warning,) = perfq.call("report", sides=sides, inline=True)["warnings"]
    assert warning["code"] == "missing-debug-file" and warning["message"].startswith(str(part))
    (tmp_path / "away").rename(part)
    perfq.run("unload")
    assert not perfq.call("report", sides=sides, inline=True)["warnings"]


def branch_file(path, cycles):
    recording = Recording(Event("cycles:u"))
    app = recording.process(100, "app")
    start = app.map_range("/absent/app", 0x40_0000).start
    app.sample(start, period=cycles, branches=[Branch(start + 8, start, cycles)] * 16)
    part, encode = recording.records.pop()
    recording.records.append((part, lambda pack: encode(pack) * 20_000))
    return recording.write(path)


@pytest.mark.parametrize("is_loaded", [False, True], ids=["load", "deep pass"])
@pytest.mark.parametrize("how", CHANGES)
def test_a_recording_that_changes_during_a_pass_gives_no_mix(perfq, tmp_path, how, is_loaded):
    old, new = branch_file(tmp_path / "old", 3), branch_file(tmp_path / "new", 5)
    live, content, connection = tmp_path / "live", new.read_bytes(), perfq.connect()
    question = {"sides": [{"files": [live]}]}

    def essence(result):
        return {**result, "snapshot": None}

    whole = []
    for version in old, new:
        shutil.copyfile(version, live)
        whole.append(essence(connection.call("blocks", question)))
        live.unlink()
    assert whole[0] != whole[1]
    shutil.copyfile(old, live)
    if is_loaded:
        connection.call("load", files=[live])
    number = connection.send("blocks", question, progress=True)
    assert connection.receive()["method"] == "progress"
    overwrite(live, content) if how == "overwritten" else CHANGES[how](live)
    reply = connection.reply(number)
    if "error" in reply:
        assert kind_of(reply) in ("file-changed", "not-found", "corrupt-file", "not-perf-data")
    else:
        assert essence(reply["result"]) in whole


@each_non_file
def test_every_method_refuses_a_recording_that_is_no_file(perfq, tmp_path, make):
    make(specimens.lay_out(tmp_path) / "odd")
    for method, params in specimens.queries(tmp_path, "odd", "odd"):
        assert perfq.connect().error(method, params)["data"]["kind"] == "not-a-file"


@each_non_file
@pytest.mark.parametrize("name", ["app", "app.debug", "app.c"])
def test_what_a_recording_names_need_not_be_a_file(perfq, tmp_path, name, make):
    build = Build(tmp_path / "app")
    split_debug_file(build)
    sides = [{"files": [build.record((5, [("b", "a", 7)] * 4))]}] * 2
    (build.folder / name).unlink()
    make(build.folder / name)
    connection, outcomes = perfq.connect(), []
    for method, params in [("diff", {"sort": ["srcline"]}), ("annotate", {"symbol": "work"}),
                           ("lines", {"source": build.folder / "app.c"}), ("streams", {}),
                           ("blocks", {})]:
        reply = connection.reply(connection.send(method, params, sides=sides))
        assert "sink += 10" not in str(reply)
        outcomes.append(kind_of(reply) if "error" in reply
                        else " ".join(sorted(warning_codes(reply["result"]))))
    expected = {
        "app": ["missing-binary", "unknown-symbol", "missing-binary no-lines", "missing-binary",
                "missing-binary"],
        "app.debug": ["no-lines", "no-lines", "no-lines", "", ""],
        "app.c": ["", "missing-source", "missing-source", "", ""]}[name]
    if name == "app.c" and make is Path.mkdir:
        expected[2] = "not-a-file"
    assert outcomes == expected


@each_non_file
def test_a_jit_map_or_a_symbol_option_need_not_be_a_file(perfq, tmp_path, make):
    (tmp_path / "tmp").mkdir()
    make(odd := tmp_path / "tmp" / "perf-4999999.map")
    recording = Recording()
    app = recording.process(4999999, "app")
    app.sample(app.map_range("//anon", 0x40_0000).start)
    kernel = recording.kernel.map_range("[kernel.kallsyms]_text", 0xffff_ffff_8100_0000)
    app.sample(kernel.start, kernel=True)
    result = perfq.call("report", sides=[{"files": [recording.write(tmp_path / "perf.data")]}],
                        symfs=tmp_path, kallsyms=odd, vmlinux=odd)
    assert result["sides"][0]["samples"] == 2 and result["warnings"]
