"""With no --before or --after, the revision of each side is found, wherever it was built."""
import os
import re
import shutil

import pytest

from support import warning_codes
from support.edited_project import HEADER, HOT_LINE, MAIN, Project, shifted
from support.workshop import run
from support.writer import add_note

UNSEEN = MAIN.replace("* 3", "* 7")  # It moves no token, and so fits a build of MAIN.


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "tree")


def by_line(perfq, project, *args, **options):
    return perfq.json("diff", "-s", "srcline", *args, cwd=project.root, **options)


def pairing(result):
    (row,) = result["rows"]
    return [cell["line"] for cell in row["sides"]], row["match"]


def revisions(result):
    return [side.get("revision") for side in result["sides"]]


def message(result, code):
    return " ".join(each["message"] for each in result["warnings"] if each["code"] == code)


def two_builds(project, **how):
    """The old commit and both recordings, with a longer history before, between and after."""
    for lines in 9, 8:
        project.commit(shifted(lines))
    commit, old = project.commit(MAIN, "the old one"), project.build("old", **how)
    for lines in 1, 2, 3:
        project.commit(shifted(lines))
    return commit, old, project.build("new", **how)


def assert_found(result, commit):
    assert pairing(result) == ([HOT_LINE, HOT_LINE + 3], "line")
    assert revisions(result) == [commit, None]
    assert warning_codes(result) == {"found-revision"}
    assert f"{commit[:10]} (the old one)" in message(result, "found-revision")


@pytest.mark.parametrize("cc", ["gcc", "clang"])
@pytest.mark.parametrize("where", ["here", "fresh clone", "copied binaries"])
def test_the_old_revision_is_found(perfq, project, tmp_path, cc, where):
    commit, *sides = two_builds(project, cc=cc)
    if where != "here":
        project.clone("origin")
    if where == "copied binaries":
        for side in "old", "new":
            os.utime(tmp_path / side / "app", (4e9, 4e9))
    assert_found(by_line(perfq, project, *sides), commit)
    assert commit[:10] in perfq.run("annotate", *sides, "-s", "work").stderr


def test_a_wrong_revision_warns_and_the_right_one_does_not(perfq, project):
    commit, *sides = two_builds(project)
    wrong = by_line(perfq, project, *sides, "--before", "HEAD~1")
    assert re.search("HEAD~1:src/app.c .*leave it out", message(wrong, "stale-source"))
    right = by_line(perfq, project, *sides, "--before", commit)
    assert not right["warnings"] and right["rows"] == by_line(perfq, project, *sides)["rows"]


def test_both_sides_can_be_past(perfq, project):
    commit, *sides = two_builds(project)
    later = project.git("rev-parse", "HEAD")
    project.commit(shifted(5))
    assert revisions(by_line(perfq, project, *sides)) == [commit, later]


@pytest.mark.parametrize("fate", ["amended", "stashed", "branch", "renamed"])
def test_a_text_outside_the_plain_history(perfq, project, fate):
    project.commit(shifted(9))
    project.edit(MAIN)
    old = project.build("old")
    if fate == "stashed":
        project.git("stash")
        project.edit(shifted(7))
        project.git("stash")
    elif fate == "branch":
        project.git("checkout", "-b", "side")
        project.commit()
        project.git("checkout", "main")
        project.git("reflog", "expire", "--expire=all", "--all")
    else:
        project.commit()
        project.edit(shifted(3))
        if fate == "renamed":
            project.git("mv", "src/limit.h", "src/limits.h")
        project.git("commit", "-a", "--amend", "--no-edit")
    project.edit(shifted(3).replace("limit.h", "limits.h" if fate == "renamed" else "limit.h"))
    result = by_line(perfq, project, old, project.build("new"))
    assert pairing(result) == ([HOT_LINE, HOT_LINE + 3], "line")
    assert warning_codes(result) == {"found-revision"}


def test_the_reflog_tells_of_an_edit_that_moves_nothing(perfq, project):
    commit, old = project.commit(), project.build("old")
    project.commit(UNSEEN)
    result = by_line(perfq, project, old, project.build("new"))
    assert (pairing(result)[1], revisions(result)) == ("edited-line", [commit, None])
    assert warning_codes(result) == {"found-revision"}


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_an_edit_of_a_header_alone_is_found(perfq, project, cc):
    commit, old = project.commit(), project.build("old", cc)
    project.edit(HEADER.replace("5", "6"), "src/limit.h")
    assert revisions(by_line(perfq, project, old, project.build("new", cc))) == [commit, None]


