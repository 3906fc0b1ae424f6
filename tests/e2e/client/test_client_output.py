"""From a reply to what people and programs read."""
import base64
import csv
import json
import os
import re
import time
import unicodedata

import pytest

from support import wait_until
from support.scripted import HangUp, Refusal, Scripted, row, table
from support.terminal import on_terminal, without_styles

HOSTILE = "a\x1b]0;x\x07\x9b\u202eb\nc"
LONG = ("std::__detail::_Map_base<std::basic_string<char, std::char_traits<char> >, "
        "std::pair<std::basic_string<char> const, int>, true>::lookup_or_insert")


@pytest.fixture
def daemon(cold_perfq):
    with Scripted(cold_perfq) as scripted:
        yield scripted


def show(daemon, rows, *args, **members):
    daemon.script = table(rows, **members)
    return daemon.perfq.run("diff", *args).stdout


def words(text, name):
    [line] = [line for line in text.splitlines() if name in line]
    return " ".join(line.split())


def test_diff_shows_totals_rows_and_footer(daemon):
    text = show(daemon, [
        row("lookup", 100, 700), row("fresh", 0, 50), row("dropped", 20, 0),
        row("fnv1a", 200, 202, False, "checksum"), row("work", signature="work(int)")],
        "--limit=5", count=90)
    assert words(text, "8,000") == "new perf.data 8,000 2,000.0 ms +1,000.0 ms +100.0%"
    assert words(text, "lookup") == "100.0 ms 700.0 ms +600.0 ms +600.0% +25.00 pt app lookup"
    assert words(text, "fresh") == "50.0 ms +50.0 ms new +2.50 pt app fresh"
    assert words(text, "dropped") == "20.0 ms -20.0 ms gone -2.00 pt app dropped"
    assert words(text, "fnv1a").endswith("-9.90 pt ~ app checksum -> fnv1a")
    assert words(text, "work").endswith("app work(int)")
    assert words(show(daemon, [row("f", signature="f@a.c")]), "a.c").endswith("app f@a.c")
    assert "Showing 5 of 90 rows" in text
    assert "Unpaired: 1.50% of old, 2.50% of new." in text and "one run a side" in text
    assert "\x1b" not in text


@pytest.mark.parametrize("options, expected", [
    ("-c delta", "10.00% +5.00% app f"),
    ("-c ratio -p -F", "10.00% 100000000 300000000 3.000000 300000000 / 100000000 app f"),
    ("-c wdiff:2,3 -F", "10.00% 700000000 (300000000 * 3) - (100000000 * 2) app f"),
])
def test_perfs_columns(daemon, options, expected):
    one = row("f")
    one["sides"][1]["wdiff"] = 700_000_000
    assert show(daemon, [one], "-q", *options.split()).split() == expected.split()


def test_a_separator_never_occurs_in_a_name(daemon):
    header, line = (line.split(";") for line in show(daemon, [row("a;b")], "-t;").splitlines())
    assert dict(zip(header, line, strict=True))["symbol"] == "a.b"


def test_colour_only_on_a_terminal_that_wants_it(daemon):
    daemon.script = table([row("slower"), row("steady", 100, 101, False)])
    seen = on_terminal(daemon.perfq, "diff")
    assert "\x1b[31m+200.0 ms" in seen and "\x1b[2msteady" in seen
    assert on_terminal(daemon.perfq, "diff", env={"NO_COLOR": "1"}) == without_styles(seen)


def width(text):
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W")
               for c in text)


@pytest.mark.parametrize("columns", [60, 80, 120])
def test_tables_fit_and_align_by_display_width(daemon, columns):
    daemon.script = table([row(LONG), row("std_" + "関数" * 60, dso="日本e\u0301"),
                           row("std_f", dso="x" * 90)])
    lines = without_styles(on_terminal(daemon.perfq, "diff", columns=columns)).splitlines()
    assert max(map(width, lines)) <= columns
    starts = [width(line.rsplit(" ", 1)[0]) for line in lines if re.search("std|lookup_or", line)]
    assert len(starts) == 3 and len(set(starts)) == 1
    assert any(line.endswith("or_insert") for line in lines)


