"""Which recorded file `perfq lines --source` takes."""
import pytest

from support import warning_codes
from support.annotated import TEXT, Build
from support.writer import Recording

STRANGER = "".join(f"int unrelated_{i}(void);\n" for i in range(60))


@pytest.fixture
def build(workshop, tmp_path):
    return Build(workshop, tmp_path / "tree" / "src")


@pytest.fixture
def elsewhere(workshop, tmp_path):
    """Its debug information names /build/src/annotated.c, which does not exist."""
    return Build(workshop, tmp_path / "tree" / "src",
                 flags=[f"-ffile-prefix-map={tmp_path}/tree=/build"])


def test_links_relative_paths_and_endings(perfq, build, tmp_path):
    (tmp_path / "linked").symlink_to(build.folder)
    (tmp_path / "alias.c").symlink_to(build.source)
    for name, found_by in [("linked/annotated.c", "path"), ("alias.c", "path"),
                           ("tree/src/../src/annotated.c", "path"), ("src/annotated.c", "suffix")]:
        result = perfq.json("lines", build.record(), "--source", name)
        assert (result["file"], result["found_by"]) == (str(build.source), found_by)


def test_a_file_without_samples_is_no_error_but_a_typo_is(perfq, build, tmp_path):
    (tmp_path / "idle.c").write_text(STRANGER)
    result = perfq.json("lines", build.record(), "--source", "idle.c")
    assert (result["sampled"], result["file"], result["rows"]) == (False, None, [])
    assert "No samples in idle.c" in perfq.run("lines", build.record(), "--source", "idle.c").stdout
    assert "no such file" in perfq.fails("lines", build.record(), "--source", "notated.c")
    assert "folder" in perfq.fails("lines", build.record(), "--source", "tree")


def test_a_source_map_leaves_nothing_to_guess(perfq, elsewhere):
    result = perfq.json("lines", elsewhere.record(), "--source", elsewhere.source,
                        "--source-map", "/build=tree")
    assert (result["file"], result["found_by"]) == (str(elsewhere.source), "path")
    assert not {"guessed-source", "missing-source"} & warning_codes(result)


def test_a_guess_is_admitted(perfq, elsewhere):
    result = perfq.json("lines", elsewhere.record(), "--source", elsewhere.source)
    assert (result["file"], result["found_by"]) == ("/build/src/annotated.c", "suffix")
    assert "guessed-source" in warning_codes(result)
    assert all(row["text"] == TEXT.split("\n")[row["line"] - 1] for row in result["rows"])


def test_a_checksum_settles_it(perfq, workshop, tmp_path):
    build = Build(workshop, tmp_path / "src", cc="clang",
                  flags=["-w", "-O0", "-gdwarf-5", f"-ffile-prefix-map={tmp_path}=/build"])
    result = perfq.json("lines", build.record(), "--source", build.source)
    assert result["rows"] and not {"guessed-source", "missing-source"} & warning_codes(result)


@pytest.mark.parametrize("kind", ["build", "elsewhere"])
def test_a_namesake_of_another_project_gets_no_samples(perfq, request, tmp_path, kind):
    recording = request.getfixturevalue(kind).record()
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "annotated.c").write_text(STRANGER)
    result = perfq.json("lines", recording, "--source", "src/annotated.c")
    assert not result["sampled"] and "other-source" in warning_codes(result)


def test_an_ambiguous_ending_lists_the_candidates(perfq, workshop, tmp_path):
    recording = Recording()
    builds = [Build(workshop, tmp_path / name / "src") for name in ("one", "two")]
    for pid, build in enumerate(builds, 10):
        task = recording.process(pid, "app")
        task.sample(task.map(build.binary).at(build.instruction("leaf")[0]), count=pid)
    path = recording.write(tmp_path / "perf.data")
    message = perfq.fails("lines", path, "--source", "src/annotated.c")
    assert all(str(build.source) in message for build in builds)
    result = perfq.json("lines", path, "--source", builds[1].source)
    assert result["total"][0]["samples"] == 11
