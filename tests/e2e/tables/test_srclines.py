"""Lines and inline chains agree with llvm-symbolizer."""
import json
import os
from collections import Counter

import pytest

from support import need
from support.elf import Elf
from support.workshop import run

C_PROGRAM = ["naming/main.c", "naming/left/util.c", "naming/right/util.c"]


def llvm_chains(perf, recording, app):
    """For each sample in `app`, its (file, line) at each level of inlining, innermost first."""
    code = Elf(app).code
    addresses = [hex(offset - code.offset + code.address)
                 for offset in perf.file_offsets(recording, app.name)]
    output = run(need("llvm-symbolizer"), "--obj", app, "--output-style=JSON",
                 input="\n".join(addresses) + "\n")
    return [[(os.path.normpath(level["FileName"]), level["Line"])
             for level in json.loads(line)["Symbol"]] for line in output.splitlines()]


def samples_by_line(perfq, recording, app, *options):
    result = perfq.json("report", recording, "-s", "srcline", "--inline", "-d", app.name, *options)
    return [((row["file"], row["line"]), row["sides"][0]) for row in result["rows"] if row["line"]]


def assert_lines_as_llvm(perfq, perf, recording, app):
    chains = llvm_chains(perf, recording, app)
    expected = Counter(chain[0] for chain in chains if chain[0][1])
    found = Counter()
    for line, cell in samples_by_line(perfq, recording, app):
        found[line] += cell["samples"]
    assert found == expected and expected.total() > 100
    return chains


@pytest.mark.parametrize("sources, cc, arguments", [
    (C_PROGRAM, "gcc", []),
    (C_PROGRAM, "gcc", ["fork"]),
    (C_PROGRAM, "clang", []),
    (["naming/shapes.cpp"], "g++", []),
    (["naming/generics.rs"], "rustc", []),
], ids=["c", "forked", "clang", "c++", "rust"])
def test_lines_and_chains(perfq, system_perf, workshop, sources, cc, arguments):
    app = workshop.compile(*sources, cc=cc)
    recording = workshop.record(app, *arguments, options=["--call-graph", "fp,1"])
    chains = assert_lines_as_llvm(perfq, system_perf, recording, app)
    assert any(len(chain) > 1 for chain in chains)

    # Each stack is one address, so a line's inclusive cost comes from inline chains alone.
    expected = Counter(line for chain in chains for line in set(chain) if line[1])
    found = {}
    for line, cell in samples_by_line(perfq, recording, app, "--children"):
        found.setdefault(line, []).append(cell["children_samples"])
    assert found.keys() == expected.keys()
    for line, counts in found.items():  # several functions can share a line
        assert max(counts) <= expected[line] <= sum(counts), line


def test_gcc_and_clang_with_lld(perfq, system_perf, cases):
    case = cases("clang-lld")
    for side, recording in zip(["old", "new"], case):
        assert_lines_as_llvm(perfq, system_perf, recording, case.root / side / "app")
