"""`perfq callchains` on one recording whose stacks are spelled out."""
import csv
import io
import random

import pytest

from support.stacks import (PERIOD, RECURSIVE, STACKS, Stacks, assert_adds_up, by_path, chains,
                            figures)
from support.terminal import STYLE, on_terminal
from support.writer import Recording


@pytest.fixture
def stacks(workshop, tmp_path):
    return Stacks(workshop, tmp_path)


def test_the_whole_tree_is_ranked_depth_first(perfq, stacks):
    result = perfq.json("callchains", stacks(STACKS))
    assert figures(result) == [
        ("main", 100), ("main;a", 50), ("main;a;leaf", 40), ("main;b", 35), ("main;b;leaf", 20),
        ("main;b;a", 15), ("main;b;a;leaf", 15), ("main;c", 11), ("main;c;b", 5)]
    assert dict(chains(result)) == STACKS
    assert figures(result, "share") == figures(result)


def test_callee_order(perfq, stacks):
    recording = stacks(STACKS)
    result = perfq.json("callchains", recording, "-g", "callee")
    assert figures(result)[:7] == [
        ("leaf", 75), ("leaf;a", 55), ("leaf;a;main", 40), ("leaf;a;b", 15), ("leaf;a;b;main", 15),
        ("leaf;b", 20), ("leaf;b;main", 20)]
    assert result == perfq.json("callchains", recording, "--no-children")


@pytest.mark.parametrize("words, expected", [
    ("graph,20", [("main", 100), ("main;a", 50), ("main;a;leaf", 40), ("main;b", 35),
                  ("main;b;leaf", 20), ("main;b;[...]", 15), ("main;[...]", 11)]),
    ("0,graph,1", [("main", 100), ("main;a", 50), ("main;a;leaf", 40), ("main;[...]", 46)]),
    ("fractal,45", [("main", 100), ("main;a", 50), ("main;a;leaf", 40), ("main;[...]", 46)]),
    ("callee,80", [("[...]", 100)]),
])
def test_what_is_hidden_is_gathered(perfq, stacks, words, expected):
    assert figures(perfq.json("callchains", stacks(STACKS), "--call-graph", words)) == expected


def test_fractal_shares_are_of_the_fork(perfq, stacks):
    shares = dict(figures(perfq.json("callchains", stacks(STACKS), "-g", "fr,30"), "local_share"))
    assert shares == pytest.approx({
        "main": 100, "main;a": 5000 / 96, "main;a;leaf": 100, "main;b": 3500 / 96,
        "main;b;leaf": 2000 / 35, "main;b;a": 1500 / 35, "main;b;a;leaf": 100,
        "main;[...]": 1100 / 96})


@pytest.mark.parametrize("words, expected", [
    ("flat,12", [("main;a;leaf", 40), ("main;b;leaf", 20), ("main;b;a;leaf", 15), ("[...]", 25)]),
    ("folded,0,2,callee", [("leaf;a;main", 40), ("leaf;b;main", 20), ("[...]", 40)]),
])
def test_chains(perfq, stacks, words, expected):
    assert chains(perfq.json("callchains", stacks(STACKS), "-g", words)) == expected


def random_stacks(seed):
    chance = random.Random(seed)
    return {";".join(chance.choices(["a", "b", "c", "leaf"], k=chance.randint(1, 6))):
            chance.randint(1, 9) for _ in range(60)}


@pytest.mark.parametrize("kind", ["graph", "fractal", "flat", "folded"])
@pytest.mark.parametrize("order", ["caller", "callee"])
def test_figures_always_add_up(perfq, stacks, kind, order):
    counts = random_stacks(1)
    sides = stacks(counts), stacks(random_stacks(2))
    for numbers in ("0", "2", "0,2", "30,1"):
        assert_adds_up(perfq.json("callchains", *sides, "-g", f"{kind},{order},{numbers}"))
    step = 1 if order == "caller" else -1
    assert dict(chains(perfq.json("callchains", *sides, "-g", f"{kind},{order},0"))) == {
        ";".join(stack.split(";")[::step]): count for stack, count in counts.items()}


