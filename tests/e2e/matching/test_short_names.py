"""A function can be named without its scopes and arguments."""
import pytest
from support import warning_codes
from support.jitdump import sampled
from support.named_stacks import write_stacks

SYMBOLS = {
    "_ZN1r5mixerEv": "r::mixer", "_ZN1r4foldIiEEvv": "r::fold<int>",
    "_ZN1r4foldIfEEvv": "r::fold<float>", "_ZN1a4openEv": "a::open", "_ZN1b4openEv": "b::open",
    "_ZN1r3BoxC1Ev": "r::Box::Box", "_ZN1r3BoxD1Ev": "r::Box::~Box", "_ZN1r4workEv": "r::work",
    "work": "work", "_ZN1r3BoxplEi": "r::Box::operator+", "_ZN1r3BoxmiEi": "r::Box::operator-",
}


@pytest.fixture
def data(workshop, tmp_path):
    return write_stacks(workshop, tmp_path / "perf.data", {("main", name): 1 for name in SYMBOLS})


def selected(perfq, data, name):
    return {row["symbol"] for row in perfq.json("report", data, "-S", name)["rows"]}


@pytest.mark.parametrize("said, meant", [
    ("mixer", {"r::mixer"}), ("mixer()", {"r::mixer"}), ("work", {"work"}),
    ("fold", {"r::fold<int>", "r::fold<float>"}), ("r::fold", {"r::fold<int>", "r::fold<float>"}),
    ("fold<int>", {"r::fold<int>"}), ("~Box", {"r::Box::~Box"}), ("Box::Box", {"r::Box::Box"}),
    ("operator+", {"r::Box::operator+"}), ("mix", set()), ("s::mixer", set()), ("r", set()),
])
def test_a_filter(perfq, data, said, meant):
    assert selected(perfq, data, said) == meant


def test_a_name_that_fits_two_functions_selects_neither(perfq, data):
    result = perfq.json("report", data, "-S", "open")
    assert not result["rows"] and "unknown-symbol" in warning_codes(result)
    assert any("a::open" in each["message"] and "b::open" in each["message"]
               for each in result["warnings"])


def test_a_subject_must_be_one_function(perfq, data):
    assert "r::mixer" in perfq.run("annotate", data, "--symbol", "mixer").stdout
    for said, listed in (("open", "b::open"), ("fold", "r::fold<float>")):
        assert listed in perfq.fails("annotate", data, "--symbol", said)


@pytest.mark.parametrize("said, name", [
    ("run", "long com.shop.App.run(java.util.List, int[])"),
    ("App.run", "long com.shop.App.run(java.util.List, int[])"),
    ("hot", "JS:hot /a.js:1:13"), ("JS:*hot /a.js:1:13", "JS:hot /a.js:1:13"),
    ("Cart.total", "py::Cart.total:/srv/shop.py"),
    ("Serve", "net/http.(*Server).Serve"), ("Sort", "slices.Sort[go.shape.int]"),
])
def test_other_languages(perfq, tmp_path, said, name):
    assert selected(perfq, sampled(tmp_path, {name: 1, "other": 1}), said) == {name}
