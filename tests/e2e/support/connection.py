"""The protocol, spoken without the client."""
import itertools
import json
import os
import socket

from . import TIMEOUT, schema


class Connection:
    """A socket to the daemon. Every message that arrives is checked against the schema.

        connection = perfq.connect()
        result = connection.call("report", sides=[{"files": [recording]}])
        error = connection.error("report", sides=[])
        first = connection.send("load", files=[big]); ...; reply = connection.reply(first)
        connection.send_raw(b"{oops\\n"); message = connection.receive()
    """

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(TIMEOUT)
        self.socket.connect(str(path))
        self.notifications = []
        self._lines = self.socket.makefile("rb")
        self._ids = itertools.count(1)
        self._methods = {}
        self._replies = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._lines.close()
        self.socket.close()

    def send_raw(self, data):
        self.socket.sendall(data)

    def send(self, method, params=None, /, **more):
        """Sends a request and returns its id. Paths may be `Path`s."""
        number = next(self._ids)
        self._methods[number] = method
        request = {"jsonrpc": "2.0", "id": number, "method": method,
                   "params": {**(params or {}), **more}}
        self.send_raw(json.dumps(request, default=os.fspath).encode() + b"\n")
        return number

    def receive(self):
        """The next message of any kind, or None once the daemon has hung up."""
        line = self._lines.readline()
        if not line:
            return None
        message = schema.parse(line.decode())
        schema.validate_message(message, self._methods.get(message.get("id")))
        if "method" in message:
            self.notifications.append(message)
        return message

    def reply(self, number):
        """The whole reply to one request. Keeps replies to others for later."""
        while number not in self._replies:
            message = self.receive()
            assert message, "the daemon hung up"
            if "id" in message:
                self._replies[message["id"]] = message
        return self._replies.pop(number)

    def call(self, method, params=None, /, **more):
        """The result of a request that must succeed."""
        reply = self.reply(self.send(method, params, **more))
        assert "result" in reply, reply
        return reply["result"]

    def error(self, method, params=None, /, **more):
        """The error of a request that must fail."""
        reply = self.reply(self.send(method, params, **more))
        assert "error" in reply, reply
        return reply["error"]
