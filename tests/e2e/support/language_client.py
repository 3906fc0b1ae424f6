"""An editor's side of the Language Server Protocol, talking to the real `perfq lsp`."""
import json
import os
import select
import subprocess

from . import TIMEOUT

ABILITIES = {"workspace": {"inlayHint": {"refreshSupport": True},
                           "codeLens": {"refreshSupport": True}},
             "textDocument": {"hover": {"contentFormat": ["markdown"]}}}


def frame(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class LanguageClient:
    """Lines count from 1 here. On leaving, fails unless the server shuts down cleanly.

        with LanguageClient(perfq) as editor:
            editor.initialize(folder)
            editor.open(folder / "app.c")
            assert editor.hints() == {12: "40.0%"}

    `heard` has every notification and request of the server's, and `status` its last status.
    """

    def __init__(self, perfq, *args):
        self.process = perfq.popen("lsp", *args, stdin=subprocess.PIPE, text=False, bufsize=0,
                                   cwd=perfq.home)
        self.heard, self.replies, self.diagnostics, self.status = [], {}, {}, {}
        self.uri, self.version, self._unread, self._last_id = None, 0, b"", 0

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure and self.process.poll() is None:
                assert self.call("shutdown") is None
                self.notify("exit")
                assert self.process.wait(TIMEOUT) == 0
                assert self.process.stderr.read() == b""
        finally:
            self.process.kill()
            self.process.communicate()

    def write(self, data):
        while data:
            data = data[os.write(self.process.stdin.fileno(), data):]

    def notify(self, method, **params):
        self.write(frame(json.dumps(dict(jsonrpc="2.0", method=method, params=params)).encode()))

    def send(self, method, **params):
        """Returns the request's id."""
        self._last_id += 1
        message = dict(jsonrpc="2.0", id=self._last_id, method=method, params=params)
        self.write(frame(json.dumps(message).encode()))
        return self._last_id

    def _fill(self):
        assert select.select([self.process.stdout], [], [], TIMEOUT)[0], (
            f"the server is silent after {self.heard[-3:]}")
        more = self.process.stdout.read(1 << 16)
        assert more, f"the server has ended: {self.process.stderr.read()}"
        self._unread += more

    def _receive(self):
        while b"\r\n\r\n" not in self._unread:
            self._fill()
        header, self._unread = self._unread.split(b"\r\n\r\n", 1)
        length = int(header.removeprefix(b"Content-Length: "))
        while len(self._unread) < length:
            self._fill()
        message, self._unread = json.loads(self._unread[:length].decode()), self._unread[length:]
        if "method" not in message:
            assert message["id"] not in self.replies, "a request was answered twice"
            self.replies[message["id"]] = message
            return
        self.heard.append(message)
        if "id" in message:
            self.write(frame(json.dumps(dict(id=message["id"], result=None)).encode()))
        elif message["method"] == "textDocument/publishDiagnostics":
            self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
        elif message["method"] == "perfq/status":
            self.status = message["params"]

    def until(self, condition):
        while not (value := condition()):
            self._receive()
        return value

    def reply(self, number):
        self.until(lambda: number in self.replies)
        return self.replies.pop(number)

    def call(self, method, **params):
        reply = self.reply(self.send(method, **params))
        assert "result" in reply, reply
        return reply["result"]

    def said(self, method):
        return [message.get("params") for message in self.heard if message["method"] == method]

    def shown(self):
        return [params["message"] for params in self.said("window/showMessage")]

    def initialize(self, folder, capabilities=ABILITIES, **options):
        result = self.call("initialize", rootUri=folder.as_uri(), capabilities=capabilities,
                           initializationOptions={"notifications": True, **options})
        self.notify("initialized")
        return result["capabilities"]

    def open(self, path, text=None, uri=None):
        self.uri, self.version = uri or path.as_uri(), 1
        self.notify("textDocument/didOpen", textDocument=dict(
            uri=self.uri, languageId="c", version=1, text=text or path.read_text()))

    def edit(self, text):
        self.version += 1
        self.notify("textDocument/didChange", contentChanges=[{"text": text}],
                    textDocument=dict(uri=self.uri, version=self.version))

    def ask(self, method, first=1, last=1 << 20):
        """Sends a request about these lines of the open document, and returns its id."""
        start, end = ({"line": line - 1, "character": 0} for line in (first, last))
        return self.send(f"textDocument/{method}", textDocument={"uri": self.uri}, position=start,
                         range={"start": start, "end": end}, context={"diagnostics": []})

    def answer(self, *args):
        return self.reply(self.ask(*args))["result"]

    def hints(self):
        return {hint["position"]["line"] + 1: hint["label"] for hint in self.answer("inlayHint")}

    def lenses(self):
        return {lens["range"]["start"]["line"] + 1: lens["command"]["title"]
                for lens in self.answer("codeLens")}
