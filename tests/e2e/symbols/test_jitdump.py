"""Names and lines from a jitdump, with and without `perf inject`."""
import mmap
import shutil

import pytest

from support import need, row_of, warning_codes
from support.jitdump import CODE, Runtime
from support.workshop import run


def samples(result, *keys):
    return {tuple(map(row.get, keys)) if keys else row["symbol"]: row["sides"][0]["samples"]
            for row in result["rows"]}


def reuse_an_address(runtime):
    runtime.process.sample(runtime.load("early", CODE) + 1, count=2)
    runtime.process.sample(runtime.load("alone", CODE + 0x1000), count=5)
    runtime.load("late", CODE)
    runtime.process.sample(CODE + 1, count=3)
    return runtime.write()


@pytest.mark.parametrize("order", "<>")
def test_an_address_is_named_after_what_was_there_at_the_time(perfq, tmp_path, order):
    result = perfq.json("report", reuse_an_address(Runtime(tmp_path, order=order)))
    assert samples(result) == {"early": 2, "late": 3, "alone": 5}
    assert not result["warnings"]


def test_a_stored_jitdump_still_tells_the_times(perfq, tmp_path):
    data = reuse_an_address(Runtime(tmp_path))
    perfq.run("load", data)
    perfq.stop()
    next(tmp_path.glob("jit-*.dump")).unlink()
    result = perfq.json("report", data)
    assert (samples(result), result["warnings"]) == ({"early": 2, "late": 3, "alone": 5}, [])


@pytest.mark.parametrize("clock", [{"monotonic": False}, {"flags": 1}])
def test_without_a_common_clock_a_reused_address_is_a_stated_guess(perfq, tmp_path, clock):
    result = perfq.json("report", reuse_an_address(Runtime(tmp_path, **clock)))
    assert samples(result) == {"late": 5, "alone": 5}
    (warning,) = result["warnings"]
    assert warning["code"] == "reused-code" and "-k mono" in warning["message"]


def test_a_region_that_is_reported_again_keeps_its_code(perfq, tmp_path):
    runtime = Runtime(tmp_path)
    runtime.load("early", CODE)
    runtime.map_code()
    runtime.process.sample(CODE)
    runtime.load("late", CODE)
    assert samples(perfq.json("report", runtime.write())) == {"early": 1}


@pytest.mark.parametrize("clock", [{}, {"monotonic": False}])
@pytest.mark.parametrize("protection", [mmap.PROT_READ | mmap.PROT_WRITE, 0])
def test_a_region_that_was_not_executable_for_a_while_keeps_its_code(perfq, tmp_path, protection,
                                                                     clock):
    runtime = Runtime(tmp_path, **clock)
    runtime.load("early", CODE)
    runtime.recording.time += 1000
    runtime.process.map_range("//anon", CODE, 1 << 24, protection=protection)
    runtime.map_code()
    runtime.process.sample(CODE)
    assert samples(perfq.json("report", runtime.write())) == {"early": 1}


def test_moved_code_keeps_its_name_and_lines(perfq, tmp_path):
    runtime = Runtime(tmp_path)
    runtime.load("hot", CODE, [(0, 7, "/a.jl"), (16, 8, "/a.jl")])
    runtime.move(0, CODE, CODE + 0x1000)
    runtime.process.sample(CODE + 0x1000 + 16)
    result = perfq.json("report", runtime.write(), "-s", "symbol,srcline")
    assert samples(result, "symbol", "file", "line") == {("hot", "/a.jl", 8): 1}


@pytest.mark.parametrize("v8", [False, True])
@pytest.mark.parametrize("own", ["/a.js", "/srv/my application/lib/index.js"])
def test_lines(perfq, tmp_path, v8, own):
    other = "/srv/my application/lib/other.js"
    runtime = Runtime(tmp_path, v8=v8)
    runtime.load(f"JS:^helper {other}:1:1")
    code = runtime.load(f"JS:*hot {own}:2:1", lines=[(0, 2, own), (80, 9, other), (96, 3, own)])
    for offset, count in ((0, 1), (79, 1), (80, 3), (96, 4)):
        runtime.process.sample(code + offset, count=count)
    assert samples(perfq.json("report", runtime.write(), "-s", "srcline"), "file", "line") == {
        (own, 2): 2, (other, 9): 3, (own, 3): 4}


