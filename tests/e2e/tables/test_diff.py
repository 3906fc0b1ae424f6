"""`perfq diff --match name` gives perf's numbers without its quirks, and ranks by real change."""
import random

import pytest

from support import paths, row_of, tally
from support.writer import Recording


@pytest.fixture
def runs(workshop, tmp_path):
    """Three runs of three threads, written so that no stray sample adds a row."""
    def write(name, weights):
        draw, recording = random.Random(name), Recording("cpu-clock:u")
        main = recording.process(100, "workload")
        code = main.map(workshop.compile("workload.c"))
        tasks = [main, main.thread(101, "worker"), main.thread(102)]
        times = range(2 * 10**9, 3 * 10**9, 1_700_001)
        for time in times:
            (function,) = draw.choices(["heavy", "medium", "light", "work"], weights)
            draw.choice(tasks).sample(code[function] + 4, draw.randrange(200_000, 300_000),
                                      time=time)
        return recording.write(tmp_path / name, sample_times=(times[0], times[-1]))

    return [write("first", [6, 3, 1, 1]), write("second", [18, 3, 1, 0]),
            write("third", [1, 5, 2, 1])]


def by_name(perfq, *args):
    return perfq.json("diff", "--match", "name", *args)


def number(text):
    return float(text.rstrip("%"))


def perf_rows(perf, *args):
    (rows,) = perf.diff(*args).values()
    return {(row["Shared Object"], row["Symbol"]): row for row in rows}


@pytest.mark.parametrize("sort", ["dso,symbol", "symbol", "comm,dso", "comm,dso,symbol"])
def test_each_side_has_perfs_samples_and_periods(perfq, system_perf, runs, sort):
    result = by_name(perfq, *runs, "--sort", sort)
    for side, recording in enumerate(runs):
        (table,) = system_perf.report(recording, sort)
        assert tally(result, side) == table.rows
        assert result["sides"][side]["period"] == table.period


@pytest.mark.parametrize("compute, column, member, digits", [
    ("delta", "Delta", "delta", 2), ("delta-abs", "Delta Abs", "delta", 2),
    ("ratio", "Ratio", "ratio", 6), ("wdiff:2,3", "Weighted diff", "wdiff", 0),
])
def test_computations(perfq, system_perf, runs, compute, column, member, digits):
    theirs = perf_rows(system_perf, *runs[:2], "-p", "-c", compute)
    ours = {(row["dso"], row["symbol"]): row["sides"]
            for row in by_name(perfq, *runs[:2], "-c", compute)["rows"]}
    assert ours.keys() == theirs.keys()
    paired = [key for key, (old, new) in ours.items() if old["present"] and new["present"]]
    assert len(paired) >= 3
    for key in paired:
        (old, new), row = ours[key], theirs[key]
        assert (old["period"], new["period"]) == (int(row["Base period"]), int(row["Period"]))
        assert old["share"] == pytest.approx(number(row["Baseline"]), abs=0.006)
        assert new[member] == pytest.approx(number(row[column]), abs=0.6 * 10**-digits)


@pytest.mark.parametrize("options", [
    "-S heavy,light", "-d workload,absent", "-S heavy,light --percentage relative",
    "--time 10%/3", "--time 0%-50%", "-C worker,absent", "-b",
])
def test_filters(perfq, system_perf, runs, options):
    options = ["-s", "comm,dso,symbol", *options.split()]
    (rows,) = system_perf.diff(*runs[:2], "-p", "-c", "delta", *options).values()
    theirs = {(row["Command"], row["Shared Object"], row["Symbol"]): row for row in rows}
    ours = {(row["comm"], row["dso"], row["symbol"]): row["sides"]
            for row in by_name(perfq, *runs[:2], *options)["rows"]}
    assert ours.keys() == theirs.keys()
    for key, (old, new) in ours.items():
        assert old["period"] == int(theirs[key]["Base period"] or 0)
        assert new["period"] == int(theirs[key]["Period"] or 0)


