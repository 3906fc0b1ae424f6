"""Under PERFQ_STRICT, which CI sets, a test may be skipped only for the reasons below.

So a package that is missing from scripts/packages.txt fails CI, and hides no test.
"""
import os
import re
import shutil

import pytest

# What no installation can mend: the shared folder, rights, and the kind of machine or build.
EXPECTED = [
    r"needs the shared folder ", r"needs the corpus ", r"needs .*/corpus/MANIFEST\.tsv",
    r"perf cannot record here", r"needs the right to ", r"needs root", r"needs \d+ descriptors",
    r"needs (gcc|glibc) for x86", r"this (kernel|perf|file system) ", r"needs a git checkout",
    r"runs only with `\./dev test --all`",
]
FROM_CONDA = [r"needs perf 6\.3 ", r"needs a current Neovim ", r"needs conda-forge's "]

only_with_all = pytest.mark.skipif(not os.environ.get("PERFQ_ALL_TESTS"),
                                   reason="runs only with `./dev test --all`")


def is_expected(reason):
    patterns = EXPECTED if shutil.which("micromamba") else EXPECTED + FROM_CONDA
    return any(re.match(pattern, reason) for pattern in patterns)


def fail_if_unexpected(report):
    if not os.environ.get("PERFQ_STRICT") or not report.skipped or hasattr(report, "wasxfail"):
        return
    reason = report.longrepr[2].removeprefix("Skipped: ")
    if not is_expected(reason):
        report.outcome = "failed"
        report.longrepr = f"skipped for a reason that support/skips.py does not expect: {reason}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_if_unexpected((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_if_unexpected((yield).get_result())