def test_a_recursive_function_counts_once(perfq, stacks):
    ask = "callchains", stacks(RECURSIVE), "--symbol", "a"
    assert figures(perfq.json(*ask)) == [
        ("a", 10), ("a;b", 7), ("a;b;a", 7), ("a;b;a;leaf", 7), ("a;a", 2), ("a;a;a", 2)]
    assert figures(perfq.json(*ask, "--callers", "--depth", 2)) == [
        ("a", 10), ("a;b", 8), ("a;a", 2)]


def test_a_symbol_under_a_context(perfq, stacks):
    result = perfq.json("callchains", stacks(STACKS), "--symbol", "a", "--context", "b")
    assert figures(result) == [("a", 15), ("a;leaf", 15)]


def test_name_filters_choose_by_the_sampled_function(perfq, stacks):
    result = perfq.json("callchains", stacks(STACKS), "-S", "a,b", "--percentage", "relative")
    assert chains(result) == [("main;a", 10), ("main;c;b", 5)]
    assert_adds_up(result)


@pytest.mark.parametrize("options", [
    [], ["--symbol", "b"], ["--symbol", "b", "--context", "c"], ["--symbol", "leaf", "--callers"],
    ["--symbol", "leaf", "--callers", "--context", "b;a"],
    ["--symbol", "a", "--callers", "--context", "^main"],
])
def test_a_context_selects_its_nodes_calls(perfq, stacks, options):
    recording = stacks(STACKS)
    for node in perfq.json("callchains", recording, *options)["nodes"]:
        rows = perfq.call("report", sides=[{"files": [recording]}], children=True,
                          context=node["context"], symbols=[node["subject"]])["rows"]
        assert [row["sides"][0]["children_period"] for row in rows] == [node["sides"][0]["period"]]


@pytest.mark.parametrize("order", ["caller", "callee"])
def test_a_tree_comes_a_few_levels_at_a_time(perfq, stacks, order):
    params = {"sides": [{"files": [stacks(random_stacks(3))]}], "order": order, "threshold": 1}
    fetched, waiting = [], perfq.call("callchains", params, depth=1)["nodes"]
    while waiting:
        fetched.append(node := waiting.pop(0))
        if node["more"]:
            top, *children = perfq.call("callchains", params, expand=node["id"], depth=1)["nodes"]
            assert top == {**node, "parent": None, "more": False}
            assert {child["parent"] for child in children} == {0}
            waiting[:0] = children
    whole = perfq.call("callchains", params)["nodes"]
    assert len(whole) > 30
    assert [{**node, "parent": 0, "more": False} for node in fetched] == [
        {**node, "parent": 0} for node in whole]


def test_an_id_of_another_tree_is_refused(perfq, stacks):
    recording = stacks(STACKS)
    good = by_path(perfq.json("callchains", recording))["main;b"]["id"]
    for arguments in ([stacks(RECURSIVE), "--expand", good], [recording, "--expand", good + "f"],
                      [recording, "--callers", "--expand", good], [recording, "--expand", "-"]):
        assert "fetch the tree again" in perfq.fails("callchains", *arguments)


@pytest.mark.parametrize("kind", ["graph", "flat"])
def test_pages_join(perfq, stacks, kind):
    params = {"sides": [{"files": [stacks(STACKS)]}], "type": kind}
    whole = perfq.call("callchains", params)
    assert whole["nodes"] == [
        node for offset in range(0, whole["count"], 4)
        for node in perfq.call("callchains", params, offset=offset, limit=4)["nodes"]]


