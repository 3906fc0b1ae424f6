"""`perfq callchains OLD NEW`: paths pair, rank by change, and lead to the regression."""
import pytest

from support import warning_codes
from support.stacks import PERIOD, STACKS, Stacks, assert_adds_up, by_path, figures


@pytest.fixture
def stacks(workshop, tmp_path):
    return Stacks(workshop, tmp_path)


def followed(perfq, *arguments):
    result = perfq.json("callchains", *arguments, "--follow")
    assert_adds_up(result)
    return [node["symbol"] for node in result["nodes"] if "hidden" not in node]


def test_siblings_rank_by_the_size_of_their_change(perfq, stacks):
    old = stacks({"main;a": 500, "main;b": 300, "main;c": 100})
    new = stacks({"main;a": 510, "main;b": 100, "main;leaf": 150})
    result = perfq.json("callchains", old, new)
    assert figures(result, "change", 1) == [
        ("main", -140 * PERIOD), ("main;b", -200 * PERIOD), ("main;leaf", 150 * PERIOD),
        ("main;c", -100 * PERIOD), ("main;a", 10 * PERIOD)]
    assert [(node["match"], node["sides"][1]["significant"]) for node in result["nodes"][1:]] == [
        ("address", True), (None, True), (None, True), ("address", False)]
    assert dict(figures(perfq.json("callchains", new, old), "change", 1)) == {
        path: -change for path, change in figures(result, "change", 1)}


def test_three_sides_and_several_runs(perfq, stacks):
    one, two, three = (stacks({"main;a": count, "main;b": 5}) for count in (10, 20, 60))
    node = by_path(perfq.json("callchains", one, two, three))["main;a"]
    assert [cell.get("ratio") for cell in node["sides"]] == [None, 2, 6]
    result = perfq.json("callchains", one, two, "--vs", three, three)
    assert result["noise"] == "runs"
    assert [cell["period"] for cell in by_path(result)["main;a"]["sides"]] == [15000, 60000]


@pytest.mark.parametrize("changes, path", [
    ({}, []),
    ({"main;b;a;leaf": 60}, ["main", "b", "a", "leaf"]),
    ({"main;a": 50, "main;a;leaf": 45}, ["main", "a"]),
    ({"main;b;leaf": 40, "main;a;leaf": 1}, ["main", "b", "leaf"]),
    ({"main;a;leaf": 0, "main;descend;leaf": 40, "main;c;b": 25}, ["main", "c", "b"]),
], ids=["same", "deep", "own cost", "smaller total", "moved cost"])
def test_follow(perfq, stacks, changes, path):
    assert followed(perfq, stacks(STACKS), stacks({**STACKS, **changes})) == path


def test_the_case_callers(perfq, cases):
    case = cases("callers")
    result = perfq.json("callchains", *case, "--symbol", "codec", "--callers")
    assert "missing-caller" not in warning_codes(result)
    reader, writer = (by_path(result)[f"codec;{name}"]["sides"][1] for name in ("reader", "writer"))
    assert reader["delta"] > 5 and writer["delta"] < -5
    path = followed(perfq, *case, "--focus", "^codec$", "--percentage", "relative")
    assert path[-3:] == ["main", "reader", "codec"]
    source = (case.root / "new" / "app.c").read_text().split("\n")
    for caller, word in (("reader", "decode"), ("writer", "encode")):
        hot = perfq.json("callchains", case.new, "--symbol", "codec", "--context", caller,
                         "-g", "srcline,fractal")["nodes"][0]
        assert word in source[hot["line"] - 1] and hot["sides"][0]["local_share"] > 90


def test_the_case_lost_caller(perfq, cases):
    result = perfq.json("callchains", *cases("lost-caller"), "--symbol", "codec", "--callers")
    assert "missing-caller" in warning_codes(result)
    assert by_path(result)["codec;main"]["sides"][0]["share"] > 15


def test_the_case_refactor(perfq, cases):
    case = cases("refactor")
    result = perfq.json("callchains", *case)
    renamed = next(node for node in result["nodes"] if node["symbol"] == "fnv1a")
    assert [cell["symbol"] for cell in renamed["sides"]] == ["checksum", "fnv1a"]
    assert renamed["match"] in ("declaration", "code")
    # Which row grew most is left open, as a busy machine can stretch one whole run.
    grown = max((node for node in result["nodes"] if node["symbol"] == "lookup"),
                key=lambda node: node["sides"][1]["samples"])
    assert grown["sides"][1]["ratio"] > 2 * renamed["sides"][1]["ratio"]
    (root,) = perfq.json("callchains", *case, "--symbol", "mix")["nodes"]
    assert root["match"] == "inlined"


def test_paths_pair_by_line_after_a_shift(perfq, cases):
    result = perfq.json("callchains", *cases("shift"), "--symbol", "lookup", "-g", "address,2")
    old, new = result["nodes"][0]["sides"]
    assert old["present"] and new["present"] and new["line"] == old["line"] + 7


def test_an_ambiguous_name_lists_its_candidates(perfq, cases):
    recording = cases("statics").old
    message = perfq.fails("callchains", recording, "--symbol", "helper")
    assert "`helper@app.c`" in message and "`helper@other.c`" in message
    (root,) = perfq.json("callchains", recording, "--symbol", "helper@other.c")["nodes"]
    assert root["file"].endswith("other.c")
