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


def kernel_recording(path, addresses, build_id=KERNEL_ID, module=None, module_id=None):
    recording = Recording()
    recording.kernel.map_range("[kernel.kallsyms]_text", MOVED, 1 << 24, MOVED, mmap2=False,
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


@pytest.mark.parametrize("packer, suffix", [(None, ""), ("xz", ".xz"), ("gzip", ".gz")])
def test_a_module_is_named_from_its_file(perfq, workshop, tmp_path, packer, suffix):
    module = workshop.compile("workload.c", flags=["-r", "-nostdlib", "-Wl,--build-id"],
                              output=tmp_path / "disk.ko")
    listing = run(need("readelf"), "-W", "--notes", "--syms", module).split("\n")
    (start,) = [int(line.split()[1], 16) for line in listing if line.endswith(" medium")]
    (build_id,) = [bytes.fromhex(line.split()[-1]) for line in listing if "Build ID" in line]
    if packer:
        run(need(packer), module)
    data = kernel_recording(tmp_path / "perf.data", [MODULE + start], module=f"{module}{suffix}",
                            module_id=build_id)
    assert named(perfq, data) == ({"medium"}, set())
