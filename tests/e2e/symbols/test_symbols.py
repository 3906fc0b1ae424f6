"""Names for user code: every layout of ELF file, and every place where its symbols can be."""
import os
import re
import shutil
from collections import Counter

import pytest

from support import need, warning_codes
from support.elf import Elf
from support.report import is_stub_or_nameless
from support.workshop import run
from support.writer import Recording

WORKLOAD = {"heavy", "medium", "light"}


def by_name(perfq, recording, *options):
    return perfq.json("report", recording, "--match", "name", "-s", "dso,symbol", *options)


def names(result):
    return {row["symbol"] for row in result["rows"]}


def counts(result):
    return {(row["dso"], row["symbol"]): row["sides"][0]["samples"] for row in result["rows"]}


def sample_workload(program, path):
    recording = Recording(hostname=os.uname().nodename)
    recording.time = 1 << 62  # not a time of this boot
    app = recording.process(100, "app")
    code = app.map(program)
    for name in WORKLOAD:
        app.sample(code[name] + 4)
    return recording.write(path)


def has_lines(perfq, recording):
    rows = perfq.json("report", recording, "-s", "srcline")["rows"]
    return all((row.get("file") or "").endswith("workload.c") for row in rows)


def split_off_debug_file(program, debug, link=True):
    debug.parent.mkdir(parents=True, exist_ok=True)
    run(need("objcopy"), "--only-keep-debug", program, debug)
    run("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug}"] if link else []), program)


@pytest.mark.parametrize("cc, flags", [
    ("g++", []), ("g++", ["-no-pie", "-fcf-protection", "-Wl,-z,ibtplt"]), ("g++", ["-static"]),
    ("clang++", ["-fuse-ld=lld"])], ids=["pie", "fixed", "static", "lld"])
def test_each_function_has_the_samples_that_perf_gives_it(perfq, workshop, system_perf, cc, flags):
    if "-fuse-ld=lld" in flags:
        need("ld.lld")
    if "-Wl,-z,ibtplt" in flags and os.uname().machine != "x86_64":
        flags = ["-no-pie"]
    recording = workshop.record(workshop.compile("symbols_mix.cpp", cc=cc, flags=flags))
    result = by_name(perfq, recording)
    (table,) = system_perf.report(recording, "dso,symbol")

    def functions(rows):
        # Without a cache perf has no vdso, and its names come cut to the column's width.
        kept = Counter()
        for (dso, name), samples in rows.items():
            if not is_stub_or_nameless(name) and dso != "[vdso]":
                kept[dso, name[:150]] += samples
        return kept

    assert functions(counts(result)) == functions({k: v[0] for k, v in table.rows.items()})
    assert "shop::count<long>" in names(result)
    assert not warning_codes(result) & {"missing-binary", "stale-binary", "unverified-binary"}


def test_the_vdso_is_found_without_a_cache(perfq, workshop):
    result = by_name(perfq, workshop.record(workshop.compile("symbols_mix.cpp")))
    if not any(dso == "[vdso]" for dso, _ in counts(result)):
        pytest.skip("this kernel serves no clock from the vdso")
    assert not [warning for warning in result["warnings"] if "vdso" in warning["message"]]


LIBRARIES = {
    "bfd": ("gcc", []),
    "bfd-ibt": ("gcc", ["-fcf-protection", "-Wl,-z,ibtplt"]),
    "bfd-i386": ("gcc", ["-m32"]),
    "lld": ("clang", ["--target=x86_64-linux-gnu"]),
    "lld-ibt": ("clang", ["--target=x86_64-linux-gnu", "-fcf-protection", "-Wl,-z,force-ibt"]),
    "arm64": ("clang", ["--target=aarch64-linux-gnu"]),
    "arm64-bti": ("clang", ["--target=aarch64-linux-gnu", "-mbranch-protection=standard",
                            "-Wl,-z,force-bti,-z,pac-plt"]),
    "arm64-big-endian": ("clang", ["--target=aarch64_be-linux-gnu"]),
    "thumb": ("clang", ["--target=armv7-linux-gnueabihf", "-mthumb"]),
}


