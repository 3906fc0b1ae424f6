"""Two clients of `perfq mcp`: the protocol's own, and one that sends whatever it is given."""
import json
import select
import subprocess

import pytest

from . import TIMEOUT, need, paths

NEWEST = "2026-07-28"


class Talk:
    """Lines of JSON to a process and from it. On leaving, it must end well."""

    def __init__(self, perfq, command, env=None, cwd=None):
        self.process = subprocess.Popen(command, cwd=cwd or perfq.cwd, bufsize=0,
                                        env={**perfq.env, **(env or {})},
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=TIMEOUT)
        finally:
            self.process.kill()
        assert self.process.returncode == 0

    def send_raw(self, data):
        while data:
            data = data[self.process.stdin.write(data):]

    def send(self, value):
        self.send_raw(json.dumps(value).encode() + b"\n")

    def receive(self):
        assert select.select([self.process.stdout], [], [], 2 * TIMEOUT)[0], "no answer"
        return json.loads(self.process.stdout.readline())


class RawAgent(Talk):
    def __init__(self, perfq):
        super().__init__(perfq, [paths.CLIENT, "mcp"])

    def request(self, number, method, **params):
        self.send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})

    def ask(self, method, **params):
        self.request(1, method, **params)
        return self.receive()

    def call(self, tool, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)["result"]


class Agent(Talk):
    """`revision` is NEWEST, or "legacy" for those that begin with `initialize`."""

    def __init__(self, perfq, revision=NEWEST, cwd=None):
        modules = paths.MCP_CLIENT / "node_modules"
        if not modules.is_dir():
            pytest.skip("needs the client of the Model Context Protocol, which ./dev test installs")
        relay = paths.SOURCE / "tests/e2e/agents/client/relay.js"
        super().__init__(perfq, [need("node"), relay, paths.CLIENT, revision],
                         {"NODE_PATH": str(modules)}, cwd)

    def ask(self, method, argument=None):
        self.send([method, *([argument] if argument else [])])
        return self.receive()

    def call(self, tool, **arguments):
        """The answer of the tool, however often it must be waited for."""
        answer = self.ask("callTool", {"name": tool, "arguments": arguments})
        if answer["structuredContent"].get("state") == "running":
            return self.call("wait", job=answer["structuredContent"]["job"])
        return answer
