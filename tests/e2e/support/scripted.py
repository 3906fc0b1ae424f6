"""A stand-in for the daemon, for testing the client on replies that are hard to bring about."""
import contextlib
import json
import socketserver
import threading


class Refusal(Exception):
    """Raise it in a script to reply with an error."""

    def __init__(self, kind, message, **data):
        super().__init__(message)
        self.error = {"code": -32000, "message": message, "data": {"kind": kind, **data}}


class HangUp(Exception):
    """Raise it in a script to close the connection without a reply."""


class Handler(socketserver.StreamRequestHandler):
    def send(self, **message):
        self.wfile.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def handle(self):
        with contextlib.suppress(HangUp, ConnectionError):
            for line in self.rfile:
                self.answer(json.loads(line))

    def answer(self, request):
        self.server.requests.append(request)
        self.server.notify = lambda method, **params: self.send(method=method, params=params)
        script = self.server.script
        try:
            self.send(id=request["id"],
                      result=script(request["params"]) if callable(script) else script)
        except Refusal as refusal:
            self.send(id=request["id"], error=refusal.error)


class Scripted(socketserver.ThreadingUnixStreamServer):
    """Answers every request on the socket of `perfq` with `script`: a result, or a function
    from the parameters to one. `requests` are those that came."""

    daemon_threads = True

    def __init__(self, perfq):
        super().__init__(str(perfq.socket), Handler)
        self.perfq = perfq
        self.script = table([])
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def params(self, *args, **options):
        """The parameters of the first request that this command line makes."""
        self.requests.clear()
        self.perfq.run(*args, **options)
        return self.requests[0]["params"]


TOTALS = (1_000_000_000, 2_000_000_000)


def cell(period, side, significant=True, old=None, **keys):
    made = {"present": period > 0, "samples": period // 250_000, "period": period,
            "share": period * 100 / TOTALS[side], **keys}
    if old:
        made.update(change=period - old["period"], delta=made["share"] - old["share"],
                    ratio=period / old["period"] if old["period"] else None,
                    significant=significant)
    return made


def row(symbol, old_ms=100, new_ms=300, significant=True, old_symbol=None, **keys):
    keys = {"dso": "app", "symbol": symbol, **keys}
    old = cell(old_ms * 10**6, 0, **{**keys, "symbol": old_symbol or symbol})
    new = cell(new_ms * 10**6, 1, significant, old, **keys)
    return {**keys, "match": "name" if old_ms and new_ms else None, "sides": [old, new]}


def table(rows, event="cpu-clock", **members):
    """A result of `diff`, in which the total goes from one second to two."""
    old = {"files": ["/old.data"], "event": event, "unit": "ns", "samples": 4000,
           "period": TOTALS[0], "unpaired": 1.5}
    new = {**old, "files": ["/new.data"], "samples": 8000, "period": TOTALS[1],
           "change": TOTALS[1] - TOTALS[0], "ratio": 2, "significant": True, "unpaired": 2.5}
    return {"sides": [old, new], "other_events": [], "snapshot": "1", "sort": ["dso", "symbol"],
            "rows": rows, "count": len(rows), "noise": "sampling", "warnings": [], **members}
