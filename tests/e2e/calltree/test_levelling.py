"""Two builds whose stacks differ by a frame still pair, and `--follow` claims only what it saw."""
import random

import pytest

from support.stacks import PERIOD, Stacks, assert_adds_up, by_path

# Rows that do not change, so that the judge can tell the machine's speed.
STEADY = {"main": 300, "main;c": 300, "main;descend": 300}


@pytest.fixture
def builds(workshop, tmp_path):
    """`builds(old, new)` writes a recording of each of two builds of one source."""
    (tmp_path / "new").mkdir()
    old, new = Stacks(workshop, tmp_path), Stacks(workshop, tmp_path / "new", ["-O1"])
    return lambda before, after: (old({**STEADY, **before}), new({**STEADY, **after}))


def tree(perfq, *arguments):
    result = perfq.json("callchains", *arguments, "-g", "0")
    assert_adds_up(result)
    return {path: tuple(cell["samples"] for cell in node["sides"])
            for path, node in by_path(result).items() if path not in STEADY}


@pytest.mark.parametrize("old, new, levelled", [
    ({"main;leaf": 200}, {"main;a;leaf": 200, "main;a": 2},
     {"main;a": (200, 202), "main;a;leaf": (200, 200)}),
    ({"main;a;b;leaf": 200}, {"main;leaf": 600},
     {"main;a": (200, 600), "main;a;b": (200, 600), "main;a;b;leaf": (200, 600)}),
    ({"main;b;leaf": 100, "main;b": 50}, {"main;a;b;leaf": 100, "main;a;b": 50},
     {"main;a": (150, 150), "main;a;b": (150, 150), "main;a;b;leaf": (100, 100)}),
    ({"main;a;leaf": 100, "main;b;leaf": 100, "main;b": 3}, {"main;leaf": 200},
     {"main;leaf": (200, 200), "main;b": (3, 0)}),
    ({"main;a;leaf": 100, "main;leaf": 100}, {"main;leaf": 200}, {"main;leaf": (200, 200)}),
    ({"main;leaf": 100}, {"main;leaf": 100, "main;a;leaf": 100},
     {"main;leaf": (100, 100), "main;a": (0, 100), "main;a;leaf": (0, 100)}),
    ({"main;leaf": 2}, {"main;a;leaf": 100},
     {"main;leaf": (2, 0), "main;a": (0, 100), "main;a;leaf": (0, 100)}),
], ids=["new frame", "two tail calls", "callees follow", "several fit", "also called directly",
        "a new call", "stray samples"])
def test_paths_pair_across_a_changed_frame(perfq, builds, old, new, levelled):
    files = builds(old, new)
    assert tree(perfq, *files) == levelled
    assert tree(perfq, *reversed(files)) == {path: cost[::-1] for path, cost in levelled.items()}


def test_the_tree_says_what_it_inferred(perfq, builds):
    files = builds({"main;b;leaf": 200}, {"main;a;b;leaf": 200})
    for order, path in (("--callees", "main;a"), ("--callers", "leaf;b;a")):
        node = by_path(perfq.json("callchains", *files, order))[path]
        assert [cell.get("inferred_period") for cell in node["sides"]] == [200 * PERIOD, None]
        assert "a [no frame in old]" in perfq.run("callchains", *files, order).stdout
    folded = builds({"main;a;leaf": 100, "main;leaf": 100}, {"main;leaf": 200})
    assert "leaf [via a in old]" in perfq.run("callchains", *folded).stdout
    assert "leaf;a" in by_path(perfq.json("callchains", *folded, "--callers"))


def test_a_context_selects_a_levelled_node_on_both_sides(perfq, builds):
    files = builds({"main;b;leaf": 200}, {"main;a;b;leaf": 200})
    for order, path in (("--callees", "main;a;b;leaf"), ("--callers", "leaf;b;a;main")):
        assert by_path(perfq.json("callchains", *files, order))[path]["context"] == "b"


def test_what_stays_as_recorded(perfq, builds, workshop, tmp_path):
    old, new = {"main;leaf": 200}, {"main;a;leaf": 200}
    files = builds(old, new)
    (tmp_path / "one").mkdir()
    one_build = Stacks(workshop, tmp_path / "one")
    for arguments in ((*files, "--recorded-frames"), (one_build(old), one_build(new))):
        assert tree(perfq, *arguments)["main;leaf"] == (200, 0)
    assert "main;leaf 200" in perfq.run("export", *files, "--format", "folded").stdout
    assert '"levelled":true' in perfq.run("export", *files, "--format", "html").stdout


@pytest.mark.parametrize("seed", range(5))
def test_levelling_keeps_every_own_cost(perfq, builds, seed):
    chance = random.Random(seed)
    sides = [{";".join(["main", *chance.choices(["a", "b", "leaf"], k=chance.randint(1, 5))]):
              chance.randint(1, 200) for _ in range(30)} for _ in range(2)]
    result = perfq.json("callchains", *builds(*sides), "-g", "0")
    assert result["levelled"] and len(by_path(result)) == len(result["nodes"])
    assert_adds_up(result)
    for side, stacks in enumerate(sides):
        for name in ("a", "b", "leaf"):
            written = sum(count for stack, count in stacks.items() if stack.endswith(f";{name}"))
            assert written == sum(node["sides"][side]["self_samples"] for node in result["nodes"]
                                  if node["symbol"] == name)


def follow(perfq, files):
    result = perfq.json("callchains", *files, "--follow")
    return (result["followed"]["outcome"],
            ";".join(node["symbol"] for node in result["nodes"] if "hidden" not in node))


def test_a_tail_call_is_no_growth(perfq, builds):
    assert follow(perfq, builds({"main;a;leaf": 200}, {"main;leaf": 200})) == ("none", "")


def test_growth_is_followed_through_a_new_frame(perfq, builds):
    files = builds({"main;leaf": 200}, {"main;a;leaf": 900})
    assert follow(perfq, files) == ("leads", "main;a;leaf")
    assert "The growth leads to leaf" in perfq.run("callchains", *files, "--follow").stdout


def test_growth_that_is_spread_out_leads_to_no_function(perfq, builds):
    # Each fork has a third of its parent's growth, and the last a twenty-seventh of the whole.
    names = ("a", "b", "leaf")
    files = builds({}, {f"main;c;{x};{y};{z}": 30 for x in names for y in names for z in names})
    assert follow(perfq, files) == ("spread", "main;c")
    assert "spread over many paths below c" in perfq.run("callchains", *files, "--follow").stdout


def test_a_slower_machine_does_not_hide_the_growth(perfq, builds):
    files = builds({"main": 3000, "main;c": 3000, "main;descend": 3000, "main;a": 100},
                   {"main": 3600, "main;c": 3600, "main;descend": 3600, "main;a": 500})
    assert follow(perfq, files) == ("leads", "main;a")
