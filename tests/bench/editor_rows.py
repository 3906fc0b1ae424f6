"""From an edit to fresh inlay hints, through the language server and the daemon."""
import json
import random
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import ours
import programs
import recordings
from places import CACHE, WORKLOADS, Failure
from table import Row, duration
from timing import percentile_99

EDITS_A_REPEAT = 100
TARGET_SECONDS = 0.05
# Lua's hottest files. Joined, they are one file of over 5,000 lines with most of the samples.
JOINED = ["lvm.c", "ltable.c", "lgc.c", "ldo.c"]


class Editor:
    """The least of a language client: it ignores all that the server says unasked."""

    def __init__(self, server: "subprocess.Popen[bytes]") -> None:
        assert server.stdin and server.stdout
        self.requests, self.replies = server.stdin, server.stdout

    def notify(self, method: str, params: ours.Json, **more: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.requests.flush()

    def call(self, method: str, params: ours.Json) -> ours.Json:
        self.notify(method, params, id=0)
        while header := self.replies.readline():
            self.replies.readline()
            message = json.loads(self.replies.read(int(header.split()[1])))
            if "error" in message:
                raise Failure(f"{method} failed: {message['error']}")
            if "result" in message:
                return message["result"]
        raise Failure("perfq lsp has ended")


def _joined_lua() -> tuple[Path, recordings.Pair]:
    sources = sorted((programs.debian_source("lua5.4") / "src").glob("*.c"))
    folder = CACHE / "editor"
    folder.mkdir(parents=True, exist_ok=True)
    joined, files = folder / "core.c", recordings.Pair(folder / "old.data", folder / "new.data")
    if not joined.exists():
        joined.write_text("".join(path.read_text() for path in sources if path.name in JOINED))
    rest = [path for path in sources if path.name not in [*JOINED, "luac.c"]]
    for level, path in zip(("O1", "O2"), files):
        if not path.exists():
            lua = programs.compiled(folder / level / "lua", [
                f"-{level}", "-DLUA_USE_POSIX", f"-I{sources[0].parent}", joined, *rest])
            recordings.record(path, 20_000, ["-g"], [lua, WORKLOADS / "orders.lua", "5"])
    return joined, files


def _time_edits(editor: Editor, source: Path, count: int) -> list[float]:
    """Each edit adds a line at a random place, so that no text is sent twice."""
    lines, chance = source.read_text().splitlines(keepends=True), random.Random(1)
    document = {"uri": source.as_uri()}
    whole = {"textDocument": document,
             "range": {"start": {"line": 0, "character": 0},
                       "end": {"line": len(lines) + count, "character": 0}}}
    editor.call("initialize", {"capabilities": {},
                               "initializationOptions": {"notifications": True}})
    editor.notify("textDocument/didOpen", {"textDocument": {**document, "text": "".join(lines)}})
    hinted = [hint["position"]["line"] for hint in editor.call("textDocument/inlayHint", whole)]
    if not hinted:
        raise Failure(f"{source} has no hints")
    last, seconds = max(hinted), []
    for version in range(count):
        place = chance.randrange(last)
        lines.insert(place, f"/* edit {version} */\n")
        change = {"textDocument": {"uri": source.as_uri(), "version": version},
                  "contentChanges": [{"text": "".join(lines)}]}
        start = time.perf_counter()
        editor.notify("textDocument/didChange", change)
        hints = editor.call("textDocument/inlayHint", whole)
        seconds.append(time.perf_counter() - start)
        last += 1
        if max(hint["position"]["line"] for hint in hints) != last:
            raise Failure("the hints did not follow an edit")
    return seconds


def edit_to_hints(repeats: int) -> Iterator[Row]:
    source, files = _joined_lua()
    with ours.new_daemon() as daemon, subprocess.Popen(
            [ours.PERFQ, "lsp", *files], env=daemon.env, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE) as server:
        seconds = _time_edits(Editor(server), source, repeats * EDITS_A_REPEAT)
    tail, length = percentile_99(seconds), source.read_text().count("\n")
    yield Row(f"From an edit to fresh hints, {length:,} lines of Lua's core in a diff, "
              f"99th percentile of {len(seconds)}",
              ours=f"{duration(tail)} (median {duration(median(seconds))})",
              target=f"under {duration(TARGET_SECONDS)}", met=tail < TARGET_SECONDS)
