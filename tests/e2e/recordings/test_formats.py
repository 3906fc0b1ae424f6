"""Every form of the container and of a sample, through hand-made recordings."""
import pytest

from support import warning_codes
from support.report import report, reports
from support.writer import Branch, BranchType, Event, Field, ReadFormat, Recording

BASIC = Event().fields
FORMS = [
    {}, {"attr_size": 80}, {"attr_size": 136}, {"attr_size": 144}, {"attr_size": 200},
    {"pipe": True}, {"pipe": True, "attr_size": 96}, {"pipe": True, "attr_size": 144},
    {"compress": 81}, {"compress": 83}, {"compress": 83, "chunk": 5},
    {"compress": 81, "pipe": True}, {"compress": 83, "pipe": True},
    {"folder": True}, {"folder": True, "compress": 81}, {"folder": True, "compress": 83},
]
both_orders = pytest.mark.parametrize("big_endian", [False, True], ids=["little", "big"])


@pytest.fixture
def binary(workshop):
    return workshop.compile("workload.c")


def start(binary, *events, **options):
    recording = Recording(*events)
    app = recording.process(100, "app")
    return recording, app, app.map(binary, **options)


def stacks(perfq, path):
    lines = perfq.run("export", "--format", "folded", path).stdout.splitlines()
    return {stack.removeprefix("app;"): int(count)
            for stack, count in (line.rsplit(" ", 1) for line in lines)}


@both_orders
@pytest.mark.parametrize("form", FORMS, ids=lambda form: str(form).replace("'", ""))
def test_containers(perfq, binary, tmp_path, form, big_endian):
    recording, app, code = start(binary, "cycles:u", "instructions")
    worker = app.thread(101, "worker")
    for part in (0, 2, 0, 2):
        recording.part = part
        app.sample(code["heavy"], period=2**33, count=10, callers=[code["work"] + 9])
        worker.sample(code["light"], period=7, event=1, cpu=part + 1)
        recording.finish_round()
    path = recording.write(tmp_path / "perf.data", big_endian=big_endian, **form)

    assert reports(perfq, path, "pid,tid,cpu,comm,symbol") == [
        ("cycles:u", {(100, 100, 0, "app", "heavy"): (40, 40 * 2**33)}),
        ("instructions", {(100, 101, cpu, "worker", "light"): (2, 14) for cpu in (1, 3)})]
    info = perfq.json("info", path)
    assert (info["complete"], info["warnings"], info["hostname"]) == (True, [], "example")
    assert [entry["status"] for entry in info["binaries"]] == ["verified"]


@pytest.mark.parametrize("form", [{}, {"pipe": True}], ids=["file", "pipe"])
def test_standard_input(perfq, binary, tmp_path, form):
    recording, app, code = start(binary)
    app.sample(code["heavy"], count=3000)
    data = recording.write(tmp_path / "perf.data", **form).read_bytes()
    result = perfq.json("report", "-", input=data, text=False)
    assert [(row["symbol"], row["sides"][0]["samples"]) for row in result["rows"]] == [
        ("heavy", 3000)]


@both_orders
def test_every_optional_field_at_once(perfq, binary, tmp_path, big_endian):
    event = Event("cycles", fields=sum(Field) - Field.WEIGHT, interrupt_registers=0b101,
                  read_format=ReadFormat.ID | ReadFormat.TIME_RUNNING | ReadFormat.LOST,
                  branch_type=BranchType.ANY | BranchType.HW_INDEX | BranchType.COUNTERS)
    recording, app, code = start(binary, event)
    for size in range(1, 6):
        app.sample(code["heavy"], period=10, read=[10 * size], raw=b"x" * 3 * size,
                   callers=[code["work"] + 9], branches=[Branch(1, 2)] * (size - 1),
                   **({"registers": {7: 1, 8: 2}, "stack": b"y" * 8 * size} if size % 2 else {}))
    path = recording.write(tmp_path / "perf.data", big_endian=big_endian)
    assert report(perfq, path, "symbol") == {("heavy",): (5, 50)}
    assert perfq.json("info", path)["warnings"] == []