def test_a_cut_name_spends_no_room_on_emptied_brackets(daemon):
    name = "std::" + "detail::" * 9 + "stable_sort<std::vector<int>::iterator>"
    daemon.script = table([row(name)])
    lines = without_styles(on_terminal(daemon.perfq, "diff", columns=60)).splitlines()
    assert any(line.endswith("stable_sort") for line in lines)


def test_the_first_rows_do_not_scroll_away(daemon):
    daemon.script = lambda params: table([row("f")] * params["limit"], count=1000)
    assert 16 < on_terminal(daemon.perfq, "diff").count("\n") <= 21  # with room for a verdict
    assert "Showing 30 of 1,000 rows" in daemon.perfq.run("diff").stdout


def test_names_are_not_cut_in_a_pipe(daemon):
    assert "long_" * 60 in show(daemon, [row("long_" * 60)])


def test_paired_binaries_stay_in_their_column(daemon):
    paired = row("f", dso="new_" * 12)
    paired["sides"][0]["dso"] = "old_" * 12
    lines = show(daemon, [paired, row("g")], "-q").splitlines()
    assert len(lines[0]) == len(lines[1])
    line = without_styles(on_terminal(daemon.perfq, "diff", "-q", columns=100)).splitlines()[0]
    assert re.search(r"old_ -> \S+new_ +f$", line)


@pytest.mark.parametrize("form", ["text", "json", "csv", "markdown", "quickfix"])
def test_controls_never_reach_the_terminal(daemon, form):
    daemon.script = table([row(HOSTILE, dso=HOSTILE, file=HOSTILE, line=1)], event=HOSTILE,
                          warnings=[{"code": HOSTILE, "message": HOSTILE}])
    seen = on_terminal(daemon.perfq, "diff", "--format", form, HOSTILE, columns=400,
                       env={"NO_COLOR": "1"}, streams=("stdout", "stderr"))
    assert seen.count("u202e") >= 4
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u202e]|^c[^p]", seen, re.MULTILINE)


def test_errors_are_safe_too(daemon):
    def refuse(_):
        raise Refusal("not-found", HOSTILE)
    daemon.script = refuse
    assert daemon.perfq.fails("diff") == "perfq: a\\x1b]0;x\\x07\\u009b\\u202eb\\x0ac\n"


def test_json_is_the_result_exactly(daemon):
    daemon.script = table([row(HOSTILE + '"\\ 12 😀')], big=[2**64 - 1, -1e-7, 0.1])
    assert json.loads(daemon.perfq.run("diff", "--json").stdout) == daemon.script
    assert json.loads(on_terminal(daemon.perfq, "diff", "--json")) == daemon.script


def test_csv_keeps_names_text_and_figures_numbers(daemon):
    text = show(daemon, [row("=1+1", 300, 100), row('f<"a", b>', old_symbol="@g")], "--format=csv")
    first, second = csv.DictReader(text.splitlines())
    assert (first["symbol"], first["change"], first["old_share"]) == ("'=1+1", "-200000000", "30")
    assert (second["symbol"], second["old_symbol"]) == ('f<"a", b>', "'@g")
    assert "limit" not in daemon.requests[0]["params"]
    assert show(daemon, [], "--format=csv") == text.splitlines(keepends=True)[0]


def test_markdown_is_escaped(daemon):
    text = show(daemon, [row("operator|<b>*_[x](y)`")], "--format=markdown")
    assert r"| operator\|\<b\>\*\_\[x\](y)\` |" in text and "| ---: |" in text


def test_quickfix_asks_for_lines_and_prints_places(daemon, tmp_path):
    text = show(daemon, [row("f", file=f"{tmp_path}/src/a.c", line=12), row("g", file=None)],
                "--format=quickfix", sort=["symbol", "srcline"])
    assert "srcline" in daemon.requests[0]["params"]["sort"]
    assert re.fullmatch(r"src/a\.c:12: .*\+200\.0 ms.*\bf\b.*\n", text)


