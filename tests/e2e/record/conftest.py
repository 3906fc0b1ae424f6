import pytest

from support.project import Project


@pytest.fixture(autouse=True)
def can_record(workshop):
    workshop.need_recording()


@pytest.fixture
def perfq(leaky_perfq):
    """Some projects here have submodules, or SHA-256."""
    return leaky_perfq


@pytest.fixture
def project(perfq, tmp_path):
    """A small repository in which the client runs. Its temporary files go to `project.temp`."""
    made = Project(tmp_path)
    perfq.cwd = made.folder
    perfq.env["TMPDIR"] = str(made.temp)
    return made