@pytest.mark.parametrize("fields", [
    Field.IP | Field.TID,
    Field.IP | Field.TID | Field.TIME | Field.ID,
    Field.IP | Field.TID | Field.TIME | Field.ADDR | Field.ID | Field.STREAM_ID | Field.CPU,
], ids=repr)
@pytest.mark.parametrize("flags", [("sample_id_all",), ()], ids=["trailers", "no trailers"])
def test_few_fields_and_the_period_of_the_attr(perfq, binary, tmp_path, fields, flags):
    names = ["cycles", "instructions"] if fields & Field.ID else ["cycles"]
    events = [Event(name, fields=fields, flags=flags, period=len(name)) for name in names]
    recording, app, code = start(binary, *events, mmap2=False)
    for event in events:
        app.sample(code["heavy"], count=2, event=event)
    assert reports(perfq, recording.write(tmp_path / "perf.data"), "comm,symbol") == [
        (name, {("app", "heavy"): (2, 2 * len(name))}) for name in names]


@both_orders
def test_events_are_named_from_their_attrs_when_the_file_does_not(perfq, tmp_path, big_endian):
    recording = Recording("cycles:u", "page-faults")
    recording.process(1, "app").sample(1).sample(1, event=1)
    path = recording.write(tmp_path / "perf.data", features=False, big_endian=big_endian)
    first, second = (event["name"] for event in perfq.json("info", path)["events"])
    assert first.startswith("cycles:u") and second.startswith("page-faults")


@both_orders
@pytest.mark.parametrize("extras", [0, ReadFormat.LOST, 3, ReadFormat.LOST | 3])
def test_a_group_is_weighted_by_the_rise_of_each_counter(perfq, binary, tmp_path, extras,
                                                         big_endian):
    layout = ReadFormat.GROUP | ReadFormat.ID | extras
    recording, app, code = start(binary, Event("cycles", read_format=layout),
                                 Event("instructions", read_format=layout))
    app.sample(code["heavy"], read=[100, 10], cpu=0)
    app.sample(code["medium"], read=[40, 4], cpu=1)
    app.sample(code["light"], read=[130, 10], cpu=0)
    path = recording.write(tmp_path / "perf.data", big_endian=big_endian)
    assert reports(perfq, path, "symbol") == [
        ("cycles", {("heavy",): (1, 100), ("medium",): (1, 40), ("light",): (1, 30)}),
        ("instructions", {("heavy",): (1, 10), ("medium",): (1, 4)})]
    assert perfq.json("info", path)["samples"] == 3


@both_orders
def test_callchains(perfq, binary, tmp_path, big_endian):
    recording, app, code = start(binary)
    app.sample(code["heavy"], count=3, callers=[code["work"] + 9, code["main"] + 9])
    app.sample(code["light"], callers=[])
    path = recording.write(tmp_path / "perf.data", big_endian=big_endian)
    assert stacks(perfq, path) == {"main;work;heavy": 3, "light": 1}


@both_orders
@pytest.mark.parametrize("extras", [0, BranchType.HW_INDEX, BranchType.COUNTERS,
                                    BranchType.HW_INDEX | BranchType.COUNTERS])
def test_lbr_call_stacks(perfq, binary, tmp_path, extras, big_endian):
    layout = BranchType.USER | BranchType.CALL_STACK | extras
    event = Event("cycles", fields=BASIC | Field.DATA_SRC | Field.AUX, branch_type=layout)
    recording, app, code = start(binary, event)
    calls = [Branch(code["work"] + 4, code["heavy"]), Branch(code["main"] + 4, code["work"])]
    app.sample(code["heavy"] + 4, count=2, callers=[], branches=calls)
    path = recording.write(tmp_path / "perf.data", big_endian=big_endian)
    assert stacks(perfq, path) == {"main;work;heavy": 2}


