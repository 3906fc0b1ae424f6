"""Runs that must not mislead a comparison: odd ones, repeated ones, and throttled ones."""
import random
import shutil

import pytest
from support.counted import write_counts
from support.rows import codes
from support.writer import Recording

MS = 10**6
USUAL = {"steady": 800, "work": 500}
SLOW = USUAL | {"work": 1000}


@pytest.fixture
def runs(tmp_path):
    return lambda *all_counts, **texts: [write_counts(tmp_path, counts, **texts)
                                         for counts in all_counts]


def gate(perfq, old, new, status):
    return perfq.json("diff", *old, "--vs", *new, "--fail-above", "5", status=status)


@pytest.mark.parametrize("odd", [USUAL | {"work": 9000}, {"steady": 700}, {"steady": 1}],
                         ids=["far slower", "crashed half way", "crashed at once"])
def test_an_odd_run_hides_no_regression(perfq, runs, odd):
    new = runs(*[SLOW] * 4, odd)
    result = gate(perfq, runs(*[USUAL] * 5), new, status=1)
    assert result["sides"][1]["odd_runs"] == [str(new[-1])] and "odd-run" in codes(result)
    assert result["verdict"]["percent"] == pytest.approx(100 * 500 / 1300)
    assert any(new[-1].name in line for line in result["verdict"]["details"])


def test_an_odd_old_run_hides_none_either(perfq, runs):
    gate(perfq, runs(USUAL | {"work": 9000}, *[USUAL] * 3), runs(*[SLOW] * 4), status=1)


def test_a_slow_odd_run_of_the_new_side_leaves_the_gate_undecided(perfq, runs):
    usual, with_odd = runs(*[USUAL] * 5), runs(*[USUAL] * 4, USUAL | {"work": 9000})
    result = gate(perfq, usual, with_odd, status=3)
    assert with_odd[-1].name in result["gate"]["reason"]
    assert result["verdict"]["outcome"] == "inconclusive"
    gate(perfq, with_odd, usual, status=0)


def test_runs_that_are_slow_half_of_the_time_all_count(perfq, runs):
    result = gate(perfq, runs(*[USUAL] * 4), runs(*[USUAL, USUAL | {"work": 5000}] * 2), None)
    assert "odd-run" not in codes(result) and result["gate"]["outcome"] != "passed"


def test_ordinary_noise_is_seldom_odd(perfq, runs):
    chance = random.Random(1)
    speeds = [chance.lognormvariate(0, 0.1) for _ in range(40)]
    files = runs(*({"steady": round(800 * speed)} for speed in speeds))
    drawn = (chance.sample(files, 8) for _ in range(40))
    assert sum("odd-run" in codes(perfq.json("diff", *some[:4], "--vs", *some[4:]))
               for some in drawn) <= 2


def test_one_recording_given_five_times_is_one_run(perfq, runs, tmp_path):
    old, new = runs(USUAL, {"steady": 800, "work": 560}, command="perf record ./app")
    copies = [shutil.copy(new, tmp_path / f"copy-{number}") for number in range(4)]
    result = perfq.json("diff", *[old] * 5, "--vs", new, *copies)
    assert "repeated-run" in codes(result)
    assert result["verdict"] == perfq.json("diff", old, new)["verdict"]


def test_a_comparison_makes_up_for_throttled_time(perfq, tmp_path):
    """Both sides have 400 samples of 1 ms, but the new one was also throttled for 400 ms."""
    def write(name, throttled):
        recording = Recording()
        app = recording.process(100, "app")
        app.sample(app.map_range("/opt/gone/app", 1 << 20).start, MS, 400)
        for tick in range(200 * throttled):
            app.throttle((4 * tick + 2) * MS, (4 * tick + 4) * MS)
        return recording.write(tmp_path / name)

    result = gate(perfq, [write("old", False)], [write("new", True)], status=1)
    assert result["verdict"]["percent"] == pytest.approx(100) and "throttled" in codes(result)


def test_samples_that_the_new_side_lost_are_no_gain(perfq, tmp_path):
    def write(name, kept, lost):
        recording = Recording()
        app = recording.process(100, "app")
        app.sample(app.map_range("/opt/gone/app", 1 << 20).start, MS, kept)
        app.lose_records(lost)
        return recording.write(tmp_path / name)

    result = gate(perfq, [write("old", 400, 0)], [write("new", 200, 600)], status=3)
    assert result["verdict"]["summary"].endswith("but the new side lost 75% of its samples.")
