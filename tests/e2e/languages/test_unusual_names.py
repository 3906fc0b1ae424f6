"""Names that would be wrong, or would not pair: stripped Go, OCaml, and copied libraries."""
import os
import shutil

import pytest

from support import need, warning_codes
from support.elf import Elf
from support.workshop import run
from support.writer import Recording

CGO = """\
package main

// static int one(void) { return 1; }
import "C"

//go:noinline
func hot() int { return int(C.one()) }

func main() { println(hot()) }
"""
# In the header of Go's table, after its magic, its sizes and two counts.
START_OF_CODE = 24


def go_table_offset(program):
    (line,) = [line for line in run("readelf", "-SW", program).splitlines() if "gopclntab" in line]
    return int(line.split("PROGBITS")[1].split()[1], 16)


@pytest.fixture(scope="module")
def cgo_program(workshop):
    def make(folder):
        (folder / "main.go").write_text(CGO)
        run(need("go"), "build", "-ldflags=-linkmode=external", "-o", "app", "main.go", cwd=folder,
            env={**os.environ, "CGO_ENABLED": "1", "GOCACHE": str(workshop.folder / "go-cache")})

    return workshop.once("cgo program", make) / "app"


@pytest.mark.parametrize("has_bounds", [True, False])
def test_a_go_table_without_its_start_is_confirmed_or_not_used(perfq, cgo_program, tmp_path,
                                                               has_bounds):
    stripped = tmp_path / "stripped"
    run("strip", "-o", stripped, cgo_program)
    image, at = bytearray(stripped.read_bytes()), go_table_offset(stripped) + START_OF_CODE
    start = Elf(cgo_program).symbols["runtime.text"][0].to_bytes(8, "little")
    image[at:at + 8] = bytes(8)  # as Go 1.26 leaves it
    if not has_bounds:
        image = image.replace(start, bytes(8))
    stripped.write_bytes(image)
    recording = Recording()
    process, status = recording.process(100, "app"), stripped.stat()
    code = process.map(cgo_program, name=stripped, inode=status.st_ino, device=status.st_dev)
    process.sample(code["main.hot"] + 1)
    result = perfq.json("report", recording.write(tmp_path / "perf.data"))
    assert [row["symbol"] for row in result["rows"]] == ["main.hot" if has_bounds else None]
    assert ("missing-symbols" in warning_codes(result)) != has_bounds


def program_of(folder, symbols, *flags):
    folder.mkdir()
    (folder / "app.c").write_text("".join(
        f'int f{k}(int x) __asm__("{symbol}");\nint f{k}(int x) {{ return x * {k + 3}; }}\n'
        for k, symbol in enumerate(symbols)) + "int main(void) { return 0; }\n")
    run(need("cc"), "-Wl,--build-id", *flags, "app.c", "-o", "app", cwd=folder)
    return folder / "app"


def record(path, program, counts, name=None):
    recording = Recording()
    process = recording.process(100, "app")
    code = process.map(program, name=name, build_id_in="mmap2")
    for symbol, count in counts.items():
        process.sample(code[symbol], count=count)
    return recording.write(path)


def samples(result):
    return {row["symbol"]: [cell["samples"] for cell in row["sides"]] for row in result["rows"]}


def test_ocaml_functions_pair_without_their_numbers(perfq, tmp_path):
    sides = {"old": {"camlApp__scan_148": 5, "camlStdlib__List__$40_90": 7},
             "new": {"camlApp.scan_152": 6, "camlStdlib__List.$40_94": 8}}
    old, new = (record(tmp_path / f"{side}.data", program_of(tmp_path / side, counts), counts)
                for side, counts in sides.items())
    assert samples(perfq.json("diff", old, new)) == {"App.scan": [5, 6], "Stdlib.List.@": [7, 8]}
    assert samples(perfq.json("report", old, "--match", "name")) == {
        "App.scan_148": [5], "Stdlib.List.@_90": [7]}


@pytest.mark.parametrize("has_original", [True, False])
def test_copies_of_a_library_under_random_names_pair(perfq, tmp_path, has_original):
    library = program_of(tmp_path / "build", ["work"], "-shared", "-fPIC")
    if has_original:
        shutil.copy(library, tmp_path / "libcore.so")
    runs = [record(tmp_path / f"{name}.data", library, {"work": count}, tmp_path / f"core-{name}")
            for name, count in (("aQx", 1), ("Zw7", 2), ("pLm", 4), ("k0E", 8))]
    assert samples(perfq.json("diff", *runs[:2], "--vs", *runs[2:])) == {
        "work" if has_original else None: [3, 12]}