def test_v8_gives_inlined_lines_the_outer_script_and_they_get_their_own(perfq, tmp_path):
    runtime = Runtime(tmp_path, v8=True)
    runtime.load("JS:^helper /other.js:1:1", lines=[(0, 40, "/other.js")])
    runtime.load("JS:^hot /a.js:2:1", lines=[(0, 2, "/a.js")])
    code = runtime.load("JS:*hot /a.js:2:1", lines=[
        (offset, line, "/a.js") for offset, line in ((0, 2), (8, 40), (16, 41), (24, 2))])
    for offset in (0, 8, 16, 24):
        runtime.process.sample(code + offset)
    assert samples(perfq.json("report", runtime.write(), "-s", "srcline"), "file", "line") == {
        ("/a.js", 2): 2, ("/other.js", 40): 1, (None, None): 1}


def test_unknown_records_are_skipped_and_a_cut_one_ends_the_dump(perfq, tmp_path):
    runtime = Runtime(tmp_path)
    runtime.add(99, b"abc")
    for name in ("whole", "cut"):
        runtime.process.sample(runtime.load(name))
    runtime.bytes = runtime.bytes[:-20]
    result = perfq.json("report", runtime.write())
    assert samples(result) == {"whole": 1, None: 1}
    assert warning_codes(result) == {"missing-symbols"}


def test_a_missing_dump_is_named_and_can_be_given(perfq, tmp_path):
    runtime = Runtime(tmp_path / "run")
    data = reuse_an_address(runtime)
    runtime.dump.rename(tmp_path / runtime.dump.name)
    assert samples(perfq.json("report", data, "--symfs", tmp_path)) == {
        "early": 2, "late": 3, "alone": 5}
    (tmp_path / runtime.dump.name).unlink()
    runtime = Runtime(tmp_path / "other")
    data = reuse_an_address(runtime)
    runtime.dump.write_text("not a dump")
    (warning,) = perfq.json("report", data)["warnings"]
    assert warning["code"] == "missing-binary" and str(runtime.dump) in warning["message"]


SCRIPT = """function hot(x) {
  for (let i = 0; i < 2000; i++) x = (Math.imul(x, 1103515245) + (x >>> 7)) | 0
  return x
}
let x = 1; for (let k = 0; k < 30000; k++) x = hot(x)
"""


@pytest.mark.parametrize("form", ["plain", "injected", "injected, with no table", "no dump"])
def test_two_runs_of_node_pair(perfq, workshop, tmp_path, form):
    (tmp_path / "app.js").write_text(SCRIPT)
    files = []
    for side in ("old", "new"):
        options = ["-k", "mono", *(["--buildid-mmap"] if form != "injected" else [])]
        data = workshop.record(need("node"), "--perf-prof", "--no-turbo-inlining", "app.js",
                               options=options, output=tmp_path / f"{side}.data")
        if form != "plain":
            run("perf", "--buildid-dir", tmp_path / "cache", "inject", "--jit", "-i", data,
                "-o", data := data.with_suffix(".injected"), cwd=tmp_path)
        files.append(data)
    for dump in tmp_path.glob("jit-*.dump") if form == "no dump" else ():
        dump.unlink()
    result = perfq.json("diff", *files)
    assert row_of(result, symbol=f"JS:hot {tmp_path}/app.js:1:13")["match"]
    assert not warning_codes(result) & {"stale-binary", "missing-binary", "mixed-builds"}
    if form != "no dump":
        hottest = perfq.json("report", files[0], "-s", "srcline", "-S", "hot")["rows"][0]
        assert (hottest["file"], hottest["line"]) == (f"{tmp_path}/app.js", 2)
    shutil.rmtree(tmp_path)
