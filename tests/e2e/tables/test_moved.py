"""Growth that is only cost which moved passes the gate, and growth beside a gain does not."""
import pytest
from support.named_stacks import write_stacks

REST = {("main", f"rest{number}"): 500 for number in range(8)}
PARSE = "main", "parse"


def grown(result):
    return next(row["sides"][1] for row in result["rows"] if row["symbol"] == "grown")


def gate(perfq, workshop, folder, old, new, *options):
    files = [write_stacks(workshop, folder / name, REST | stacks)
             for name, stacks in (("old.data", old), ("new.data", new))]
    ask = "diff", *files, "--match", "name", "--fail-above", "2", *options
    return perfq.json(*ask, status=None), perfq.run(*ask, status=None)


@pytest.mark.parametrize("old, new", [
    pytest.param({PARSE: 900}, {PARSE: 300, (*PARSE, "grown"): 600}, id="split off"),
    pytest.param({("main", "grown"): 100, ("main", "grown", "lex"): 600}, {("main", "grown"): 700},
                 id="taken over from a callee"),
    pytest.param({("main", "lex"): 600}, {("main", "grown"): 600}, id="replaced"),
    pytest.param({PARSE: 900}, {PARSE: 300, (*PARSE, "middle", "grown"): 600},
                 id="split off below a new function"),
    pytest.param({(*PARSE, "grown"): 100, (*PARSE, "lex"): 700},
                 {(*PARSE, "grown"): 700, (*PARSE, "lex"): 100}, id="traded under one caller")])
def test_cost_that_moved_passes(perfq, workshop, tmp_path, old, new):
    result, done = gate(perfq, workshop, tmp_path, old, new)
    cell = grown(result)
    assert cell["significant"] and cell["moved"] and done.returncode == 0
    assert result["verdict"]["outcome"] not in ("slower", "faster")
    assert any("moved" in line and "grown" in line for line in done.stdout.splitlines())


@pytest.mark.parametrize("old, new", [
    pytest.param({("main", "grown"): 100, ("main", "lex"): 700},
                 {("main", "grown"): 700, ("main", "lex"): 100}, id="a gain under main"),
    pytest.param({(*PARSE, "lex"): 600, ("main", "emit"): 50},
                 {PARSE: 1, ("main", "emit"): 50, ("main", "emit", "grown"): 600},
                 id="a gain under another caller"),
    pytest.param({("main", "lex"): 300}, {("main", "grown"): 1200}, id="a dearer replacement"),
    pytest.param({PARSE: 900}, {PARSE: 300, (*PARSE, "grown"): 1500}, id="split off and slower")])
def test_a_real_loss_trips(perfq, workshop, tmp_path, old, new):
    result, done = gate(perfq, workshop, tmp_path, old, new)
    assert not grown(result)["moved"] and done.returncode == 1
    assert [row["symbol"] for row in result["gate"]["rows"]] == ["grown"]
    assert "slower" in result["verdict"]["summary"].lower()


def test_a_new_frame_is_no_inclusive_growth(perfq, workshop, tmp_path):
    result, done = gate(perfq, workshop, tmp_path, {PARSE: 900}, {("main", "grown", "parse"): 900},
                        "--children")
    assert grown(result)["moved"] and done.returncode == 0
