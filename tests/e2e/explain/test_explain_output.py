"""The formats of `explain`, and the commits of its causes."""
import math
import re

import pytest
from support import need, paths
from support.marked_builds import Build
from support.workshop import run

FILES = {"app.c": """int work(int n)
{
    int sum = 0;
    for (int i = 0; i < n; i++) /*@loop*/
        sum += i; /*@sum*/
    return sum;
}

int main(int argc, char **argv)
{
    return work(argc); /*@main*/
}
"""}
HOSTILE = 'sum += i * "```<b>\x1b[2J"[0];'
OLD, NEW = {"main;sum": 200}, {"main;sum": 1000}


@pytest.fixture
def ask(pair):
    return pair(FILES, {"sum += i;": HOSTILE}).arguments(OLD, NEW)


def test_text_has_the_verdict_the_edit_and_the_rest(perfq, ask):
    text = perfq.run(*ask).stdout
    assert text.startswith("Slower: ")
    assert re.search(r"^1\. \+[\d.]+ ms  new/app\.c:5 in work\n +- sum \+= i;.*\n +\+ sum",
                     text, re.M)
    assert "\x1b" not in text and "Not explained: " in text


def test_quickfix_has_one_line_for_each_cause(perfq, ask):
    assert re.fullmatch(r"new/app\.c:5: \+[\d.]+ ms: The growth .*\n",
                        perfq.run(*ask, "--format", "quickfix").stdout)


def test_markdown_keeps_source_text_as_text(perfq, ask):
    page = run(need("cmark-gfm"), "--unsafe", input=perfq.run(*ask, "--format", "markdown").stdout)
    assert page.count('<code class="language-diff">') == 1 and page.count("<li>") == 1
    assert "<b>" not in page and "```&lt;b&gt;" in page


def test_the_gate_is_that_of_diff(perfq, ask):
    assert "Gate tripped" in perfq.run(*ask, "--fail-above", "5", status=1).stdout
    perfq.run(*ask, "--fail-above", "90")


def test_the_example_is_explained_by_its_constant(perfq):
    perfq.cwd = paths.SOURCE / "examples"
    cause, = perfq.json("explain", "old.data", "new.data", "--symfs", ".", "--before", "old",
                        "--after", "new")["causes"]
    assert (cause["kind"], cause["symbol"], cause["commit"]) == ("definition", "BUCKETS", None)


@pytest.mark.parametrize("undone", [False, True])
def test_a_cause_has_its_commit(perfq, workshop, tmp_path, undone):
    folder, fast = tmp_path / "repo", FILES["app.c"]
    slow = fast.replace("i < n", "i < n * 5")
    texts = [slow, fast] if undone else [fast, slow]
    folder.mkdir()

    def git(*words):
        return run("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org",
                   *words).strip()

    def commit(text, subject, stacks=None):
        build = Build(workshop, folder, {"app.c": text})
        git("add", "-A"), git("commit", "-m", subject)
        build.program = build.program.rename(tmp_path / subject)
        return stacks and [path.rename(tmp_path / f"{subject}-{path.name}")
                           for path in build.record(stacks)]

    git("init")
    first = commit(texts[0], "First", NEW if undone else OLD)
    commit(texts[1], "Guilty")
    last = commit("// A note.\n" + texts[1], "Last", OLD if undone else NEW)
    old, new = (last, first) if undone else (first, last)
    before, after = ("HEAD", "HEAD~2") if undone else ("HEAD~2", "HEAD")
    cause, = perfq.json("explain", *old, "--vs", *new,
                        "--before", before, "--after", after)["causes"]
    assert (cause["commit"], cause["subject"], cause["undone"]) == (
        git("rev-parse", "HEAD~1"), "Guilty", undone)


def test_the_trace_has_the_factors_of_each_score(perfq, ask):
    assert "trace" not in perfq.json(*ask)["causes"][0]
    trace = perfq.json(*ask, "-v")["causes"][0]["trace"]
    assert [suspect["evidence"] for suspect in trace[:2]] == ["own lines", "reach"]
    for suspect in trace:
        assert suspect["score"] == pytest.approx(math.prod(
            [suspect["prior"], suspect["fit"], suspect["depth"],
             *(doubt["factor"] for doubt in suspect["doubts"])]), rel=1e-3)
    assert re.search(r"app\.c:5 in work scores \S+ = 1 \(own lines\) x",
                     perfq.run(*ask, "-v").stdout)
