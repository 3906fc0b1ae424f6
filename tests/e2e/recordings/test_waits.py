"""The events that are derived from switch records, and those of `perf record --off-cpu`."""
import struct

import pytest

from support.waiting import MS, Run
from support.writer import USER_CONTEXT, Event, Recording

MADE_UP_TIME = 0xffff_ffff_0000_0000


@pytest.fixture
def app(workshop):
    return workshop.compile("workload.c")


def times(perfq, path, event="wait-time", *options, key="symbol"):
    result = perfq.json("report", path, "-e", event, "-s", key, *options)
    assert result["sides"][0]["unit"] == "ns"
    return {row[key]: pytest.approx(row["sides"][0]["period"] / MS, abs=0.01)
            for row in result["rows"]}


def codes(result):
    return [warning["code"] for warning in result["warnings"]]


@pytest.mark.parametrize("cpu_wide", [False, True])
def test_blocked_and_preempted_time_go_to_the_code_that_entered_the_kernel(
        perfq, app, tmp_path, cpu_wide):
    run = Run(app, cpu_wide=cpu_wide)
    run.compute(run.main, 0, 10, "heavy")
    run.wait(run.main, 10, 40, "light")
    run.wait(run.main, 50, 57, "heavy", preempted=True)
    run.wait(run.main, 60, 5060, "medium")
    path = run.write(tmp_path / "perf.data", end=5060)
    assert times(perfq, path) == {"light": 30, "medium": 5000}
    assert times(perfq, path, "preempted-time") == {"heavy": 7}
    assert times(perfq, path, "wait-time", "--time", "0%-1%") == {"light": 30}
    assert perfq.json("info", path)["duration"] == pytest.approx(5.06)
    folded = perfq.run("export", "--format", "folded", "-e", "wait-time", path).stdout
    assert "main;medium " in folded


def test_without_stacks_the_time_is_known_and_the_place_is_not(perfq, app, tmp_path):
    run = Run(app, stacks=False)
    run.compute(run.main, 0, 10, "heavy")
    run.wait(run.main, 10, 40)
    path = run.write(tmp_path / "perf.data", end=50)
    assert times(perfq, path, key="comm") == {"app": 30}
    assert "no-wait-stacks" in codes(perfq.json("report", path, "-e", "wait-time"))


def test_a_wait_does_not_borrow_the_stack_of_the_one_before(perfq, app, tmp_path):
    run = Run(app)
    run.wait(run.main, 10, 40, "light")
    run.stacks = False
    run.wait(run.main, 50, 55)
    found = times(perfq, run.write(tmp_path / "perf.data", end=60))
    assert found.pop("light") == 30 and list(found.values()) == [5]


def test_a_wait_whose_end_was_lost_is_left_out(perfq, app, tmp_path):
    run = Run(app)
    run.wait(run.main, 10, None, "light")
    run.wait(run.main, 50, 55, "medium")
    assert times(perfq, run.write(tmp_path / "perf.data", end=60)) == {"medium": 5}


def test_idle_threads_do_not_swamp_the_waits(perfq, app, tmp_path):
    run = Run(app)
    for tid in range(101, 109):
        run.wait(run.thread(tid, "pool"), 1, None, "work")
    ticker = run.thread(110, "ticker")
    for ms in range(0, 690, 10):
        run.wait(ticker, ms + 0.01, ms + 10, "medium")
    ticker.exit(time=run.at(690))
    run.wait(run.main, 105, 605, "light")
    path = run.write(tmp_path / "perf.data", end=700)
    assert times(perfq, path) == {"light": 500}
    assert times(perfq, path, "idle-time", key="comm").keys() == {"pool", "ticker"}


@pytest.mark.parametrize("exit_time", [399.9, 400.05])
def test_a_wait_for_a_lock_counts_and_a_wait_for_the_workers_does_not(
        perfq, app, tmp_path, exit_time):
    run = Run(app)
    holder, waiter = run.thread(101, "holder", 200), run.thread(102, "waiter", 200)
    run.wait(run.main, 200, 400, "work")
    run.wait(waiter, 210, 300, "light")
    holder.exit(time=run.at(exit_time))
    waiter.exit(time=run.at(exit_time))
    found = times(perfq, run.write(tmp_path / "perf.data", end=500))
    assert found.pop("light") == 90
    assert sum(time.expected for time in found.values()) < 0.2


def test_a_thread_that_does_little_counts_while_all_wait_for_it(perfq, app, tmp_path):
    run = Run(app)
    writer = run.thread(101, "writer")
    run.wait(writer, 0.1, 100, "work")
    run.wait(run.main, 101, 2000.05, "heavy")
    run.wait(writer, 101, 1000, "light")
    run.wait(writer, 1001, 2000, "light")
    run.wait(writer, 2000.1, None, "work")
    assert times(perfq, run.write(tmp_path / "perf.data", end=2100)) == {"light": 1898}


def off_cpu_recording(app, in_raw_field, *waits):
    """Each wait is (function, milliseconds, time)."""
    recording = Recording("cpu-clock", Event("offcpu-time"))
    task = recording.process(100, "app")
    code = task.map(app)
    for second in 1, 2, 3, 11:
        task.sample(code["heavy"], time=second * 10**9 + MS)
    for function, length, time in waits:
        chain = [USER_CONTEXT % 2**64, code[function], code["main"] + 1]
        if in_raw_field:
            raw = struct.pack("=IIQQ3QQ", 100, 100, length * MS, 3, *chain, 0)
            recording.task(0).sample(0, period=1, kernel=True, raw=raw, event=1, time=time)
        else:
            task.sample(code[function], period=length * MS, chain=chain, event=1, time=time)
    return recording


@pytest.mark.parametrize("in_raw_field", [False, True])
def test_sums_of_off_cpu_time_have_no_place_in_time(perfq, app, tmp_path, in_raw_field):
    path = off_cpu_recording(app, in_raw_field, ("light", 300, MADE_UP_TIME),
                             ("medium", 20, MADE_UP_TIME + 1)).write(tmp_path / "perf.data")
    assert perfq.json("info", path)["duration"] == pytest.approx(10)
    assert perfq.json("report", path, "--time", "0%-50%")["sides"][0]["samples"] == 3
    assert times(perfq, path, "offcpu-time") == {"light": 300, "medium": 20}
    refused = perfq.run("report", path, "-e", "offcpu-time", "--time", "0%-50%", status=2)
    assert "sums over the whole recording" in refused.stderr


def test_a_long_off_cpu_wait_has_its_own_time_and_stack(perfq, app, tmp_path):
    path = off_cpu_recording(app, True, ("light", 5000, 9 * 10**9),
                             ("medium", 20, MADE_UP_TIME)).write(tmp_path / "perf.data")
    assert times(perfq, path, "offcpu-time", "--children") == {
        "light": 5000, "medium": 20, "main": 0}
    assert times(perfq, path, "offcpu-time", key="comm") == {"app": 5020}
    assert times(perfq, path, "offcpu-time", "--time", "5,") == {"light": 5000}
    assert "untimed-samples" in codes(perfq.json("report", path, "-e", "offcpu-time",
                                                 "--time", "5,"))
