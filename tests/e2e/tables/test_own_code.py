"""`--own-code` charges the time of libraries and of the kernel to the line that called them."""
import re

import pytest

from support import warning_codes
from support.annotated import PERIOD, TEXT, Build, costs, line_named, named
from support.workshop import run
from support.writer import USER_CONTEXT, Recording

# `store` stands in a system header. No line moves.
WITH_HEADER = TEXT.replace("sink;\n\n", 'sink;\n#line 9 "/usr/include/annotated.c"\n').replace(
    "}\n\nKEEP static void leaf", '}\n#line 14 "annotated.c"\nKEEP static void leaf')
LIBRARY, KERNEL = 0x7f0000000000, 0xffffffff81000000


@pytest.fixture
def build(workshop, tmp_path):
    return Build(workshop, tmp_path, WITH_HEADER)


@pytest.fixture
def recording(build):
    recording = Recording()
    task = recording.process(10, "app")
    code = task.map(build.binary)
    task.map_range("/usr/lib/libabsent.so", LIBRARY)

    def calls(*names):
        return [code.at(build.instruction(name)[2]) for name in names]

    def at(name):
        return code.at(build.instruction(name)[0])

    task.sample(LIBRARY, PERIOD, 50, callers=calls("middle-calls", "main-middle"))
    task.sample(KERNEL, PERIOD, 20, kernel=True,
                callers=[USER_CONTEXT, LIBRARY + 8, *calls("other-calls", "main-other")])
    task.sample(at("store"), PERIOD, 10, callers=calls("middle-calls", "main-middle"))
    # The library calls back into the program.
    task.sample(at("descend-own"), PERIOD, 15, callers=[LIBRARY + 8, *calls("main-descend")])
    task.sample(LIBRARY, PERIOD, 5, callers=[])
    return recording.write(build.folder / "perf.data")


def samples(perfq, key, *arguments):
    return {row.get(key): row["sides"][0]["samples"]
            for row in perfq.json("report", *arguments, "--own-code")["rows"]}


def test_cost_goes_to_the_innermost_own_line(perfq, recording):
    assert samples(perfq, "line", recording, "-s", "srcline") == {
        **named({"middle-calls": 50, "other-calls": 20, "inlines": 10, "descend-own": 15}), None: 5}
    assert samples(perfq, "symbol", recording) == {
        "middle": 50, "other": 20, "leaf": 10, "descend": 15, None: 5}
    lines = perfq.json("annotate", recording, "-s", "middle", "--own-code")["lines"]
    assert costs(lines) == {line_named("middle-calls"): (50, 60)}


def test_filters_of_rows_see_the_charged_function(perfq, recording):
    assert samples(perfq, "symbol", recording, "--context", "main") == {"middle": 50, "other": 20}
    (row,) = perfq.json("report", recording, "--own-code", "-S", "other", "--percentage",
                        "relative")["rows"]
    assert row["sides"][0]["share"] == 100


def test_focus_sees_the_whole_stack(perfq, recording):
    assert samples(perfq, "symbol", recording, "--focus", "^store$") == {"leaf": 10}


def test_it_needs_stacks_and_code_of_ones_own(perfq, build, tmp_path):
    assert "perf record -g" in perfq.fails("report", build.record(with_stacks=False), "--own-code")
    recording = Recording()
    task = recording.process(10, "app")
    task.map_range("/usr/lib/libabsent.so", LIBRARY)
    task.sample(LIBRARY, PERIOD, 5, callers=[LIBRARY + 8])
    result = perfq.json("report", recording.write(tmp_path / "system.data"), "--own-code")
    assert "no-own-code" in warning_codes(result)


def test_a_stub_counts_as_the_library_that_it_leads_to(perfq, workshop, tmp_path):
    (tmp_path / "stub.c").write_text("int rand(void);\nint main(void) { return rand() + 1; }\n")
    binary = workshop.compile(tmp_path / "stub.c", flags=["-fplt"], output=tmp_path / "stub")
    listing = run("objdump", "-d", binary)
    stub = re.search(r"^(\w+) <rand@plt>:", listing, re.M)[1]
    after_call = re.search(r"\t.*<rand@plt>\n +(\w+):", listing)[1]
    recording = Recording()
    task = recording.process(10, "app")
    code = task.map(binary)
    task.sample(code.at(int(stub, 16)), PERIOD, 7, callers=[code.at(int(after_call, 16))])
    data = recording.write(tmp_path / "stub.data")
    assert perfq.json("report", data)["rows"][0]["symbol"] == "rand@plt"
    assert samples(perfq, "line", data, "-s", "srcline") == {2: 7}
