"""Writes the seeds of the fuzzers in tests/data/fuzz again. Needs clang and lld."""
import gzip
import importlib
import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data/fuzz"
sys.path.insert(0, str(ROOT / "tests/e2e"))
writer: Any = importlib.import_module("support.writer")
Elf: Any = importlib.import_module("support.elf").Elf
Runtime: Any = importlib.import_module("support.jitdump").Runtime
foreign: Any = importlib.import_module("support.foreign")
STACK = 0x7f_ffff_f000
KERNEL = 0xffff_ffff_8100_0000


def start(side: str, *events: Any) -> tuple[Any, Any, Any]:
    recording = writer.Recording(*events)
    app = recording.process(100, "wordcount")
    code = app.map(ROOT / f"examples/{side}/wordcount", name=f"/{side}/wordcount",
                   device=0, inode=0)
    return recording, app, code


def calls(side: str) -> Any:
    recording, app, code = start(side)
    outer = [code["_start"] + 20]
    app.sample(code["find_entry"] + 24, callers=[code["count_words"] + 40, *outer],
               count=4 if side == "new" else 2)
    recording.finish_round()
    app.thread(101, "worker").sample(code["make_text"] + 30, callers=outer, cpu=1)
    app.fork(200).sample(code["count_words"], callers=outer).exit()
    return recording


def branches(side: str) -> Any:
    recording, app, code = start(side, "cycles")
    find, count = code["find_entry"], code["count_words"]
    for cycles in 3, 9, 20:
        app.sample(find + 24, branches=[
            writer.Branch(find + 36, find + 24, cycles), writer.Branch(find + 36, find + 24, 2),
            writer.Branch(count + 35, find, 5), writer.Branch(count + 50, count + 32, 1)])
    return recording


def stacks() -> Any:
    recording, app, code = start("new")
    stack = struct.pack("<6Q", STACK + 16, code["count_words"] + 40, 0, code["_start"] + 20, 0, 0)
    for ip in code["find_entry"] + 24, code["find_entry"]:
        app.sample(ip, chain=[], registers={6: STACK, 7: STACK, 8: ip}, stack=stack)
    return recording


def system() -> Any:
    recording, app, code = start("new", "cycles", "instructions")
    recording.kernel.map_range("[kernel.kallsyms]_text", KERNEL, 1 << 20, KERNEL)
    recording.kernel.map_range("/lib/modules/ext4.ko", KERNEL + (1 << 24))
    recording.kernel.name_kernel_code("bpf_prog_1", KERNEL + (1 << 25), 64)
    for number, name in enumerate(["//anon", "[vdso]", "/gone.so (deleted)"], 1):
        place = app.map_range(name, number << 32, mmap2=number > 1).start
        app.sample(place + 8, callers=[code["_start"] + 20], event=number % 2)
    app.sample(KERNEL + 64, kernel=True, callers=[KERNEL + (1 << 24) + 9], cookie=7)
    app.deferred_callers(7, [code["make_text"] + 30])
    app.lose_records(3)
    app.lose_samples(2)
    app.exec("other", time=5).sample(code["make_text"], callers=[])
    return recording


def group() -> Any:
    layout = sum(writer.ReadFormat)
    recording, app, code = start("new", *(
        writer.Event(name, sum(writer.Field) & ~writer.Field.WEIGHT_STRUCT, read_format=layout)
        for name in ("cycles", "instructions")))
    for value in 10, 30:
        app.sample(code["make_text"], read=[value, 2 * value], raw=b"raw")
    return recording


def write_recordings(folder: Path) -> None:
    for side in "old", "new":
        calls(side).write(folder / f"calls-{side}.data")
        branches(side).write(folder / f"branches-{side}.data")
    forms: dict[str, dict[str, int]] = {
        "pipe": {"pipe": True}, "zstd": {"compress": 81}, "killed": {"killed": True},
        "zstd-pipe": {"compress": 83, "pipe": True},
        "swapped": {"big_endian": True, "attr_size": 96}}
    for name, form in forms.items():
        calls("new").write(folder / f"{name}.data", **form)
    for make in stacks, system, group:
        make().write(folder / f"{make.__name__}.data")


def with_snapshot(binary: Path, arm64: bool, stride: int) -> bytes:
    """The `struct head` of unwinder.c, and the binary."""
    code = Elf(binary).code.address
    words = [code + i * 5 * stride % (24 * stride) if i % 2 else STACK + 8 * i + 16
             for i in range(64)]
    registers = [STACK + 32] * 64
    for number, value in ({30: code + 8, 31: STACK, 32: code} if arm64 else
                          {7: STACK, 8: code}).items():
        registers[number] = value
    return (struct.pack("<65Q4H64Q", 2**33 - 1, *registers, 512, stride, 0, 0, *words)
            + binary.read_bytes())


