"""Verdicts on benchmarks, from hand-written recordings with the notes that `compare` adds."""
import re

import pytest

from support import jitdump, need, paths, row_of, warning_codes
from support.editor import Editor
from support.language_client import LanguageClient
from support.waiting import MS, Run
from support.writer import add_note

JITTER = [1, 1.01, 0.99, 1.005, 0.995, 1]
LENGTH = 200
FUNCTIONS = {"BM_a": "heavy", "BM_b": "medium", "BM_c": "light"}
USUAL = {"BM_a": 1000, "BM_b": 40, "BM_c": 0.25}


@pytest.fixture
def record(workshop, tmp_path):
    """Takes a function for each side, which fills a run in and returns its notes and its length."""
    app = workshop.compile("workload.c")

    def make(old, new, runs=6, prefix=""):
        files = {"old": [], "new": []}
        for number in range(runs):
            for turn, (side, fill) in enumerate((("old", old), ("new", new))):
                run = Run(app, 10_000 * (2 * number + turn + 1))
                notes, end = fill(run, JITTER[(number + 2 * turn) % len(JITTER)])
                files[side].append(run.write(tmp_path / f"{prefix}{side}-{number}", end=end))
                for key, value in notes.items():
                    add_note(files[side][-1], key, value)
        return [*files["old"], "--vs", *files["new"]]
    return make


def suite(costs, kind="m", preempted=0, blocked=0, placed=True):
    """Every benchmark runs for the same time, whatever it costs."""
    def fill(run, jitter):
        lines = []
        for number, (name, cost) in enumerate(costs.items()):
            start, end = number * LENGTH, (number + 1) * LENGTH
            away = preempted + blocked
            if away:
                run.wait(run.main, start + 0.001, start + away, "light", preempted=bool(preempted))
            run.compute(run.main, start + away, end, FUNCTIONS[name])
            first = run.at(start if placed else end)
            lines.append(f"{kind} {first} {run.at(end)} {cost * jitter} {name}\n")
        return {"benchmarks": "".join(lines)}, len(costs) * LENGTH
    return fill


def outcomes(result):
    return {benchmark["name"]: benchmark["outcome"] for benchmark in result["benchmarks"]}


@pytest.mark.parametrize("command", ["diff", "explain"])
@pytest.mark.parametrize("placed", [True, False])
def test_one_slower_benchmark_trips_the_gate_alone(perfq, record, command, placed):
    files = record(suite(USUAL, placed=placed), suite({**USUAL, "BM_c": 0.3}, placed=placed))
    result = perfq.json(command, *files, "--fail-above", "10", status=1)
    assert outcomes(result) == {"BM_a": "same", "BM_b": "same", "BM_c": "slower"}
    assert [benchmark["gate"] for benchmark in result["benchmarks"]] == [
        "passed", "passed", "tripped"]
    verdict = result["verdict"]
    assert verdict["measure"] == "work" and result["sides"][1]["benchmark"] == "BM_c"
    assert [verdict["old"], verdict["new"]] == pytest.approx([0.25, 0.3], rel=0.002)
    text = perfq.run(command, *files).stdout
    assert text.startswith("Slower in 1 of 3 benchmarks") and text.count("BM_b") == 1
    assert ("only its total counts" in text) != placed
    perfq.run(command, *files, "--fail-above", "30")


def test_a_suite_shares_its_false_alarms(perfq, record):
    files = record(suite(USUAL), suite({**USUAL, "BM_c": 0.26}))

    def margin(*options):
        return perfq.json("diff", *files, *options)["sides"][1]["margin"]

    assert margin() > 1.1 * margin("--benchmark", "BM_c")


@pytest.mark.parametrize("cost", [0.2, 0.3])
@pytest.mark.parametrize("gate", [[], ["--fail-above", "10"]])
@pytest.mark.parametrize("runs, in_doubt", [(4, ["BM_c"]), (8, [])])
def test_a_change_in_few_runs_is_to_be_confirmed(perfq, record, cost, gate, runs, in_doubt):
    files = record(suite(USUAL), suite({**USUAL, "BM_c": cost}), runs=runs)
    result = perfq.json("diff", *files, *gate, status=None)
    assert outcomes(result)["BM_c"] == ("slower" if cost > USUAL["BM_c"] else "faster")
    assert [each["name"] for each in result["benchmarks"] if each["in_doubt"]] == in_doubt


def test_a_far_off_run_of_a_benchmark_counts_as_noise(perfq, record):
    def uneven(run, jitter):
        return suite({"BM_a": 400 if jitter == min(JITTER) else 1200})(run, jitter)

    (benchmark,) = perfq.json("diff", *record(suite({"BM_a": 1000}), uneven))["benchmarks"]
    assert (benchmark["runs"], benchmark["outcome"]) == (6, "inconclusive")


