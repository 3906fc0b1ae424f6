#!/usr/bin/env python3
"""hot_lines.py SOURCE [OLD] NEW: the cost of each line, again after every new recording."""
import json
import os
import socket
import struct
import subprocess
import sys
from typing import Any


def socket_path() -> str:
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    ours = os.path.isabs(runtime) and os.path.isdir(runtime) and (
        os.stat(runtime).st_uid == os.geteuid())
    folder = f"{runtime}/perfq" if ours else f"/tmp/perfq-{os.geteuid()}"
    return os.environ.get("PERFQ_SOCKET") or f"{folder}/socket"


class Daemon:
    def __init__(self, path: str) -> None:
        # This returns once a daemon listens, whether a new one or an earlier one.
        subprocess.run(["perfqd", "--socket", path, "--detach"], check=True)
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(path)
        peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        if struct.unpack("3I", peer)[1] != os.geteuid():
            sys.exit(f"another user listens on {path}")
        self.stream = connection.makefile("rwb")
        self.last_id = 0
        self.changed = False

    def read(self) -> Any:
        message = json.loads(self.stream.readline() or sys.exit("the daemon has gone"))
        self.changed |= message.get("method") == "changed"
        return message

    def call(self, method: str, **params: Any) -> Any:
        self.last_id += 1
        request = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        self.stream.write(json.dumps(request).encode() + b"\n")
        self.stream.flush()
        while "id" not in (reply := self.read()):
            pass
        if "error" in reply:
            sys.exit(ascii(reply["error"]["message"]))
        for warning in reply["result"]["warnings"]:
            print("warning:", ascii(warning["message"]), file=sys.stderr)
        return reply["result"]


def show(daemon: Daemon, source: str, recordings: list[str]) -> None:
    with open(source, errors="replace") as file:  # An editor would send its buffer.
        text = file.read()
    sides = [{"files": [recording]} for recording in recordings]
    for row in daemon.call("lines", sides=sides, source=source, text=text)["rows"]:
        cell = row["sides"][-1]
        if row["line"] is not None:
            change = f", {cell['ratio']:.2f}x" if cell.get("significant") and cell["ratio"] else ""
            print(f"{source}:{row['line']}: {cell['share']:.2f}%{change}")
    print(flush=True)


def main() -> None:
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    source, *recordings = [os.path.abspath(name) for name in sys.argv[1:]]
    daemon = Daemon(socket_path())
    daemon.call("watch", files=recordings[-1:])
    while True:
        daemon.changed = False
        show(daemon, source, recordings)
        while not daemon.changed:
            daemon.read()


if __name__ == "__main__":
    main()