@both_orders
@pytest.mark.parametrize("extras", [0, BranchType.HW_INDEX | BranchType.COUNTERS])
def test_cycles_of_branches(perfq, binary, tmp_path, extras, big_endian):
    recording, app, code = start(binary, Event("cycles", branch_type=BranchType.ANY | extras))
    loop = Branch(code["heavy"] + 20, code["heavy"] + 8, cycles=0x123)
    app.sample(code["heavy"] + 8, branches=[loop, loop])
    path = recording.write(tmp_path / "perf.data", big_endian=big_endian)
    blocks = [row["sides"][0] for row in perfq.json("blocks", path)["rows"]]
    assert {block["average_cycles"] for block in blocks} == {0x123}


@both_orders
def test_deferred_callchains(perfq, binary, tmp_path, big_endian):
    recording, app, code = start(binary)
    worker = app.thread(101)
    # A cookie is no address, even if it looks like one.
    cookie = code["main"] + 9
    app.sample(code["heavy"], cookie=cookie, count=2)
    worker.sample(code["light"], cookie=cookie)
    app.sample(code["medium"], cookie=cookie + 1)
    recording.finish_round()
    worker.deferred_callers(cookie, [code["light"], code["medium"] + 9])
    app.deferred_callers(cookie, [code["heavy"], code["work"] + 9])
    path = recording.write(tmp_path / "perf.data", big_endian=big_endian, attr_size=144)
    assert stacks(perfq, path) == {"work;heavy": 2, "medium;light": 1, "medium": 1}


@both_orders
@pytest.mark.parametrize("place", ["table", "mmap2"])
def test_build_ids_are_checked(perfq, binary, tmp_path, place, big_endian):
    for name, options in (("right", {}), ("wrong", {"build_id": b"\x01" * 16})):
        recording, app, code = start(binary, build_id_in=place, **options)
        app.sample(code["heavy"])
        recording.write(tmp_path / name, big_endian=big_endian)
    right, wrong = (perfq.json("report", name) for name in ("right", "wrong"))
    assert (right["rows"][0]["symbol"], warning_codes(right)) == ("heavy", set())
    assert (wrong["rows"][0]["symbol"], warning_codes(wrong)) == (None, {"stale-binary"})


@pytest.mark.parametrize("form", [{}, {"pipe": True}, {"compress": 81}], ids=str)
def test_unknown_records_and_trace_payloads_are_skipped(perfq, binary, tmp_path, form):
    recording, app, code = start(binary)
    auxtrace, payload = 71, b"\x09\0\0\0\x02\0\x38\0" * 8
    for kind in (40, 84, 85, 86, 200):
        recording.add_record(kind, bytes(67 if kind == 200 else 64))
        app.sample(code["heavy"])
    recording.add_record(auxtrace, len(payload).to_bytes(8, "little") + bytes(32), payload=payload)
    app.sample(code["heavy"])
    path = recording.write(tmp_path / "perf.data", **form)
    assert report(perfq, path, "symbol") == {("heavy",): (6, 6000)}
    info = perfq.json("info", path)
    assert info["complete"] and "64 bytes of hardware trace" in str(info["warnings"])


@pytest.mark.parametrize("event", [
    Event(fields=int(BASIC) | 1 << 40),
    Event(fields=BASIC | Field.READ, read_format=1 << 9),
    Event(fields=BASIC | Field.BRANCH_STACK, branch_type=1 << 30),
], ids=["sample", "read", "branch"])
def test_an_unknown_layout_is_refused_and_not_guessed(perfq, tmp_path, event):
    recording = Recording(event)
    recording.process(1, "app")
    assert "does not know" in perfq.fails("report", recording.write(tmp_path / "perf.data"))
