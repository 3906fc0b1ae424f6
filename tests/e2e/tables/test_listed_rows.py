"""Rows that are left out of a list, though they count."""
import pytest

from support.named_stacks import write_stacks

TRUNK = ("start", "main", "run")
OLD = {(*TRUNK, "parse", "wrapper", "scan"): 100, (*TRUNK, "emit"): 400, ("start",): 1}
NEW = {**OLD, (*TRUNK, "parse", "wrapper", "scan"): 900}


@pytest.fixture(autouse=True)
def default_pair(workshop, tmp_path):
    write_stacks(workshop, tmp_path / "perf.data.old", OLD)
    write_stacks(workshop, tmp_path / "perf.data", NEW)


def listed(perfq, *args):
    return {line.split()[-1] for line in perfq.run(*args, "-q").stdout.splitlines()}


def test_an_inclusive_diff_starts_where_the_cost_forks(perfq):
    assert listed(perfq, "diff", "--children") == {"run", "parse", "wrapper", "scan", "emit"}
    assert "2 outer frames" in perfq.run("diff", "--children").stdout
    assert listed(perfq, "diff", "--children", "--all") > {"start", "main"}
    assert perfq.json("diff", "--children")["count"] == 7


def test_a_symbol_filter_changes_no_figure(perfq):
    whole, part = perfq.json("diff"), perfq.json("diff", "--symbol-filter", "CA")
    assert part["rows"] == [row for row in whole["rows"] if row["symbol"] == "scan"]
    assert part["verdict"] == whole["verdict"]
    assert listed(perfq, "report", "--symbol-filter", "mi") == {"emit"}


def test_follow_takes_the_default_pair(perfq):
    assert "leads to scan" in perfq.run("callchains", "--follow").stdout
