"""`perfq report` gives perf's numbers on real recordings."""
import shutil
from collections import Counter

import pytest

from support import row_of, tally
from support.elf import Elf
from support.report import assert_as_perf, report, stubs_as_one
from support.writer import Recording

PID_OF_NO_PROCESS = 2**22  # Linux gives out only lower ones.


@pytest.fixture
def app(workshop):
    return workshop.compile("workload.c")


@pytest.fixture
def threads(workshop, app):
    """perf notes the times that its `--time 10%` needs only while it collects build-ids."""
    return workshop.record(app, "threads", options=["-g", "--sample-cpu", "--no-buildid-mmap"])


@pytest.fixture
def forked(workshop, app):
    return workshop.record(app, "fork", options=["-g"])


@pytest.mark.parametrize("mode", ["plain", "threads", "fork", "exec"])
def test_tasks(perfq, system_perf, workshop, app, mode):
    assert_as_perf(perfq, system_perf, workshop.record(app, mode))


@pytest.mark.parametrize("options", [
    "-g", "-g -z", "-g -o -", "-z -o -", "--threads", "--threads -z", "-c 300000", "-d -W -T",
    "--call-graph dwarf,1024", "--buildid-mmap", "--no-buildid", "--switch-events --namespaces",
    "-k monotonic", "--intr-regs --user-regs", "-s", "--no-timestamp", "-m 1",
])
def test_ways_to_record(perfq, system_perf, workshop, app, options):
    recording = workshop.record(app, "fork", 40, options=options.split())
    assert_as_perf(perfq, system_perf, recording)


@pytest.mark.parametrize("events", [
    "cpu-clock:u,task-clock:u,page-faults/period=1/u",
    "cpu-clock/call-graph=fp/u,page-faults/period=1/u",
    "{cpu-clock,task-clock}:u",
    "{cpu-clock,task-clock,page-faults}:uS",
])
def test_several_events(perfq, system_perf, workshop, app, events):
    recording = workshop.record(app, "plain", 40, event=events)
    assert len(assert_as_perf(perfq, system_perf, recording)) > 1


def test_a_shell_pipeline_of_system_programs(perfq, system_perf, workshop):
    recording = workshop.record("sh", "-c", "seq 200000 | sort -r | gzip | cksum; ls -l /bin/")
    assert_as_perf(perfq, system_perf, recording, "comm,dso")


@pytest.mark.parametrize("flags", ["-no-pie", "-static", "-O0", "-s"])
def test_ways_to_link(perfq, system_perf, workshop, flags):
    recording = workshop.record(workshop.compile("workload.c", flags=[flags]), "plain", 40)
    assert_as_perf(perfq, system_perf, recording)


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-s"])
def test_every_address_that_a_sample_could_hit(perfq, system_perf, workshop, tmp_path, flags):
    program = workshop.compile("workload.c", flags=[flags])
    recording = Recording()
    # perf looks for files in the mount namespace of any live process that has the recorded pid.
    task = recording.process(PID_OF_NO_PROCESS, "app")
    code, segment = task.map(program), Elf(program).code
    for offset in range(segment.size):
        task.sample(code.at(segment.address + offset), period=1)
    assert_as_perf(perfq, system_perf, recording.write(tmp_path / "perf.data"))


@pytest.mark.parametrize("sort", ["comm", "dso", "symbol", "symbol,comm", "dso,symbol"])
def test_sort_by_names(perfq, system_perf, threads, sort):
    assert_as_perf(perfq, system_perf, threads, sort)


def test_sort_by_cpu(perfq, system_perf, threads):
    (table,) = system_perf.report(threads, "cpu,comm")
    assert report(perfq, threads, "cpu,comm") == {
        (int(cpu), comm): cost for (cpu, comm), cost in table.rows.items()}


def test_a_recording_without_cpus_names_none(perfq, forked):
    assert list(report(perfq, forked, "cpu")) == [(None,)]


@pytest.mark.parametrize("sort", ["pid", "tid", "pid,tid,comm"])
def test_sort_by_task(perfq, system_perf, threads, forked, sort):
    for recording in (threads, forked):
        samples, periods = Counter(), Counter()
        for sample in system_perf.script(recording):
            key = tuple(getattr(sample, name) for name in sort.split(","))
            samples[key] += 1
            periods[key] += sample.period
        assert report(perfq, recording, sort) == {key: (samples[key], periods[key])
                                                  for key in samples}


def test_rows_are_ranked_and_shares_are_of_the_total(perfq, system_perf, threads):
    result = perfq.json("report", "-i", threads)
    (table,) = system_perf.report(threads, "comm")
    cells = [row["sides"][0] for row in result["rows"]]
    assert result["sort"] == ["comm", "dso", "symbol"]
    assert (result["sides"][0]["period"], result["sides"][0]["unit"]) == (table.period, "ns")
    assert cells == sorted(cells, key=lambda cell: -cell["period"])
    for cell in cells:
        assert cell["share"] == pytest.approx(100 * cell["period"] / table.period, abs=0.005)


