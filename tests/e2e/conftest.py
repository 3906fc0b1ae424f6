"""Fixtures of the end-to-end tests. Run them with `./dev test`, or by hand:

    PERFQ_BUILD=build /usr/bin/python3 -m pytest tests/e2e/tables/test_report.py

A typical test:

    def test_the_hot_function_is_first(perfq, workshop):
        program = workshop.compile("workload.c")
        recording = workshop.record(program, options=["-g"])
        assert perfq.json("report", recording)["rows"][0]["symbol"] == "heavy"
"""
import os
import signal

import pytest

pytest.register_assert_rewrite("support")

from support import paths, perf, skips  # noqa: E402
from support.cases import Cases, fixed_cases  # noqa: E402
from support.client import Perfq  # noqa: E402
from support.workshop import Workshop  # noqa: E402


def pytest_configure(config):
    config.pluginmanager.register(skips)
    # nohup and a shell's & leave these ignored. Children inherit that, but not a handler.
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture
def cold_perfq(tmp_path):
    """A `Perfq` with no daemon yet: call `start(...)`, or let the client start one."""
    with Perfq(cwd=tmp_path) as instance:
        yield instance


@pytest.fixture
def perfq(cold_perfq):
    """A `Perfq` with a daemon of its own. The client runs in `tmp_path`."""
    cold_perfq.start()
    return cold_perfq


@pytest.fixture
def leaky_perfq(cold_perfq):
    """libgit2 before 1.6 leaks PCRE2's memory in a repository with extensions or submodules."""
    suppressions = cold_perfq.folder / "suppressions"
    suppressions.write_text("leak:libpcre2-8\n")
    cold_perfq.start(env={"LSAN_OPTIONS": f"suppressions={suppressions}:print_suppressions=0"})
    return cold_perfq


@pytest.fixture(scope="session")
def session_dir(tmp_path_factory):
    """A folder that all workers of this run share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def workshop(session_dir):
    """Compiles and records programs, each once in a run: see `Workshop`."""
    return Workshop(session_dir / "workshop")


@pytest.fixture(scope="session")
def shared():
    """The folder with the corpus, the cases and their tools. Skips the test without it."""
    if not paths.SHARED.is_dir():
        pytest.skip(f"needs the shared folder {paths.SHARED} (or $PERFQ_SHARED)")
    return paths.SHARED


@pytest.fixture(scope="session")
def cases(shared, workshop):
    """`cases("slower")` is a before/after pair with a known answer: see `Case`."""
    return Cases(shared, workshop)


@pytest.fixture(scope="session")
def fixed(shared, workshop):
    """`fixed("slower")` is that case's two recordings, the same on every run and with no stacks."""
    return fixed_cases(shared, workshop)


@pytest.fixture(scope="session")
def system_perf():
    """The installed perf, as a `Perf`."""
    return perf.installed()


@pytest.fixture(scope="session")
def reference_perf():
    """perf 6.3, as a `Perf`: it reads newer files, and its cycle reports work."""
    return perf.reference()
