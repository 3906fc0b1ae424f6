"""Each kind of evidence, on a small program with exact samples."""
import pytest
from support import need
from support.marked_builds import PERIOD, Build

TABLE = {
    "config.h": "/* Only macros, so no debug information names it. */\n"
                "#define BUCKETS 4096 /*@size*/\n",
    "table.h": """#include "config.h"
#define SLOT(hash) ((hash) % BUCKETS)
struct entry {
    int key; /*@key*/
    struct entry *next;
};
""",
    "app.c": """#include <string.h>
#include "table.h"
static struct entry *slots[4096];
static int limit, cached;

static unsigned hash(const char *text)
{
    return text[0] * 31 + text[1]; /*@hash*/
}

static void copy(char *to, const char *from)
{
    to[0] = from[0]; /*@copy*/
    to[1] = 0; /*@end*/
}

static int walk(struct entry *entry)
{
    int steps = 0;
    for (; entry; entry = entry->next)
        steps++; /*@step*/
    return steps;
}

static int find(const char *text)
{
    char key[8];
    if (cached) return cached; /*@cache*/
    copy(key, text); /*@prepare*/
    unsigned slot = SLOT(hash(text)); /*@slot*/
    return strcmp(key, text) + (int)slot; /*@compare*/
}

static int drain(int left)
{
    while (left > limit) left--; /*@drain*/
    return left;
}

static void set_up(void)
{
    limit = 100; /*@limit*/
}

int main(int argc, char **argv)
{
    set_up();
    int sum = find(argv[0]); /*@find*/
    sum += walk(slots[argc]); /*@walk*/
    return sum + drain(argc); /*@finish*/
}
"""}
USUAL = {"find;prepare;copy": 100, "find;compare;libc": 200, "find;slot": 50, "walk;step": 200,
         "find;slot;hash": 30, "finish;drain": 100}
# They change machine code, on the way to the growth and in its victim, and cost nothing.
INNOCENT = {"find(argv[0])": "find(argv[argc - 1])", "to[1] = 0": "to[2] = 0"}


def only_cause(result):
    assert result["verdict"]["outcome"] == "slower"
    assert len(result["causes"]) == 1, result["causes"]
    cause = result["causes"][0]
    assert cause["significant"]
    assert cause["change"] + result["unexplained"] == pytest.approx(result["verdict"]["change"])
    return cause


def samples(cause):
    return pytest.approx(cause["change"] / PERIOD, rel=0.1)


def test_a_new_call_is_blamed_and_not_its_callee_or_its_caller(pair):
    builds = pair(TABLE, {**INNOCENT, "    unsigned slot": "    copy(key, key); /*@again*/\n"
                                                           "    unsigned slot"})
    result = builds.explain(USUAL, {**USUAL, "find;again;copy": 600})
    cause = only_cause(result)
    assert builds.is_at(cause, "again") and samples(cause) == 600
    assert (cause["kind"], cause["symbol"], cause["strength"]) == ("edit", "find", "strong")
    assert [line.strip() for line in cause["added"]] == ["copy(key, key); /*@again*/"]
    assert [victim["symbol"] for victim in cause["landed"]] == ["copy"]
    assert result["quiet_edits"] == 2 and not result["unexplained_significant"]


def test_a_removed_fast_path_is_blamed_where_it_was(pair):
    builds = pair(TABLE, {**INNOCENT, "    if (cached) return cached; /*@cache*/\n": ""})
    slower = {stack: count * (3 if stack.startswith("find") else 1)
              for stack, count in USUAL.items()}
    cause = only_cause(builds.explain({**USUAL, "find;cache": 40}, slower))
    assert builds.is_at(cause, "prepare") and cause["removed"] and not cause["added"]
    assert samples(cause) == 2 * 380 - 40


def test_an_edit_is_blamed_for_the_lines_that_it_steers(pair):
    builds = pair(TABLE, {"int steps = 0;": "int steps = 1;\n    entry = slots[0]; /*@start*/"})
    cause = only_cause(builds.explain(USUAL, {**USUAL, "walk;step": 900}))
    assert builds.is_at(cause, "start") and builds.is_at(cause["via"], "step")


def test_a_macro_is_traced_through_another_to_its_use(pair):
    builds = pair(TABLE, {**INNOCENT, "BUCKETS 4096": "BUCKETS 7"})
    cause = only_cause(builds.explain(USUAL, {**USUAL, "find;compare;libc": 900}))
    assert builds.is_at(cause, "size") and samples(cause) == 700
    assert (cause["kind"], cause["symbol"]) == ("definition", "BUCKETS")
    assert cause["via"]["symbol"] == "find"


