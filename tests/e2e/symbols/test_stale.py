"""The right binary or none, whatever becomes of the file after it was recorded."""
import os
import shutil
import time

import pytest

from support import wait_until, warning_codes
from support.writer import Recording

BUILD_OF = {"heavy": "first", "medium": "first", "light": "first",
            "wrong1": "second", "wrong2": "second", "wrong3": "second"}
RENAMED = ["-Dheavy=wrong1", "-Dmedium=wrong2", "-Dlight=wrong3"]
FILE_TIME_PRECISION = 0.05
BINARY_WARNINGS = {"missing-binary", "stale-binary", "unverified-binary"}


class Project:
    """`app`, recorded as `data`, and a later build with other names at the same addresses."""

    def __init__(self, workshop, folder, build_id):
        self.workshop, self.folder = workshop, folder
        flags = [f"-Wl,--build-id={build_id}"]
        self.first = workshop.compile("workload.c", flags=flags)
        self.second = workshop.compile("workload.c", flags=[*flags, *RENAMED])
        self.app = folder / "app"
        shutil.copy(self.first, self.app)

    def record(self, name="perf.data", options=()):
        data = self.workshop.record(self.app, "plain", 40, options=options,
                                    output=self.folder / name)
        wait_until(lambda: time.time() > data.stat().st_mtime + FILE_TIME_PRECISION)
        return data

    def relink(self):
        self.app.unlink()
        shutil.copy(self.second, self.app)

    def overwrite(self):
        shutil.copyfile(self.second, self.app)

    def overwrite_keeping_times(self):
        shutil.copy2(self.second, self.app)


@pytest.fixture(params=["sha1", "none"], ids=["id", "no-id"])
def project(request, workshop, tmp_path):
    return Project(workshop, tmp_path, request.param)


@pytest.fixture
def project_with_id(workshop, tmp_path):
    return Project(workshop, tmp_path, "sha1")


def named(perfq, data, *options):
    """Which builds name the program's hot code, with None for no name; and the warnings.

    A short run may miss any one function, so only the builds are told.
    """
    result = perfq.json("report", data, "-s", "dso,symbol", *options)
    hot = {BUILD_OF.get(row["symbol"], row["symbol"]) for row in result["rows"]
           if row["dso"] == "app" and row["sides"][0]["share"] > 10}
    return hot, warning_codes(result) & BINARY_WARNINGS


REBUILDS = [Project.relink, Project.overwrite, Project.overwrite_keeping_times]


@pytest.mark.parametrize("rebuild", REBUILDS)
def test_a_rebuilt_binary_names_nothing(perfq, project, rebuild):
    data = project.record()
    rebuild(project)
    assert named(perfq, data) == ({None}, {"stale-binary"})
    assert str(project.app) in perfq.run("report", data).stderr


@pytest.mark.parametrize("rebuild", REBUILDS)
def test_a_copy_of_the_recording_does_not_hide_the_rebuild(perfq, project, rebuild):
    data = project.record()
    rebuild(project)
    copy = shutil.copyfile(data, project.folder / "copy.data")
    assert named(perfq, copy) == ({None}, {"stale-binary"})


def test_a_copy_of_the_recording_is_as_good_as_the_original(perfq, project):
    copy = shutil.copyfile(project.record(), project.folder / "copy.data")
    assert named(perfq, copy) == ({"first"}, set())


@pytest.mark.parametrize("rebuild", REBUILDS)
def test_a_running_daemon_keeps_the_old_build(perfq, project, rebuild):
    old, unseen = project.record("old.data"), project.record("unseen.data")
    perfq.json("load", old)
    rebuild(project)
    new = project.record("new.data")
    assert named(perfq, new) == ({"second"}, set())
    assert named(perfq, old) == ({"first"}, set())
    assert named(perfq, unseen) == ({"first"}, set())
    hottest = perfq.json("report", old, "-s", "srcline")["rows"][0]
    assert hottest["file"].endswith("workload.c")


def test_a_binary_that_comes_back_is_picked_up(perfq, project_with_id):
    project = project_with_id
    data = project.record()
    project.app.unlink()
    assert named(perfq, data) == ({None}, {"missing-binary"})
    shutil.copy(project.second, project.app)
    assert named(perfq, data) == ({None}, {"stale-binary"})
    shutil.copy(project.first, project.app)
    assert named(perfq, data) == ({"first"}, set())
    assert perfq.json("status")["loads"] == 1


def test_the_build_id_cache_has_the_old_build(perfq, project_with_id):
    project = project_with_id
    cache = project.folder / "cache"
    data = project.record(options=["--buildid-dir", cache])
    project.relink()
    assert named(perfq, data) == ({None}, {"stale-binary"})
    assert named(perfq, data, "--buildid-dir", cache) == ({"first"}, set())
    perfq.stop()
    shutil.copytree(cache, perfq.home / ".debug", symlinks=True)
    assert named(perfq, data) == ({"first"}, set())


def test_a_hard_link_in_the_cache_is_checked_too(perfq, project_with_id):
    project = project_with_id
    cache = project.folder / "cache"
    data = project.record(options=["--buildid-dir", cache])
    if project.app.stat().st_nlink == 1:
        pytest.skip("this perf copies into its cache")
    project.overwrite()
    assert named(perfq, data, "--buildid-dir", cache) == ({None}, {"stale-binary"})


def test_a_copy_under_symfs_is_verified_only_by_a_build_id(perfq, project, request):
    data = project.record()
    copy = project.folder / "root" / project.app.relative_to("/")
    copy.parent.mkdir(parents=True)
    shutil.copy(project.app, copy)
    project.relink()
    hot, warnings = named(perfq, data, "--symfs", project.folder / "root")
    assert hot == {"first"}
    assert ("unverified-binary" in warnings) == (request.node.callspec.id == "no-id")


@pytest.mark.parametrize("host, suffix, warnings", [
    ("elsewhere", "", {"unverified-binary"}), (os.uname().nodename, " (deleted)", set())])
def test_without_a_build_id_the_inode_counts_only_here(perfq, workshop, tmp_path, host, suffix,
                                                       warnings):
    program = workshop.compile("workload.c")
    recording = Recording(hostname=host)
    recording.time = 1 << 62
    app = recording.process(100, "app")
    app.sample(app.map(program, name=f"{program}{suffix}", build_id_in=None)["heavy"])
    result = perfq.json("report", recording.write(tmp_path / "perf.data"))
    assert [row["symbol"] for row in result["rows"]] == ["heavy"]
    assert warning_codes(result) == warnings


@pytest.mark.parametrize("name", ["stale", "stale-no-id"])
def test_no_old_sample_is_named_from_the_new_binary(perfq, cases, name):
    result = perfq.json("diff", *cases(name))
    assert "stale-binary" in warning_codes(result)
    old = [row["sides"][0] for row in result["rows"] if row["sides"][0]["present"]]
    assert {cell["symbol"] for cell in old if cell["dso"] == "app"} == {None}
    assert "fnv1a" in {row["symbol"] for row in result["rows"]}
