"""pprof profiles, as `go tool pprof` reads them."""
import gzip
import os
import re

import pytest

from support import need, paths
from support.named_stacks import PERIOD, write_stacks
from support.workshop import run
from support.writer import Recording


@pytest.fixture
def export(perfq, tmp_path):
    def to_file(*args, name="out.pprof"):
        perfq.run("export", *args, "-o", tmp_path / name)
        return tmp_path / name
    return to_file


def pprof(*args):
    return run(need("go"), "tool", "pprof", *args, env={**os.environ, "GOTOOLCHAIN": "local"})


def top(*args):
    """{name: (own samples, samples with callees)}, and the total."""
    text = pprof("-top", "-sample_index=samples", "-nodefraction=0", *args)
    rows = re.findall(r"^ *(-?\d+) +\S+% +\S+% +(-?\d+) +\S+%  (.*)$", text, re.M)
    total = int(re.search(r"of (\d+) total", text)[1])
    return {name: (int(own), int(inclusive)) for own, inclusive, name in rows}, total


def test_types_mappings_lines_and_inline_frames(perfq, workshop, export):
    program = workshop.compile("workload.c")
    data = workshop.record(program, options=["-g"])
    profile = export(data)
    raw = pprof("-raw", profile)
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program))[1]
    assert "PeriodType: cpu nanoseconds\nPeriod: 250000\n" in raw
    assert "samples/count cpu/nanoseconds[dflt]" in raw
    # The program is listed first. Its id depends on where the first sample fell.
    assert re.search(rf"Mappings\n\d+: \S+ {program} {build_id} \[FN\]\[FL\]\[LN\]\[IN\]", raw)

    source = paths.PROGRAMS / "workload.c"
    lines = [line.strip() for line in source.read_text().split("\n")]
    step = lines.index("x = x * factor + (x >> 7);") + 1
    call = lines.index("burn(heavy_steps, 0x9e3779b97f4a7c15);") + 1
    assert re.search(rf"burn {source}:{step}\b.*\n +heavy {source}:{call}\b", raw)

    report = perfq.json("report", data, "-s", "symbol")
    rows, total = top("-noinlines", profile)
    assert total == report["sides"][0]["samples"]
    for row in report["rows"][:3]:
        assert rows[row["symbol"]][0] == row["sides"][0]["samples"]


def test_two_sides_read_as_a_diff_base_does(workshop, export, tmp_path):
    old = write_stacks(workshop, tmp_path / "old.data", {("main", "a"): 8, ("main", "b"): 2})
    new = write_stacks(workshop, tmp_path / "new.data", {("main", "a"): 3, ("main", "b"): 20})
    both = export(old, new)
    assert top(both) == ({"a": (-5, -5), "b": (18, 18), "main": (0, 13)}, 10)
    assert top(both) == top("-diff_base", export(old, name="a.pprof"), export(new, name="b.pprof"))
    assert re.search(rf"-8 +-{8 * PERIOD}:.*\n.*pprof::base:\[true\]", pprof("-raw", both))


def test_filters_apply_and_names_stay_whole(workshop, export, tmp_path):
    data = write_stacks(workshop, tmp_path / "perf.data", {
        ("main", "ns::sum<int>"): 1, ("main", "ns::sum<long>"): 2, ("main", "other"): 4})
    assert top(export(data, "--focus", "sum")) == (
        {"main": (0, 3), "ns::sum<int>": (1, 1), "ns::sum<long>": (2, 2)}, 3)


def test_a_recording_without_stacks_is_taken(perfq, workshop, export):
    data = workshop.record(workshop.compile("workload.c"), "plain", "10")
    rows, total = top("-noinlines", export(data))
    assert total == perfq.json("info", data)["samples"] == sum(cum for _, cum in rows.values())
    assert rows["heavy"][0] > 0


def test_warnings_travel_with_it_and_strings_are_utf8(export, tmp_path):
    recording = Recording()
    app = recording.process(1, "app")
    app.sample(app.map_range(os.fsdecode(b"/opt/lib\xff.so"), 0x7000_0000).start)
    profile = export(recording.write(tmp_path / "perf.data"))
    assert b"lib\xff" not in gzip.decompress(profile.read_bytes())
    assert top(profile) == ({"[lib\ufffd.so]": (1, 1)}, 1)
    assert "[missing-binary]" in pprof("-comments", profile)
