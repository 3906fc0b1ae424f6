"""What the end-to-end tests share. conftest.py has the fixtures."""
import shutil
import time

import pytest

# Only a hang takes this long, even under a sanitizer on a busy machine.
TIMEOUT = 120


def wait_until(condition, what=None, timeout=TIMEOUT):
    """Polls `condition` and returns its first true value: `wait_until(path.exists)`."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"gave up waiting for {what or condition}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value


def need(program):
    """The path of a program on PATH. Skips the test without it."""
    return shutil.which(program) or pytest.skip(f"needs {program}")


def warning_codes(result):
    return {warning["code"] for warning in result["warnings"]}


def row_of(result, **keys):
    """The one row with these keys: `row_of(result, symbol="lookup")`."""
    rows = [row for row in result["rows"] if keys.items() <= row.items()]
    assert len(rows) == 1, f"{len(rows)} rows have {keys}: {rows or result['rows'][:20]}"
    return rows[0]


def tally(result, side=0):
    """One side of a table in the shape of `perf.Table.rows`: {keys' values: (samples, period)}."""
    rows = [(tuple(row[key] for key in result["sort"]), row["sides"][side])
            for row in result["rows"]]
    totals = {key: (cell["samples"], cell["period"]) for key, cell in rows if cell["present"]}
    assert len(totals) == sum(cell["present"] for _, cell in rows), "two rows have the same keys"
    return totals
