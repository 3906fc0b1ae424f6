"""Folded stacks and V8's .cpuprofile are recordings."""
import gzip
import json

import pytest

from support import need, paths
from support.foreign import cpuprofile, v8_node
from support.rows import names
from support.workshop import run

FOLDED = "main;parse;operator new(unsigned long) 30\nmain;größe 12\nmain;größe 8\n"


def report(perfq, tmp_path, contents, *options):
    path = tmp_path / "profile"
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return perfq.json("report", path, *options)


def costs(result, key="symbol"):
    return {row[key]: row["sides"][0]["period"] for row in result["rows"]}


@pytest.mark.parametrize("contents", [
    FOLDED, FOLDED.replace("\n", "\r\n"), FOLDED.encode("utf-8-sig"), FOLDED.encode("utf-16"),
    "\n\n" + FOLDED.replace("\n", " \n\n"), FOLDED.rstrip(), "# made on 1 May 2026\n" + FOLDED,
    FOLDED.replace(" 30", "\t30.0"), FOLDED.replace(";", "; "), gzip.compress(FOLDED.encode())],
    ids=["plain", "CRLF", "BOM", "UTF-16", "empty lines", "no last line end", "comment", "tab",
         "spaces", "gzip"])
def test_folded_stacks_as_people_save_them(perfq, tmp_path, contents):
    result = report(perfq, tmp_path, contents, "--children")
    assert costs(result) == {"operator new(unsigned long)": 30, "größe": 20, "main": 0, "parse": 0}
    assert result["sides"][0]["samples"] == 50


def test_py_spy_has_lines_processes_and_threads(perfq, tmp_path):
    start = 'process 41:"python app.py";thread (0x7F2A): MainThread;<module> (my app/app.py:9);'
    text = f"{start}load (my app/app.py:3) 5\n{start}load (my app/app.py:4) 2\n" \
           f"{start}load (json/__init__.py:293) 1\n 4\n"
    rows = report(perfq, tmp_path, text, "-s", "comm,pid,symbol")["rows"]
    assert [(row["comm"], row["pid"], row["symbol"], row["sides"][0]["period"])
            for row in rows] == [
        ("MainThread", 41, "load", 7), ("program", 0, None, 4), ("MainThread", 41, "load", 1)]
    assert costs(report(perfq, tmp_path, text, "-s", "srcline"), "line") == {
        3: 5, 4: 2, 293: 1, None: 4}


def test_async_profiler_marks_and_lambdas_do_not_split_a_method(perfq, tmp_path):
    for side, address, tid in ("old", "0x00007f87e4000a08", 11), ("new", "0x00007f11c2000a08", 97):
        start = f"[pool-1 tid={tid}];App$$Lambda$1/{address}.run_[j];"
        (tmp_path / side).write_text(f"{start}App.sum_[j] 5\n{start}App.sum_[i] 3\n"
                                     f"{start}App.sum_[0];do_fault_[k] 2\n")
    rows = perfq.json("diff", "old", "new", "--children", "--comms", "pool-1")["rows"]
    assert {(row["dso"], row["symbol"], row["sides"][1]["period"]) for row in rows} == {
        ("program", "App$$Lambda$1.run", 0), ("program", "App.sum", 8),
        ("[kernel.kallsyms]", "do_fault", 2)}
    assert all(row["match"] for row in rows)


def test_large_counts_are_weights(perfq, tmp_path):
    periods = "".join(f"main;f{number} {number * 250_000}\n" for number in range(2, 22))
    assert report(perfq, tmp_path, periods)["sides"][0]["samples"] == sum(range(2, 22))
    assert report(perfq, tmp_path, "a 51234\nb 7001\n")["sides"][0]["samples_unknown"]


def test_exported_stacks_come_back_as_they_were(perfq, tmp_path):
    examples = paths.SOURCE / "examples"
    stacks = perfq.run("export", examples / "new.data", "--symfs", examples).stdout
    assert ";find_entry " in stacks
    assert perfq.run("export", "-", "--format", "folded", input=stacks).stdout == stacks