def test_a_type_is_traced_to_the_functions_that_use_it(pair):
    builds = pair(TABLE, {"    int key;": "    int key[200];"})
    cause = only_cause(builds.explain(USUAL, {**USUAL, "walk;step": 800}))
    assert builds.is_at(cause, "key")
    assert (cause["kind"], cause["symbol"]) == ("definition", "entry")


def test_other_flags_are_shown(pair):
    builds = pair(TABLE, {}, new_flags=["-fstack-protector-all"])
    cause = only_cause(builds.explain(USUAL, {**USUAL, "walk;step": 600, "finish;drain": 400}))
    assert cause["kind"] == "build" and "with `-fstack-protector-all`" in cause["evidence"]
    assert cause["file"].endswith("app.c")


def test_other_code_from_the_same_source_is_weak_evidence_of_the_build(pair):
    files = {**TABLE, "config.h": "#define BUCKETS 8\n#ifndef STEP\n#define STEP 1\n#endif\n",
             "app.c": TABLE["app.c"].replace("steps++", "steps += STEP")}
    builds = pair(files, {}, new_flags=["-DSTEP=2"])
    cause = only_cause(builds.explain(USUAL, {**USUAL, "walk;step": 800}))
    assert (cause["kind"], cause["symbol"], cause["strength"]) == ("build", "walk", "weak")


def test_a_function_that_feeds_the_growth_is_weak_evidence(pair):
    builds = pair(TABLE, {"text[0] * 31 + text[1]": "text[0]"})
    cause = only_cause(builds.explain(USUAL, {**USUAL, "find;compare;libc": 900}))
    assert builds.is_at(cause, "hash") and cause["evidence"].startswith("Weak evidence")


def test_a_variable_that_the_growth_reads_is_weak_evidence(pair):
    builds = pair({**TABLE, "app.c": TABLE["app.c"].replace("    set_up();\n", "")},
                  {"limit = 100": "limit = 1"})
    cause = only_cause(builds.explain(USUAL, {**USUAL, "finish;drain": 800}))
    assert builds.is_at(cause, "limit") and cause["strength"] == "weak"


def test_a_binary_without_sources_is_a_cause(pair, perfq):
    builds = pair(TABLE, {"steps++": "steps += 2"})
    ask = builds.arguments(USUAL, {**USUAL, "walk;step": 800})
    for path in builds.old.folder.iterdir():
        path.unlink()
    result = perfq.json(*ask)
    cause = only_cause(result)
    assert (cause["kind"], cause["symbol"], cause["dso"]) == ("binary", "walk", "new-app")
    assert any("--before" in remark for remark in result["remarks"])


def test_the_build_is_not_blamed_for_a_file_that_cannot_be_compared(pair, perfq):
    builds = pair(TABLE, {"steps++": "steps += 2"})
    ask = builds.arguments(USUAL, {**USUAL, "walk;step": 800})
    (builds.old.folder / "app.c").unlink()
    cause = only_cause(perfq.json(*ask))
    assert (cause["kind"], cause["symbol"], cause["strength"]) == ("binary", "walk", "weak")
    assert "source is missing or stale" in cause["evidence"]


def test_without_stacks_a_call_is_found_by_its_name(pair):
    builds = pair(TABLE, {"    unsigned slot": "    copy(key, key); /*@again*/\n    unsigned slot"})
    result = builds.explain(USUAL, {**USUAL, "find;again;copy": 600}, with_callers=False)
    assert builds.is_at(only_cause(result), "again") and only_cause(result)["strength"] == "weak"
    assert any("no call stacks" in remark for remark in result["remarks"])


def test_a_function_that_never_ran_is_not_blamed_for_a_call_by_name(pair):
    builds = pair(TABLE, {"    limit = 100;": "    copy(0, 0);\n    limit = 100;"})
    result = builds.explain(USUAL, {**USUAL, "find;prepare;copy": 700}, with_callers=False)
    assert result["verdict"]["outcome"] == "slower" and result["causes"] == []


def test_two_causes_and_a_gain_share_no_cost(pair):
    builds = pair(TABLE, {"    unsigned slot": "    copy(key, key); /*@again*/\n    unsigned slot",
                          "to[0] = from[0]": "to[0] = from[1]", "steps++": "steps += 2",
                          "left > limit": "left > limit + 9"})
    result = builds.explain(USUAL, {**USUAL, "find;again;copy": 900, "walk;step": 600,
                                    "finish;drain": 5})
    first, second, gain = result["causes"]
    assert builds.is_at(first, "again") and samples(first) == 900
    assert builds.is_at(second, "step") and samples(second) == 400
    assert builds.is_at(gain, "drain") and samples(gain) == -95