@pytest.fixture
def make(workshop, tmp_path):
    """Writes a recording with one sample for each function: make("a.data", heavy=30)."""
    def write(name, event="cpu-clock", **periods):
        recording = Recording(event)
        app = recording.process(len(name), "app")
        code = app.map(workshop.compile("workload.c"))
        for function, period in periods.items():
            app.sample(code[function], period=period)
        return recording.write(tmp_path / name)
    return write


@pytest.fixture
def pair(make):
    return (make("perf.data.old", heavy=500, medium=100, light=50, work=350),
            make("perf.data", heavy=1000, medium=500, light=300, main=200))


def order(result):
    return [row["symbol"] for row in result["rows"]]


@pytest.mark.parametrize("options, expected", [
    ("", "heavy medium work light main"),
    ("-c delta", "medium light main heavy work"),
    ("-c delta-abs", "work medium light main heavy"),
    ("-c ratio -b", "light medium heavy"),
    ("-c wdiff:3,1 -b", "medium light heavy"),
    ("-o 0", "heavy work medium light main"),
])
def test_ranking(perfq, make, options, expected):
    old = make("old.data", heavy=500, medium=100, light=50, work=350)
    new = make("new.data", heavy=1000, medium=500, light=310, main=190)
    assert order(by_name(perfq, old, new, *options.split())) == expected.split()


def test_a_function_on_one_side_has_a_real_change(perfq, pair):
    result = by_name(perfq, *pair)
    gone, new = row_of(result, symbol="work"), row_of(result, symbol="main")
    assert (gone["match"], new["match"]) == (None, None)
    assert row_of(result, symbol="heavy")["match"] == "name"
    assert {"present": False, "period": 0, "change": -350, "delta": -35, "ratio": 0}.items() <= (
        gone["sides"][1].items())
    assert {"change": 200, "delta": 10, "ratio": None}.items() <= new["sides"][1].items()
    assert [side["period"] for side in result["sides"]] == [1000, 2000]


def test_baseline_only_keeps_the_totals(perfq, pair):
    """perf rescales the baseline's shares, but not the deltas, to the rows that are left."""
    old, new = row_of(by_name(perfq, *pair, "-b"), symbol="medium")["sides"]
    assert (old["share"], new["share"], new["delta"]) == (10, 25, 15)


def test_later_files_are_compared_with_the_first(perfq, pair, make):
    third = make("third.data", heavy=100, medium=900)
    result = by_name(perfq, *pair, third, "-o", "2")
    assert order(result)[:2] == ["medium", "heavy"]
    assert [cell.get("change") for cell in result["rows"][1]["sides"]] == [None, 500, -400]


def test_default_files(perfq, pair, make):
    def files(*args):
        return [side["files"] for side in perfq.json("diff", *args)["sides"]]

    assert files() == [[str(path)] for path in pair]
    assert files(make("other.data", heavy=1).name)[0] == [str(pair[0])]


def test_match_lists_pairs_before_leftovers(perfq, pair):
    rows = perfq.json("match", "--match", "name", *pair)["rows"]
    assert [row["match"] for row in rows] == ["name"] * 3 + [None] * 2


def test_events_pair_by_kind_and_not_by_position(perfq, tmp_path):
    for name, events in (("a", ["cycles:u", "instructions"]), ("b", ["instructions", "cycles"])):
        recording = Recording(*events)
        recording.process(1, "app").sample(1, period=10, event=0).sample(1, period=20, event=1)
        recording.write(tmp_path / name)

    def totals(*options):
        return [(side["event"], side["period"])
                for side in perfq.json("diff", "a", "b", *options)["sides"]]

    assert totals() == [("cycles:u", 10), ("cycles", 20)]
    assert totals("--event", "instructions") == [("instructions", 20), ("instructions", 10)]
    text = perfq.run("diff", "a", "b").stdout
    assert "cycles" in text and "instructions" in text


