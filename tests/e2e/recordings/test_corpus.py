"""Public recordings from perf 3.x to 6.x and simpleperf, against perf 6.1 and 6.3."""
import csv

import pytest

from support import paths, perf, warning_codes
from support.report import reports

CORPUS = paths.SHARED / "corpus"
KERNEL = "[kernel.kallsyms]"
COMPRESSED2 = {"linux-perf-data/fibo.compressed2.pipe.data": 547,
               "linux-perf-data/sleep.compressed2.pipe.data": 7}
REFUSED = {"chromiumos/perf.data.piped.powerpc": "modified perf",
           "hotspot/perf.data.true.v1": "version 1",
           "simpleperf/perf_etm.data": "no samples"}
# The manifest's columns of each perf.
PEERS = {"installed": "report", "reference": "report_6.3"}
# Later versions crash on some of the files, or find no samples in them.
MANIFEST_VERSIONS = (6, 1), (6, 3)


def manifest():
    if not CORPUS.is_dir():
        return []
    with (CORPUS / "MANIFEST.tsv").open() as rows:
        return list(csv.DictReader(rows, delimiter="\t"))


def each(rows):
    skipped = pytest.param(None, marks=pytest.mark.skip(f"needs the corpus in {CORPUS}"))
    return [pytest.param(row, id=row["path"]) for row in rows] or [skipped]


READABLE = [row for row in manifest() if "ok" in map(row.get, PEERS.values())]


def corrected(table, entry):
    """perf's table, but for where perf is wrong or names a thing in two ways."""
    # perf calls the kernel by the file in the build-id table. With one name, any two files diff.
    names = {"[kernel.vmlinux]": KERNEL}
    if entry["path"] == "simpleperf/perf_display_bitmaps.data":
        # The file has 72 kernel-mode samples and maps the kernel, yet perf finds it for only one.
        names[None] = KERNEL
    if entry["path"] in ("simpleperf/elf/perf.data", "simpleperf/mini_debug_info/perf.data"):
        # The modules' addresses are hidden, and perf 6.1 takes the kernel for the last module.
        names["[pata_acpi]"] = KERNEL
    rows = {}
    for (comm, dso), (samples, period) in table.rows.items():
        key = (comm, names.get(dso, dso))
        before = rows.get(key, (0, 0))
        rows[key] = (before[0] + samples, before[1] + period)
    # Where a file names no events, perf makes names up, with :HG for "nothing is excluded".
    return table.event.removesuffix(":HG"), rows


@pytest.mark.parametrize("entry", each(READABLE))
def test_samples_and_periods_by_event_comm_and_binary(perfq, entry):
    path = CORPUS / entry["path"]
    ours = reports(perfq, path, "comm,dso")
    assert perfq.json("info", path)["samples"] == int(
        entry["samples" if entry["report"] == "ok" else "samples_6.3"])
    for peer, column in PEERS.items():
        if entry[column] == "ok" and (tool := getattr(perf, peer)()).version in MANIFEST_VERSIONS:
            # perf would make up samples from a hardware trace; perfq skips traces.
            tables = tool.report(path, "comm,dso", "--itrace=e")
            assert ours == [corrected(table, entry) for table in tables]


@pytest.mark.parametrize("entry", each(manifest()))
def test_every_file_is_answered_or_clearly_refused(perfq, entry):
    name, traits = entry["path"], entry["traits"].split(",")
    if name in REFUSED:
        assert REFUSED[name] in perfq.fails("report", CORPUS / name)
        return
    assert entry in READABLE or name in COMPRESSED2
    result = perfq.json("report", CORPUS / name)
    assert sum(row["sides"][0]["period"] for row in result["rows"]) == result["sides"][0]["period"]
    codes = warning_codes(result)
    assert ("truncated" in codes) == name.endswith("sleep.compressed2.pipe.data")
    assert ("lost-samples" in codes) == bool({"lost", "lost-samples"} & set(traits))
    if "auxtrace" in traits:
        assert any("trace" in warning["message"] for warning in result["warnings"])


@pytest.mark.parametrize("name, samples", COMPRESSED2.items())
def test_compressed2(perfq, shared, name, samples):
    info = perfq.json("info", CORPUS / name)
    assert info["samples"] == sum(event["samples"] for event in info["events"]) == samples
