"""Change against noise, and the gate. Each binary of these recordings is a row."""
import random

import pytest
from support.counted import PERIOD, write_counts
from support.rows import significant


@pytest.fixture
def record(tmp_path):
    """`record(a=100, b=50)` has that many samples in the binaries a and b."""
    return lambda **counts: write_counts(tmp_path, counts)


def cells(result):
    return {row["dso"]: row["sides"][1] for row in result["rows"]}


def many(factor=1.0, **own):
    """Twelve rows of unlike sizes, all times `factor`."""
    counts = {f"f{row}": 1200 // (row + 2) for row in range(12)} | own
    return {name: round(count * factor) for name, count in counts.items()}


def test_one_run_a_side_needs_more_than_sampling_error(perfq, record):
    files = record(a=400, b=400), record(a=500, b=420)
    result = perfq.json("diff", *files)
    # Three comparisons at 5%: z = 2.3940. The standard error of a is sqrt(900) samples.
    assert cells(result)["a"]["interval"] == pytest.approx([28180, 171820], rel=1e-3)
    assert not significant(result)
    assert result["noise"] == "sampling" and "one run a side" in perfq.run("diff", *files).stdout
    grown = perfq.json("diff", files[0], record(a=1200, b=420))
    assert [row["dso"] for row in significant(grown)] == ["a"]


def test_the_speed_of_each_run_is_cancelled(perfq, record):
    old = [record(**many(speed)) for speed in (0.9, 1.4, 1.0)]
    new = [record(**many(speed, f3=360)) for speed in (1.2, 0.7, 0.8)]
    result = perfq.json("diff", *old, "--vs", *new)
    assert [row["dso"] for row in significant(result)] == ["f3"] and result["noise"] == "runs"
    grown = cells(result)["f3"]
    assert grown["change"] == pytest.approx((360 * 0.9 - 240 * 1.1) * PERIOD)
    assert grown["judged_change"] == pytest.approx(120 * 1.1 * PERIOD, rel=0.1)
    assert 0 < grown["interval"][0] <= grown["change"] <= grown["interval"][1]
    assert result["verdict"]["scale"] == pytest.approx(0.9 / 1.1, rel=0.02)
    assert result["verdict"]["outcome"] == "slower"


def test_rows_that_only_one_side_has_do_not_blind_the_judge(perfq, record):
    """Counts from a build of Lua that began to allocate, on a busy machine."""
    old = [record(run=a, call=b) for a, b in ((619, 199), (474, 144), (479, 132), (394, 89))]
    new = [record(**dict(zip(("run", "call", "free", "malloc", "search"), counts)))
           for counts in ((645, 143, 138, 70, 53), (649, 192, 93, 73, 70), (438, 103, 66, 79, 61),
                          (464, 135, 78, 55, 50))]
    flagged = significant(perfq.json("diff", *old, "--vs", *new))
    assert {row["dso"] for row in flagged} == {"free", "malloc", "search"}


def test_text_puts_significant_rows_first_and_data_does_not(perfq, record):
    ask = ["diff", *(record(**many(speed)) for speed in (0.7, 1.4, 0.9)), "--vs",
           *(record(**many(speed, f11=180)) for speed in (1.7, 0.8, 1.3))]
    rows = perfq.run(*ask, "-q").stdout.splitlines()
    assert "f11" in rows[0].split() and "f0" in rows[1].split()
    assert perfq.json(*ask)["rows"][0]["dso"] == "f0"
    assert '"f0"' in perfq.run(*ask, "--format", "csv").stdout.splitlines()[1]


def test_the_basis_of_noise_is_that_of_the_weakest_comparison(perfq, record):
    base, one, two = record(a=100), record(a=110), record(a=120)
    assert perfq.json("diff", base, "--vs", one, two, "--vs", one)["noise"] == "sampling"
    assert perfq.json("diff", base, "--vs", one, two, "--vs", two, one)["noise"] == "runs"


def test_runs_that_agree_by_chance_prove_nothing(perfq, record):
    result = perfq.json("diff", *(record(a=5) for _ in range(3)), "--vs",
                        *(record(a=6) for _ in range(3)))
    assert not significant(result)


def test_unchanged_noisy_runs_rarely_raise_an_alarm(perfq, record):
    draw = random.Random(1)
    runs = [str(record(**{f"f{row}": round(draw.gauss(200, 30)) for row in range(8)}))
            for _ in range(30)]

    def alarms(count):
        chosen = draw.sample(runs, 2 * count)
        return bool(significant(perfq.call(
            "diff", sides=[{"files": chosen[:count]}, {"files": chosen[count:]}])))

    assert sum(alarms(5) for _ in range(100)) <= 5
    assert sum(alarms(1) for _ in range(100)) <= 5


def test_the_gate_names_the_rows_that_grew(perfq, record):
    files = record(a=1000, b=1000), record(a=2000, b=100)
    done = perfq.run("diff", *files, "--fail-above", "10", "--limit", "0", status=1)
    assert "a" in (done.stdout + done.stderr).split()
    gate = perfq.json("diff", *files, "--fail-above", "10", status=1)["gate"]
    assert ([row["dso"] for row in gate["rows"]], gate["total"]) == (["a"], False)
    assert not perfq.json("diff", *files, "--fail-above", "51")["gate"]["tripped"]


def test_the_gate_ranks_rows_by_their_worst_side(perfq, record):
    files = record(a=1000, b=1000), record(a=3000, b=1000), record(a=1000, b=2500)
    gate = perfq.json("diff", *files, "--fail-above", "10", status=1)["gate"]
    assert [row["dso"] for row in gate["rows"]] == ["a", "b"]


def test_the_gate_trips_on_a_total_that_no_row_explains(perfq, record):
    files = (record(**{f"f{row}": count for row in range(20)}) for count in (100, 150))
    gate = perfq.json("diff", *files, "--fail-above", "10", status=1)["gate"]
    assert (gate["total"], gate["change"], gate["rows"]) == (True, 1000 * PERIOD, [])


def test_the_gate_judges_only_what_passes_the_filters(perfq, record):
    ask = "diff", record(a=1000, b=1000), record(a=2000, b=1000), "--fail-above", "10", "-d"
    perfq.run(*ask, "b")
    assert "the total: +1,000" in perfq.run(*ask, "a", status=1).stdout
    assert "nothing to judge" in perfq.fails(*ask, "absent")


def test_neither_noise_nor_a_gain_trips_the_gate(perfq, record):
    perfq.run("diff", record(a=20), record(a=28), "--fail-above", "1", status=3)
    perfq.run("diff", record(a=2000), record(a=500), "--fail-above", "0")
