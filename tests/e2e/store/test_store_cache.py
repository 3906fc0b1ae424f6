"""What is slow to make is made once. Whatever befalls the cache, the answers stay the same."""
import errno
import os
import random
import shutil
import stat

import pytest

from support import need
from support.edited import LINE_A, EditedProject, hot_line, stored_paths
from support.workshop import run
from support.writer import Recording

MIB = 1 << 20
# A unit with nothing but a large constant, which makes the debug information worth an index.
BALLAST = """\
    .section .debug_abbrev, "", @progbits
.Labbreviations:
    .byte 1, 0x11, 0, 0x1c, 0x04, 0, 0, 0
    .section .debug_info, "", @progbits
    .long .Lend - .Lstart
.Lstart:
    .short 4
    .long .Labbreviations
    .byte 8, 1
    .long .Lend - .Lconstant
.Lconstant:
    .zero 12 << 20
    .incbin "{noise}"
.Lend:
    .section .note.GNU-stack, "", @progbits
"""


@pytest.fixture
def large_project(workshop):
    """Makes projects. The noise does not compress, so their DWARF is unpacked in place."""
    def assemble(folder):
        (folder / "noise").write_bytes(random.Random(1).randbytes(5 * MIB))
        (folder / "ballast.s").write_text(BALLAST.format(noise=folder / "noise"))
        run(need("gcc"), "-c", "ballast.s", cwd=folder)

    ballast = workshop.once("ballast", assemble) / "ballast.o"
    return lambda folder, *edits, flags=(): EditedProject(
        folder, *edits, flags=["-g", str(ballast), "-Wl,--compress-debug-sections=zlib", *flags])


def store_of(perfq):
    return perfq.home / ".cache/perfq/store"


def cached(perfq, kind="dwarf-index"):
    """The files of the cache, once all is written."""
    perfq.run("store")
    return sorted(store_of(perfq).glob(f"v1/cache/{kind}.*"))


def functions(perfq, data):
    return perfq.json("report", data)["rows"]


def has_read_the_dwarf(perfq):
    perfq.run("store")
    return perfq.json("status")["memory"]["binaries"] > 16 * MIB


def test_a_new_daemon_answers_for_other_addresses_without_the_dwarf(cold_perfq, large_project,
                                                                    tmp_path):
    perfq, project = cold_perfq, large_project(tmp_path / "app")
    first, second = project.record("first.data"), Recording(hostname=os.uname().nodename)
    task = second.process(100, "app")
    task.sample(task.map(project.binary).at(project.address("body")))
    second = second.write(tmp_path / "second.data")
    functions(perfq, first)
    (index,) = cached(perfq)
    assert has_read_the_dwarf(perfq)
    made = index.stat()
    perfq.stop()
    from_index = functions(perfq, second)
    assert from_index[0]["symbol"] == "leaf" and not has_read_the_dwarf(perfq)
    assert index.stat().st_ino == made.st_ino and index.stat().st_mtime_ns > made.st_mtime_ns
    assert hot_line(perfq, first) == (LINE_A, set())
    perfq.stop()
    perfq.start("--store", "none")
    assert functions(perfq, second) == from_index


def test_a_text_is_checked_with_an_index_too(cold_perfq, large_project, tmp_path):
    perfq, project = cold_perfq, large_project(tmp_path / "app")
    data = project.record("perf.data")
    functions(perfq, data)
    assert cached(perfq)
    perfq.stop()
    shutil.rmtree(store_of(perfq) / "v1/entries")
    source = project.folder / "app.c"
    written = source.stat().st_mtime_ns
    source.write_text("\n\n\n" + source.read_text())
    os.utime(source, ns=(written, written))
    assert "stale-source" in hot_line(perfq, data)[1]


def flip_byte_at(part):
    def flip(content):
        content[int((len(content) - 1) * part)] ^= 1
        return content
    return flip


@pytest.mark.parametrize("damage", [
    flip_byte_at(0), flip_byte_at(0.5), flip_byte_at(1), lambda content: content[:-8],
    lambda content: content[:20], lambda _: b"", lambda content: content + bytes(8)],
    ids=["outdated", "middle", "end", "cut", "cut-head", "empty", "longer"])
def test_a_damaged_index_is_made_again(cold_perfq, large_project, tmp_path, damage):
    """The first bytes say which build of perfqd wrote the file, and for which binary."""
    perfq, data = cold_perfq, large_project(tmp_path / "app").record("perf.data")
    expected = functions(perfq, data)
    (index,) = cached(perfq)
    whole = index.read_bytes()
    perfq.stop()
    index.write_bytes(damage(bytearray(whole)))
    result = perfq.json("report", data)
    assert result["rows"] == expected and not result["warnings"]
    assert cached(perfq) == [index] and index.read_bytes() == whole


def test_an_index_that_is_cut_while_in_use_does_no_harm(cold_perfq, large_project, tmp_path):
    perfq, data = cold_perfq, large_project(tmp_path / "app").record("perf.data")
    functions(perfq, data)
    (index,) = cached(perfq)
    perfq.stop()
    functions(perfq, data)
    os.truncate(index, 0)
    assert hot_line(perfq, data) == (LINE_A, set())


def test_the_index_of_another_binary_is_not_used(cold_perfq, large_project, tmp_path):
    perfq = cold_perfq
    data = large_project(tmp_path / "app").record("perf.data")
    expected = functions(perfq, data)
    (own,) = cached(perfq)
    functions(perfq, large_project(tmp_path / "other", ("work", "toil")).record("other.data"))
    (other,) = set(cached(perfq)) - {own}
    perfq.stop()
    other.replace(own)
    assert functions(perfq, data) == expected


