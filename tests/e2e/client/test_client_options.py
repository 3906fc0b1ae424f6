"""From a command line to a request."""
import json
import re
from pathlib import Path

import pytest

from support import paths
from support.scripted import Scripted

SCHEMAS = paths.SOURCE / "proto" / "schema"


@pytest.fixture
def daemon(cold_perfq):
    with Scripted(cold_perfq) as scripted:
        yield scripted


def names(params):
    return [[Path(file).name for file in side["files"]] for side in params["sides"]]


@pytest.mark.parametrize("line, sides", [
    ("diff", [["perf.data.old"], ["perf.data"]]),
    ("diff b", [["perf.data.old"], ["b"]]),
    ("diff a -b b --limit 3 c", [["a"], ["b"], ["c"]]),
    ("diff a1 a2 --vs b1 b2 b3", [["a1", "a2"], ["b1", "b2", "b3"]]),
    ("diff a --old-tid 1", [["a"], ["a"]]),
    ("diff -- -a --vs", [["-a"], ["--vs"]]),
    ("report", [["perf.data"]]),
    ("report -i a b", [["a", "b"]]),
    ("export", [["perf.data"]]),
    ("export a b", [["a"], ["b"]]),
])
def test_operands_become_sides(daemon, line, sides):
    assert names(daemon.params(*line.split())) == sides


def test_paths_are_resolved_where_the_user_stands(daemon, tmp_path):
    (tmp_path / "src").mkdir()
    params = daemon.params("diff", "./a", "../b", "--symfs=root", "--before", "HEAD~1",
                           "--after", "src", "--source-map", "/build=src")
    assert params["sides"] == [{"files": [f"{tmp_path}/a"]}, {"files": [f"{tmp_path.parent}/b"]}]
    assert params["symfs"] == f"{tmp_path}/root"
    assert (params["before"], params["cwd"]) == ("HEAD~1", str(tmp_path))
    assert params["after"] == f"{tmp_path}/src"
    assert params["source_map"] == [f"/build={tmp_path}/src"]


@pytest.mark.parametrize("line, expected", [
    ("diff -C a,b -C c", {"comms": ["a", "b", "c"]}),
    ("report -C 0-1 -c a", {"cpu": "0-1", "comms": ["a"]}),
    ("diff -bcratio -o0", {"baseline_only": True, "compute": "ratio", "order": 0}),
    ("report -s sym,overhead,DSO,symbol", {"sort": ["symbol", "dso"]}),
    ("diff -S map<a,b>::f,operator<,g", {"symbols": ["map<a,b>::f", "operator<", "g"]}),
    ("diff --pair f(a,b)=g --pid 1,2", {"pairs": ["f(a,b)=g"], "pid": [1, 2]}),
    ("diff --percent-l 0.5% --dso=x", {"percent_limit": 0.5, "dsos": ["x"]}),
    ("report --stdio -n -f --children --no-children -g none", {}),
    ("callchains -s srcline --stdio", {"key": "srcline"}),
    ("callchains --sort sym", {"key": "function"}),
    ("export -s srcline --value period", {"format": "folded", "frames": "srcline",
                                          "value": "period"}),
])
def test_options_become_parameters(daemon, line, expected, tmp_path):
    params = daemon.params(*line.split(), "--json")
    del params["sides"]
    assert params.pop("cwd") == str(tmp_path)
    assert params == expected


def test_each_side_has_its_own_selection(daemon):
    params = daemon.params("diff", "/a", "/b", "/c", "--old-event", "x", "--new-tid", "7,8")
    assert params["sides"] == [{"event": "x", "files": ["/a"]}, {"tid": [7, 8], "files": ["/b"]},
                               {"tid": [7, 8], "files": ["/c"]}]


def test_names_can_come_from_a_file(daemon, tmp_path):
    (tmp_path / "names").write_text("f(a, b)\r\n\ng\n")
    assert daemon.params("diff", "-S", "file://names")["symbols"] == ["f(a, b)", "g"]


def parameters_of(schema, common):
    if "$ref" in schema:
        return parameters_of(common[schema["$ref"].split("/")[-1]], common)
    found = set(schema.get("properties", ()))
    return found.union(*(parameters_of(part, common) for part in schema.get("allOf", ())))