@pytest.mark.parametrize("cost, recovered", [(1000, 1), (1100, 0)])
def test_a_disturbed_run_does_not_hide_what_an_experiment_shows(perfq, record, cost, recovered):
    def disturbed(usual):
        return lambda run, jitter: suite({"BM_a": usual * (2 if jitter == max(JITTER) else 1)})(
            run, jitter)

    ends = record(disturbed(1000), suite({"BM_a": 1100}))
    tried = record(suite({"BM_a": cost}), disturbed(1100), prefix="tried-")
    sides = [{"files": list(map(str, files))}
             for files in (ends[:6], ends[7:], tried[:6], tried[7:])]
    result = perfq.call("experiment", sides=sides, benchmark="BM_a", measure="work")
    assert result["recovered"] == pytest.approx(recovered, abs=0.1) and result["error"] < 0.15


def test_a_run_that_is_measured_for_longer_counts_no_more_than_the_others(perfq, record):
    def fill(run, jitter):
        cost, length = (400, 2000) if jitter == min(JITTER) else (1000, 100)
        run.compute(run.main, 0, length, "heavy")
        return {"benchmarks": f"m {run.at(0)} {run.at(length)} {cost} BM_a\n"}, length

    result = perfq.json("diff", *record(suite({"BM_a": 1000}), fill))
    assert result["benchmarks"][0]["new"] == pytest.approx(900, rel=0.001)


def test_one_run_whose_line_came_late_does_not_hide_the_functions(perfq, record):
    def fill(run, jitter):
        return suite({**USUAL, "BM_b": 80}, placed=jitter != min(JITTER))(run, jitter)

    result = perfq.json("diff", *record(suite(USUAL), fill))
    assert [row["symbol"] for row in result["rows"]] == ["medium"]
    assert result["rows"][0]["sides"][1]["significant"]
    assert (outcomes(result)["BM_b"], result["benchmarks"][1]["runs"]) == ("slower", 5)


def test_added_and_removed_benchmarks_are_listed_and_fail_nothing(perfq, record):
    files = record(suite({"BM_a": 1000, "BM_b": 40}), suite({"BM_a": 1000, "BM_c": 9e9}))
    result = perfq.json("explain", *files, "--fail-above", "10")
    assert outcomes(result) == {"BM_a": "same", "BM_b": "removed", "BM_c": "added"}
    assert result["benchmarks"][2]["old"] is None


def test_sides_with_no_benchmark_in_common_do_not_pass(perfq, record):
    files = record(suite({"BM_a": 1000}), suite({"BM_b": 2000}))
    assert "no benchmark in common" in perfq.run(
        "diff", *files, "--fail-above", "10", status=3).stdout
    paired = perfq.json("diff", *files, "--old-benchmark", "BM_a", "--new-benchmark", "BM_b")
    assert paired["verdict"]["percent"] == pytest.approx(100, abs=1)


def test_a_benchmark_selects_its_samples_in_its_own_unit(perfq, record):
    files = record(suite(USUAL), suite({**USUAL, "BM_b": 80}))
    result = perfq.json("diff", *files, "--benchmark", "BM_b")
    assert [row["symbol"] for row in result["rows"]] == ["medium"]
    assert [side["period"] for side in row_of(result, symbol="medium")["sides"]] == pytest.approx(
        [40, 80], rel=0.002)
    chains = perfq.run("callchains", *files, "--benchmark", "BM_a").stdout
    assert "heavy" in chains and "medium" not in chains and "BM_a" in chains
    assert perfq.json("report", files[0], "--benchmark", "BM_a")["sides"][0]["period"] == (
        pytest.approx(1000))
    assert "it has BM_a, BM_b, BM_c" in perfq.fails("diff", *files, "--benchmark", "BM_x")
    assert "no --time" in perfq.fails("diff", *files, "--benchmark", "BM_a", "--time", "0%-9%")


def test_the_editors_show_one_benchmark_in_its_own_unit(perfq, record, tmp_path):
    files = record(suite(USUAL), suite({**USUAL, "BM_b": 80, "BM_a": 3000}))
    words, source = [*map(str, files), "--benchmark", "BM_b"], paths.PROGRAMS / "workload.c"
    with LanguageClient(perfq, *words) as client:
        client.initialize(tmp_path)
        client.open(source)
        hints = client.hints()
    with Editor(need("nvim"), perfq) as editor:
        editor.open(source)
        heat = editor.show(f"Perfq diff {' '.join(words)}")
    for shown in (hints, heat):
        assert shown and all(re.match(r"\+(39\.9|40)[.\d]* ns", text) for text in shown.values())


