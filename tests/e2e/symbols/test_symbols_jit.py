"""Names from /tmp/perf-PID.map."""
import os
import subprocess
from pathlib import Path

import pytest

from support import need, warning_codes
from support.writer import Recording

CODE = 0x7f0000001000
VERDICTS = {"missing-binary", "stale-binary", "unverified-binary"}


class Runtime:
    """A recording of a live process, which owns the pid and so the name of the map."""

    def __init__(self, pid, folder):
        self.pid, self.map = pid, Path(f"/tmp/perf-{pid}.map")
        recording = Recording(hostname=os.uname().nodename)
        recording.time = 1 << 62
        process = recording.process(pid, "runtime")
        process.map_range("//anon", CODE)
        process.sample(CODE + 1).sample(CODE + 0x101)
        self.data = recording.write(folder / "perf.data")

    def named(self, perfq):
        result = perfq.json("report", self.data, "-s", "symbol")
        return {row["symbol"] for row in result["rows"]}, warning_codes(result) & VERDICTS

    def date_recording(self, seconds_from_now):
        time = self.data.stat().st_mtime + seconds_from_now
        os.utime(self.data, (time, time))


@pytest.fixture
def runtime(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        runtime = Runtime(process.pid, tmp_path)
        runtime.map.unlink(missing_ok=True)
        yield runtime
        runtime.map.unlink(missing_ok=True)


def test_a_map_that_appears_and_grows_is_picked_up(perfq, runtime):
    assert runtime.named(perfq) == ({None}, {"missing-binary"})
    runtime.map.write_text(f"{CODE:x} 10 first f\n")
    assert runtime.named(perfq) == ({"first f", None}, set())
    with runtime.map.open("a") as more:
        more.write(f"0x{CODE + 0x100:x} 0x10 second\r\n")
    assert runtime.named(perfq) == ({"first f", "second"}, set())


def test_a_map_that_was_read_is_kept(perfq, runtime):
    runtime.map.write_text(f"{CODE:x} 200 right\n")
    assert runtime.named(perfq) == ({"right"}, set())
    runtime.map.write_text(f"{CODE:x} 200 of another process\n")
    assert runtime.named(perfq) == ({"right"}, set())
    runtime.map.unlink()
    assert runtime.named(perfq) == ({"right"}, set())


def test_the_map_of_a_later_process_with_the_same_pid_is_stale(perfq, runtime):
    runtime.date_recording(-60)
    runtime.map.write_text(f"{CODE:x} 200 of another process\n")
    assert runtime.named(perfq) == ({None}, {"stale-binary"})


def test_node_has_the_names_that_perf_gives(perfq, workshop, system_perf, tmp_path):
    script = "function hot(n) { let x = 1; while (n--) x = (x * 31 + n) | 0; return x }" \
             "for (let i = 0; i < 300; i++) hot(300000)"
    data = workshop.record(need("node"), "--perf-basic-prof", "-e", script,
                           output=tmp_path / "perf.data")
    result = perfq.json("report", data, "--match", "name", "-s", "dso,symbol")
    (table,) = system_perf.report(data, "symbol")
    ours = {row["symbol"]: row for row in result["rows"] if "hot" in (row["symbol"] or "")}
    for pid in {sample.pid for sample in system_perf.script(data)}:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    assert ours
    assert {name: row["sides"][0]["samples"] for name, row in ours.items()} == {
        name: samples for (name,), (samples, _) in table.rows.items() if "hot" in (name or "")}


def test_addresses_that_two_functions_had_are_a_stated_guess(perfq, runtime):
    runtime.map.write_text(f"{CODE:x} 10 early\n{CODE:x} 20 late\n"
                           f"{CODE + 0x100:x} 10 twice\n{CODE + 0x100:x} 10 twice\n")
    result = perfq.json("report", runtime.data)
    assert {row["symbol"] for row in result["rows"]} == {"late", "twice"}
    (warning,) = result["warnings"]
    assert warning["code"] == "reused-code" and warning["message"].startswith("50.0%")


@pytest.mark.parametrize("contested, status", [("", 1), (f"{CODE:x} 8 early\n", 3)],
                         ids=["exact", "reused"])
def test_growth_at_reused_addresses_trips_no_gate(perfq, runtime, tmp_path, contested, status):
    names = ["late", "other", *(f"steady{number}" for number in range(6))]
    runtime.map.write_text(contested + "".join(f"{CODE + 16 * number:x} 10 {name}\n"
                                               for number, name in enumerate(names)))

    def write(name, *counts):
        recording = Recording(hostname=os.uname().nodename)
        recording.time = 1 << 62
        process = recording.process(runtime.pid, "runtime")
        process.map_range("//anon", CODE)
        for number, count in enumerate([*counts, *[500] * 6]):
            process.sample(CODE + 16 * number, count=count)
        return recording.write(tmp_path / name)

    result = perfq.json("diff", *(write(f"old{run}", 500, 1500) for run in range(3)), "--vs",
                        *(write(f"new{run}", 1500, 500) for run in range(3)),
                        "--fail-above", "5", status=status)
    assert ("names are a guess" in result["verdict"]["summary"]) == bool(contested)