def test_pages_are_joined_and_begun_again_after_a_change(daemon):
    def page(params):
        snapshot = "old" if len(daemon.requests) < 3 else "new"
        rows = [row(f"{snapshot}{i}") for i in range(7)]
        start = params.get("offset", 0)
        return table(rows[start:start + min(2, params.get("limit", 2))], count=7, snapshot=snapshot)
    daemon.script = page
    for options, wanted in ([], range(7)), (["--offset=1", "--limit=3"], range(1, 4)):
        result = json.loads(daemon.perfq.run("diff", "--json", *options).stdout)
        assert [one["symbol"] for one in result["rows"]] == [f"new{i}" for i in wanted]


def test_text_goes_through_events_and_the_gate_covers_the_first(daemon):
    gate = {"tripped": True, "total": False, "rows": [row("culprit")]}
    daemon.script = lambda params: table([row("f")], params.get("event", "first"), gate=gate,
                                         other_events=["second"])
    text = daemon.perfq.run("diff", "--fail-above", "5", status=1).stdout
    assert re.findall(r"^(\w+) +Recording", text, re.MULTILINE) == ["first", "second"]
    assert "culprit in app: +200.0 ms, 20.00% of the old total" in text
    assert ["fail_above" in request["params"] for request in daemon.requests] == [True, False]
    assert "culprit" in daemon.perfq.run("diff", "--fail-above=5", "--json", status=1).stderr
    assert "second" not in daemon.perfq.run("diff", "--event", "first").stdout


def test_a_closed_pipe_is_quiet_and_keeps_the_verdict(daemon):
    daemon.script = table([row("f")] * 500, gate={"tripped": True, "total": True, "rows": []})
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        assert daemon.perfq.run("diff", "--all", stdout=pipe).stderr == ""
        daemon.perfq.run("diff", "--fail-above=1", stdout=pipe, status=1)


def test_a_full_disk_is_an_error(daemon):
    with open("/dev/full", "w") as full:
        assert "No space left" in daemon.perfq.fails("diff", stdout=full)


@pytest.mark.parametrize("seconds", [0, 0.5])
def test_a_bar_shows_for_long_loads_only(daemon, seconds):
    def load(params):
        time.sleep(seconds)
        if params.get("progress"):
            daemon.notify("progress", id=1, stage="reading", path="/a.data", done=1, total=4)
        return table([])
    daemon.script = load

    def seen():
        return on_terminal(daemon.perfq, "diff", streams=("stderr",))

    if seconds:
        bar = seen()
        assert "25% reading a.data" in bar and bar.endswith("\r\x1b[K")
        assert daemon.perfq.run("diff").stderr == ""
    else:
        # A busy machine can make any one load long.
        wait_until(lambda: seen() == "", "a short load without a bar")


def test_an_old_daemon_is_named_with_the_mend(daemon):
    def refuse(_):
        raise Refusal("unknown-parameter", "unknown parameter 'x'", version="0.0.1")
    daemon.script = refuse
    assert re.search(r"0\.0\.1.*too old.*perfq stop", daemon.perfq.fails("diff"))
    assert "too old" not in daemon.perfq.fails("call", "diff", '{"x":1}')


def test_a_daemon_that_dies_under_a_client(daemon):
    def die(_):
        raise HangUp
    daemon.script = die
    assert "before it answered" in daemon.perfq.fails("diff")


@pytest.mark.parametrize("length", [254, 255, 256])
def test_export_decodes_into_a_file(daemon, tmp_path, length):
    content = bytes(range(length))
    daemon.script = {"content": base64.b64encode(content).decode(), "encoding": "base64"}
    assert daemon.params("export", "-o", "x.pb.gz")["format"] == "pprof"
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]


def test_export_spares_recordings_and_terminals(daemon, tmp_path):
    (tmp_path / "perf.data").write_bytes(b"PERFILE2...")
    assert "would be lost" in daemon.perfq.fails("export", "-o", "perf.data")
    assert on_terminal(daemon.perfq, "export", "--format", "pprof", status=2) == ""
    daemon.script = {"content": "a\x1b;b 1\n", "encoding": "utf-8"}
    assert on_terminal(daemon.perfq, "export") == "a\\x1b;b 1\n"
