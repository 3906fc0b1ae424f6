"""Folded stacks, and what all formats of `export` share."""
import itertools
import shutil
from collections import Counter

import pytest

from support import paths
from support.named_stacks import PERIOD, read_folded, write_stacks
from support.writer import Recording

STACKS = {("main", "write", "copy"): 2, ("main", "read", "copy"): 5, ("main", "read"): 1,
          ("main", "read", "read", "copy"): 3}


@pytest.fixture
def data(workshop, tmp_path):
    return write_stacks(workshop, tmp_path / "perf.data", STACKS)


def folded(perfq, *args, sides=1):
    return read_folded(perfq.run("export", *args).stdout, sides)


def test_one_line_a_stack_in_order_of_names(perfq, data):
    assert perfq.run("export", data).stdout == (
        "main;read 1\nmain;read;copy 5\nmain;read;read;copy 3\nmain;write;copy 2\n")
    assert folded(perfq, data, "--value", "period") == {
        stack: [count * PERIOD] for stack, count in STACKS.items()}


@pytest.mark.parametrize("options, expected", [
    (["--focus", "^write$"], {("main", "write", "copy"): [2]}),
    (["--ignore", "copy"], {("main", "read"): [1]}),
    (["-S", "read"], {("main", "read"): [1]}),
    (["--max-stack", "1"], {("copy",): [10], ("read",): [1]}),
    (["--comms", "other"], {}),
])
def test_filters_apply(perfq, data, options, expected):
    assert folded(perfq, data, *options) == expected


def test_pages_join_to_the_whole(perfq, data):
    pages = [perfq.call("export", sides=[{"files": [data]}], offset=offset, limit=3)
             for offset in (0, 3, 6)]
    assert [(page["count"], page.get("next_offset")) for page in pages] == [
        (4, 3), (4, None), (4, None)]
    assert "".join(page["content"] for page in pages) == perfq.json("export", data)["content"]
    error = perfq.connect().error("export", sides=[{"files": [data]}], format="html", limit=3)
    assert "one piece" in error["message"]


def test_the_client_joins_the_pages_of_a_large_export(cold_perfq, workshop, tmp_path):
    names = [letter * 2000 for letter in "ab"]
    stacks = dict.fromkeys(itertools.product(names, repeat=9), 1)
    data = write_stacks(workshop, tmp_path / "perf.data", stacks)
    expected = "".join(f"{';'.join(stack)} 1\n" for stack in stacks)
    cold_perfq.start("--max-memory", "64M")
    assert 0 < cold_perfq.call("export", sides=[{"files": [data]}])["next_offset"] < len(stacks) / 3
    printed = cold_perfq.run("export", data).stdout
    result = cold_perfq.json("export", data, "-o", "out")
    assert {printed, result["content"], (tmp_path / "out").read_text()} == {expected}
    assert "next_offset" not in result


def test_two_unfinished_exports_keep_their_own_pages(cold_perfq, workshop, tmp_path):
    stacks = dict.fromkeys(itertools.product([letter * 2000 for letter in "ab"], repeat=9), 1)
    sides = [{"files": [write_stacks(workshop, tmp_path / "perf.data", stacks)]}]
    cold_perfq.start("--max-memory", "64M")
    offsets = {value: cold_perfq.call("export", sides=sides, value=value)["next_offset"]
               for value in ("count", "period")}
    for value, weight in (("count", 1), ("period", PERIOD)):
        page = cold_perfq.call("export", sides=sides, value=value, offset=offsets[value])
        assert page["content"].startswith(f"{';'.join(list(stacks)[offsets[value]])} {weight}\n")


def test_names_cannot_break_the_format(perfq, workshop, tmp_path):
    data = write_stacks(workshop, tmp_path / "perf.data", {
        ("main", "sum<[u8; 4]>"): 1, ("main", "sum<[u8: 4]>"): 2, ("two\nlines", "stub 12"): 4})
    assert folded(perfq, data) == {("main", "sum<[u8: 4]>"): [3], ("two lines", "stub_12"): [4]}


def test_code_without_a_name_is_its_binary(perfq, tmp_path):
    recording = Recording()
    app = recording.process(1, "app")
    gone = app.map_range("/opt/libgone.so", 0x7000_0000).start
    app.sample(gone + 1, callers=[0x1234]).sample(gone + 2, callers=[0x1234])
    assert folded(perfq, recording.write(tmp_path / "perf.data")) == {
        ("[unknown]", "[libgone.so]"): [2]}


