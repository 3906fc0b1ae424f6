"""`perfq record` with no flags for Python, node and the JVM: names, callers, and what is left."""
import re
from pathlib import Path

import pytest

from support import need, paths, row_of
from support.workshop import run

PYTHON = """\
import os, time

def inner():
    start = time.process_time()
    while time.process_time() < start + 0.1:
        sorted(range(1000), reverse=True)

def outer():
    inner()

if child := os.fork():
    os.waitpid(child, 0)
else:
    outer()
"""
JAVASCRIPT = """\
function inner() {
  const start = process.cpuUsage();
  while (process.cpuUsage(start).user < 150000) JSON.stringify(new Array(1000).fill(1));
}
function outer() {
  inner();
}
outer();
"""
JAVA = """\
package shop;

public class Main {
    static long step(long x) {
        return x / (x % 1000 + 1001) + x * 31;
    }

    static long batch(long x) {
        for (int i = 0; i < 1000; i++)
            x = step(x);
        return x;
    }

    public static void main(String[] arguments) {
        long x = 1;
        for (int i = 0; i < 30000; i++)
            x = batch(x);
        System.out.println(x);
    }
}
"""


@pytest.fixture(autouse=True)
def can_record(workshop):
    workshop.need_recording()


@pytest.fixture
def python():
    program = paths.PEERS / "bin" / "python3"
    return program if program.exists() else pytest.skip("needs conda-forge's Python")


def query(perfq, command, *options):
    return perfq.json(command, "perf.data", "-e", "cpu-clock", *options)


def stacks(perfq, *options):
    return perfq.run("export", "perf.data", "-e", "cpu-clock", "--format", "folded",
                     *options).stdout


def files_left(perfq, tmp_path):
    """Those that the recorded runtimes wrote, in the working folder or in /tmp."""
    pids = set(re.findall(r"\[JIT\] tid (\d+)", perfq.run("info", "--json", "perf.data").stdout))
    assert pids
    return [path for pid in pids for folder in (tmp_path, Path("/tmp"))
            for pattern in (f"perf-{pid}.map", f"jit-{pid}.dump", f"isolate-*-{pid}-v8.log")
            for path in folder.glob(pattern)]


def test_python_that_a_script_starts_has_its_functions_and_callers(perfq, python, tmp_path):
    script = tmp_path / "app.py"
    script.write_text(PYTHON)
    perfq.run("record", "--", "sh", "-c", f"'{python}' -S app.py")
    assert not files_left(perfq, tmp_path)
    assert f"py::outer:{script};py::inner:{script} " in stacks(perfq)
    assert f"py::inner:{script};_PyEval_EvalFrameDefault" in stacks(perfq, "--runtime-frames")

    perfq.stop()
    script.write_text("\n\n" + PYTHON)
    lines = query(perfq, "report", "-s", "symbol,srcline", "--all")
    assert row_of(lines, symbol=f"py::inner:{script}")["line"] == 3


def test_a_user_who_asks_python_for_its_dump_keeps_it(perfq, python, tmp_path):
    (tmp_path / "app.py").write_text(PYTHON.replace("child := os.fork()", "child := 0"))
    perfq.run("record", "--", python, "-S", "-X", "perf_jit", "app.py")
    (dump,) = files_left(perfq, tmp_path)
    dump.unlink()
    assert re.search(r"py::outer:[^;]*;py::inner:", stacks(perfq))


def test_node_has_its_functions_and_keeps_the_users_options(perfq, tmp_path):
    script = tmp_path / "app.js"
    script.write_text(JAVASCRIPT + "console.log(process.title);")
    done = perfq.run("record", "--", need("node"), "app.js", env={"NODE_OPTIONS": "--title=mine"})
    assert done.stdout == "mine\n"
    assert not files_left(perfq, tmp_path)
    assert f"JS:outer {script}:5:15;JS:inner {script}:1:15 " in stacks(perfq)


def test_java_has_the_lines_of_inlined_methods(perfq, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/Main.java").write_text(JAVA)
    run(need("javac"), "-J-XX:TieredStopAtLevel=1", "shop/Main.java", cwd=tmp_path)
    perfq.run("record", "--", "java", "-Xbatch", "shop.Main")
    assert not files_left(perfq, tmp_path)
    assert "long shop.Main.batch(long);long shop.Main.step(long)" in stacks(perfq)
    rows = query(perfq, "report", "-s", "symbol,srcline", "--all")["rows"]
    assert {(Path(row["file"]).name, row["line"]) for row in rows
            if row["symbol"] == "long shop.Main.step(long)"} == {("Main.java", 5)}
