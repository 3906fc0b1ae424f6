"""The twin events of a hybrid CPU, and time against a count."""
import pytest
from support.rows import row_of
from support.writer import Event, Recording

ATOM, CORE = "cpu_atom/cycles/", "cpu_core/cycles/"
HARDWARE, RAW = 0, 4


@pytest.fixture
def record(workshop, tmp_path):
    """`samples` has, for each event, the count in `heavy`. The last also has 300 in `light`."""
    def make(name, events, *samples):
        recording = Recording(*events)
        app = recording.process(100, "app")
        code = app.map(workshop.compile("workload.c"))
        for event, count in enumerate(samples):
            app.sample(code["heavy"] + 9, count=count, event=event, callers=[code["main"] + 9])
        app.sample(code["light"] + 9, count=300, event=len(samples) - 1, callers=[code["main"] + 9])
        return recording.write(tmp_path / name)

    return make


def twins():
    return Event(ATOM, kind=(HARDWARE, 8 << 32)), Event(CORE, kind=(HARDWARE, 4 << 32))


def test_twins_are_one_event(perfq, record):
    files = record("old", twins(), 20, 700), record("new", twins(), 20, 1900)
    result = perfq.json("diff", *files, "--fail-above", "10", status=1)
    old = result["sides"][0]
    assert (old["event"], old["joined_events"], old["samples"]) == ("cycles", [ATOM, CORE], 1020)
    assert result["other_events"] == []
    assert row_of(result, "heavy", "heavy")["sides"][1]["samples"] == 1920
    assert perfq.json("annotate", "--symbol", "heavy", files[0])["total"][0]["samples"] == 720


@pytest.mark.parametrize("event, samples", [
    ("cycles", 1020), (ATOM, 20), (CORE, 1000), ("cpu_core", 1000), ("#0", 20)])
def test_twins_can_be_chosen_together_or_alone(perfq, record, event, samples):
    files = record("old", twins(), 20, 700), record("new", twins(), 20, 700)
    result = perfq.json("diff", *files, "-e", event)
    assert [side["samples"] for side in result["sides"]] == [samples] * 2


def test_a_time_filter_sees_both_twins(perfq, record):
    file = record("old", twins(), 510, 210)
    halves = [perfq.json("report", file, "--time", part)["sides"][0]["samples"]
              for part in ("0%-50%", "50%-100%")]
    assert halves == [510, 510]


def test_twins_compare_with_a_plain_cpu(perfq, record):
    result = perfq.json("diff", record("old", ["cycles"], 720), record("new", twins(), 20, 700))
    assert result["sides"][1]["change"] == 0 and not result["warnings"]


def test_twins_of_a_raw_event_share_only_a_name(perfq, record):
    events = Event("cpu_atom/slots/u", kind=(8, 0x64)), Event("cpu_core/slots/u", kind=(RAW, 0x400))
    side = perfq.json("report", record("raw", events, 20, 700))["sides"][0]
    assert (side["event"], side["samples"]) == ("slots:u", 1020)


@pytest.mark.parametrize("command, rows", [
    (["callchains"], "nodes"), (["annotate", "--symbol", "heavy"], "lines"),
    (["lines", "--source", "workload.c"], "rows"), (["diff"], "rows")])
def test_a_count_is_never_subtracted_from_a_time(perfq, record, command, rows):
    ask = [*command, record("old", ["cpu-clock"], 100), record("new", ["cycles"], 900),
           "--old-event", "cpu-clock", "--new-event", "cycles"]
    result = perfq.json(*ask)
    cells = [row["sides"][1] for row in result[rows] if row["sides"][1]["present"]]
    assert cells and all(cell["change"] is None and not cell["significant"]
                         and cell.get("children_change") is None for cell in cells)
    text = perfq.run(*ask).stdout
    assert "only shares compare" in text and "800" not in text
