"""A small soak. Under ThreadSanitizer it is the check for races: the fixture fails on a report."""
import runpy

from support import paths


def test_a_crowd_gets_the_answers_of_a_single_client(cold_perfq, tmp_path):
    soak = runpy.run_path(str(paths.SOURCE / "tests" / "soak" / "soak.py"))
    cold_perfq.start("--max-memory", "6M", "--threads", "2")
    soak["run"](cold_perfq, tmp_path, clients=8, requests=2000)
