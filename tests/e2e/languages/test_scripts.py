"""Scripts in two trees: how their functions pair, and which edit is named. No sample is live."""
from pathlib import Path

import pytest

from support import row_of
from support.jitdump import Runtime

INTERPRETER = 0x5500_0000_0000
LIBRARY = '''\
LIMIT = 10

class Cart:
    def total(self):
        """Adds up."""
        return sum(item for item in self.items)

    def search(self):
        for item in self.items:
            found = item
        return sorted(self.items)

def retry():
    return [fetch() for _ in range(LIMIT)]
'''
SCRIPT = """\
function Cart() {}
Cart.prototype.total = function () {
  return this.items.reduce(function (sum, item) {
    return sum + item;
  });
};
Cart.prototype.search = function () {
  return this.items.indexOf(1);
};
"""


def record(tree, files, counts):
    """`counts` are by stack, whose innermost function is last. The interpreter gets the samples."""
    for name, text in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
    runtime = Runtime(tree, v8=not any(name.endswith(".py") for name in files))
    runtime.process.map_range("/opt/absent/python3.13", INTERPRETER)
    code = {}
    for stack, count in counts.items():
        for name in stack:
            code[name] = code.get(name) or runtime.load(name.replace("@", f"{tree}/"))
        runtime.process.sample(INTERPRETER, 1_000_000, count,
                               callers=[code[name] + 7 for name in reversed(stack)])
    return runtime.write()


def python_tree(tree, text, **counts):
    counts = {"total": 1000, "search": 1000, "retry": 1000, **counts}
    return record(tree, {"shop/cart.py": text}, {
        ("py::Cart.total:@shop/cart.py", "py::Cart.total.<locals>.<genexpr>:@shop/cart.py"):
            counts["total"],
        ("py::Cart.search:@shop/cart.py",): counts["search"],
        ("py::retry:@shop/cart.py",): counts["retry"]})


@pytest.mark.parametrize("old, new, slower, kind, line", [
    ("sum(item for", "sum(item.price() for", "total", "edit", 7),
    ("        return sorted", "            return sorted", "search", "edit", 12),
    ("LIMIT = 10", "LIMIT = 30", "retry", "definition", 2),
])
def test_a_python_edit_is_suspected_of_its_function(perfq, tmp_path, old, new, slower, kind, line):
    edited = "# A shop.\n" + LIBRARY.replace(old, new).replace("Adds up.", "Adds the prices.")
    result = perfq.json("explain", python_tree(tmp_path / "old", LIBRARY),
                        python_tree(tmp_path / "new", edited, **{slower: 3000}))
    assert [(cause["kind"], Path(cause["file"]), cause["line"]) for cause in result["causes"]] == [
        (kind, tmp_path / "new/shop/cart.py", line)]
    assert not result["verdict"]["same_build"]


def test_the_interpreters_time_counts_for_the_function_unless_asked(perfq, tmp_path):
    data = python_tree(tmp_path, LIBRARY)
    lines = perfq.json("report", data, "-s", "srcline")["rows"]
    assert {row["line"]: row["sides"][0]["samples"] for row in lines} == {
        4: 1000, 8: 1000, 13: 1000}
    for option in (["--runtime-frames"], ["--match", "name"]):
        (row,) = perfq.json("report", data, *option)["rows"]
        assert row["dso"] == "python3.13"


def test_namesakes_in_two_packages_pair_with_their_own(perfq, tmp_path):
    files = {f"{package}/__init__.py": "def load():\n    pass\n" for package in "ab"}
    old, new = (record(tmp_path / tree, files, {("py::load:@a/__init__.py",): first,
                                                ("py::load:@b/__init__.py",): second})
                for tree, first, second in (("old", 10, 20), ("new", 30, 40)))
    assert sorted([cell["samples"] for cell in row["sides"]]
                  for row in perfq.json("diff", old, new)["rows"]) == [[10, 30], [20, 40]]


def test_a_module_that_only_one_side_loads_is_not_taken_for_new(perfq, tmp_path):
    files = {"main.py": "def main():\n    fast()\n", "slow.py": "def slow():\n    pass\n"}
    main = ("py::main:@main.py",)
    old = record(tmp_path / "old", files, {main: 1000})
    new = record(tmp_path / "new", {**files, "main.py": "def main():\n    slow()\n"},
                 {main: 1000, (*main, "py::slow:@slow.py"): 3000})
    result = perfq.json("explain", old, new)
    assert [(Path(cause["file"]).name, cause["line"]) for cause in result["causes"]] == [
        ("main.py", 2)]
    assert not result["causes"][0].get("also") and not result["causes"][0].get("rivals")


def test_a_nameless_javascript_function_pairs_by_its_line(perfq, tmp_path):
    def side(tree, text, shift, count):
        (tree / "cart.js").parent.mkdir()
        (tree / "cart.js").write_text(text)
        runtime = Runtime(tree, v8=True)
        for name, line, samples in (("", 3, count), ("Cart.search", 7, 1000)):
            code = runtime.load(f"JS:~{name} {tree}/cart.js:{line + shift}:28")
            runtime.process.sample(code, 1_000_000, samples)
        return runtime.write()

    old = side(tmp_path / "old", SCRIPT, 0, 1000)
    new = side(tmp_path / "new", "\n\n" + SCRIPT.replace("+ item", "+ price(item)"), 2, 3000)
    row = row_of(perfq.json("diff", old, new), symbol=f"JS: {tmp_path}/new/cart.js:5:28")
    assert [cell["samples"] for cell in row["sides"]] == [1000, 3000]
    cause = perfq.json("explain", old, new)["causes"][0]
    assert (cause["kind"], cause["line"], cause["symbol"]) == ("edit", 6, "total")


def test_v8s_baseline_code_counts_for_its_whole_function(perfq, tmp_path):
    runtime = Runtime(tmp_path, v8=True)
    code = runtime.load("JS:^hot /a.js:2:1", lines=[(0, 3, "/a.js"), (9, 8, "/a.js")])
    runtime.process.sample(code + 100)
    (row,) = perfq.json("report", runtime.write(), "-s", "srcline")["rows"]
    assert row["line"] == 2


def test_a_python_that_names_nothing_is_not_told_to_build_with_g(perfq, tmp_path):
    old, new = (record(tmp_path / tree, {"a.py": ""}, {(): count})
                for tree, count in (("old", 1000), ("new", 3000)))
    text = perfq.run("explain", old, new).stdout
    assert "3.12 or later" in text and "with -g" not in text and "is the same" not in text
