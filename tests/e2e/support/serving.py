"""What the tests of the daemon itself share."""
import json
import os
import subprocess

from . import TIMEOUT, paths
from .writer import Recording


def small_recording(path, samples=3, **form):
    recording = Recording()
    app = recording.process(100, "app")
    app.sample(app.map_range("/absent/app", 0x40_0000).start, count=samples)
    return recording.write(path, **form)


def request_line(method, number=1, **params):
    request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
    return json.dumps(request, default=os.fspath).encode() + b"\n"


def kind_of(reply):
    return reply["error"]["data"]["kind"]


def run_daemon(perfq, *options, env=None, **more):
    """Runs a perfqd that is expected to exit, or to detach."""
    return subprocess.run([paths.DAEMON, *map(str, options)], env={**perfq.env, **(env or {})},
                          cwd=perfq.home, capture_output=True, text=True, timeout=TIMEOUT, **more)


def loaded_paths(perfq):
    return [profile["path"] for profile in perfq.call("status")["profiles"]]
