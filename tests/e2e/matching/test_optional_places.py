"""A diff that needs no places has the same rows, and reads debug information only where it must."""
import re

import pytest
from support import need
from support.workshop import run
from support.writer import Recording

KEEP = "__attribute__((noinline))"
MAIN = "int main(void) { return 0; }\n"
SHARED = f"static {KEEP} int helper(int x) {{ return x * 3; }}\n"
TEMPLATE = f"template <class T> {KEEP} T first(T *x, int) {{ return *x * 3; }}\n"


def calling(name, call):
    return f'#include "shared.h"\nint {name}(int x) {{ return {call} + 1; }}\n'


# The files of a program, and whether its symbols are enough.
PROGRAMS = {
    "one static": ({"shared.h": SHARED, "a.c": calling("a", "helper(x)") + MAIN}, True),
    "a header's static in two units": (
        {"shared.h": SHARED, "a.c": calling("a", "helper(x)") + MAIN,
         "b.c": calling("b", "helper(x)")}, False),
    "overloads": ({"a.cc": "int work(int x) { return x; }\nlong work(long x) { return -x; }\n"
                   + MAIN}, True),
    "static overloads": (
        {"shared.h": SHARED + SHARED.replace("int x", "long x"),
         "a.cc": calling("a", "helper(x) + helper(long(x))") + MAIN}, False),
    "clones of a template in two units": (
        {"shared.h": TEMPLATE, "a.cc": calling("a", "first(&x, 1)") + MAIN,
         "b.cc": calling("b", "first(&x, 2)")}, True),
    "the cold part of an alias": (
        {"a.c": "void abort(void);\nint __work(int x) { if (x == 7) abort(); return x; }\n"
                'int work(int) __attribute__((alias("__work")));\n' + MAIN}, False),
}


def build(folder, files):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    units = [name for name in files if not name.endswith(".h")]
    run(need("g++" if "a.cc" in files else "gcc"), "-O2", "-g", *units, "-o", "app", cwd=folder)
    return folder / "app"


def record(app, name, counts=None):
    """Samples the start of every function, or of those in `counts`."""
    recording = Recording()
    process = recording.process(100, "app")
    code = process.map(app)
    for start, symbol in re.findall(r"^(\w+) \w+ [tTW] (\S+)$", run(need("nm"), "-S", app), re.M):
        if counts is None or symbol in counts:
            process.sample(code.at(int(start, 16)), period=10, count=(counts or {}).get(symbol, 20))
    return recording.write(app.with_name(name))


def without_places(value):
    if isinstance(value, list):
        return [without_places(item) for item in value]
    if isinstance(value, dict):
        return {key: without_places(item) for key, item in value.items()
                if key not in ("file", "line")}
    return value


def compare(perfq, *files):
    """The rows when places are optional, once the whole answer is known to be the same."""
    sides = [{"files": [str(file)]} for file in files]
    spared = perfq.call("diff", sides=sides, places_optional=True)
    assert without_places(spared) == without_places(perfq.call("diff", sides=sides))
    return spared["rows"]


@pytest.mark.parametrize("name", PROGRAMS)
def test_one_build(perfq, tmp_path, name):
    files, symbols_are_enough = PROGRAMS[name]
    app = build(tmp_path / "app", files)
    rows = compare(perfq, record(app, "old.data"), record(app, "new.data"))
    assert any("file" in row for row in rows) != symbols_are_enough


def test_two_builds_need_their_debug_information(perfq, tmp_path):
    apps = [build(tmp_path / side, {"a.c": MAIN.replace("0", status)})
            for side, status in (("old", "0"), ("new", "1"))]
    assert any("file" in row for row in compare(perfq, *(record(app, "data") for app in apps)))


def test_cost_does_not_move_between_files(perfq, tmp_path):
    app = build(tmp_path / "app", {"a.c": "int a(int x) { return x; }\n" + MAIN,
                                   "b.c": "int b(int x) { return -x; }\n"})
    rows = compare(perfq, record(app, "old.data", {"main": 5000, "a": 3000}),
                   record(app, "new.data", {"main": 5000, "b": 3000}))
    grown = next(row["sides"][1] for row in rows if row["symbol"] == "b")
    assert grown["significant"] and not grown["moved"]


def test_programs_always_get_the_places(perfq, tmp_path):
    data = record(build(tmp_path / "app", {"a.c": MAIN}), "perf.data")
    assert any("file" in row for row in perfq.json("diff", data, data)["rows"])