@pytest.mark.parametrize("copied", [False, True])
def test_without_a_reflog_such_an_edit_is_a_stated_doubt(perfq, project, tmp_path, copied):
    commit, old = project.commit(), project.build("old")
    project.commit(UNSEEN)
    new = project.build("new")
    project.clone("origin")
    if copied:
        os.utime(tmp_path / "old/app", (4e9, 4e9))
    doubt = message(by_line(perfq, project, old, new), "ambiguous-revision")
    assert commit[:10] in doubt and f"src/app.c:{HOT_LINE}" in doubt


@pytest.mark.parametrize("other, is_ambiguous", [(UNSEEN, True),
                                                 (MAIN.replace("Adds up", "Sums"), False)])
def test_commits_that_fit_alike_matter_only_if_their_code_differs(perfq, project, other,
                                                                  is_ambiguous):
    project.commit(other)
    commit, old = project.commit(MAIN), project.build("old")
    project.commit(shifted(3))
    new = project.build("new")
    assert "ambiguous-revision" not in warning_codes(by_line(perfq, project, old, new))
    project.clone("origin")
    result = by_line(perfq, project, old, new)
    assert revisions(result) == [commit, None]
    assert ("ambiguous-revision" in warning_codes(result)) == is_ambiguous


def test_a_work_tree_that_fits_is_taken_in_silence(perfq, project):
    project.commit()
    sides = project.build("old"), project.build("new", flags=["-O2"])
    project.touch(project.source)
    result = by_line(perfq, project, *sides)
    assert (revisions(result), result["warnings"]) == ([None, None], [])


def test_an_uncommitted_file_that_predates_the_build_is_taken_with_the_revision(perfq, project):
    commit = project.commit()
    project.edit("\n\n" + HEADER, "src/limit.h")
    old = project.build("old")
    project.edit(shifted(3))
    result = by_line(perfq, project, old, project.build("new"))
    assert (revisions(result), warning_codes(result)) == ([commit, None], {"found-revision"})


def test_a_text_that_git_never_had_is_stale_until_it_has(perfq, project):
    project.commit(shifted(9))
    project.edit(MAIN)
    old = project.build("old")
    project.edit(shifted(3))
    new = project.build("new")
    result = by_line(perfq, project, old, new)
    assert "No commit" in message(result, "stale-source") and revisions(result) == [None, None]
    commit = project.commit(MAIN, "the old one")
    project.commit(shifted(3))
    assert_found(by_line(perfq, project, old, new), commit)


def test_an_edit_that_was_soon_undone_is_not_leapt_over(perfq, project):
    project.commit(shifted(3))
    commit, old = project.commit(MAIN, "the old one"), project.build("old")
    for _ in range(5):
        project.commit(shifted(3))
    new = project.build("new")
    project.clone("origin")
    assert_found(by_line(perfq, project, old, new), commit)


PREFIXES = {"self-cwd": "{root}=/proc/self/cwd", "relative": "{root}=.",
            "sandbox": "{root}=/absent/sandbox/7/execroot/main", "empty": "{root}=",
            "inner": "{root}=/absent src/="}


@pytest.mark.parametrize("folder", [".", "src"])
@pytest.mark.parametrize("prefix", PREFIXES.values(), ids=PREFIXES)
def test_paths_as_builds_name_them(perfq, project, prefix, folder):
    commit, *sides = two_builds(project, flags=[
        "-ffile-prefix-map=" + rule.format(root=project.root) for rule in prefix.split()])

    def ask(*args):
        return perfq.json(*args, cwd=project.root / folder)

    result = ask("diff", *sides, "-s", "srcline")
    assert_found(result, commit)
    assert {cell["file"] for cell in result["rows"][0]["sides"]} == {str(project.source)}
    assert ask("diff", *sides, "-s", "srcline", "--before", commit)["rows"] == result["rows"]
    assert ask("report", sides[1], "-s", "srcline")["rows"][0]["file"] == str(project.source)
    assert not ask("lines", sides[1], "--source", project.source)["warnings"]


def test_a_namesake_in_another_repository_is_not_taken(perfq, project):
    recording = project.build("old", flags=[f"-ffile-prefix-map={project.root}=/absent"])
    project.commit("int main(void)\n{\n\treturn 0;\n}\n")
    result = perfq.json("annotate", recording, "-s", "work", cwd=project.root)
    assert warning_codes(result) == {"missing-source"}
    assert result["lines"][0]["file"] == "/absent/src/app.c"


def mend(perfq, project, text):
    """Runs the first git command that a message gives."""
    command = re.search(r"`(git [^`]*)`", text)[1]
    run("sh", "-c", command, cwd=project.root, env=perfq.env)


