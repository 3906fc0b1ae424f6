"""`compare --serve`: the server is started, loaded, judged alone and stopped."""
import socket
import sys
from pathlib import Path

import pytest

from support import need

SERVER = f"{sys.executable} {Path(__file__).parent / 'server.py'}"


@pytest.fixture
def port(workshop):
    """It stays bound, so that no other test gets it. Only a server that listens takes it."""
    workshop.need_recording()
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def wrk(port):
    return f"{need('wrk')} -t1 -c1 -d1s --timeout 100s http://127.0.0.1:{port}/"


def fetch(port):
    return (f"{sys.executable} -c \"import socket; s = socket.create_connection(('127.0.0.1', "
            f"{port})); s.send(b'GET / HTTP/1.0\\r\\n\\r\\n'); s.recv(99)\"")


def test_only_the_server_is_judged_and_none_of_it_is_left(compare, perfq, port, tmp_path):
    (benchmark,) = compare(wrk(port), "--serve", f"{SERVER} {port}")["benchmarks"]
    assert benchmark["name"] == "wrk" and benchmark["old_rate"] > 0
    commands = {row["comm"] for row in perfq.json("report", "out/new-1.data")["rows"]}
    assert "wrk" not in commands and any("python" in command for command in commands)
    children = (tmp_path / "children").read_text().split()
    assert len(children) == 4 and not any(Path("/proc", pid).exists() for pid in children)


def test_each_test_of_redis_benchmark_is_a_benchmark(compare, tmp_path):
    # This is the server under another name. The package of the server would start a service.
    (tmp_path / "redis-server").symlink_to(need("redis-check-rdb"))
    result = compare(f"{need('redis-benchmark')} -s socket -n 2000 -t set,get -q", "--serve",
                     "./redis-server --port 0 --unixsocket socket --save ''")
    assert [benchmark["name"] for benchmark in result["benchmarks"]] == ["SET", "GET"]


def test_the_load_waits_for_the_ready_command(compare, port, tmp_path):
    probe = f"echo >>asked; [ $(wc -l <asked) -gt 2 ] && {fetch(port)}"
    result = compare(f"[ $(wc -l <asked) -gt 2 ] && {fetch(port)} && rm asked",
                     "--serve", f"{SERVER} {port}", "--ready", probe)
    assert result["benchmarks"][0]["name"] == "load"


def failure(perfq, server, load):
    return perfq.fails("compare", "-o", "out", "--serve", server, load, load)


def test_a_server_that_dies_stops_the_comparison(perfq, port):
    message = failure(perfq, f"exec {SERVER} {port} dies", f"{fetch(port)}; sleep 1000")
    assert "failed with status 7, during the load" in message


def test_a_load_with_errors_stops_it(perfq, port):
    assert "Non-2xx" in failure(perfq, f"{SERVER} {port} errs", wrk(port))


def test_a_port_that_is_taken_stops_it(perfq, workshop):
    workshop.need_recording()
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert "its port is taken" in failure(perfq, f"{SERVER} {other.getsockname()[1]}", "true")


def test_a_server_that_goes_into_the_background_is_refused(perfq, port):
    assert "foreground" in failure(perfq, "sleep 1000 &", "true")
