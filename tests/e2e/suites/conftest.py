import pytest

from support import schema


@pytest.fixture
def compare(perfq, workshop, tmp_path):
    """Runs a command on both sides, unless `old` is given. The recordings are in `out`."""
    workshop.need_recording()

    def run(command, *options, old=None):
        done = perfq.run("compare", "--json", "--max-runs", "1", "-o", tmp_path / "out", *options,
                         old or command, command)
        return schema.validate("explain", schema.parse(done.stdout))
    return run
