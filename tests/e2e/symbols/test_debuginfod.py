"""The daemon reads debuginfod's cache, and the client fills it when asked to."""
import shutil

import pytest

from support import need
from support.edited import LINE_A, EditedProject, hot_line
from support.elf import Elf
from support.workshop import run


@pytest.fixture
def project(tmp_path):
    return EditedProject(tmp_path / "app")


def publish(path, folder, kind):
    entry = folder / Elf(path).build_id.hex()
    entry.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, entry / kind)


@pytest.mark.parametrize("cache", [".cache/debuginfod_client", ".debuginfod_client_cache"])
def test_the_cache_is_read(perfq, project, cache):
    data = project.record("perf.data")
    publish(project.binary, perfq.home / cache, "debuginfo")
    run(need("strip"), project.binary)
    assert hot_line(perfq, data) == (LINE_A, set())


def test_what_a_recording_lacks_is_fetched_on_request(perfq, project, tmp_path):
    """The server is a folder. It has the stripped binary, its debug file and a dwz file."""
    need("debuginfod-find")
    data, served = project.record("perf.data"), tmp_path / "server/buildid"
    shutil.copy(project.binary, project.folder / "twin")
    run(need("dwz"), "-m", "common", "app", "twin", cwd=project.folder)
    common = run(need("readelf"), "-n", project.folder / "common").split("Build ID:")[1].split()[0]
    (served / common).mkdir(parents=True)
    (project.folder / "common").rename(served / common / "debuginfo")
    publish(project.binary, served, "debuginfo")
    run(need("strip"), project.binary)
    publish(project.binary, served, "executable")
    project.binary.unlink()
    assert hot_line(perfq, data) == (None, {"missing-binary"})

    assert "DEBUGINFOD_URLS" in perfq.fails("debuginfod")
    empty = {"DEBUGINFOD_URLS": f"file://{tmp_path}/absent",
             "DEBUGINFOD_CACHE_PATH": str(tmp_path / "misses")}
    assert f"No executable for {project.binary}" in perfq.run("debuginfod", env=empty).stdout
    server = {"DEBUGINFOD_URLS": f"file://{served.parent}"}
    assert perfq.run("debuginfod", env=server).stdout.count("Fetched") == 3
    assert perfq.json("info", data)["binaries"][0]["lacks"] == []
    assert perfq.json("report", data, "-s", "srcline")["rows"][0]["line"] == project.lines["a"]