def test_one_edit_in_many_places_beats_a_wider_guess(pair):
    calls = {f"/*@{mark}*/": f"/*@{mark}*/\n    copy(0, 0); /*@{mark}2*/"
             for mark in ("slot", "step", "drain")}
    builds = pair(TABLE, {**calls, "to[1] = 0": "to[2] = 0"})
    more = {f"{caller};{mark}2;copy": 200
            for caller, mark in (("find", "slot"), ("walk", "step"), ("finish", "drain"))}
    causes = builds.explain(USUAL, {**USUAL, **more})["causes"]
    assert sorted(cause["symbol"] for cause in causes) == ["drain", "find", "walk"]


def test_code_that_was_only_extracted_is_no_cause(pair):
    builds = pair(TABLE, {
        "static int drain(": "static int less(int n)\n{\n    return n - 1; /*@less*/\n}\n\n"
                             "static int drain(",
        "left--; /*@drain*/": "left = less(left); /*@drain*/"})
    result = builds.explain({**USUAL, "finish;drain": 600}, {**USUAL, "finish;drain;less": 500})
    assert result["causes"] == [] and result["verdict"]["outcome"] != "slower"


def test_comments_and_layout_are_no_edits(pair):
    builds = pair(TABLE, {"steps++; /*@step*/": "steps  ++ ;  /*@step*/ // counts",
                          "static int walk(struct entry *entry)\n{":
                          "/* It walks\n * the list. */\nstatic int\nwalk(struct entry *entry) {"})
    result = builds.explain(USUAL, {**USUAL, "walk;step": 800})
    assert (result["causes"], result["quiet_edits"]) == ([], 0)
    assert result["unexplained_landed"][0]["symbol"] == "walk"
    assert "its machine code is the same" in result["remarks"][0]


def test_when_nothing_grew_no_edit_is_blamed(pair):
    result = pair(TABLE, INNOCENT).explain(USUAL, USUAL)
    assert (result["causes"], result["quiet_edits"]) == ([], 2)
    assert result["remarks"] == ["No edit could be linked to any growth of the samples."]


def test_a_gain_has_no_remark_about_growth(pair):
    builds, slow = pair(TABLE, {"steps++;": "steps += 2;"}), {**USUAL, "walk;step": 6000}
    result = builds.explain(slow, USUAL)
    assert (result["verdict"]["outcome"], result["remarks"]) == ("faster", [])
    assert builds.is_at(result["causes"][0], "step")
    result = builds.explain({**USUAL, "steady0": 6000}, USUAL)
    assert result["remarks"] == ["No edit could be linked to the gain."]


def test_growth_of_everything_is_not_blamed_on_an_edit_within(pair, perfq):
    builds = pair(TABLE, INNOCENT)
    result = perfq.json("explain", *builds.old.record(USUAL, speeds=(1, 1, 1)), "--vs",
                        *builds.new.record(USUAL, speeds=(2, 2, 2)))
    assert result["verdict"]["outcome"] == "slower" and result["causes"] == []
    assert "spread thin" in result["remarks"][0]


def test_one_hot_function_and_two_runs_are_enough(pair):
    builds = pair(TABLE, {"steps++": "steps += 2"})
    result = builds.explain({"walk;step": 700}, {"walk;step": 1300}, speeds=(1, 1.1), steady=0)
    assert builds.is_at(only_cause(result), "step")


def test_a_call_that_follows_a_rename_is_no_suspect(pair):
    builds = pair(TABLE, {"walk(": "traverse(", "limit = 100": "limit = 1"})
    assert builds.is_at(only_cause(builds.explain(USUAL, {**USUAL, "finish;drain": 800})), "limit")


def test_with_one_build_what_it_reads_can_differ(pair, perfq):
    build = pair(TABLE, {}).old
    old = [path.rename(path.with_suffix(".before")) for path in build.record(USUAL)]
    result = perfq.json("explain", *old, "--vs", *build.record({**USUAL, "walk;step": 900}))
    assert result["causes"] == [] and "a script, the input" in result["remarks"][0]


def test_a_caller_that_frame_pointers_skipped_is_put_back(pair):
    """The library has no frame, so its samples seem to come from main."""
    builds = pair(TABLE, {"    char key[8];": "    char key[64] = {0}; /*@clear*/"})
    usual = {**USUAL, "find;libc": 100}
    assert builds.is_at(only_cause(builds.explain(usual, {**usual, "find;libc": 900})), "clear")


