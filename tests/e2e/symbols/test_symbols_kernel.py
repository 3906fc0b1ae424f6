"""Names for the kernel and its modules."""
import os
import subprocess

import pytest

from support import need, warning_codes
from support.elf import Elf
from support.workshop import run
from support.writer import Recording

TEXT = 0xffffffff81000000
MOVED = TEXT + 0x1e00000
MODULE = 0xffffffffc0400000
KERNEL_ID = bytes(range(1, 21))
KALLSYMS = f"""\
{MOVED:x} T _text
{MOVED + 0x100:x} T schedule
{MOVED + 0x200:x} t idle
{MODULE:x} t disk_read\t[fast_disk]
"""


def named(perfq, data, *options):
    result = perfq.json("report", data, "--match", "name", "-s", "symbol", *options)
    return {row["symbol"] for row in result["rows"]}, warning_codes(result)


def kernel_recording(path, addresses, build_id=KERNEL_ID, module=None, module_id=None,
                     start=MOVED):
    recording = Recording()
    recording.kernel.map_range("[kernel.kallsyms]_text", start, 1 << 24, start, mmap2=False,
                               build_id=build_id)
    recording.build_ids["[kernel.kallsyms]"] = recording.build_ids.pop("[kernel.kallsyms]_text")
    if module:
        recording.kernel.map_range(module, MODULE, 1 << 16, mmap2=False, build_id=module_id)
    app = recording.process(100, "app")
    for address in addresses:
        app.sample(address, kernel=True)
    return recording.write(path)


def test_the_running_kernel_has_the_names_that_perf_gives(perfq, workshop, system_perf, tmp_path):
    workshop.need_recording()
    probe = subprocess.run(["perf", "record", "-N", "-e", "cpu-clock:k", "-o", "probe", "true"],
                           cwd=tmp_path, capture_output=True)
    if probe.returncode or os.geteuid():
        pytest.skip("needs the right to sample the kernel")
    data = workshop.record("dd", "if=/dev/zero", "of=/dev/null", "bs=64", "count=400000",
                           event="cpu-clock:k")
    (table,) = system_perf.report(data, "symbol")
    result = perfq.json("report", data, "--match", "name", "-s", "symbol")
    assert {(row["symbol"],): row["sides"][0]["samples"] for row in result["rows"]} == {
        key: samples for key, (samples, _) in table.rows.items()}


def test_another_kernel_is_not_named_from_the_running_one(perfq, tmp_path):
    data = kernel_recording(tmp_path / "perf.data", [MOVED + 0x110])
    assert named(perfq, data) == ({None}, {"missing-binary"})


def test_a_saved_kallsyms_names_the_kernel_and_its_modules(perfq, tmp_path):
    data = kernel_recording(tmp_path / "perf.data", [MOVED + 0x110, MOVED + 0x200, MODULE + 8],
                            module="/lib/modules/6.1.0/fast-disk.ko.xz")
    (tmp_path / "saved").write_text(KALLSYMS)
    assert named(perfq, data, "--kallsyms", "saved") == ({"schedule", "idle", "disk_read"}, set())

    entry = perfq.home / ".debug/.build-id" / KERNEL_ID.hex()[:2] / KERNEL_ID.hex()[2:]
    assert named(perfq, data)[0] == {None}
    entry.mkdir(parents=True)
    (entry / "kallsyms").write_text(KALLSYMS)
    assert named(perfq, data) == ({"schedule", "idle", "disk_read"}, set())


def test_two_boots_of_one_kernel_do_not_pair_by_address(perfq, tmp_path):
    data = kernel_recording(tmp_path / "perf.data", [MOVED + 0x110, MOVED + 0x200])
    sides = []
    for start in MOVED, MOVED + 0x100:
        saved = tmp_path / f"{start:x}"
        saved.write_text(f"{start:x} T _text\n{start + 0x100:x} T schedule\n"
                         f"{start + 0x200:x} t idle\n")
        sides.append({"files": [data], "kallsyms": saved})
    assert sorted([cell["symbol"] for cell in row["sides"]]
                  for row in perfq.call("diff", sides=sides)["rows"]) == [
        ["idle", "idle"], ["schedule", "schedule"]]


def test_kallsyms_of_another_boot_is_shifted_but_names_no_module(perfq, tmp_path):
    data = kernel_recording(tmp_path / "perf.data", [MOVED + 0x110, MODULE + 8],
                            module="[fast_disk]")
    (tmp_path / "saved").write_text(
        f"{TEXT:x} T _text\n{TEXT + 0x100:x} T schedule\n{MODULE - 64:x} t moved\t[fast_disk]\n")
    assert named(perfq, data, "--kallsyms", "saved") == (
        {"schedule", None}, {"unverified-binary", "missing-binary"})


