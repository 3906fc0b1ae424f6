"""The real client and daemon, kept apart from the user's own."""
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from . import TIMEOUT, paths, schema, wait_until
from .connection import Connection

# pytest 8 loads readline, which hands COLUMNS and LINES down to the workers.
SETTINGS_OF_THE_USER = ("PERFQ_", "XDG_", "PERF_", "NO_COLOR", "COLUMNS", "LINES", "DEBUGINFOD_")


class Process(subprocess.Popen):
    """A test that fails within `with` does not wait for it for ever."""

    def __exit__(self, kind, *rest):
        if kind:
            self.kill()
        super().__exit__(kind, *rest)


class Perfq:
    """A private socket and HOME. On leaving, stops the daemon and fails if it had crashed.

        result = perfq.json("diff", old, new, "--match", "name")   # checked against the schema
        text = perfq.run("report", recording).stdout
        perfq.run("diff", "--fail-above", "5", status=1)
        assert "no such file" in perfq.fails("report", "absent.data")
        result = perfq.call("report", sides=[{"files": [recording]}])   # without the client

    `env` is the environment of both programs, `daemon` the process that `start` made.
    """

    def __init__(self, cwd=None):
        # pytest's own folders can be too long for a socket's address.
        self.folder = Path(tempfile.mkdtemp(prefix="pq", dir="/tmp"))
        self.socket = self.folder / "socket"
        self.log = self.folder / "daemon.log"
        self.home = self.folder / "home"
        self.home.mkdir()
        self.cwd = cwd or self.home
        self.daemon = None
        self.env = self._environment()
        self._connections = []

    def _environment(self):
        env = {name: value for name, value in os.environ.items()
               if not name.startswith(SETTINGS_OF_THE_USER)}
        env.update(HOME=str(self.home), PERFQ_SOCKET=str(self.socket), LC_ALL="C.UTF-8",
                   PATH=f"{paths.BUILD}:{env['PATH']}")
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
            env[name] = f"{env.get(name, '')}:print_stacktrace=1:log_path={self.folder}/sanitizer"
        return env

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            for connection in self._connections:
                connection.close()
            self.stop()
        finally:
            reports = [path.read_text(errors="replace") for path in self.folder.glob("sanitizer*")]
            shutil.rmtree(self.folder, ignore_errors=True)
            assert not reports, "\n".join(reports)

    def start(self, *options, preload=None, env=None, **popen_options):
        """Starts `perfqd` with these options, and waits until it listens.

        `preload` is a library for LD_PRELOAD, and `env` adds variables.
        """
        env = {**self.env, **(env or {})}
        if preload:
            env["LD_PRELOAD"] = str(preload)
            env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
        with self.log.open("ab") as log:
            self.daemon = subprocess.Popen(
                [paths.DAEMON, "--socket", self.socket, *map(str, options)], env=env,
                cwd=self.home, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **popen_options)
        wait_until(lambda: self.daemon.poll() is not None or self.listening(), "the daemon")
        assert self.daemon.poll() is None, self.log.read_text()
        return self.daemon

    def listening(self):
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

    def stop(self):
        """Ends the daemon, whoever started it, and fails unless it ends well."""
        daemon, self.daemon = self.daemon, None
        if daemon:
            daemon.terminate()
            try:
                daemon.wait(TIMEOUT)
            finally:
                daemon.kill()
        if self.listening():
            self.run("stop")
        if daemon:
            assert daemon.returncode in (0, -signal.SIGTERM), (
                f"the daemon ended with {daemon.returncode}:\n{self.log.read_text()}")

    def kill(self):
        """Ends the daemon as a crash would, without failing the test."""
        daemon, self.daemon = self.daemon, None
        daemon.kill()
        daemon.wait()

    def popen(self, *args, env=None, **options):
        """Starts the client and returns at once; its output is piped, as text."""
        options = {"cwd": self.cwd, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.PIPE, "text": True, **options}
        return Process([paths.CLIENT, *map(str, args)], env={**self.env, **(env or {})}, **options)

    def run(self, *args, status=0, env=None, **options):
        """Runs the client, which must exit with `status` (None: any).

        `env` adds variables. Other options (`cwd`, `stdin`, `input`, `text`) are subprocess.run's.
        """
        defaults = {"cwd": self.cwd, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                    "text": True, "timeout": TIMEOUT}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        done = subprocess.run([paths.CLIENT, *map(str, args)], env={**self.env, **(env or {})},
                              **{**defaults, **options})
        assert status in (None, done.returncode), (
            f"perfq {' '.join(map(str, args))} ended with {done.returncode}:\n{done.stderr}")
        return done

    def json(self, command, *args, **options):
        """The result that `--json` prints."""
        method = "streams" if "--stream" in args else command
        output = self.run(command, "--json", *args, **options).stdout
        return schema.validate(method, schema.parse(output))

    def fails(self, *args, **options):
        """The message of a command that must fail with status 2."""
        message = self.run(*args, status=2, **options).stderr
        assert message.strip(), "an error must say something"
        return message

    def connect(self):
        self._connections.append(Connection(self.socket))
        return self._connections[-1]

    def call(self, method, params=None, /, **more):
        with Connection(self.socket) as connection:
            return connection.call(method, params, **more)