def test_two_selections_of_one_file(perfq, system_perf, runs):
    result = by_name(perfq, runs[0], runs[0], "--old-comms", "workload", "--new-comms", "worker")
    rows = system_perf.report(runs[0], "comm,dso,symbol")[0].rows
    for side, wanted in enumerate(["workload", "worker"]):
        assert tally(result, side) == {(dso, symbol): cost
                                       for (comm, dso, symbol), cost in rows.items()
                                       if comm == wanted}


def test_only_the_new_recording_is_loaded(perfq, pair, make):
    perfq.json("diff")
    perfq.json("diff")
    assert perfq.json("status")["loads"] == 2
    pair[1].rename(pair[0])
    make("perf.data", heavy=7)
    assert [side["period"] for side in perfq.json("diff")["sides"]] == [2000, 7]
    assert perfq.json("status")["loads"] == 3


def ratios(result):
    """Of the rows that are large enough to measure."""
    return {row["symbol"]: row["sides"][1]["ratio"] for row in result["rows"]
            if row["sides"][0]["share"] > 5}


def test_case_slower(perfq, fixed):
    result = perfq.json("diff", *fixed("slower"))
    others = ratios(result)
    assert order(result)[0] == "lookup" and others.pop("lookup") == pytest.approx(3, rel=0.2)
    assert len(others) >= 3 and others == pytest.approx(dict.fromkeys(others, 1), rel=0.2)


def test_case_twice(perfq, fixed):
    result = perfq.json("diff", *fixed("twice"))
    rows = ratios(result)
    assert result["sides"][1]["ratio"] == pytest.approx(2, rel=0.05)
    assert len(rows) >= 4 and rows == pytest.approx(dict.fromkeys(rows, 2), rel=0.2)


def test_the_example_pair(perfq):
    result = perfq.json("diff", "--symfs", ".", "--before", "old", "--after", "new",
                        "old.data", "new.data", cwd=paths.SOURCE / "examples")
    assert result["warnings"] == []
    assert order(result)[0] == "find_entry"
    assert row_of(result, symbol="fnv1a_words")["sides"][0]["symbol"] == "hash_words"


def test_time_against_a_count_compares_shares(perfq, make):
    sides = (make("time.data", heavy=9_000_000, medium=8_000_000, light=3_000_000),
             make("count.data", "page-faults", heavy=45, medium=5, light=50),
             "--old-event", "cpu-clock", "--new-event", "page-faults")
    assert order(perfq.json("diff", *sides))[2] == "heavy"
    text = perfq.run("diff", *sides).stdout
    assert "Baseline" in text and "Change" not in text
    assert any(line.startswith("new") and line.endswith(" 100") for line in text.splitlines())
    assert "gate" in perfq.fails("diff", *sides, "--fail-above", "1")


def test_each_side_of_a_renamed_program_has_its_own_command(perfq, workshop, tmp_path):
    for pid, name in enumerate(("app", "app-new"), 1):
        recording = Recording()
        process = recording.process(pid, name)
        process.sample(process.map(workshop.compile("workload.c", name=name))["heavy"], count=9)
        recording.write(tmp_path / f"{name}.data")
    ask = "diff", "app.data", "app-new.data", "-s"
    (row,) = perfq.json(*ask, "comm")["rows"]
    assert [row["comm"], *(cell["comm"] for cell in row["sides"])] == ["app-new", "app", "app-new"]
    assert {row["pid"]: row["comm"] for row in perfq.json(*ask, "pid,comm")["rows"]} == {
        1: "app", 2: "app-new"}
    for name in "app", "app-new":
        (row,) = perfq.json(*ask, "symbol", "-C", name)["rows"]
        assert [cell["samples"] for cell in row["sides"]] == [9, 9]
    assert not perfq.json(*ask, "symbol", "-C", "app-newer")["rows"]
