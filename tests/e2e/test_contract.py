"""Replies that later versions may only add to. tests/data/contract/README.md says how to add."""
import json
import os
import re

import pytest

from support import need, paths, specimens
from support.workshop import run
from support.writer import Recording

FOLDER = paths.SOURCE / "tests" / "data" / "contract"
ENTRIES = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
# Of these only the type is promised: they differ from run to run, or are meant for people.
FREE = {"snapshot", "message", "version", "uptime", "bytes", "socket", "clients", "memory",
        "allocator", "background", "subscription", "reason", "evidence"}
FREE_IN_CONTROL = FREE | {"pid"}
UNORDERED = {"warnings", "methods"}
# No single request on fixed inputs brings these about.
UNSTAGED_KINDS = {"internal", "io-error", "permission-denied", "file-changed", "cancelled",
                  "out-of-memory", "shutting-down"}


def losses(old, new, free=FREE, where="reply", key=None):
    """What `new` lacks of `old`, or has changed."""
    if isinstance(old, dict) and isinstance(new, dict):
        inner = free | old.keys() if key in free else free
        for name, value in old.items():
            if name in new:
                yield from losses(value, new[name], inner, f"{where}.{name}", name)
            else:
                yield f"{where}.{name} is gone"
    elif isinstance(old, list) and isinstance(new, list) and key in UNORDERED:
        yield from (f"{where} lacks {item}" for item in old
                    if all(any(losses(item, other, free)) for other in new))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new)):
            yield from losses(*pair, free, f"{where}[{number}]")
    elif not is_kept(old, new, key, free):
        yield f"{where} was {old!r:.200} and is {new!r:.200}"


def is_kept(old, new, key, free):
    if {type(old), type(new)} <= {int, float}:
        return key in free or new == (pytest.approx(old) if isinstance(old, float) else old)
    if key == "allocator":  # null without jemalloc
        return True
    return type(old) is type(new) and (key in free or old == new)


def perform(perfq, entry, folder):
    entry = json.loads(json.dumps(entry).replace("$DIR", str(folder)))
    if "command" in entry:
        done = perfq.run(*entry["command"], status=None)
        reply = {"status": done.returncode}
        if "--json" in entry["command"] and done.stdout:
            reply["json"] = json.loads(done.stdout)
        elif entry.get("exact"):
            reply["lines"] = done.stdout.splitlines()
    else:
        connection = perfq.connect()
        for earlier in entry.get("after", ()):
            connection.call(earlier["method"], earlier["params"])
        line = entry.get("line") or json.dumps({"jsonrpc": "2.0", "id": 0, **entry["request"]})
        connection.send_raw(line.encode() + b"\n")
        reply = connection.receive()
    return json.loads(json.dumps(reply).replace(str(folder), "$DIR"))


def record_namesakes(workshop, folder):
    """Two files called part.c, each with a static `helper`."""
    for name, caller in ("left", "main"), ("right", "other"):
        (folder / name).mkdir()
        (folder / name / "part.c").write_text(
            f"static int helper(void) {{ return 0; }}\nint {caller}(void) {{ return helper(); }}\n")
    app = workshop.compile(folder / "left/part.c", folder / "right/part.c", flags=["-O0"],
                           output=folder / "namesakes")
    recording = Recording()
    task = recording.process(100, "namesakes")
    code = task.map(app)
    for address in re.findall(r"^(\w+) t helper$", run(need("nm"), app), re.M):
        task.sample(code.at(int(address, 16)))
    recording.write(folder / "namesakes.data")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, workshop):
    folder = specimens.lay_out(tmp_path_factory.mktemp("contract"))
    Recording().write(folder / "empty.data")
    (folder / "cut.data").write_bytes((folder / "old.data").read_bytes()[:50])
    (folder / "ancient.data").write_bytes(b"PERFFILE" + bytes(200))
    record_namesakes(workshop, folder)
    flat = Recording()
    flat.process(100, "app").sample(0x1000)
    flat.write(folder / "flat.data")
    return folder


@pytest.mark.parametrize("name", ENTRIES)
def test_a_reply_only_grows(perfq, inputs, name):
    entry, perfq.cwd = ENTRIES[name], inputs
    reply = perform(perfq, entry, inputs)
    if "reply" not in entry:
        assert os.environ.get("PERFQ_RECORD"), "a new entry: record it with PERFQ_RECORD=1"
        parts = [f"{json.dumps(key)}: {json.dumps(value)}"
                 for key, value in {**entry, "reply": reply}.items()]
        (FOLDER / f"{name}.json").write_text("{" + ",\n ".join(parts) + "}\n")
        return
    is_control = {"hello", "status", "shutdown", "stop"} & {*name.split("-")}
    assert not list(losses(entry["reply"], reply, FREE_IN_CONTROL if is_control else FREE))


def test_every_method_has_an_entry(perfq):
    answered = {entry["request"]["method"] for entry in ENTRIES.values()
                if "result" in entry.get("reply", ())}
    assert answered == set(perfq.call("hello")["methods"])


def test_every_command_has_an_entry(perfq):
    commands = re.findall(r"^  (\w+)  ", perfq.run("--help").stdout, re.M)
    assert "diff" in commands
    assert set(commands) <= {entry["command"][0] for entry in ENTRIES.values()
                             if "command" in entry}


@pytest.mark.parametrize("line", (FOLDER / "options.txt").read_text().splitlines(),
                         ids=lambda line: line.split()[0])
def test_commands_keep_their_options(cold_perfq, line):
    command, *options = line.split()
    for option in options:
        # The last word keeps the command from running.
        said = cold_perfq.run(command, f"--{option}=", "--no-such", status=2).stderr
        assert "could be" not in said and f"unknown option '--{option}'" not in said, option


def test_every_kind_of_error_has_an_entry():
    manual = (paths.SOURCE / "docs" / "protocol.md").read_text()
    cells = re.findall(r"^\|(.*)\| -32\d+ \|", manual, re.M)
    recorded = {entry["reply"]["error"]["data"]["kind"] for entry in ENTRIES.values()
                if "error" in entry.get("reply", ())}
    assert set(re.findall(r"`([\w-]+)`", "".join(cells))) - UNSTAGED_KINDS == recorded


@pytest.mark.parametrize("new, is_fine", [
    ({"rows": [{"n": 1, "more": 2}], "snapshot": "b", "warnings": [{"code": "y"}, {"code": "x"}]},
     True),
    ({"rows": [{"n": 2}]}, False), ({"rows": [{"n": True}]}, False), ({"rows": [{}]}, False),
    ({"rows": []}, False), ({"snapshot": 1}, False), ({"warnings": [{"code": "y"}]}, False)])
def test_the_comparison_tells_growth_from_change(new, is_fine):
    old = {"rows": [{"n": 1}], "snapshot": "a", "warnings": [{"code": "x"}]}
    assert any(losses(old, {**old, **new})) != is_fine
