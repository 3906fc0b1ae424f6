"""Peak memory in the verdict and the gate, from the notes of hand-written runs."""
import pytest
from support.counted import write_counts
from support.writer import add_note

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