def test_the_time_that_other_programs_took_is_no_slowdown(perfq, record):
    files = record(suite({"BM_a": 1000}), suite({"BM_a": 2000}, preempted=LENGTH // 2))
    assert perfq.json("diff", *files)["verdict"]["percent"] == pytest.approx(0, abs=1)


def test_nor_is_it_where_another_thread_waits_meanwhile(perfq, record):
    def fill(run, jitter):
        helper = run.thread(101, "helper")
        run.wait(helper, 200, 400, "light")
        run.wait(run.main, 200, 300, "light", preempted=True)
        run.compute(run.main, 300, 400, "heavy")
        run.compute(helper, 400, 600, "medium")
        return {"benchmarks": f"m {run.at(200)} {run.at(400)} {2000 * jitter} BM_a\n"}, 600

    result = perfq.json("diff", *record(suite({"BM_a": 1000}), fill))
    assert result["benchmarks"][0]["percent"] == pytest.approx(0, abs=1)


def test_a_benchmark_that_waits_more_is_slower(perfq, record):
    files = record(suite({"BM_a": 1000}), suite({"BM_a": 2000}, blocked=LENGTH // 2))
    assert perfq.json("diff", *files)["verdict"]["percent"] == pytest.approx(100, abs=1)


def test_a_cost_without_a_unit_is_not_called_a_time(perfq, record):
    files = record(suite({"BM_a": 7}, kind="c"), suite({"BM_a": 14}, kind="c"))
    result = perfq.json("diff", *files)
    assert result["benchmarks"][0]["unit"] == result["sides"][0]["unit"] == "events"
    assert "7.0 -> 14.0 for a unit" in result["verdict"]["summary"]


@pytest.mark.parametrize("blocked, measure", [(0, "work"), (LENGTH // 2, "elapsed")])
def test_a_server_that_answers_fewer_requests_is_slower(perfq, record, blocked, measure):
    def server(interval, waits):
        def fill(run, jitter):
            run.compute(run.main, 0, 500, "heavy")
            if waits:
                run.wait(run.main, 500, 500 + waits, "light")
            run.compute(run.main, 500 + waits, 500 + LENGTH + 25, "medium")
            return {"benchmarks": f"r {run.at(500)} {run.at(725)} {interval * jitter} wrk\n"}, 725
        return fill

    result = perfq.json("diff", *record(server(MS, 0), server(2 * MS, blocked)),
                        "--fail-above", "50", status=1)
    assert result["verdict"]["measure"] == measure
    assert result["verdict"]["percent"] == pytest.approx(100, abs=2)
    assert [row["symbol"] for row in result["rows"]] == ["medium"]
    assert round(result["benchmarks"][0]["new_rate"]) == 500


def printing(milliseconds, printed):
    def fill(run, jitter):
        run.compute(run.main, 0, milliseconds, "heavy")
        line = f"took {printed * jitter:.1f} us each"
        return {"printed": f"t {printed * jitter * 1e3} took ([0-9.]+)\t{line}\n"}, milliseconds
    return fill


def test_a_printed_time_that_the_samples_do_not_show_leaves_the_gate_undecided(perfq, record):
    files = record(printing(400, 100), printing(400, 300))
    text = perfq.run("diff", *files, "--fail-above", "20", status=3).stdout
    assert "us each" in text and "--cost 'took ([0-9.]+)'" in text and "would settle" not in text
    perfq.run("diff", *files, "--fail-above", "20", "--work", "1")


@pytest.mark.parametrize("new", [(400, 105), (200, 50)], ids=["below the limit", "a gain"])
def test_a_printed_time_that_casts_no_doubt(perfq, record, new):
    perfq.run("diff", *record(printing(400, 100), printing(*new)), "--fail-above", "20")


def test_a_harness_whose_figures_were_not_read_leaves_the_gate_undecided(perfq, tmp_path):
    files = [jitdump.sampled(tmp_path / side, {"parse": 9000, "ankerl::nanobench::Bench::run": 9})
             for side in ("old", "new")]
    text = perfq.run("diff", *files, "--fail-above", "50", status=3).stdout
    assert "uses nanobench" in text and "--cost or --rate" in text and "would settle" not in text
    perfq.run("diff", *files, "--fail-above", "50", "--work", "1")


def test_damaged_figures_are_left_out(perfq, record):
    def fill(run, jitter):
        notes, end = suite(USUAL)(run, jitter)
        notes["benchmarks"] += "m\nm 9 1 5 late\nm 1 2 nan x\nm 1 2 -4 y\n? 1 2 3 z\nm 1 2 3"
        return notes, end

    assert list(outcomes(perfq.json("diff", *record(fill, fill, runs=2)))) == list(USUAL)


def test_a_benchmark_without_waits_is_no_fault_of_the_filters(perfq, record):
    def waits_elsewhere(run, jitter):
        notes, end = suite(USUAL)(run, jitter)
        run.wait(run.main, end + 1, end + 5, "light")
        return notes, end + 10

    for new in waits_elsewhere, suite(USUAL, blocked=20):
        result = perfq.json("diff", *record(waits_elsewhere, new), "--benchmark", "BM_a",
                            "-e", "wait-time")
        assert "nothing-selected" not in warning_codes(result)


def test_the_heading_counts_only_the_runs_that_have_the_benchmark(perfq, record):
    def sometimes(run, jitter):
        return suite(USUAL if jitter >= 1 else {"BM_a": 1000})(run, jitter)

    text = perfq.run("diff", *record(sometimes, suite(USUAL)), "--benchmark", "BM_b").stdout
    assert "old-0 and 3 more" in text and "new-0 and 5 more" in text
    assert re.search(r" 40\.\d ns", text) and not re.search(r"\d\d\.\d{3} ns", text)