def write_snapshots(folder: Path, scratch: Path) -> None:
    for name, target in ("x86_64", "x86_64"), ("arm64", "aarch64"):
        for section in "eh_frame", "debug_frame":
            source = (ROOT / f"tests/programs/frames_{name}.s").read_text()
            (scratch / "a.s").write_text(f".cfi_sections .{section}\n{source}")
            subprocess.run(["clang", f"--target={target}-linux-gnu", "-nostdlib", "-static",
                            "-fuse-ld=lld", "a.s", "-o", "app"], cwd=scratch, check=True)
            (folder / f"{name}-{section}").write_bytes(
                with_snapshot(scratch / "app", name == "arm64", 4 if name == "arm64" else 3))
    for version in "4", "5":
        subprocess.run(["clang", "-O2", f"-gdwarf-{version}", "-ffreestanding", "-nostdlib",
                        "-shared", "-fPIC", "-fuse-ld=lld", f"-ffile-prefix-map={ROOT}=",
                        "examples/new/wordcount.c", "-o", scratch / "app"], cwd=ROOT, check=True)
        (folder / f"dwarf-{version}").write_bytes(with_snapshot(scratch / "app", False, 24))


def write_symbol_lists(folder: Path, scratch: Path) -> None:
    script = "file:///srv/my%20shop/lib/index.js"
    for name, v8, order in (("jitdump", False, ">"), ("jitdump-v8", True, "<")):
        runtime = Runtime(scratch, v8=v8, order=order)
        first = runtime.load(f"JS:^hot {script}:2:1", lines=[(0, 2, script), (9, 3, script)])
        runtime.load(f"JS:*hot {script}:2:1", lines=[(0, 3, script), (70, 8, "/other.js")])
        runtime.load("void A$$Lambda$1/0x00007f87e4000a08.run()", first)
        runtime.load("main.run.func1.2")
        runtime.move(0, first, first + 0x1000)
        (folder / name).write_bytes(runtime.bytes)
    # The header, one name, and the directory with that function's record.
    (folder / "go-table").write_bytes(
        struct.pack("<I4B8Q", 0xfffffff1, 0, 0, 1, 8, 1, 0, 0x401000, 72, 0, 0, 0, 80)
        + b"main.f\0\0" + struct.pack("<5I", 0, 12, 32, 0, 0))


def write_foreign_profiles(folder: Path) -> None:
    cpu = foreign.Pprof(seconds=30)
    cpu.sample(["main a.go 3", ["_Z1fi b.cc 5", "g a.go 9"]], 30, route="/a", tid=7).sample([], 1)
    heap = foreign.Pprof([("inuse_objects", "count"), ("inuse_space", "bytes")], packed=False,
                         period=(("space", "bytes"), 4096), id_step=7).add(["f", "g"], 9, 900)
    folded = ('process 4:"py";thread (0x7F): main;f (a.py:3);g (a.py) 5\r\n# note\n'
              "[pool tid=3];A$$Lambda$1/0x00007f87e4000a08.run_[j];fault_[k] 2.0\n")
    folder.mkdir(exist_ok=True)
    for name, contents in {"cpu.pprof": cpu.bytes(), "heap.pprof": heap.bytes(),
                           "gzip.pprof": gzip.compress(cpu.bytes(), mtime=0),
                           "stacks.folded": folded.encode(), "wide.folded": folded.encode("utf-16"),
                           "native.gperftools": foreign.gperftools(
                               "<I", {(0x1010, 0x1020): 3},
                               "1000-2000 r-xp 1000 0:0 0 /new/wordcount"),
                           "node.cpuprofile": foreign.cpuprofile().encode()}.items():
        (folder / name).write_bytes(contents)


def write_requests(folder: Path) -> None:
    def pair(prefix: str, **more: Any) -> dict[str, Any]:
        return {"sides": [{"files": [f"/{prefix}-{side}.data"]} for side in ("old", "new")], **more}

    requests = {
        "hello": {}, "status": {}, "cancel": {"id": "a\u00e9"}, "unload": {"files": ["/pipe.data"]},
        "load": {"files": ["/zstd.data"], "progress": True, "symfs": "/", "kallsyms": "/k"},
        "info": {"files": ["/group.data"]},
        "report": {"sides": [{"files": ["/system.data"], "event": "cycles", "cpu": "0-1,3",
                              "pid": [100], "time": "10%-90%", "comms": ["wordcount"]}],
                   "sort": ["dso", "srcline"], "children": True, "offset": 1, "limit": 5},
        "diff": pair("calls", compute="wdiff:1,2", focus="find_.*|make", time="1.0,2.5",
                     fail_above=1.5, symbols=["find_entry"], percentage="relative"),
        "match": pair("calls", pairs=["make_text=count_words"], ignore="^x", max_stack=2),
        "callchains": pair("calls", threshold=0.5, depth=3, symbol="find_entry", fit=9),
        "annotate": pair("calls", symbol="find_entry", context="count_words", around=2),
        "lines": pair("calls", source="/new/wordcount.c", text="int x;\n", callers=2,
                      before="/old", after="/new", source_map=["/a=/b"], cwd="/"),
        "streams": pair("branches", top=3), "blocks": pair("branches", cycles_hist=True),
        "export": pair("calls", format="html", inline=True)}
    for method, params in requests.items():
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        (folder / method).write_text(json.dumps(request, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    write_recordings(DATA / "reader")
    write_foreign_profiles(DATA / "importer")
    write_requests(DATA / "request")
    with tempfile.TemporaryDirectory() as temporary:
        write_snapshots(DATA / "unwinder", Path(temporary))
        write_symbol_lists(DATA / "maps", Path(temporary))