def rename_symbol(project, _):
    run(need("objcopy"), "--redefine-sym", "work=toil", project.binary)


def strip_symbols(project, _):
    run(need("objcopy"), "--strip-symbol", "leaf", project.binary)


def build_from_other_lines(project, make):
    other = make(project.folder.with_name("two"), ("volatile", "\n\nvolatile"))
    shutil.copy(other.binary, project.binary)


@pytest.mark.parametrize("change", [rename_symbol, strip_symbols, build_from_other_lines])
def test_files_with_one_build_id_get_their_own_indexes(cold_perfq, large_project, tmp_path, change):
    def make(folder, *edits):
        return large_project(folder, *edits, flags=["-Wl,--build-id=0x" + "ab" * 20])

    perfq, project = cold_perfq, make(tmp_path / "app")
    data = project.record("perf.data")
    functions(perfq, data)
    assert len(cached(perfq)) == 1
    perfq.stop()
    change(project, make)
    answer = functions(perfq, data)
    assert len(cached(perfq)) == 2
    perfq.stop()
    perfq.start("--store", "none")
    assert functions(perfq, data) == answer


def test_the_cache_is_private_counted_and_cleared(perfq, large_project, tmp_path):
    functions(perfq, large_project(tmp_path / "app").record("perf.data"))
    (index,) = cached(perfq)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (index, index.parent)] == [0o600, 0o700]
    store = perfq.json("store")
    assert store["cache_bytes"] >= index.stat().st_size
    assert store["bytes"] == store["cache_bytes"] + sum(one["bytes"] for one in store["entries"])
    assert "Cache" in perfq.run("store").stdout
    assert perfq.json("store", "--clear")["bytes"] == 0 and not cached(perfq)


def test_nothing_is_written_without_a_store(cold_perfq, large_project, tmp_path):
    cold_perfq.env["PERFQ_STORE"] = "none"
    assert functions(cold_perfq, large_project(tmp_path / "app").record("perf.data"))
    assert not cached(cold_perfq) and not list(cold_perfq.home.iterdir())


def test_the_cache_goes_before_any_entry(cold_perfq, tmp_path):
    """The entries come to over nine tenths of the limit, and are older than the cache."""
    perfq, recordings = cold_perfq, []
    perfq.start("--max-store", "1M")
    for name in "abc":
        project = EditedProject(tmp_path / name)
        os.truncate(project.binary, 300 << 10)
        recordings.append(project.record(f"{name}.data"))
    perfq.run("load", *recordings[:2])
    file = store_of(perfq) / "v1/cache" / f"dwarf-index.{'0' * 32}"
    file.parent.mkdir()
    file.write_bytes(bytes(300 << 10))
    (store_of(perfq) / "v1/lock").write_text("")
    perfq.run("load", recordings[2])
    assert stored_paths(perfq).count("app") == 3 and not file.exists()
    assert 0.9 * MIB < perfq.json("store")["bytes"] <= MIB


def test_a_write_that_fails_leaves_no_part(cold_perfq, workshop, large_project, tmp_path):
    perfq, data = cold_perfq, large_project(tmp_path / "app").record("perf.data")
    shim = workshop.compile("failing_disk.c", flags=["-shared", "-fPIC"])
    expected = functions(perfq, data)
    (index,) = cached(perfq)
    whole = index.read_bytes()
    perfq.stop()
    index.unlink()
    for step in range(1, 100):
        perfq.start(preload=shim, env={"FAILING_DISK_AT": str(step),
                                       "FAILING_DISK_ERROR": str(errno.ENOSPC)})
        assert functions(perfq, data) == expected
        is_written = cached(perfq)
        perfq.stop()
        if is_written:
            break
    assert step > 2 and index.read_bytes() == whole


def test_the_kernels_symbols_are_read_once_in_a_boot(cold_perfq, tmp_path):
    with open("/proc/kallsyms") as listing:
        starts = {name: int(address, 16) for address, _, name, *_ in map(str.split, listing)}
    if not starts.get("_stext") or not starts.get("_text"):
        pytest.skip("needs the right to see the kernel's addresses")
    start, names = starts["_text"], {"schedule", "vfs_read"}
    recording = Recording(hostname=os.uname().nodename, os_release=os.uname().release)
    recording.kernel.map_range("[kernel.kallsyms]_text", start, 1 << 28, start, mmap2=False)
    task = recording.process(100, "app")
    for name in names:
        task.sample(starts[name] + 1, kernel=True)
    perfq, data = cold_perfq, recording.write(tmp_path / "perf.data")
    expected = functions(perfq, data)
    assert {row["symbol"] for row in expected} == names
    (file,) = cached(perfq, "kernel-symbols")
    whole, made = file.read_bytes(), file.stat()
    assert stat.S_IMODE(made.st_mode) == 0o600
    perfq.stop()
    assert functions(perfq, data) == expected
    assert cached(perfq, "kernel-symbols") == [file]
    assert file.stat().st_ino == made.st_ino and file.stat().st_mtime_ns > made.st_mtime_ns
    # As after a restart of the machine, and after damage.
    for stale in flip_byte_at(0)(bytearray(whole)), whole.replace(b"vfs_read", b"vfs_reed"):
        perfq.stop()
        file.write_bytes(stale)
        assert functions(perfq, data) == expected
        assert cached(perfq, "kernel-symbols") == [file] and file.read_bytes() == whole
