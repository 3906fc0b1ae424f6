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


def is_stub_or_nameless(name):
    """perf 6.1 gives the PLT's header and some stubs to a neighbour with no size, or to no one."""
    return name in (None, "_init", "_fini", ".plt") or str(name).endswith("@plt")


def stubs_as_one(rows):
    """Pools what perf names otherwise. Live recordings need this, as any address may be hit."""
    merged = {}
    for key, (samples, period) in rows.items():
        # Without its build-id cache, perf has no names in the vdso.
        key = tuple(None if is_stub_or_nameless(value) or str(value).startswith("__vdso_")
                    else value for value in key)
        before = merged.get(key, (0, 0))
        merged[key] = (before[0] + samples, before[1] + period)
    return merged


def assert_as_perf(perfq, perf, recording, sort="comm,dso,symbol"):
    expected = [(table.event, stubs_as_one(table.rows)) for table in perf.report(recording, sort)]
    assert expected, "perf sees no samples"
    ours = [(event, stubs_as_one(rows)) for event, rows in reports(perfq, recording, sort)]
    assert ours == expected
    return expected
