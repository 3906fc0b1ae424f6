"""The memory budget under real queries."""
import resource
import shutil

import pytest

from support import need, specimens, wait_until
from support.branches import Build
from support.serving import loaded_paths, small_recording
from support.specimens import repeated
from support.workshop import run
from support.writer import Recording

PARTS = ("profiles", "binaries", "copies", "sources", "queries", "working")


def test_status_accounts_for_all_that_is_used(perfq, tmp_path):
    for method, params in specimens.queries(specimens.lay_out(tmp_path)):
        perfq.call(method, params)
    wait_until(lambda: not perfq.call("status")["background"])
    memory = perfq.call("status")["memory"]
    assert sum(memory[part] for part in PARTS) == memory["used"]
    assert memory["profiles"] and memory["binaries"] and memory["sources"]
    assert memory["working"] < memory["used"] / 4


def test_a_kept_source_is_shown_though_the_cache_has_no_room_for_it(cold_perfq, tmp_path):
    padding = 5 << 20
    build = Build(tmp_path / "app", ("int main", f"/*{' ' * padding}*/ int main"))
    cold_perfq.start("--max-memory", "16M", "--threads", "1")
    cold_perfq.call("load", files=[build.record_stacks((1, ["a"]))])
    assert cold_perfq.call("status")["memory"]["sources"] > padding
    cold_perfq.call("unload")
    assert cold_perfq.call("status")["memory"]["sources"] < padding


@pytest.mark.parametrize("form", [None, {"compress": 81}], ids=str)
def test_too_many_samples_are_refused_without_evicting_anything(cold_perfq, tmp_path, form):
    cold_perfq.start("--max-memory", "16M", "--threads", "1")
    small = small_recording(tmp_path / "small.data")
    cold_perfq.call("load", files=[small])
    big = repeated(tmp_path / "big.data", 700_000, form)
    error = cold_perfq.connect().error("load", files=[big])
    assert error["data"]["kind"] == "out-of-memory" and "--max-memory" in error["message"]
    assert loaded_paths(cold_perfq) == [str(small)]


@pytest.mark.parametrize("sample", [
    {"callers": [0x40_0001] * 1000},
    {"registers": {7: 1 << 20, 8: 0x40_0000}, "stack": bytes(8000)}])
def test_a_file_larger_than_the_budget_loads_if_its_index_fits(cold_perfq, tmp_path, sample):
    cold_perfq.start("--max-memory", "16M", "--threads", "1")
    big = repeated(tmp_path / "big.data", 4000, **sample)
    assert big.stat().st_size > 16 << 20
    assert cold_perfq.call("load", files=[big])["profiles"][0]["samples"] == 4000


@pytest.mark.parametrize("name, flags, packing", [
    ("app", [], "zlib"), ("app", [], "zlib-gnu"), ("app.dwo", ["-gsplit-dwarf"], "zlib")])
def test_unpacked_debug_information_counts(cold_perfq, tmp_path, name, flags, packing):
    build = Build(tmp_path / "app", flags=["-g", *flags])
    (build.folder / "zeros").write_bytes(bytes(32 << 20))
    for step in "--add-section=.debug_types=zeros", f"--compress-debug-sections={packing}":
        run(need("objcopy"), step, name, cwd=build.folder)
    cold_perfq.start("--max-memory", "16M", "--threads", "1")
    sides = [{"files": [build.record_stacks((1, ["a"]))]}]
    error = cold_perfq.connect().error("report", sides=sides, inline=True)
    assert error["data"]["kind"] == "out-of-memory"


def test_views_do_not_pile_up_in_a_recording_that_is_always_asked_for(perfq, tmp_path):
    recording = Build(tmp_path / "app").record((5, [("b", "a", 7)] * 4))
    connection, sizes = perfq.connect(), []
    for number in range(400):
        result = connection.call("report", sides=[{"files": [recording]}],
                                 buildid_dir=tmp_path / str(number))
        assert result["rows"][0]["symbol"] == "work"
        sizes.append(connection.call("status")["memory"]["used"])
    assert max(sizes[200:]) < 1.2 * max(sizes[:200])


def test_the_same_questions_never_wear_a_recording_out(perfq, tmp_path):
    questions = specimens.queries(specimens.lay_out(tmp_path))
    connection = perfq.connect()
    for method, params in questions * 10:
        connection.call(method, params)
    assert connection.call("status")["loads"] == 4


def test_profiles_are_evicted_for_descriptors(cold_perfq, workshop, tmp_path):
    cold_perfq.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    program = workshop.compile("workload.c", flags=["-O1", "-g", "-Wl,--build-id=none"])
    for number in range(40):
        recording = Recording()
        app = recording.process(100, "app")
        app.sample(app.map(shutil.copy(program, tmp_path / f"app{number}"))["heavy"])
        path = recording.write(tmp_path / f"{number}.data")
        assert cold_perfq.call("report", sides=[{"files": [path]}])["rows"][0]["symbol"] == "heavy"
    assert 1 < len(loaded_paths(cold_perfq)) < 40
