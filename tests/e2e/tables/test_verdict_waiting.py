"""How waiting enters the verdict and the gate, on hand-written runs that were recorded in turn."""
import pytest

from support.waiting import MS, Run

JITTER = [0, 2, -1, 1, -2]
VARYING = (lambda run: (400, [50, 300, 120, 40, 200][run]),
           lambda run: (400, [280, 90, 310, 60, 250][run]))


@pytest.fixture
def sides(workshop, tmp_path):
    """Each side is (computing, blocked, preempted) in ms, or a function from a run's number."""
    app = workshop.compile("workload.c")

    def write(name, start, computing, blocked, preempted=0, unsampled=0, stacks=True):
        run = Run(app, start, stacks)
        run.compute(run.main, 0, computing // 2, "heavy")
        run.compute(run.main, computing // 2, computing, "medium")
        now = computing + unsampled
        for length, is_preempted in (blocked, False), (preempted, True):
            if length:
                run.wait(run.main, now, now + length, "light", preempted=is_preempted)
                now += length + 0.001
        return run.write(tmp_path / name, end=now)

    def make(old, new, runs=5, **options):
        files = {"old": [], "new": []}
        for number in range(runs):
            for turn, (side, times) in enumerate((("old", old), ("new", new))):
                times = times(number) if callable(times) else [
                    time and time + JITTER[number] for time in times]
                files[side].append(write(f"{side}-{number}", 10_000 * (2 * number + turn + 1),
                                         *times, **options))
        return [*files["old"], "--vs", *files["new"]]
    return make


def test_the_parts_add_up_to_elapsed_time(perfq, sides):
    files = sides((400, 20, 10), (650, 140, 40))
    verdict = perfq.json("diff", *files)["verdict"]
    assert verdict["outcome"] == "slower"
    assert [round(verdict["elapsed"][part] / MS) for part in (
        "change", "computing", "blocked", "preempted")] == [400, 250, 120, 30]
    assert verdict["summary"].startswith("Slower: 420 ms -> 790 ms elapsed (+88%)")
    assert any("+120 ms is waiting, and +250 ms is computing" in line
               for line in verdict["details"])


@pytest.mark.parametrize("runs, stacks", [(1, True), (5, True), (5, False)])
def test_one_new_wait_is_slower_and_trips_the_gate(perfq, sides, runs, stacks):
    files = sides((400, 0), (400, 200), runs, stacks=stacks)
    result = perfq.json("diff", *files, "--fail-above", "20", status=1)
    assert result["verdict"]["outcome"] == "slower" and result["gate"]["elapsed"]
    assert result["other_events"] == ["wait-time"] * stacks
    assert perfq.run("diff", *files).stdout.startswith("Slower: 400 ms -> 600 ms elapsed")
    perfq.run("diff", *files, "--fail-above", "60")
    waits = perfq.json("diff", *files, "-e", "wait-time", "--fail-above", "20", status=1)
    assert waits["verdict"]["outcome"] == "slower" and waits["rows"][0]["sides"][1]["significant"]


def test_less_waiting_is_faster(perfq, sides):
    assert perfq.json("diff", *sides((400, 200), (400, 0)))["verdict"]["outcome"] == "faster"


def test_a_question_about_one_event_is_not_gated_on_waits(perfq, sides):
    perfq.run("diff", *sides((400, 0), (400, 200)), "-e", "cpu-clock", "--fail-above", "20")


@pytest.mark.parametrize("old, new", [
    ((400, 0, 10), (400, 0, 300)),
    ((400, 100), (200, 300)),
    ((400, 0), lambda run: (400, 3)),
    VARYING],
    ids=["a busy machine", "work traded for waiting", "a stray wait", "waits that vary"])
def test_what_is_no_regression(perfq, sides, old, new):
    result = perfq.json("diff", *sides(old, new), "--fail-above", "2", status=None)
    assert result["verdict"]["outcome"] != "slower" and not result["verdict"]["waited"]
    assert result["gate"]["outcome"] == ("undecided" if (old, new) == VARYING else "passed")


def test_waits_that_vary_are_not_called_the_same(perfq, sides):
    verdict = perfq.json("diff", *sides(*VARYING))["verdict"]
    assert verdict["outcome"] == "inconclusive" and verdict["runs_needed"] > 5


def test_computing_that_has_no_samples_is_slower_too(perfq, sides):
    verdict = perfq.json("diff", *sides((400, 0), (400, 0, 0, 200)))["verdict"]
    assert verdict["outcome"] == "slower" and verdict["elapsed"]["unsampled"]


def test_explain_says_what_to_do_about_waits_without_stacks(perfq, sides):
    result = perfq.json("explain", *sides((400, 0), (400, 200), stacks=False))
    assert not result["causes"] and result["unexplained"] == pytest.approx(200 * MS, rel=0.01)
    assert any("perf_event_paranoid=1" in remark for remark in result["remarks"])


@pytest.fixture
def threaded(workshop, tmp_path):
    """Five runs in which each of `threads` threads computes for `length` ms, all at once."""
    app = workshop.compile("workload.c")

    def write(number, turn, threads, length):
        run, length = Run(app, 10_000 * (2 * number + turn + 1)), length + JITTER[number]
        for task in [run.main, *(run.thread(101 + k, "app") for k in range(threads - 1))]:
            run.compute(task, 0, length, "heavy")
        return run.write(tmp_path / f"{threads}-{number}", end=length)

    return lambda *side: [write(number, *side) for number in range(5)]


def test_threads_that_finish_sooner_with_more_cpu_time_are_faster(perfq, threaded):
    serial, parallel = threaded(0, 1, 400), threaded(1, 4, 150)
    verdict = perfq.json("diff", *serial, "--vs", *parallel, "--fail-above", "5")["verdict"]
    assert verdict["summary"].startswith("Faster: 400 ms -> 150 ms elapsed")
    assert "400 ms -> 600 ms CPU time" in verdict["details"][0]
    back = perfq.json("diff", *parallel, "--vs", *serial, "--fail-above", "5", status=1)
    assert back["verdict"]["outcome"] == "slower" and back["gate"]["elapsed"]
    assert back["verdict"]["change"] == pytest.approx(250 * MS, rel=0.01)
    perfq.run("diff", *serial, "--vs", *parallel, "-e", "cpu-clock", "--fail-above", "5", status=1)
