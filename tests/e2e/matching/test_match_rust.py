"""Rust's closures and trait methods across edits, under both manglings."""
import re

import pytest
from support import need
from support.workshop import run
from support.writer import Recording

each_mangling = pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]],
                                        ids=["default", "v0"])


def diff(perfq, folder, old, new, mangling):
    """The rows for every function, sampled once. The sides are at two optimisation levels."""
    files = []
    for level, text in enumerate((old, new), 1):
        tree = folder / str(level)
        tree.mkdir()
        (tree / "app.rs").write_text(text)
        run(need("rustc"), "-g", f"-Copt-level={level}", *mangling, "app.rs", cwd=tree)
        recording = Recording()
        process = recording.process(100, "app")
        code = process.map(tree / "app")
        for start in re.findall(r"^(\w+) [tT] ", run(need("nm"), tree / "app"), re.M):
            process.sample(code.at(int(start, 16)))
        files.append(recording.write(tree / "perf.data"))
    return perfq.json("diff", *files)["rows"]


def names(rows, word):
    return [tuple(cell.get("signature", cell["symbol"]) if cell["present"] else None
                  for cell in row["sides"]) for row in rows if word in (row["symbol"] or "")]


SORTS = """
fn main() {
    let mut all: Vec<(u64, u64)> = std::hint::black_box(Vec::new());
    // first
    all.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    std::hint::black_box(&mut all);
    all.sort_unstable_by(|a, b| (a.1 % 77).cmp(&(b.1 % 77)));
    std::hint::black_box(all);
}
"""


@each_mangling
def test_a_sort_goes_with_its_closure_through_the_librarys_wrapper(perfq, tmp_path, mangling):
    inserted = SORTS.replace("// first", "all.retain(|a| a.0 > 5);")
    rows = diff(perfq, tmp_path, SORTS, inserted, mangling)
    assert sorted([re.findall(r"main::{closure#(\d)", name or "")[:1] for name in pair]
                  for pair in names(rows, "unstable::quicksort::quicksort")
                  if "app::main" in str(pair)) == [
        [["0"], ["1"]], [["1"], ["2"]]]


PRICED = """
pub trait Priced {
    fn worth(&self, rounds: u64) -> u64;
}
HEAD {
    #[inline(never)]
    fn worth(&self, rounds: u64) -> u64 {
        let size = std::mem::size_of_val(self) as u64;
        (0..rounds).fold(size, |sum, round| (sum ^ round).wrapping_mul(0x9e3779b9) % 1000003)
    }
}
pub struct Order(pub u8);
REST
fn main() {
    println!("{}", std::hint::black_box(Order(1)).worth(std::hint::black_box(9)));
}
"""


@each_mangling
def test_a_trait_method_follows_its_renamed_type(perfq, tmp_path, mangling):
    old = PRICED.replace("HEAD", "impl Priced for Order").replace("REST", "")
    rows = diff(perfq, tmp_path, old, old.replace("Order", "Sale").replace("03", "33"), mangling)
    assert names(rows, "worth") == [("<app::Order as app::Priced>::worth",
                                     "<app::Sale as app::Priced>::worth")]


@each_mangling
def test_one_impl_on_two_types_is_two_functions(perfq, tmp_path, mangling):
    old = PRICED.replace("HEAD", "impl<T> Priced for T").replace("REST", "pub struct Sale(u64);")
    rows = diff(perfq, tmp_path, old, old.replace("Order(1)", "Sale(1)"), mangling)
    assert sorted(pair.index(None) for pair in names(rows, "worth")) == [0, 1]