@pytest.mark.parametrize("option, cause", [("--depth=1", "shallow"),
                                           ("--filter=blob:none", "partial|--filter"),
                                           ("--filter=tree:0", "partial|--filter")])
@pytest.mark.parametrize("given", [False, True], ids=["found", "given"])
def test_clones_as_ci_makes_them(leaky_perfq, project, option, cause, given):
    perfq = leaky_perfq
    commit, *sides = two_builds(project)
    project.clone("origin", option)
    ask = [*sides, *(["--before", "HEAD~3"] if given else [])]
    said = perfq.run("diff", "-s", "srcline", *ask, cwd=project.root, status=None).stderr
    assert re.search(cause, said) and not (given and "--before" in said)
    mend(perfq, project, said)
    result = by_line(perfq, project, *ask)
    assert pairing(result) == ([HOT_LINE, HOT_LINE + 3], "line")
    assert revisions(result) == ["HEAD~3" if given else commit, None]


def test_a_branch_that_only_the_remote_has(perfq, project):
    commit, *sides = two_builds(project)
    project.git("branch", "base", commit)
    project.clone("origin")
    assert "'origin/base'" in perfq.fails("diff", *sides, "--before", "base", cwd=project.root)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give files away")
def test_a_repository_of_another_user(perfq, tmp_path):
    project = Project(tmp_path / "a tree; false")
    commit, *sides = two_builds(project)
    for path in project.root, project.root / ".git":
        shutil.chown(path, 12345)
    assert "another user" in perfq.fails("diff", *sides, "--before", "HEAD~3", cwd=project.root)
    mend(perfq, project, message(by_line(perfq, project, *sides), "stale-source"))
    assert_found(by_line(perfq, project, *sides), commit)


@pytest.mark.parametrize("kind", ["SHA-256", "reftable"])
def test_a_repository_that_libgit2_cannot_read(leaky_perfq, tmp_path, kind):
    perfq = leaky_perfq
    project = Project(tmp_path / "tree", init=["--object-format=sha256"] * (kind == "SHA-256"))
    _, *sides = two_builds(project)
    project.git("worktree", "add", "--detach", tmp_path / "before", "HEAD~3")
    if kind == "reftable":  # git makes one only from 2.45 on
        project.git("config", "core.repositoryFormatVersion", "1")
        project.git("config", "extensions.refStorage", "reftable")
    for said in (perfq.fails("diff", *sides, "--before", "HEAD~3", cwd=project.root),
                 message(by_line(perfq, project, *sides), "stale-source")):
        assert kind in said and "git worktree add --detach" in said
    result = by_line(perfq, project, *sides, "--before", tmp_path / "before")
    assert (pairing(result), result["warnings"]) == (([HOT_LINE, HOT_LINE + 3], "line"), [])


@pytest.mark.parametrize("git, asks", [(True, True), (False, True), (True, False)],
                         ids=["git", "store", "git alone"])
def test_record_ask_stop_edit_rebuild_record_explain(cold_perfq, tmp_path, git, asks):
    project = Project(tmp_path / "tree", git=git)
    if git:
        project.commit()
    old = project.build("old", samples=1000)
    if asks:
        cold_perfq.run("report", old)
        cold_perfq.run("stop")
        shutil.rmtree(tmp_path / "old")
    project.edit(shifted(2, MAIN.replace("* 3", "* 7 / count")))
    result = cold_perfq.json("explain", old, project.build("new", samples=5000))
    cause = result["causes"][0]
    assert (cause["kind"], cause["file"], cause["line"]) == ("edit", str(project.source),
                                                             HOT_LINE + 2)
    assert warning_codes(result) == (set() if asks else {"found-revision"})


def test_explain_warns_of_a_wrong_revision(perfq, project):
    _, *sides = two_builds(project)
    result = perfq.json("explain", *sides, "--before", "HEAD~1", cwd=project.root)
    assert "HEAD~1:src/app.c" in message(result, "stale-source")


def test_the_history_of_a_tool_outside_the_compared_tree_is_not_searched(perfq, tmp_path):
    tool = Project(tmp_path / "tool")
    tool.commit()
    data = tool.build("built")
    tool.commit(shifted(2))
    ask = "annotate", "-s", "work", data
    assert "found-revision" in warning_codes(perfq.json(*ask))
    add_note(data, "tree", str(tmp_path / "side"))
    add_note(data, "repository", str(tmp_path))
    assert "found-revision" not in warning_codes(perfq.json(*ask))