DISPATCH = {"app.c": """#include <string.h>
static int call(int (*function)(char *), char *text)
{
    return function(text); /*@call*/
}

static int compare(char *text)
{
    int order = strncmp(text, "a", 1); /*@order*/
    text[0] = 0; /*@clear*/
    text[1] = 1; /*@mark*/
    return order; /*@compared*/
}

static int run(char *text)
{
    text[2] = 2; /*@begin*/
    return call(compare, text); /*@inner*/
}

int main(int argc, char **argv)
{
    return call(run, argv[0]); /*@outer*/
}
"""}


def explain_hidden_growth(builds):
    """The library hides `compare`, and so seems to be called by the line that also calls `run`."""
    inner = "outer;call;inner;call"
    usual = {"outer;call;begin": 600, f"{inner};compared": 100, f"{inner};libc": 100}
    return only_cause(builds.explain(usual, {**usual, f"{inner};libc": 900}))


def test_the_caller_that_is_put_back_is_the_one_of_that_stack(pair):
    builds = pair(DISPATCH, {'"a", 1': '"abc", 3', "text[2] = 2": "text[2] = 3"})
    cause = explain_hidden_growth(builds)
    assert builds.is_at(cause, "order") and cause["strength"] == "strong"


def test_edits_of_one_function_are_rivals_where_its_line_is_hidden(pair):
    cause = explain_hidden_growth(pair(DISPATCH, {'"a", 1': '"abc", 3', "[1] = 1": "[1] = 5"}))
    assert (cause["symbol"], cause["strength"], len(cause["rivals"])) == ("compare", "weak", 1)


def test_a_close_rival_is_named_and_weakens_the_evidence(pair):
    files = {**TABLE, "config.h": "#define BUCKETS 8 /*@size*/\n#define STEP 1 /*@stride*/\n",
             "app.c": TABLE["app.c"].replace("steps++", "steps += STEP * BUCKETS")}
    builds = pair(files, {"BUCKETS 8": "BUCKETS 9", "STEP 1": "STEP 3"})
    cause = only_cause(builds.explain(USUAL, {**USUAL, "walk;step": 800}))
    assert {cause["symbol"], *(rival["symbol"] for rival in cause["rivals"])} == {"BUCKETS", "STEP"}
    assert cause["strength"] == "weak"


def test_two_edits_that_each_double_their_function_are_both_found(pair):
    builds = pair(TABLE, {"steps++": "steps += 2", "left > limit": "left > limit + 9"})
    result = builds.explain({"walk;step": 900, "finish;drain": 700},
                            {"walk;step": 2000, "finish;drain": 1500}, steady=0)
    assert [(cause["symbol"], cause["strength"]) for cause in result["causes"]] == [
        ("walk", "strong"), ("drain", "strong")]


def test_an_edit_is_harmless_only_if_its_code_was_sampled_and_kept_its_cost(pair, perfq):
    builds = pair(TABLE, {"steps++": "steps += 2", "limit = 100": "limit = 101"})
    result = builds.explain(USUAL, USUAL)
    assert (result["quiet_edits"], result["unjudged_edits"]) == (1, 1)
    result = perfq.json("explain", *builds.old.record(USUAL, speeds=(1, 1.01, 1.02)), "--vs",
                        *builds.new.record(USUAL, speeds=(2, 2.01, 2.02)))
    assert (result["causes"], result["quiet_edits"], result["unjudged_edits"]) == ([], 0, 2)


def test_a_call_is_found_by_its_name_where_the_callee_cannot_be_unwound(pair):
    builds = pair(TABLE, {"copy(key, text)": "copy(key, text + 1)", "limit = 100": "limit = 1"})
    cause = only_cause(builds.explain({"copy": 200}, {"copy": 900}))
    assert builds.is_at(cause, "prepare") and cause["strength"] == "weak"


def test_folded_functions_are_told_apart_by_their_callers(perfq, workshop, tmp_path):
    need("ld.gold")
    text = "".join(f"int {name}(int n)\n{{\n    return n * 3; /*@{name}*/\n}}\n"
                   for name in ("first", "second"))
    text += ("int main(int argc, char **argv)\n{\n    first(argc); /*@one*/\n"
             "    return second(argc); /*@two*/\n}\n")
    flags = ["-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all"]
    old = Build(workshop, tmp_path / "old", {"app.c": text}, flags)
    new = Build(workshop, tmp_path / "new", {"app.c": text.replace("3; /*@first", "n; /*@first")},
                flags)
    cause = only_cause(perfq.json("explain", *old.record({"one;first": 400, "two;first": 400}),
                                  "--vs", *new.record({"one;first": 800, "two;second": 400})))
    assert (cause["kind"], cause["symbol"]) == ("edit", "first") and samples(cause) == 400
