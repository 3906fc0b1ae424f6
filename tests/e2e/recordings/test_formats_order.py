"""Which task and which mapping a sample belongs to, whatever the order of the records."""
import random
from collections import Counter

import pytest

from support.report import report
from support.writer import Recording

PAGE, BASE = 4096, 0x7000_0000


@pytest.fixture
def recording():
    return Recording()


@pytest.fixture
def counts(perfq, recording, tmp_path):
    def count(sort="comm,dso", **form):
        path = recording.write(tmp_path / "perf.data", **form)
        return {key: samples for key, (samples, _) in report(perfq, path, sort).items()}
    return count


def test_a_child_has_a_copy_of_the_maps_and_a_thread_shares_them(recording, counts):
    parent = recording.process(1, "parent")
    parent.map_range("/a", BASE)
    child, thread = parent.fork(2), parent.thread(3, "thread")
    thread.map_range("/b", BASE)
    child.sample(BASE)
    child.rename("child").map_range("/c", BASE)
    for task in (parent, child, thread):
        task.sample(BASE)
    assert counts() == {("parent", "a"): 1, ("parent", "b"): 1, ("child", "c"): 1,
                        ("thread", "b"): 1}


def test_a_task_that_was_already_running_inherits_no_maps(recording, counts):
    parent = recording.process(1, "parent")
    parent.map_range("/a", BASE)
    parent.fork(2, already_running=True).rename("child").sample(BASE)
    assert counts() == {("child", None): 1}


def test_a_reused_pid_starts_afresh(recording, counts):
    shell = recording.process(1, "shell")
    first = shell.fork(2).exec("first")
    first.map_range("/a", BASE)
    first.sample(BASE).exit()
    first.sample(BASE)
    second = shell.fork(2).sample(BASE)
    second.exec("second").map_range("/b", BASE)
    second.sample(BASE)
    assert counts() == {("first", "a"): 2, ("shell", None): 1, ("second", "b"): 1}


def test_a_reused_tid_joins_its_new_process(recording, counts):
    for pid, name in ((1, "a"), (2, "b")):
        process = recording.process(pid, name)
        process.map_range(f"/{name}", BASE)
        process.thread(9).sample(BASE).exit()
    assert counts("pid,tid,comm,dso") == {(1, 9, "a", "a"): 1, (2, 9, "b", "b"): 1}


def test_tasks_that_nothing_announces(recording, counts):
    recording.process(1, "app").map_range("/a", BASE)
    recording.task(1, 5).sample(BASE)
    recording.task(7).sample(BASE)
    assert counts("tid,dso") == {(5, "a"): 1, (7, None): 1}


def test_a_mapping_cut_in_two_keeps_its_offsets(recording, counts, workshop):
    app = recording.process(1, "app")
    code = app.map(workshop.compile("workload.c", flags=["-falign-functions=4096"]))
    app.map_range("/patch", code["medium"])
    for function in ("heavy", "medium", "light"):
        app.sample(code[function] + 1)
    assert counts("dso,symbol") == {("workload", "heavy"): 1, ("patch", None): 1,
                                    ("workload", "light"): 1}


def test_records_with_one_time_keep_their_order(recording, counts):
    app = recording.task(1)
    for name in ("a", "b", "c"):
        app.rename(name, time=5).map_range(f"/{name}", BASE, time=5)
        app.sample(BASE, time=5)
    assert counts() == {(name, name): 1 for name in "abc"}


def test_a_sample_may_come_rounds_before_its_mapping(recording, counts):
    recording.task(2).sample(BASE, time=900)
    for _ in range(5):
        recording.task(3).rename("other")
        recording.finish_round()
    parent = recording.process(1, "app", time=100)
    parent.map_range("/a", BASE, time=200)
    parent.fork(2, time=300)
    assert counts() == {("app", "a"): 1}


def random_history(recording, chance):
    """Adds forks, renames, overlapping maps and samples. Returns what a simple model expects."""
    expected = Counter()
    tasks = {1: {"task": recording.process(1, "init"), "comm": "init", "pages": {}}}
    for step in range(1500):
        state, page = chance.choice(list(tasks.values())), chance.randrange(24)
        task, action, tid = state["task"], chance.random(), chance.randrange(2, 30)
        recording.part = chance.randrange(3)
        if action < 0.02 and tid != task.pid and tid != task.tid:
            tasks = {key: other for key, other in tasks.items() if other["task"].pid != tid}
            tasks[tid] = {**state, "task": task.fork(tid), "pages": dict(state["pages"])}
        elif action < 0.04:
            tasks[100 + step] = {**state, "task": task.thread(100 + step)}
        elif action < 0.07:
            state["comm"] = f"comm{step}"
            task.rename(state["comm"])
        elif action < 0.2:
            pages = range(page, page + chance.randint(1, 8))
            task.map_range(f"/lib{step}", BASE + page * PAGE, len(pages) * PAGE)
            state["pages"].update(dict.fromkeys(pages, f"lib{step}"))
        else:
            task.sample(BASE + page * PAGE + chance.choice([0, 77, PAGE - 1]))
            expected[task.pid, task.tid, state["comm"], state["pages"].get(page)] += 1
    return expected


@pytest.mark.parametrize("form", [{}, {"compress": 81}, {"folder": True}], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_random_histories_in_random_order(recording, counts, seed, form):
    chance = random.Random(seed)
    expected = random_history(recording, chance)
    chance.shuffle(recording.records)
    assert counts("pid,tid,comm,dso", **form) == expected


def test_a_time_filter_is_exact_among_many_samples_out_of_order(perfq, tmp_path):
    recording = Recording()
    app = recording.process(100, "app")
    start = app.map_range("/absent/app", 0x40_0000).start
    seconds = [10 + number // 100 for number in range(20_000)]
    seconds[5000], seconds[15_000] = 200, 11
    for second in seconds:
        app.sample(start, time=second * 10**9)
    path = recording.write(tmp_path / "perf.data")
    for first, last in ((11, 11), (20, 150), (51, 91), (199, 300)):
        (side,) = perfq.json("report", path, "--time", f"{first},{last}")["sides"]
        assert side["samples"] == sum(first <= second <= last for second in seconds)


def test_a_time_filter_keeps_every_bit_of_a_period(perfq, tmp_path):
    recording = Recording()
    app = recording.process(100, "app")
    start = app.map_range("/absent/app", 0x40_0000).start
    periods = [(1 << 32) + 7, 7, (1 << 32) - 1, 1 << 40, 9]
    for second, period in enumerate(periods, 10):
        app.sample(start, period=period, time=second * 10**9)
    path = recording.write(tmp_path / "perf.data")
    assert [perfq.json("report", path, "--time", f"{second},{second}")["sides"][0]["period"]
            for second in range(10, 15)] == periods
