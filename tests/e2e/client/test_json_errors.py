"""With --json, a failure is JSON too."""
import json

import pytest


def error_of(perfq, *args):
    done = perfq.run(*args, status=2)
    error = json.loads(done.stdout)["error"]
    assert error["message"] in done.stderr
    return error


@pytest.mark.parametrize("words, kind", [
    (["report", "--json", "absent.data"], "not-found"),
    (["report", "--format", "json", "absent.data"], "not-found"),
    (["report", "--jso", "absent.data"], "not-found"),
    (["diff", "--no-such-option", "--json"], "usage"),
    (["diff", "--limit", "many", "--format=json"], "usage"),
    (["no-such-command", "--json"], "usage"),
])
def test_a_failure_has_a_kind(perfq, words, kind):
    assert error_of(perfq, *words)["kind"] == kind


def test_a_failed_program_gives_its_last_output(perfq, system_perf):
    error = error_of(perfq, "compare", "--json", "printf 'no \\033[1m\"luck' >&2; exit 7", "true")
    assert error["kind"] == "command-failed" and "status 7" in error["message"]
    assert 'no \033[1m"luck' in error["output"]


def test_without_json_standard_output_stays_empty(perfq):
    assert perfq.run("report", "absent.data", status=2).stdout == ""
    assert perfq.run("report", "--", "--json", status=2).stdout == ""
