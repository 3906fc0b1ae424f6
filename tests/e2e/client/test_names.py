"""Long C++ names are folded for people, and stay whole for programs."""
import pytest

from support.named_stacks import write_stacks
from support.terminal import on_terminal

STRING = "std::basic_string<char, std::char_traits<char>, std::allocator<char> >"
BY_TEXT, BY_NUMBER = (f"std::_Rb_tree<{key}, {STRING}>::_M_lower_bound" for key in (STRING, "int"))
COMPARE = f"{STRING}::compare"


@pytest.fixture
def data(workshop, tmp_path):
    return write_stacks(workshop, tmp_path / "perf.data", {
        ("main", BY_TEXT, COMPARE): 30, ("main", BY_TEXT): 20, ("main", BY_NUMBER): 10})


@pytest.mark.parametrize("command", ["report", "callchains"])
def test_text_and_markdown_fold_names_and_keep_them_distinct(perfq, data, command):
    for form in ("text", "markdown"):
        text = perfq.run(command, data, "--format", form).stdout.replace("\\", "")
        assert "char_traits" not in text and "std::basic_string<...>::compare" in text
        assert "std::_Rb_tree<int, ...>::_M_lower_bound" in text
        assert "std::_Rb_tree<std::basic_string<...>, ...>::_M_lower_bound" in text


def test_programs_get_whole_names(perfq, data):
    for command in (["report", "--full-names"], ["callchains", "--full-names"],
                    ["report", "--json"], ["report", "--format=csv"],
                    ["report", "-t", "|"], ["callchains", "-g", "folded"], ["export"]):
        assert BY_TEXT in perfq.run(*command, data).stdout


def test_a_narrow_terminal_keeps_own_names_and_numbers_lookalikes(perfq, data):
    lines = on_terminal(perfq, "report", data, "-q", "-s", "symbol", columns=40,
                        env={"NO_COLOR": "1"}).splitlines()
    assert [line.split(None, 3)[-1].rsplit(":", 1)[-1].lstrip(".") for line in lines] == [
        "compare", "_M_lower_bound", "_M_lower_bound #2"]


def test_a_folded_name_selects_its_function(perfq, data):
    rows = perfq.json("report", data, "-S", "std::_Rb_tree<int, ...>::_M_lower_bound")["rows"]
    assert [row["symbol"] for row in rows] == [BY_NUMBER]


def test_self_and_inclusive_cost_share_a_unit(perfq, workshop, tmp_path):
    data = write_stacks(workshop, tmp_path / "perf.data", {("main",): 1, ("main", "f"): 399})
    assert "(0.2 ms); with children 100.00% (100.0 ms)" in perfq.run(
        "annotate", data, "--symbol", "main").stdout


def test_markdown_rows_stay_under_300_characters(perfq, tmp_path):
    scopes = "rustc_query_impl::query_impl::__rust_begin_short_backtrace::" * 6
    for side, count in ("old", 100), ("new", 900):
        (tmp_path / side).write_text(f"{scopes}type_of {count}\n{scopes}adt_def 50\nmain 70\n")
    text = perfq.run("diff", "old", "new", "--format=markdown").stdout
    assert max(map(len, text.splitlines())) < 300
    assert "::type\\_of |" in text and "::adt\\_def |" in text
    whole = perfq.run("diff", "old", "new", "--format=markdown", "--full-names").stdout
    assert scopes in whole.replace("\\", "")
