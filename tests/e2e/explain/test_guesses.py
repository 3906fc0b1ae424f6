"""No firm answer rests on a guess: of names, of a source's text, or that runs are of one build."""
import shutil

import pytest
from support import warning_codes
from support.marked_builds import LIBRARY
from support.writer import add_note

FILES = {"app.c": """\
int first(int x)
{
    return x + 1; /*@first*/
}

int second(int x)
{
    return x + 2; /*@second*/
}

int main(void)
{
    return first(1) + second(2);
}
"""}
EDIT = {"return x + 1;": "return x * x + 1;"}
USUAL, SLOWER = {"first": 600, "second": 600}, {"first": 6000, "second": 600}
SHIFTED = {"first": 1100, "second": 100}
STEADY = {"speeds": (1, 1.01, 0.99)}
UNVERIFIED = {**STEADY, "build_id_in": None}


def give_one_name(builds):
    for build in builds.old, builds.new:
        build.program = build.program.rename(build.folder / "app")


def is_weak(result):
    return result["causes"][0]["strength"] == "weak"


@pytest.fixture
def builds(pair):
    return pair(FILES, EDIT)


def test_the_total_of_an_unverified_binary_is_judged_but_its_causes_are_weak(builds, perfq):
    assert not is_weak(builds.explain(USUAL, SLOWER, **STEADY))
    result = perfq.json(*builds.arguments(USUAL, SLOWER, **UNVERIFIED), "--fail-above", "5",
                        status=1)
    assert "unverified-binary" in warning_codes(result)
    assert result["verdict"]["outcome"] == "slower" and is_weak(result)
    result = perfq.json(*builds.arguments(USUAL, USUAL, **UNVERIFIED), "--fail-above", "5")
    assert result["verdict"]["outcome"] == "same"


@pytest.mark.parametrize("keys", ["symbol", "srcline"])
def test_functions_of_an_unverified_binary_decide_nothing(builds, perfq, keys):
    def diff(status, **how):
        return perfq.json("diff", *builds.arguments(USUAL, SHIFTED, **how)[1:], "-s", keys,
                          "--fail-above", "5", status=status)

    assert diff(1, **STEADY)["verdict"]["grew"] == 1
    result = diff(3, **UNVERIFIED)
    assert result["verdict"]["outcome"] == "inconclusive"
    assert "whose names are a guess" in result["verdict"]["summary"]
    assert "which are a guess" in result["gate"]["reason"]


@pytest.mark.parametrize("option", ["-S", "--focus"])
@pytest.mark.parametrize("new", [USUAL, SLOWER], ids=["same", "slower"])
def test_a_filter_by_guessed_names_leaves_the_gate_undecided(builds, perfq, option, new):
    result = perfq.json(*builds.arguments(USUAL, new, **UNVERIFIED), option, "first",
                        "--fail-above", "5", status=3)
    assert result["verdict"]["outcome"] == "inconclusive"
    assert "the filters select by names that are a guess" in result["verdict"]["summary"]


def test_one_unverified_file_is_not_said_to_be_the_same_build(builds, perfq):
    for how, is_same in (STEADY, True), (UNVERIFIED, False):
        first, second, _ = builds.old.record(USUAL, **how)
        assert perfq.json("diff", first, second)["verdict"]["same_build"] == is_same


def test_an_edit_between_texts_that_do_not_fit_is_a_weak_cause(builds, perfq, tmp_path):
    wrong = shutil.copytree(builds.old.folder, tmp_path / "wrong")
    (wrong / "app.c").write_text(FILES["app.c"].replace("return x + 1;", "returned_at_last(x);"))
    result = perfq.json(*builds.arguments(USUAL, SLOWER, **STEADY), "--before", wrong)
    assert "stale-source" in warning_codes(result)
    assert builds.is_at(result["causes"][0], "first") and is_weak(result)


def test_lines_that_pair_by_number_trip_no_gate(pair, perfq):
    builds = pair(FILES, {"int first(int x)": "/* More. */\n" * 5 + "int first(int x)"})
    costs = {"first": 100, "second": 1100}
    arguments = builds.arguments(costs, costs, **STEADY)[1:]
    (builds.old.folder / "app.c").write_text("/* Other. */\n" * 2 + FILES["app.c"])
    result = perfq.json("diff", *arguments, "-s", "srcline", "--fail-above", "5")
    assert "stale-source" in warning_codes(result) and result["verdict"]["outcome"] == "same"


@pytest.mark.parametrize("new", [USUAL, SLOWER], ids=["same", "slower"])
@pytest.mark.parametrize("case", ["one name", "two names", "no binaries"])
def test_a_side_of_two_builds_is_not_judged(builds, perfq, new, case):
    if case != "two names":
        give_one_name(builds)
    before = builds.old.record(USUAL, speeds=(1,) * 6)[3:]
    mixed = builds.old.record(new, **STEADY)[0], *builds.new.record(new, **STEADY)[1:]
    for path in *mixed, *before:
        add_note(path, "peak-memory", str(2**24))
    if case == "no binaries":
        builds.old.program.unlink(), builds.new.program.unlink()
    for gate in "--fail-above", "--fail-memory-above":
        result = perfq.json("diff", *before, "--vs", *mixed, gate, "5", status=3)
        assert "mixed-builds" in warning_codes(result)
        assert result["verdict"]["outcome"] == "inconclusive"
        assert "different builds" in result["verdict"]["summary"]
        assert "different builds" in result["gate"]["reason"]


def test_runs_from_one_tree_of_a_comparison_are_one_build(builds, perfq):
    give_one_name(builds)
    old, new = builds.old.record(USUAL, **STEADY), builds.new.record(USUAL, **STEADY)
    for path in old[0], new[0]:
        add_note(path, "comparison", "one")
        add_note(path, "tree", "/opt/tree")
    result = perfq.json("diff", old[0], new[0], "--vs", *new[1:])
    assert "mixed-builds" not in warning_codes(result)
    assert "different builds" not in result["verdict"]["summary"]


def test_a_file_of_one_build_that_only_one_side_sampled_is_no_edit(builds, perfq):
    runs = builds.old.record({}, speeds=(1,) * 6)[3:], builds.old.record(SLOWER, **STEADY)
    result = perfq.json("explain", *runs[0], "--vs", *runs[1])
    assert result["verdict"]["outcome"] == "slower"
    assert (result["causes"], result["quiet_edits"], result["unjudged_edits"]) == ([], 0, 0)


@pytest.mark.parametrize("sampled_side", ["old", "new"])
def test_an_edit_is_found_in_a_binary_that_one_side_never_sampled(pair, sampled_side):
    builds = pair(FILES, EDIT)
    give_one_name(builds)
    stacks = {"old": {LIBRARY: 3000}, "new": {LIBRARY: 3000}}
    stacks[sampled_side]["first"] = 3000
    result = builds.explain(**stacks, **STEADY, steady=0)
    [cause] = result["causes"]
    assert builds.is_at(cause, "first") and not is_weak(result)
    assert (cause["change"] > 0) == (sampled_side == "new")