def test_a_stack_of_ten_thousand_frames(perfq, stacks, tmp_path):
    """One record holds about 8,000 frames, but a deferred user part comes in a second."""
    recording = Recording()
    app = recording.process(100, "calls")
    code = app.map(stacks.program)
    kernel = recording.kernel.map_range("[module]", 0xffff_ffff_c000_0000).start
    app.sample(kernel, callers=[kernel + 9] * 3999, kernel=True, cookie=7, period=PERIOD)
    app.deferred_callers(7, [code["descend"] + 1] * 5999 + [code["main"] + 1])
    path = recording.write(tmp_path / "deep.data")
    params = {"sides": [{"files": [path]}]}
    for words in ("graph", "fractal,callee", "folded"):
        output = perfq.run("callchains", path, "-g", words, "--json").stdout
        assert output.count('"parent"') == 10_000
        assert len(output) < 10_000 * 600
    deep = perfq.call("callchains", params, offset=5000, limit=1)["nodes"][0]
    assert deep["context"] is None
    expanded = perfq.call("callchains", params, expand=deep["id"], depth=1)["nodes"][0]
    assert expanded["context"] == "^main" + ";descend" * 4999
    (row,) = perfq.call("report", params, children=True, context=expanded["context"])["rows"]
    assert (row["symbol"], row["sides"][0]["children_period"]) == ("descend", PERIOD)
    assert perfq.call("callchains", params, symbol="descend", limit=0)["count"] == 9999
    assert "descend (5,999 deep)" in perfq.run("callchains", path).stdout


def test_text(perfq, stacks):
    assert perfq.run("callchains", stacks(STACKS), "-q", "-g", "count,12").stdout == (
        "100   4  main\n"
        " 50  10  |- a\n"
        " 40  40  |  leaf\n"
        " 35      |- b\n"
        " 20  20  |  |- leaf\n"
        " 15      |  `- a\n"
        " 15  15  |     leaf\n"
        " 11      `- [...] 1 more\n")


@pytest.mark.parametrize("value, first, rest", [
    ("percent", "40.00%", "60.00%"), ("count", "40", "60"), ("period", "40000", "60000")])
def test_folded_text(perfq, stacks, value, first, rest):
    output = perfq.run("callchains", stacks(STACKS), "-q", "-g", f"{value},folded,0,1").stdout
    assert output == f"{first} main;a;leaf\n{rest} [...]\n"


def test_a_page_shows_no_part_of_a_chain(perfq, stacks):
    output = perfq.run("callchains", stacks(STACKS), "-q", "-g", "folded,count", "--offset", 1,
                       "--limit", 7).stdout
    assert output == "20 main;b;leaf\n"


def test_text_of_a_bushy_tree_is_pruned_and_says_so(perfq, stacks):
    names = "a", "b", "c", "leaf"
    recording = stacks({f"{x};{y};{z}": 1 for x in names for y in names for z in names})
    assert "sums the paths that are under 2%" in perfq.run("callchains", recording).stdout
    assert "[...]" not in perfq.run("callchains", recording, "--all").stdout
    lines = STYLE.sub("", on_terminal(perfq, "callchains", recording, columns=40)).splitlines()
    assert max(map(len, lines)) <= 40


def test_other_formats(perfq, stacks):
    ask = "callchains", stacks(STACKS), "--format"
    rows = list(csv.DictReader(io.StringIO(perfq.run(*ask, "csv").stdout)))
    assert [(row["symbol"], row["parent"], row["samples"], row["context"]) for row in rows[:3]] == [
        ("main", "", "100", "^"), ("a", "0", "50", "^main"), ("leaf", "1", "40", "^main;a")]
    rows = list(csv.DictReader(io.StringIO(perfq.run(*ask, "csv", "-g", "flat").stdout)))
    assert {row["chain"]: int(row["samples"]) for row in rows} == STACKS
    assert "| 10.00% | ├─\u00a0a |" in perfq.run(*ask, "markdown").stdout
    places = perfq.run(*ask, "quickfix").stdout.splitlines()
    assert len(places) == 9 and "calls.c:10: Total 40.00%" in places[2]


@pytest.mark.parametrize("options, message", [
    ("-g tree", "unknown word 'tree'"), ("-g 1,2,3", "third number"), ("-g 0,1.5", "limit"),
    ("-g 101", "threshold"), ("-g none", "perfq report"), ("--follow", "perf.data.old"),
    ("-g flat --depth 2", "graph or fractal"), ("--symbol lea", "`leaf`"),
    ("--symbol zzz", "`zzz`"),
])
def test_mistakes(perfq, stacks, options, message):
    assert message in perfq.fails("callchains", stacks(STACKS), *options.split())