@pytest.mark.parametrize("kind", LIBRARIES)
def test_functions_and_stubs_are_named_on_every_machine(perfq, workshop, tmp_path, kind):
    cc, flags = LIBRARIES[kind]
    if cc == "clang":
        need("ld.lld")
        flags = [*flags, "-fuse-ld=lld"]
    elif os.uname().machine != "x86_64":
        pytest.skip("needs gcc for x86")
    library = workshop.compile("symbols_stubs.c", cc=cc, flags=[
        *flags, "-O1", "-fPIC", "-shared", "-nostdlib", "-Wl,--build-id"])
    listing = run(need("llvm-objdump"), "--no-show-raw-insn", "--disassemble-symbols=call_all",
                  *(["--triple=thumbv7"] if kind == "thumb" else []), library)
    targets = [int(address, 16) for address, label in re.findall(
        r"\t(?:call[lq]?|blx?)\t0x([0-9a-f]+) ?(\S*)", listing) if "get_pc_thunk" not in label]
    expected = ["first@plt", "second@plt", "pointed_at@plt", "chosen@plt"]
    assert len(targets) == (3 if kind in ("thumb", "bfd-i386") else 4), listing

    recording = Recording()
    app = recording.process(100, "app")
    code = app.map(library)
    for count, target in enumerate(targets, start=1):
        app.sample(code.at(target), count=count).sample(code.at(target) + 4, count=count)
    app.sample(code["call_all"] & ~1 if kind == "thumb" else code["call_all"])
    header = int(re.search(r" \.plt +PROGBITS +(\w+)", run("readelf", "-WS", library))[1], 16)
    app.sample(code.at(header)).sample(code.at(header + 12))
    result = by_name(perfq, recording.write(tmp_path / "perf.data"))
    assert {symbol: samples for (_, symbol), samples in counts(result).items()} == {
        "call_all": 1, ".plt": 2,
        **{name: 2 * n for n, name in enumerate(expected[:len(targets)], start=1)}}


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("place", ["app.dbg", ".debug/app.dbg"])
def test_a_debug_link_is_followed_once_the_right_file_turns_up(perfq, workshop, tmp_path, build_id,
                                                               place):
    flags = [f"-Wl,--build-id={build_id}"]
    program = workshop.compile("workload.c", flags=flags, output=tmp_path / "app")
    data = sample_workload(program, tmp_path / "perf.data")
    debug = tmp_path / place
    split_off_debug_file(program, debug)
    os.utime(data)
    aside = debug.rename(tmp_path / "aside")
    other = workshop.compile("workload.c", flags=[*flags, "-Dheavy=wrong"])
    run("objcopy", "--only-keep-debug", other, debug)
    assert names(by_name(perfq, data)) == {None}

    aside.rename(debug)
    assert names(by_name(perfq, data)) == WORKLOAD
    assert has_lines(perfq, data)
    assert perfq.json("status")["loads"] == 1


def test_a_debug_file_is_found_by_build_id_under_symfs(perfq, workshop, tmp_path):
    root = tmp_path / "root"
    (root / "opt").mkdir(parents=True)
    program = workshop.compile("workload.c", output=root / "opt" / "app")
    recording = Recording()
    app = recording.process(100, "app")
    app.sample(app.map(program, name="/opt/app")["heavy"])
    data = recording.write(tmp_path / "perf.data")
    key = Elf(program).build_id.hex()
    debug = root / f"usr/lib/debug/.build-id/{key[:2]}/{key[2:]}.debug"
    split_off_debug_file(program, debug, link=False)

    assert "missing-binary" in warning_codes(by_name(perfq, data))
    result = by_name(perfq, data, "--symfs", root)
    assert (names(result), result["warnings"]) == ({"heavy"}, [])


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_debug_sections_give_lines(perfq, workshop, tmp_path, method):
    if method not in run(need("objcopy"), "--help"):
        pytest.skip(f"needs an objcopy that knows {method}")
    program = tmp_path / "app"
    run("objcopy", f"--compress-debug-sections={method}", workshop.compile("workload.c"), program)
    assert has_lines(perfq, sample_workload(program, tmp_path / "perf.data"))


def test_names_that_dwz_has_moved_are_found(perfq, workshop, tmp_path):
    for name in ("app", "twin"):
        shutil.copy(workshop.compile("workload.c", flags=["-gdwarf-4"]), tmp_path / name)
    run(need("dwz"), "-m", "common.debug", "app", "twin", cwd=tmp_path)
    data = workshop.record(tmp_path / "app", "plain", 30, output=tmp_path / "perf.data")
    assert "burn" in names(perfq.json("report", data, "--inline"))


def test_symbols_come_from_gnu_debugdata(perfq, workshop, tmp_path):
    program = workshop.compile("workload.c", output=tmp_path / "app")
    data = sample_workload(program, tmp_path / "perf.data")
    split_off_debug_file(program, tmp_path / "mini", link=False)
    run("objcopy", "--strip-debug", tmp_path / "mini")
    run(need("xz"), tmp_path / "mini")
    run("objcopy", f"--add-section=.gnu_debugdata={tmp_path}/mini.xz", program)
    assert names(by_name(perfq, data)) == WORKLOAD


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.write_text("text"),
                                  lambda path: path.symlink_to("/dev/zero")],
                         ids=["fifo", "folder", "text", "device"])
def test_what_is_no_binary_is_reported_and_not_read(perfq, workshop, tmp_path, make):
    program = workshop.compile("workload.c", output=tmp_path / "app")
    data = sample_workload(program, tmp_path / "perf.data")
    program.unlink()
    make(program)
    result = by_name(perfq, data)
    (warning,) = result["warnings"]
    assert (names(result), warning["code"]) == ({None}, "missing-binary")
    assert str(program) in warning["message"]