def filters(perf, recording):
    samples = perf.script(recording)
    worker = next(sample for sample in samples if sample.comm == "worker")
    start, stop = (samples[len(samples) * quarter // 4].time for quarter in (1, 3))
    (cpu,), *_ = perf.report(recording, "cpu")[0].rows
    return {"worker": worker.tid, "pid": worker.pid, "start": start, "stop": stop, "cpu": int(cpu)}


@pytest.mark.parametrize("options", [
    "--comms worker,absent", "--comms worker,workload", "--dsos workload,absent",
    "--symbols heavy,light", "--comms worker,absent --symbols medium,absent",
    "--tid {worker}", "--pid {pid}", "--cpu {cpu}",
    "-C {cpu}-{cpu}", "--time {start},{stop}", "--time {start},", "--time ,{stop}",
    "--time 10%/2", "--time 0%-30%", "--time 10%/1,10%/10", "--time 0%-10%,50%-100%",
])
def test_filters(perfq, system_perf, threads, options):
    options = options.format(**filters(system_perf, threads)).split()
    # perf applies --pid and --tid to whole rows, so it needs the task among its keys.
    (table,) = system_perf.report(threads, "pid,comm,dso,symbol", *options)
    assert stubs_as_one(report(perfq, threads, "tid,comm,dso,symbol", *options)) == stubs_as_one({
        (int(task.partition(":")[0]), *rest): cost for (task, *rest), cost in table.rows.items()})


@pytest.fixture
def exact(app, tmp_path):
    recording = Recording()
    main = recording.process(10, "app")
    code = main.map(app)
    main.sample(code["heavy"], period=500).sample(code["light"], period=20)
    main.thread(11, "worker").sample(code["heavy"], period=300, cpu=1)
    main.fork(20).sample(code["medium"], period=180, cpu=1)
    return recording.write(tmp_path / "perf.data")


def shares(result):
    return {row["symbol"]: row["sides"][0]["share"] for row in result["rows"]}


@pytest.mark.parametrize("options, expected", [
    ("", {"heavy": 80, "medium": 18, "light": 2}),
    ("--symbols medium,light", {"medium": 18, "light": 2}),
    ("--symbols medium,light --percentage relative", {"medium": 90, "light": 10}),
    ("--comms worker", {"heavy": 30}),
    ("--comms worker --percentage relative", {"heavy": 100}),
    ("--tid 11,20", {"heavy": 30, "medium": 18}),
    ("--pid 10", {"heavy": 80, "light": 2}),
    ("--cpu 1", {"heavy": 62.5, "medium": 37.5}),
    ("--percent-limit 10", {"heavy": 80, "medium": 18}),
    ("--limit 1", {"heavy": 80}),
    ("--symbols absent", {}),
])
def test_what_a_filter_does_to_the_total(perfq, exact, options, expected):
    result = perfq.json("report", exact, "--sort", "symbol", *options.split())
    assert shares(result) == pytest.approx(expected)


def test_pages_join_up(perfq, exact):
    query = {"sides": [{"files": [exact]}]}
    whole = perfq.call("report", query)
    pages = [perfq.call("report", query, offset=offset, limit=3) for offset in (0, 3, 6)]
    assert [page["count"] for page in pages] == [4] * 3
    assert [row for page in pages for row in page["rows"]] == whole["rows"]


def test_periods_beyond_a_double_stay_exact(perfq, tmp_path):
    recording = Recording("cycles")
    recording.process(1, "app").sample(1, period=2**53).sample(1, period=1)
    path = recording.write(tmp_path / "perf.data")
    assert perfq.json("info", path)["events"][0]["period"] == 2**53 + 1
    assert report(perfq, path, "comm") == {("app",): (2, 2**53 + 1)}


def test_symfs(perfq, workshop, tmp_path):
    binary = workshop.compile("workload.c", output=tmp_path / "app")
    recording = workshop.record(binary, "plain", 20, output=tmp_path / "perf.data")
    copy = tmp_path / "root" / binary.relative_to("/")
    copy.parent.mkdir(parents=True)
    shutil.move(binary, copy)
    assert ("app", "heavy") not in report(perfq, recording, "dso,symbol")
    assert ("app", "heavy") in report(perfq, recording, "dso,symbol", "--symfs", "root")


def test_the_default_file_and_the_text(perfq, exact):
    result = perfq.json("report")
    assert tally(result) == tally(perfq.json("report", exact))
    assert row_of(result, symbol="heavy", comm="worker")["dso"] == "workload"
    lines = [line for line in perfq.run("report").stdout.splitlines() if "workload" in line]
    assert len(lines) == 4
    assert all(word in lines[0] for word in ("50.0", "app", "heavy"))


def test_rows_by_line_say_when_a_binary_has_no_lines(perfq, workshop):
    recording = workshop.record(workshop.compile("workload.c", flags=["-g0"]))
    for keys, codes in (("srcline", ["no-lines"]), ("symbol", [])):
        warnings = perfq.json("report", recording, "-s", keys, "--comms", "workload")["warnings"]
        assert [warning["code"] for warning in warnings] == codes