def test_two_sides_have_two_counts_and_pair_as_in_diff(perfq, workshop, tmp_path):
    old = write_stacks(workshop, tmp_path / "old.data", {("main", "a"): 3, ("main", "gone"): 1})
    new = write_stacks(workshop, tmp_path / "new.data", {("main", "b"): 5, ("main", "b", "b"): 2})
    assert folded(perfq, old, new, "--pair", "a=b", "--match", "name", sides=2) == {
        ("main", "b"): [3, 5], ("main", "b", "b"): [0, 2], ("main", "gone"): [1, 0]}


def test_runs_sum_their_samples_and_average_their_periods(perfq, data):
    again = shutil.copy(data, data.with_name("again.data"))
    sides = [data, again, "--vs", data]
    assert folded(perfq, *sides, "--value", "count", sides=2)["main", "read"] == [2, 1]
    assert folded(perfq, *sides, sides=2)["main", "read"] == [PERIOD] * 2
    assert "an old sample weighs 0.5 new ones" in perfq.run("export", *sides,
                                                            "--value", "count").stderr
    assert "weighs" not in perfq.run("export", *sides).stderr
    assert "weighs" not in perfq.run("export", data, data).stderr


@pytest.mark.parametrize("period, value, numbers", [
    (2000, "count", "21 21"), (2100, "period", "42000 42000"), (1000, "period", "42000 42000")])
def test_sides_of_different_rates_have_periods(perfq, tmp_path, period, value, numbers):
    def write(name, period):
        recording = Recording()
        app = recording.process(1, "app")
        app.sample(app.map_range("/opt/gone", 1 << 20).start, period, 42000 // period, callers=[])
        return recording.write(tmp_path / name)

    result = perfq.json("export", write("old.data", 2000), write("new.data", period))
    assert (result["value"], result["content"]) == (value, f"[gone] {numbers}\n")


@pytest.mark.parametrize("format", ["folded", "html"])
def test_a_recording_without_stacks_names_the_option(perfq, workshop, format):
    data = workshop.record(workshop.compile("workload.c"), "plain", "10")
    assert "-g" in perfq.fails("export", data, "--format", format)


def test_lines_are_those_of_the_report(perfq, workshop):
    data = workshop.record(workshop.compile("workload.c"), options=["-g"])
    stacks = folded(perfq, data, "-s", "srcline", "-d", "workload")
    exported, reported = Counter(), Counter()
    for stack, (count,) in stacks.items():
        exported[stack[-1]] += count
    for row in perfq.json("report", data, "-s", "srcline", "-d", "workload")["rows"]:
        name = f"workload.c:{row['line']}" if row["line"] else row["symbol"] or "[workload]"
        reported[name] += row["sides"][0]["samples"]
    assert exported == reported

    source = (paths.PROGRAMS / "workload.c").read_text().split("\n")

    def text(frame):
        return source[int(frame.split(":")[1]) - 1].strip() if "workload.c:" in frame else ""

    calls = {(text(stack[-3]), text(stack[-2]).split(",")[0]) for stack in stacks
             if text(stack[-1]).startswith(("x = x *", "for (long i = 0; i < steps"))}
    heavy = ("heavy();", "burn(heavy_steps")
    assert {heavy} <= calls <= {heavy, ("medium();", "burn(150000"), ("light();", "burn(50000")}


def test_files_of_one_name_stay_apart(perfq, workshop, tmp_path):
    sources = [tmp_path / side / "util.c" for side in ("left", "right")]
    for source, name in zip(sources, ("main", "other")):
        source.parent.mkdir()
        source.write_text(f"int {name}(void) {{ return 0; }}\n")
    recording = Recording()
    app = recording.process(1, "app")
    code = app.map(workshop.compile(*sources, output=tmp_path / "app"))
    app.sample(code["other"], callers=[code["main"] + 1])
    assert folded(perfq, recording.write(tmp_path / "perf.data"), "-s", "srcline") == {
        ("left/util.c:1", "right/util.c:1"): [1]}


def test_of_several_events_it_says_which_it_took(perfq, tmp_path):
    recording = Recording("cpu-clock", "page-faults")
    app = recording.process(1, "app")
    for event in recording.events:
        app.sample(0x1000, event=event)
    ask = "export", recording.write(tmp_path / "perf.data"), "-o", "out.pprof"
    assert "the event cpu-clock; --event chooses another of: page-faults" in perfq.run(*ask).stderr
    assert "--event" not in perfq.run(*ask, "--event", "page-faults").stderr
