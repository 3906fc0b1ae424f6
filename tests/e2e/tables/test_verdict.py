"""The one-line verdict, what the gate could have missed, and whether the sides are alike."""
import pytest
from support.counted import PERIOD, write_counts
from support.named_stacks import program_with, write_stacks
from support.rows import codes, significant
from support.writer import Recording

COUNTS = {f"f{row}": 2400 // (row + 2) for row in range(12)}
STEADY = (1, 1.01, 0.99, 1.02, 0.98)


@pytest.fixture
def side(tmp_path):
    """One run for each speed. Run N starts at second `first + N * step`."""
    def make(speeds=(1,), counts=None, first=10, step=0, length=None, **texts):
        return [write_counts(tmp_path, {name: round(count * speed) for name, count
                                        in (COUNTS | (counts or {})).items()},
                             first + number * step, length, **texts)
                for number, speed in enumerate(speeds)]

    return make


def diff(perfq, old, new, *options, status=0):
    ask = "diff", *old, "--vs", *new, *options
    text = perfq.run(*ask, status=status).stdout
    return perfq.json(*ask, status=status), " ".join(text.split())


def test_same_says_what_would_have_been_seen(perfq, side):
    old = side(STEADY)
    result, text = diff(perfq, old, side(STEADY))
    verdict = result["verdict"]
    assert verdict["outcome"] == "same"
    assert text.startswith("Same: 5.23 ms -> 5.23 ms CPU time (0.0%)")
    assert f"{verdict['detectable']:.1f}%" in text
    growth = round(verdict["detectable"] / 100 * sum(COUNTS.values()))
    for part, rows in (1, ["f0"]), (0.3, []):
        grown, _ = diff(perfq, old, side(STEADY, {"f0": COUNTS["f0"] + growth * part}))
        assert [row["dso"] for row in significant(grown)] == rows


def test_slower_and_faster_are_mirror_images(perfq, side):
    old, new = side(STEADY), side(STEADY, {"f4": 1000})
    slower, text = diff(perfq, old, new)
    verdict = slower["verdict"]
    assert verdict["summary"] == "Slower: 5.23 ms -> 5.83 ms CPU time (+11%), from 5 runs a side."
    assert text.startswith(verdict["summary"]) and verdict["measure"] == "cpu"
    assert verdict["new"] - verdict["old"] == pytest.approx(600 * PERIOD)
    assert verdict["percent"] == pytest.approx(11.5, abs=0.1) and 0 < verdict["error"] < 99 * PERIOD
    assert (slower["verdict"]["outcome"], slower["verdict"]["grew"]) == ("slower", 1)
    faster, text = diff(perfq, new, old)
    assert faster["verdict"]["outcome"] == "faster" and text.startswith("Faster: 5.83 ms ->")


def test_inconclusive_says_how_many_runs_would_settle_it(perfq, side):
    result, text = diff(perfq, side((0.8, 1, 1.2)), side((0.9, 1.2, 1.5)))
    verdict = result["verdict"]
    assert verdict["outcome"] == "inconclusive" and verdict["scaled_together"]
    assert f"About {verdict['runs_needed']} runs a side" in text and "changed alike" in text
    times = verdict["runs_needed"] // 3 + 1
    settled, _ = diff(perfq, side((0.8, 1, 1.2) * times), side((0.9, 1.2, 1.5) * times))
    assert settled["verdict"]["outcome"] == "slower"


def test_a_small_selection_that_doubled_is_slower(perfq, side):
    result, _ = diff(perfq, side(STEADY, {"tiny": 40}), side(STEADY, {"tiny": 80}), "-d", "tiny")
    assert result["verdict"]["outcome"] == "slower"


def test_one_run_a_side_never_says_same(perfq, side):
    assert diff(perfq, side(), side())[0]["verdict"]["outcome"] == "inconclusive"


def test_a_doubling_of_everything_trips_the_gate(perfq, side):
    result, text = diff(perfq, side(), side([2]), "--fail-above", "10", status=1)
    assert result["gate"]["total"] and len(significant(result)) >= 6
    assert result["verdict"]["scale"] == pytest.approx(2) and "by 2.00x" in text


def test_runs_recorded_in_turn_are_tested_in_pairs(perfq, side):
    drift = 0.7, 1.3, 1, 1.5, 0.8
    old, slower = side(drift, first=10, step=2), [speed * 1.2 for speed in drift]
    in_turn = diff(perfq, old, side(slower, first=11, step=2)[::-1])[0]["verdict"]
    assert (in_turn["in_turn"], in_turn["outcome"]) == (True, "slower")
    in_blocks = diff(perfq, old, side(slower, first=50, step=2))[0]["verdict"]
    assert (in_blocks["in_turn"], in_blocks["outcome"]) == (False, "inconclusive")


def test_a_gate_that_passes_says_what_it_could_have_missed(perfq, side):
    noisy = side((0.8, 1, 1.2)), side((1.2, 0.8, 1))
    result, text = diff(perfq, *noisy, "--fail-above", "10")
    assert result["gate"]["inconclusive"] and result["gate"]["possible_growth"] > 10
    assert "could have missed" in text
    _, text = diff(perfq, *noisy, "--fail-above", "10", "--fail-inconclusive", status=1)
    assert "not ruled out" in text
    result, text = diff(perfq, side(STEADY), side(STEADY), "--fail-above", "10",
                        "--fail-inconclusive")
    assert not result["gate"]["inconclusive"] and "is ruled out" in text
    assert "--fail-above" in perfq.fails("diff", *noisy[0], "--fail-inconclusive")


def test_growth_above_the_limit_but_within_noise_is_undecided(perfq, side):
    sides = side(), side([1.25])
    result, text = diff(perfq, *sides, "--fail-above", "5", status=3)
    assert result["gate"]["outcome"] == "undecided" and not result["gate"]["tripped"]
    assert "Gate undecided" in text and "The total measured +25%" in text
    diff(perfq, *sides, "--fail-above", "5", "--fail-inconclusive", status=1)
    assert diff(perfq, *sides, "--fail-above", "30")[0]["gate"]["outcome"] == "passed"


def test_a_loss_that_a_gain_offsets_trips_the_gate_but_is_not_called_slower(perfq, side):
    result, text = diff(perfq, side(STEADY), side(STEADY, {"f0": 500, "f4": 1000}),
                        "--fail-above", "5", status=1)
    assert result["verdict"]["change"] < 0 and result["verdict"]["outcome"] == "same"
    assert text.startswith("Same overall, but slower in places")


def test_more_looks_need_more_evidence(perfq, side):
    sides = [{"files": list(map(str, files))} for files in (side(STEADY), side(STEADY))]
    once, often = (perfq.call("diff", sides=sides, looks=looks)["rows"][0]["sides"][1]["margin"]
                   for looks in (1, 10))
    assert often > 1.1 * once


def test_waiting_is_not_called_the_same(perfq, side):
    result, text = diff(perfq, side(STEADY, length=1.2), side(STEADY, length=3.2),
                        "--fail-above", "10", "--fail-inconclusive", status=1)
    assert [own["elapsed"] for own in result["sides"]] == pytest.approx([1.2e9, 3.2e9], rel=1e-3)
    assert "elapsed-grew" in codes(result) and result["verdict"]["outcome"] == "inconclusive"
    assert "elapsed time grew by 167%" in text and "Elapsed" in text
    busier, _ = diff(perfq, side(STEADY, length=1.2), side([2 * s for s in STEADY], length=2.4))
    assert "elapsed-grew" not in codes(busier)


def test_a_service_is_compared_by_the_cost_of_a_request(perfq, side):
    """It served 200 requests, and then 100 in the same time, because f0 became dear."""
    rest = sum(COUNTS.values()) - COUNTS["f0"]
    old = side(STEADY, length=3)
    new = side([speed / 2 for speed in STEADY], {"f0": 2 * COUNTS["f0"] + rest}, length=3)
    unaided, _ = diff(perfq, old, new, "--fail-above", "90", status=3)
    assert "equal-length" in codes(unaided) and "--old-work" in unaided["gate"]["reason"]
    result, text = diff(perfq, old, new, "--old-work", "200", "--new-work", "100")
    assert [row["dso"] for row in significant(result)] == ["f0"]
    assert result["sides"][1]["ratio"] == pytest.approx(2, rel=0.01)
    assert result["sides"][0]["period"] == pytest.approx(sum(COUNTS.values()) * PERIOD / 200, 0.01)
    assert "a unit of work" in text and "equal-length" not in codes(result)
    assert "--new-work" in perfq.fails("diff", old[0], new[0], "--old-work", "200")


def test_per_second_compares_recordings_of_unlike_length(perfq, side):
    old, new = side(STEADY, length=2), side([3 * speed for speed in STEADY], length=6)
    result, _ = diff(perfq, old, new, "--per-second")
    assert result["verdict"]["outcome"] == "same" and result["sides"][1]["per"] == "second"
    assert result["sides"][1]["period"] == pytest.approx(sum(COUNTS.values()) * PERIOD / 2, 0.01)


def test_an_export_is_for_equal_work(perfq, workshop, tmp_path):
    old, new = (write_stacks(workshop, tmp_path / name, {("main", "a"): 8}) for name in "ab")
    folded = perfq.run("export", old, new, "--format", "folded", "--value", "period",
                       "--old-work", "4", "--new-work", "2").stdout
    before, after = map(int, folded.split()[-2:])
    assert after == 2 * before


@pytest.mark.parametrize("old, new, matters", [
    ({"cpu_model": "Alpha"}, {"cpu_model": "Beta"}, True),
    ({"cpu_count": 4}, {"cpu_count": 8}, False),
    ({"os_release": "6.1"}, {"os_release": "6.8"}, False),
    ({"command": "perf record -o a old/app -n 5"}, {"command": "perf record new/app -n 9"}, True),
    ({"command": "perf record -o a old/app old/in"}, {"command": "perf record -- app in"}, False)])
def test_a_difference_of_environment_warns_where_it_matters(perfq, side, old, new, matters):
    """The program has one thread, and no samples in the kernel."""
    result, _ = diff(perfq, side(**old), side(**new))
    assert ("environment-differs" in codes(result)) == matters


def test_one_build_is_said_to_be_one(perfq, workshop, tmp_path):
    first, again = (write_stacks(workshop, tmp_path / name, {("main", "a"): 50}) for name in "ab")
    other = write_stacks(workshop, tmp_path / "c", {("main", "b"): 50})
    result, text = diff(perfq, [first], [again])
    assert result["verdict"]["same_build"] and "the same binaries" in text
    assert not diff(perfq, [first], [other])[0]["verdict"]["same_build"]


def test_a_program_that_only_calls_a_library_is_part_of_the_build(perfq, workshop, tmp_path):
    def write(name, program):
        recording = Recording()
        app = recording.process(100, "app")
        app.map(program_with(workshop, [program]))
        app.sample(app.map(workshop.compile("workload.c"))["heavy"], count=100)
        return recording.write(tmp_path / name)

    old, again, new = write("old", "a"), write("again", "a"), write("new", "b")
    assert perfq.json("diff", old, again)["verdict"]["same_build"]
    assert not perfq.json("diff", old, new)["verdict"]["same_build"]


def test_runs_that_a_busy_machine_slowed_hide_no_slowdown(perfq, side):
    """Three runs in eight met a busy neighbour, at other times on each side."""
    calm, busy = (1, 1.01, 0.99, 1.02, 0.98), (1.4, 1.7, 1.6)
    old = side([0.15 * speed for speed in 2 * busy + 2 * calm], first=10, step=2)
    for factor, status in (1, 0), (1.15, 1):
        new = side([0.15 * factor * speed for speed in 2 * calm + 2 * busy], first=11, step=2)
        result, _ = diff(perfq, old, new, "--fail-above", "5", status=status)
        assert result["verdict"]["percent"] == pytest.approx(100 * factor - 100, abs=1)


def test_a_pass_among_wildly_differing_runs_could_be_luck(perfq, side):
    steady = side(STEADY), side(STEADY)
    assert not diff(perfq, *steady, "--fail-above", "5")[0]["gate"]["could_be_luck"]
    wild = side((1.6, 1, 1.2, 1.4)), side((1, 1.5, 1, 1.1))
    assert diff(perfq, *wild, "--fail-above", "5")[0]["gate"]["could_be_luck"]


def test_a_small_count_beside_a_large_one_is_a_whole_number(perfq, tmp_path):
    def write(name, count):
        recording = Recording("page-faults")
        recording.process(100, "app").sample(0x1000, 1, count)
        return recording.write(tmp_path / name)

    summary = perfq.json("diff", write("old", 63), write("new", 5000))["verdict"]["summary"]
    assert "63 -> 5.00 K page-faults" in summary
