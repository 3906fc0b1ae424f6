"""What one run of `perfq compare` covers and samples."""
import json
import os

import pytest

LEAK = ("{ static char kept[10][1 << 21]; static int used; "
        "for (int i = 0; i < 1 << 21; i += 4096) ((volatile char *)kept[used])[i] = 1; used++; }")


def test_page_faults_are_recorded_when_they_are_asked_about(perfq, project):
    project.build()
    (project.folder / "app").rename(project.folder / "old")
    project.edit(LEAK)
    project.build()
    done = perfq.run("compare", "--json", "-e", "page-faults", "--max-runs", "4", "./old", "./app")
    verdict = json.loads(done.stdout)["verdict"]
    # With transparent huge pages, each of the ten blocks may be a single fault.
    assert verdict["measure"] == "count" and verdict["new"] > verdict["old"]


def test_an_event_that_perf_lacks_is_refused_before_any_run(perfq, tmp_path):
    assert "cannot record the event `nonsense`" in perfq.fails(
        "compare", "-e", "nonsense", "touch ran", "touch ran")
    assert not (tmp_path / "ran").exists()


def test_a_child_that_never_ends_is_ended_and_named(perfq, tmp_path):
    message = perfq.fails("compare", "sleep 600 & echo $! > pid", "true")
    assert "`sleep` was still running" in message
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
