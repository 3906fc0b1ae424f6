"""Runs the CI job of docs/compare.md and the guide's search for a commit, as they stand there."""
import re
import subprocess
import textwrap

import pytest

from support import TIMEOUT, need, paths
from support.project import BUILD, EDITED_LINE, MORE_WORK

JOB = (paths.SOURCE / "docs" / "compare.md").read_text()
GUIDE = (paths.SOURCE / "docs" / "guide.md").read_text()
STAND_IN_FOR_GH = '#!/bin/sh\nfor last; do :; done\ncp "$last" "$RUNNER_TEMP/comment"\n'


def step(name):
    found = re.search(rf"- name: {name}\n(?: {{8}}.*\n)*? {{8}}run: \|\n((?: {{10}}.*\n)+)", JOB)
    return textwrap.dedent(found[1])


@pytest.fixture
def shell(perfq, project):
    """Runs a script as a runner does, in a project that has a Makefile."""
    need("make")
    (project.folder / "Makefile").write_text(f"app: app.c\n\t{BUILD}\n")
    project.commit("Add a Makefile")
    (project.temp / "gh").write_text(STAND_IN_FOR_GH)
    (project.temp / "gh").chmod(0o755)
    env = {**perfq.env, "PATH": f"{project.temp}:{perfq.env['PATH']}", "BASE": "main",
           "PULL_REQUEST": "1", "GITHUB_REPOSITORY": "example/app", "RUNNER_TEMP": project.temp,
           "GITHUB_STEP_SUMMARY": project.temp / "summary"}
    return lambda script: subprocess.run(["bash", "-e", "-c", script], cwd=project.folder, env=env,
                                         capture_output=True, text=True, timeout=4 * TIMEOUT)


def test_the_job_fails_a_slow_branch_and_posts_its_edit(shell, project):
    project.git("switch", "-c", "feature")
    project.edit(MORE_WORK)
    guilty = project.commit("Do more")
    # The same work on the target branch would hide the slowdown from a comparison with its tip.
    project.git("switch", "main")
    project.edit(MORE_WORK + MORE_WORK)
    project.git("update-ref", "refs/remotes/origin/main", project.commit("Do much more"))
    project.git("switch", "feature")
    compared = shell(step("Compare"))
    assert compared.returncode == 1, compared.stderr
    posted = shell(step("Post the answer"))
    assert posted.returncode == 0, posted.stderr
    comment = (project.temp / "comment").read_text()
    assert f"app.c:{EDITED_LINE}" in comment and guilty[:7] in comment
    assert comment == (project.temp / "summary").read_text()
    assert "churn" in (project.temp / "flame.html").read_text()


def test_the_slow_commit_is_found_past_a_broken_one(shell, project):
    project.git("tag", "v1.0")
    project.edit("this does not compile")
    project.commit("Break the build")
    project.edit("")
    project.commit("Mend the build")
    project.edit(MORE_WORK)
    guilty = project.commit("Do more")
    project.commit("Change nothing")
    done = shell(re.search(r"```sh\n(perfq compare .*?)```", GUIDE, re.S)[1])
    assert f"Proven: app.c:{EDITED_LINE}" in done.stdout, done.stdout + done.stderr
    assert guilty[:7] in done.stdout