def test_vmlinux_is_shifted_and_checked(perfq, workshop, tmp_path):
    vmlinux = workshop.compile("workload.c", flags=["-Wl,--defsym=_text=_start"])
    elf = Elf(vmlinux)
    heavy = MOVED + elf.symbols["heavy"][0] - elf.symbols["_start"][0]
    right = kernel_recording(tmp_path / "right.data", [heavy], elf.build_id)
    wrong = kernel_recording(tmp_path / "wrong.data", [heavy])
    assert named(perfq, right, "--vmlinux", vmlinux) == ({"heavy"}, set())
    assert named(perfq, wrong, "--vmlinux", vmlinux) == ({None}, {"stale-binary"})


def cache_entry(perfq, build_id):
    entry = perfq.home / ".debug/.build-id" / build_id.hex()[:2] / build_id.hex()[2:]
    entry.mkdir(parents=True)
    return entry


class Module:
    def __init__(self, workshop, path):
        self.path = workshop.compile("workload.c", flags=["-r", "-nostdlib", "-Wl,--build-id"],
                                     output=path)
        listing = run(need("readelf"), "-W", "--notes", "--syms", path).split("\n")
        self.starts = {words[-1]: MODULE + int(words[1], 16) for words in map(str.split, listing)
                       if "FUNC" in words and "UND" not in words}
        (self.id,) = [bytes.fromhex(line.split()[-1]) for line in listing if "Build ID" in line]

    def record(self, suffix=""):
        return kernel_recording(self.path.with_name("perf.data"), [self.starts["medium"]],
                                module=f"{self.path}{suffix}", module_id=self.id)


@pytest.fixture
def module(workshop, tmp_path):
    return Module(workshop, tmp_path / "disk.ko")


@pytest.mark.parametrize("place", ["path", "cache"])
@pytest.mark.parametrize("packer, suffix", [(None, ""), ("xz", ".xz"), ("gzip", ".gz")])
def test_a_module_is_named_from_its_file(perfq, module, packer, suffix, place):
    if packer:
        run(need(packer), module.path)
    if place == "cache":
        os.rename(f"{module.path}{suffix}", cache_entry(perfq, module.id) / "elf")
    assert named(perfq, module.record(suffix)) == ({"medium"}, set())


def test_a_saved_kallsyms_does_not_name_a_rebuilt_module(perfq, module):
    saved = cache_entry(perfq, KERNEL_ID) / "kallsyms"
    saved.write_text(f"{MOVED:x} T _text\n{MODULE:x} t earlier\t[disk]\n"
                     f"{MODULE + 0x8000:x} t last\t[disk]\n")
    data = module.record()
    assert named(perfq, data) == named(perfq, data, "--kallsyms", saved) == ({"medium"}, set())
    module.path.unlink()
    perfq.stop()
    assert named(perfq, data) == ({"earlier"}, {"unverified-binary"})


def test_without_kaslr_an_equal_address_proves_nothing(perfq, tmp_path):
    data = kernel_recording(tmp_path / "perf.data", [TEXT + 0x110], start=TEXT)
    (tmp_path / "saved").write_text(f"{TEXT:x} T _text\n{TEXT + 0x100:x} T schedule\n")
    assert named(perfq, data, "--kallsyms", "saved") == ({"schedule"}, {"unverified-binary"})
    (cache_entry(perfq, KERNEL_ID) / "kallsyms").write_text((tmp_path / "saved").read_text())
    assert named(perfq, data, "--kallsyms", "saved") == ({"schedule"}, set())


def test_the_kallsyms_that_kcore_saves_is_read(perfq, tmp_path):
    (tmp_path / "perf.data/kcore_dir").mkdir(parents=True)
    kernel_recording(tmp_path / "perf.data/data", [MOVED + 0x110, MODULE + 8], module="[fast_disk]")
    (tmp_path / "perf.data/kcore_dir/kallsyms").write_text(KALLSYMS)
    assert named(perfq, "perf.data") == ({"schedule", "disk_read"}, set())


@pytest.mark.parametrize("start, status",
                         [(0x7ffc_0000_0000, "verified"), (0xf7f0_0000, "missing")])
def test_a_32_bit_process_does_not_get_the_64_bit_vdso(perfq, tmp_path, start, status):
    recording = Recording(hostname=os.uname().nodename, os_release=os.uname().release)
    app = recording.process(100, "app")
    app.sample(app.map_range("[vdso]", start).start + 0x900)
    (vdso,) = perfq.json("info", recording.write(tmp_path / "perf.data"))["binaries"]
    assert (vdso["dso"], vdso["status"]) == ("[vdso]", status)