@pytest.mark.parametrize("command", ["diff", "match", "report", "info"])
def test_every_parameter_has_an_option(cold_perfq, command):
    common, own = (json.loads((SCHEMAS / f"{name}.json").read_text())["$defs"]
                   for name in ("common", command))
    options = set(re.findall(r"--([\w-]+)", cold_perfq.run(command, "--help").stdout))
    wanted = parameters_of(own["params"], common) - {
        "sides", "files", "progress", "cwd", "pairs", "skip_outer_frames", "significant_first",
        "looks", "with_text", "places_optional", "labels"}
    if command == "info":
        wanted.remove("source_map")  # it says which sources to keep, and `info` shows none
    assert wanted and {name.replace("_", "-") for name in wanted} <= options


@pytest.mark.parametrize("line, cause", [
    ("dif", "unknown command 'dif'"),
    ("diff --bogus", "unknown option '--bogus'"),
    ("diff -Z", "unknown option '-Z'"),
    ("callchains -s comm", "symbol or srcline"),
    ("diff --old-dsos x", "after pairing"),
    ("script", "perfq export"),
    ("report --header-only", "perfq info"),
    ("report --no-demangle", "always demangled"),
    ("report -g graph,0.5,caller", "perfq callchains"),
    ("report --stdio -g", "perfq callchains"),
    ("diff -G", "perfq callchains"),
    ("diff --per 1", "could be"),
    ("diff --fail 1", "'--fail-inconclusive'"),
    ("diff --limit", "needs a value"),
    ("diff --limit -1", "not '-1'"),
    ("diff --limit 4294967296", "not '4294967296'"),
    ("diff --fail-above nan", "not 'nan'"),
    ("diff --pid 1,x", "not 'x'"),
    ("diff --dsos=", "a list of one or more"),
    ("diff --json=1", "takes no value"),
    ("diff --match fuzzy", "auto|name"),
    ("diff -s mem", "unknown sort key 'mem'"),
    ("diff --json --format csv", "exclude each other"),
    ("diff a --vs", "before and after"),
    ("report a --vs b", "one side"),
    ("info a b", "unexpected argument 'b'"),
    ("watch - b", "a file on disk"),
    ("watch -c cycles", "does not compare blocks"),
    ("call hello {", "not valid JSON"),
    ("report -", "standard input is empty"),
])
def test_a_mistake_is_named_and_starts_no_daemon(cold_perfq, line, cause):
    assert cause in cold_perfq.fails(*line.split())
    assert not cold_perfq.socket.exists()


def test_every_command_has_help_that_fits(cold_perfq):
    commands = re.findall(r"^  (\w+)  ", cold_perfq.run("--help").stdout, re.MULTILINE)
    assert {"diff", "report", "stop", "watch"} <= set(commands)
    for command in commands:
        text = cold_perfq.run("help", command).stdout
        assert text == cold_perfq.run(command, "-h").stdout
        assert text.startswith(f"Usage: perfq {command} ")
        assert max(map(len, text.splitlines())) <= 80
    assert re.fullmatch(r"perfq \d+\.\d+\.\d+\n", cold_perfq.run("--version").stdout)


@pytest.mark.parametrize("line, command", [
    ("--stream", "streams"), ("-c cycles", "blocks"), ("--cycles-hist", "blocks")])
def test_diff_hands_over_with_its_own_files_and_letters(daemon, line, command):
    params = daemon.params("diff", "-C", "app", *line.split(), "--json")
    assert daemon.requests[0]["method"] == command
    assert names(params) == [["perf.data.old"], ["perf.data"]]
    assert params["comms"] == ["app"] and "compute" not in params


@pytest.mark.parametrize("files, sides", [([], [["perf.data"]]), (["-i", "a", "b"], [["a", "b"]])])
def test_report_hands_over_with_its_own_files_and_letters(daemon, files, sides):
    params = daemon.params("report", "--total-cycles", "--stdio", "-C", "0", *files, "--json")
    assert daemon.requests[0]["method"] == "blocks"
    assert names(params) == sides
    assert params["cpu"] == "0" and "order" not in params
