"""Change against noise, and the gate. Each binary of these recordings is a row."""
import random

import pytest
from support.rows import significant
from support.writer import Recording

PERIOD = 1000


@pytest.fixture
def record(tmp_path):
    """`record(a=100, b=50)` has that many samples in the binaries a and b."""
    def make(**counts):
        recording = Recording()
        app = recording.process(100, "app")
        for number, (name, count) in enumerate(counts.items(), 1):
            app.sample(app.map_range(f"/opt/gone/{name}", number << 20).start, PERIOD, count)
        return recording.write(tmp_path / f"{len(list(tmp_path.iterdir()))}.data")

    return make


def cells(result):
    return {row["dso"]: row["sides"][1] for row in result["rows"]}


def test_one_run_a_side_is_judged_by_sampling_error(perfq, record):
    files = record(a=400, b=400), record(a=500, b=420)
    result = perfq.json("diff", *files)
    # Three comparisons at 5%: z = 2.3940. The standard error of a is sqrt(900) samples.
    assert cells(result)["a"]["interval"] == pytest.approx([28180, 171820], rel=1e-3)
    assert [row["dso"] for row in significant(result)] == ["a"]
    assert result["noise"] == "sampling" and "sampling error" in perfq.run("diff", *files).stdout


def test_several_runs_are_judged_by_their_spread(perfq, record):
    old = [record(a=a, b=b) for a, b in ((900, 1000), (1000, 500), (1100, 1500))]
    new = [record(a=a, b=b) for a, b in ((1900, 1400), (2000, 900), (2100, 1900))]
    result = perfq.json("diff", *old, "--vs", *new)
    a = cells(result)["a"]
    assert (a["samples"], a["period"], a["change"]) == (6000, 2000 * PERIOD, 1000 * PERIOD)
    # Student's t with 4 degrees at 5% / 3 is 3.9608; the standard error is 100 * sqrt(2 / 3).
    assert a["interval"] == pytest.approx([676_600, 1_323_400], rel=1e-3)
    assert [row["dso"] for row in significant(result)] == ["a"] and result["noise"] == "runs"
    assert cells(perfq.json("diff", old[0], new[0]))["b"]["significant"]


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

    assert sum(alarms(5) for _ in range(100)) <= 8
    assert sum(alarms(1) for _ in range(20)) > 8


def test_the_gate_names_the_rows_that_grew(perfq, record):
    files = record(a=1000, b=1000), record(a=1400, b=600)
    done = perfq.run("diff", *files, "--fail-above", "10", "--limit", "0", status=1)
    assert "a" in (done.stdout + done.stderr).split()
    gate = perfq.json("diff", *files, "--fail-above", "10", status=1)["gate"]
    assert ([row["dso"] for row in gate["rows"]], gate["total"]) == (["a"], False)
    assert not perfq.json("diff", *files, "--fail-above", "21")["gate"]["tripped"]


def test_the_gate_ranks_rows_by_their_worst_side(perfq, record):
    files = record(a=1000, b=1000), record(a=3000, b=1000), record(a=1000, b=1500)
    gate = perfq.json("diff", *files, "--fail-above", "10", status=1)["gate"]
    assert [row["dso"] for row in gate["rows"]] == ["a", "b"]


def test_the_gate_trips_on_a_total_that_no_row_explains(perfq, record):
    files = (record(**{f"f{row}": count for row in range(20)}) for count in (100, 120))
    gate = perfq.json("diff", *files, "--fail-above", "10", status=1)["gate"]
    assert gate == {"tripped": True, "total": True, "change": 400 * PERIOD, "rows": []}


def test_the_gate_judges_only_what_passes_the_filters(perfq, record):
    ask = "diff", record(a=1000, b=1000), record(a=2000, b=1000), "--fail-above", "10", "-d"
    perfq.run(*ask, "b")
    assert "the total: +1,000" in perfq.run(*ask, "a", status=1).stdout
    assert "nothing to judge" in perfq.fails(*ask, "absent")


def test_the_gate_ignores_noise_and_gains(perfq, record):
    perfq.run("diff", record(a=20), record(a=28), "--fail-above", "1")
    perfq.run("diff", record(a=2000), record(a=500), "--fail-above", "0")
