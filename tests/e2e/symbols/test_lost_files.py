"""Code that has lost its file, its symbols or its mapping."""
import os

import pytest

from support import need, warning_codes
from support.workshop import run
from support.writer import Recording

HUGE_PAGE = 2 << 20


def report(perfq, recording, tmp_path):
    result = perfq.json("report", recording.write(tmp_path / "perf.data"))
    return {row["symbol"] for row in result["rows"]}, warning_codes(result)


@pytest.fixture
def app(workshop):
    return workshop.compile("two_callers.c")


def test_moved_text_is_named_from_the_mapping_that_it_replaced(perfq, app, tmp_path):
    recording = Recording()
    process = recording.process(100, "app")
    code = process.map(app)
    process.map_range("//anon", code.start, code.size, code.start)
    process.fork(101).sample(code["main"])
    assert report(perfq, recording, tmp_path) == ({"main"}, {"inferred-binary"})


@pytest.mark.parametrize("was_remapped", [False, True])
def test_a_library_needs_a_sign_that_it_was_not_unloaded(perfq, app, tmp_path, was_remapped):
    recording = Recording()
    process = recording.process(4_000_000, "app")
    process.map_range("/bin/runtime", 0x1000)
    code = Recording().process(1, "app").map(app)
    process.map_range(app, code.start, 2 * code.size, code.start - code.bias,
                      build_id=code.elf.build_id)
    process.map_range("//anon", code.start, code.size, code.start + 0x9000 * was_remapped)
    process.sample(code["main"])
    assert report(perfq, recording, tmp_path) == (
        ({"main"}, {"inferred-binary"}) if was_remapped else ({None}, {"missing-binary"}))


def test_the_program_before_an_exec_names_nothing(perfq, app, tmp_path):
    recording = Recording()
    process = recording.process(4_000_000, "app")
    code = process.map(app)
    process.exec("runtime").map_range("//anon", code.start, code.size, code.start)
    process.sample(code["main"])
    assert report(perfq, recording, tmp_path) == ({None}, {"missing-binary"})


def test_text_that_was_moved_before_perf_attached(perfq, app, tmp_path):
    recording = Recording()
    process = recording.task(4_000_000)
    code = Recording().process(1, "app").map(app)
    offset = code.start - code.bias
    process.map_range(app, 0x1000, build_id=code.elf.build_id, time=0)
    process.map_range(app, HUGE_PAGE - offset, offset, 0, build_id=code.elf.build_id, time=0)
    process.map_range("//anon", HUGE_PAGE, HUGE_PAGE, time=0)
    process.sample(HUGE_PAGE + code["main"] - code.start)
    assert report(perfq, recording, tmp_path) == ({"main"}, {"inferred-binary"})


@pytest.mark.parametrize("kernel, cause", [(False, "main thread"), (True, "kptr_restrict")])
def test_samples_without_a_mapping_say_why(perfq, tmp_path, kernel, cause):
    recording = Recording()
    recording.task(100, 101).sample(0x1234, kernel=kernel)
    (warning,) = perfq.json("report", recording.write(tmp_path / "perf.data"))["warnings"]
    assert warning["code"] == "missing-mappings" and cause in warning["message"]


@pytest.mark.parametrize("size", [0, 0x4000, 2**64 - 1])
def test_a_module_whose_address_is_hidden_gets_no_samples(perfq, tmp_path, size):
    recording = Recording()
    recording.kernel.map_range("[kernel.kallsyms]_text", 0, 0, time=0)
    recording.kernel.map_range("/lib/modules/disk.ko", 0, size, time=0)
    recording.process(100, "app").sample(0xffffffff8172cb32, kernel=True)
    rows = perfq.json("report", recording.write(tmp_path / "perf.data"), "-s", "dso")["rows"]
    assert [row["dso"] for row in rows] == ["[kernel.kallsyms]"]


def test_small_unnamed_shares_add_up(perfq, app, tmp_path):
    recording = Recording()
    process = recording.process(100, "app")
    code = process.map(app)
    process.sample(code["main"], count=17)
    for number in range(3):
        process.sample(process.map_range(f"[region {number}]", 0x1000 * (number + 1)).start)
    assert report(perfq, recording, tmp_path) == ({"main", None}, {"missing-symbols"})


GO = """package main

//go:noinline
func cold() int { return 1 }

//go:noinline
func clone() int { return 2 }

func main() { println(cold(), clone()) }
"""


@pytest.mark.parametrize("mode", ["exe", "pie"])
def test_a_go_program_has_the_same_names_when_stripped(perfq, workshop, tmp_path, mode):
    def make(folder):
        (folder / "main.go").write_text(GO)
        run(need("go"), "build", f"-buildmode={mode}", "-o", "app", "main.go", cwd=folder,
            env={**os.environ, "CGO_ENABLED": "0", "GOCACHE": str(workshop.folder / "go-cache")})
        run("strip", "-o", folder / "stripped", folder / "app")

    folder = workshop.once(("go program", mode), make)
    wanted = {"main.cold", "main.clone", "main.main", "runtime.mallocgc"}
    for name in ("app", "stripped"):
        recording = Recording()
        process = recording.process(100, "app")
        status = (folder / name).stat()
        code = process.map(folder / "app", name=folder / name, inode=status.st_ino,
                           device=status.st_dev)
        for function in wanted:
            process.sample(code[function] + 1)
        assert report(perfq, recording, tmp_path)[0] == wanted
