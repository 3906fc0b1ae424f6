"""The harness itself: a check that cannot fail, or a writer that is wrong, would prove nothing."""
import copy
import os
import subprocess
import sys

import pytest

from support import TIMEOUT, paths, schema
from support.writer import Branch, Event, ReadFormat, Recording

CELL = {"present": True, "samples": 1, "period": 1, "share": 100}
RESULT = {"warnings": [], "sides": [], "other_events": [], "snapshot": "", "sort": ["symbol"],
          "count": 1, "rows": [{"symbol": "main", "match": None, "sides": [CELL]}]}


@pytest.mark.parametrize("spoil", [
    lambda result: result.pop("warnings"),
    lambda result: result.update(surprise=1),
    lambda result: result["rows"][0].update(symbol=7),
    lambda result: result["rows"][0].update(match="guess"),
    lambda result: result["rows"][0]["sides"][0].pop("share"),
    lambda result: result["rows"][0]["sides"][0].update(samples=1.5),
    lambda result: result["rows"][0]["sides"][0].update(surprise=1),
])
def test_the_schema_check_rejects_a_bad_result(spoil):
    result = schema.validate("report", copy.deepcopy(RESULT))
    spoil(result)
    with pytest.raises(AssertionError, match="breaks its schema"):
        schema.validate("report", result)


@pytest.mark.parametrize("form", [
    {}, {"big_endian": True}, {"attr_size": 80}, {"pipe": True}, {"compress": 81},
    {"folder": True},
], ids=str)
def test_perf_reads_what_the_writer_writes(form, workshop, system_perf, tmp_path):
    recording = Recording("cycles", "instructions")
    app = recording.process(100, "app")
    code = app.map(workshop.compile("workload.c"))
    recording.part = 1
    app.sample(code["heavy"], period=30, count=20, callers=[code["work"] + 9])
    app.thread(101, "worker").sample(code["light"], period=7, event=1, cpu=2)
    path = recording.write(tmp_path / "perf.data", **form)

    assert [(table.event, table.rows) for table in system_perf.report(path, "comm,symbol")] == [
        ("cycles", {("app", "heavy"): (20, 600)}), ("instructions", {("worker", "light"): (1, 7)})]
    assert [frame.symbol for frame in system_perf.script(path)[0].frames] == ["heavy", "work"]


@pytest.mark.parametrize("big_endian", [False, True])
def test_perf_reads_the_writers_branches(big_endian, system_perf, tmp_path):
    recording = Recording("cycles")
    recording.process(100, "app").sample(0x30, branches=[Branch(0x10, 0x20, 300, True)])
    path = recording.write(tmp_path / "perf.data", big_endian=big_endian)
    assert "0x10/0x20/M/-/-/300" in system_perf.run("script", "-i", path, "-F", "brstack").stdout


def test_perf_reads_the_writers_group(system_perf, tmp_path):
    layout = ReadFormat.GROUP | ReadFormat.ID | ReadFormat.LOST | ReadFormat.TIME_ENABLED
    recording = Recording(Event("cycles", read_format=layout),
                          Event("instructions", read_format=layout))
    recording.process(100, "app").sample(1, read=[10, 3]).sample(1, read=[25, 7])
    tables = system_perf.report(recording.write(tmp_path / "perf.data"), "comm")
    assert [table.rows for table in tables] == [{("app",): (2, 25)}, {("app",): (2, 7)}]


def test_in_ci_only_expected_skips_pass(tmp_path):
    (tmp_path / "test_tool.py").write_text("""
import pytest
def test_tool(): pytest.skip("needs clang")
def test_rights(): pytest.skip("perf cannot record here: paranoid")
""")
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('absent')\n")
    for strict, summary in ("", "3 skipped"), ("1", "1 failed, 1 skipped, 1 error"):
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-p", "support.skips",
             "--continue-on-collection-errors"],
            cwd=tmp_path, capture_output=True, text=True, timeout=TIMEOUT,
            env={**os.environ, "PERFQ_STRICT": strict, "PYTHONPATH": paths.SOURCE / "tests/e2e"})
        assert f"= {summary} in " in done.stdout
