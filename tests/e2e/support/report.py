"""Asking `perfq report` what `perf report` answers."""
from . import tally


def report(perfq, recording, sort, *options):
    """The rows of `--match name`, in the shape of `perf.Table.rows`."""
    result = perfq.json("report", recording, "--match", "name", "--sort", sort, *options)
    assert result["sort"] == sort.split(",")
    return {tuple(None if value == "[unknown]" else value for value in key): cost
            for key, cost in tally(result).items()}


def reports(perfq, recording, sort):
    """(event, rows) for each event that has samples."""
    events = perfq.json("info", recording)["events"]
    return [(event["name"], report(perfq, recording, sort, "--event", f"#{number}"))
            for number, event in enumerate(events) if event["samples"]]


def assert_as_perf(perfq, perf, recording, sort="comm,dso,symbol"):
    expected = [(table.event, table.rows) for table in perf.report(recording, sort)]
    assert expected, "perf sees no samples"
    assert reports(perfq, recording, sort) == expected
    return expected
