"""Peak memory in the verdict and the gate, from the notes of hand-written runs."""
import pytest
from support.counted import write_counts
from support.writer import Recording, add_note

MIB = 2**20


@pytest.fixture
def runs(tmp_path):
    def make(*peaks, samples=50, **notes):
        paths = [write_counts(tmp_path, {"steady": samples, "work": samples}) for _ in peaks]
        for path, peak in zip(paths, peaks):
            for key, value in {"peak-memory": round(peak * MIB), **notes}.items():
                add_note(path, key, str(value))
        return paths

    return make


def diff(perfq, old, new, *options, status=0):
    return perfq.json("diff", *old, "--vs", *new, *options, status=status)


def test_growth_is_told_on_the_first_line_and_trips_only_its_own_gate(perfq, runs):
    old, new = runs(1.4, 1.5, 1.3, 1.4, samples=1000), runs(20.8, 20.7, 20.9, 20.8, samples=1000)
    result = diff(perfq, old, new, "--fail-above", "5")
    assert result["memory"]["change"] == pytest.approx(19.4 * MIB, abs=1)
    assert result["verdict"]["outcome"] == "same"
    assert result["verdict"]["summary"].endswith("Peak memory grew: 1.4 MiB -> 20.8 MiB (+1386%).")
    text = perfq.run("diff", *old, "--vs", *new, "--fail-memory-above", "50", status=1).stdout
    assert "Gate tripped: growth of peak memory above 50%." in text
    fallen = diff(perfq, new, old, "--fail-memory-above", "50")
    assert any(line.startswith("Peak memory fell") for line in fallen["verdict"]["details"])


@pytest.mark.parametrize("old, new, status", [
    ((100, 101, 99, 100), (105, 106, 104, 105), 0),
    ((1.0, 1.0, 1.0, 1.0), (1.2, 1.2, 1.2, 1.2), 0),
    ((60, 140, 100, 100), (80, 170, 120, 110), 3)],
    ids=["below the limit", "a few pages", "peaks that vary"])
def test_what_does_not_trip(perfq, runs, old, new, status):
    diff(perfq, runs(*old), runs(*new), "--fail-memory-above", "10", status=status)


def test_a_gate_on_peaks_that_were_not_noted_is_refused(perfq, runs, tmp_path):
    sides = runs(5)[0], write_counts(tmp_path, {"steady": 800})
    assert "memory" not in perfq.json("diff", *sides)
    assert "peak memory" in perfq.fails("diff", *sides, "--fail-memory-above", "10")


def test_a_later_query_is_as_strict_as_the_comparison_that_made_the_runs(perfq, runs):
    once, often = (diff(perfq, runs(5, 5, 5, looks=looks), runs(5, 5, 5, looks=looks))
                   ["verdict"]["detectable"] for looks in (1, 4))
    assert often > once


def launched(runs, *peaks):
    """Runs of `app`, under a launcher of 200 MiB."""
    return [runs(200, **{"process-peaks": f"{200 * MIB} launcher\n{peak * MIB} app\n"})[0]
            for peak in peaks]


def test_growth_below_a_larger_launcher_leaves_the_gate_undecided(perfq, runs):
    old, new = launched(runs, 20, 21, 19, 20), launched(runs, 60, 61, 59, 60)
    result = diff(perfq, old, new, "--fail-memory-above", "10", status=3)
    assert "`app` measured +200%" in result["gate"]["reason"]
    assert not result["memory"]["significant"] and result["gate"]["runs_needed"] is None
    assert ("The memory of `app`, which is not the largest process, grew: 20.0 MiB -> 60.0 MiB "
            "(+200%).") in result["verdict"]["details"]
    diff(perfq, old, new, "--fail-memory-above", "250")
    diff(perfq, new, old, "--fail-memory-above", "10")
    diff(perfq, old, launched(runs, 21, 19, 20, 20), "--fail-memory-above", "10")


@pytest.mark.parametrize("processes, status", [(1, 0), (2, 3)])
def test_a_listed_peak_counts_only_if_a_larger_process_went_unseen(perfq, tmp_path, processes,
                                                                   status):
    def write(name, listed):
        recording = Recording()
        for pid in range(processes):
            recording.process(100 + pid, "app").sample(0x1000, count=50)
        path = recording.write(tmp_path / name)
        add_note(path, "peak-memory", str(200 * MIB))
        add_note(path, "process-peaks", f"{listed * MIB} app\n")
        return path

    diff(perfq, [write(f"old{run}", 20) for run in range(3)],
         [write(f"new{run}", 60) for run in range(3)], "--fail-memory-above", "10", status=status)