@pytest.mark.parametrize("contents", [
    cpuprofile(), cpuprofile().encode("utf-8-sig"), gzip.compress(cpuprofile().encode()),
    json.dumps({"profile": json.loads(cpuprofile())}, indent=1).replace("\n", "\r\n")],
    ids=["plain", "BOM", "gzip", "reply of the inspector"])
def test_a_cpuprofile_has_times_and_lines_but_no_idle_time(perfq, tmp_path, contents):
    result = report(perfq, tmp_path, contents, "--children")
    assert costs(result) == {"work": 4e6, "(garbage collector)": 1e6, "(anonymous)": 0}
    work = next(row for row in result["rows"] if row["symbol"] == "work")
    assert (work["file"], work["line"]) == ("/srv/my app/main.js", 10)
    assert costs(report(perfq, tmp_path, contents, "-s", "srcline"), "line") == {
        11: 3e6, 12: 1e6, None: 1e6}
    assert costs(report(perfq, tmp_path, contents, "--time", "1.0,1.0025")) == {"work": 2e6}


def test_namesakes_pair_by_their_file_when_lines_move(perfq, tmp_path):
    for side, shift in ("old", 0), ("new", 3):
        nodes = [v8_node(1, "(root)", children=[2, 3]), v8_node(2, "run", "/a.js", 5 + shift),
                 v8_node(3, "run", "/b.js", 5)]
        (tmp_path / side).write_text(cpuprofile(nodes=nodes, samples=[2, 2, 3],
                                                timeDeltas=[1000] * 3))
    rows = perfq.json("diff", "old", "new")["rows"]
    assert [names(row) for row in rows] == [("run", "run")] * 2
    assert all(row["sides"][1]["change"] == 0 for row in rows)


def test_a_profile_that_node_wrote(perfq, tmp_path):
    (tmp_path / "spin.js").write_text(
        "function spin() {\n  let sum = 0;\n"
        "  while (process.cpuUsage().user < 4e5) for (let i = 0; i < 1e6; i++) sum += i % 7;\n"
        "  return sum;\n}\nspin();\n")
    run(need("node"), "--cpu-prof", "--cpu-prof-name=out", "spin.js", cwd=tmp_path)
    profile = json.loads((tmp_path / "out").read_text())
    spins = {node["id"] for node in profile["nodes"] if node["callFrame"]["functionName"] == "spin"}
    row, = perfq.json("report", "out", "--symbols", "spin")["rows"]
    assert row["sides"][0]["samples"] == sum(node in spins for node in profile["samples"])
    assert (row["file"], row["line"]) == (str(tmp_path / "spin.js"), 1)


SCRIPT = """function hash(text) {
  return text.length;
}
function load(texts) {
  return texts.map((text) => hash(text.repeat(%d)));
}
function save(text) {
  return hash(text);
}
"""


def test_an_edit_in_a_caller_without_lines_is_found(perfq, tmp_path):
    url, ticks = "/srv/app.js", [{"line": 2, "ticks": 1}]
    nodes = [v8_node(1, "(root)", children=[2, 3]), v8_node(2, "load", url, 3, children=[4]),
             v8_node(3, "save", url, 6, children=[5]),
             *(v8_node(number, "hash", url, 0, positionTicks=ticks) for number in (4, 5))]
    for side, amount in ("old", 1), ("new", 5):
        (tmp_path / side).mkdir()
        (tmp_path / side / "app.js").write_text(SCRIPT % amount)
        samples = [4] * 500 * amount + [5] * 500
        (tmp_path / f"{side}.json").write_text(
            cpuprofile(nodes=nodes, samples=samples, timeDeltas=[1000] * len(samples)))
    result = perfq.json("explain", "old.json", "new.json", "--before=old", "--after=new")
    assert [cause["line"] for cause in result["causes"]] == [5]
