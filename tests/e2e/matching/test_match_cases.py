"""The shared cases about matching, from recordings that are the same on every run."""
import pytest
from support import need
from support.rows import hot, names, ratio, row_of, significant


def test_same_has_no_significant_row(perfq, fixed):
    result = perfq.json("diff", *fixed("same"))
    assert len(hot(result)) == 6
    assert any(row["sides"][1]["change"] for row in result["rows"])
    assert not significant(result) and not result["sides"][1]["significant"]
    assert result["noise"] == "sampling"


def test_shift_pairs_each_hot_line_with_the_one_seven_below(perfq, fixed):
    result = perfq.json("diff", *fixed("shift"), "-s", "srcline")
    assert len(hot(result)) >= 10
    for row in hot(result):
        old, new = row["sides"]
        assert old["present"] and new["present"] and row["match"] == "line"
        assert new["line"] == old["line"] + 7 == row["line"]
    assert not significant(result) and not result["warnings"]


def test_refactor_finds_the_real_regression(perfq, fixed):
    result = perfq.json("diff", *fixed("refactor"))
    assert significant(result) == [result["rows"][0]] == [row_of(result, "lookup", "lookup")]
    assert ratio(result["rows"][0]) == pytest.approx(3, rel=0.2)
    assert row_of(result, "checksum", "fnv1a")["match"] == "declaration"
    mix = row_of(result, "mix", "mix")
    assert mix["match"] == "inlined" and mix["sides"][1]["inlined"]
    assert max(side["unpaired"] for side in result["sides"]) < 0.5


def test_refactor_by_name_is_misled_as_perf_is(perfq, fixed):
    result = perfq.json("diff", *fixed("refactor"), "--match", "name")
    assert row_of(result, "checksum", None)["match"] is None
    assert row_of(result, None, "fnv1a")["match"] is None
    assert min(side["unpaired"] for side in result["sides"]) > 15


def test_match_lists_pairs_with_their_reasons_and_then_leftovers(perfq, fixed):
    rows = perfq.json("match", *fixed("refactor"), "--match", "name")["rows"]
    paired = [row["match"] is not None for row in rows]
    assert paired == sorted(paired, reverse=True) and set(paired) == {True, False}
    text = perfq.run("match", *fixed("refactor")).stdout
    assert any("checksum" in line and "fnv1a" in line and "declaration" in line
               for line in text.splitlines())


def test_a_name_filter_passes_a_row_by_either_name(perfq, fixed):
    for name in ("checksum", "fnv1a"):
        result = perfq.json("diff", *fixed("refactor"), "-S", name)
        assert list(map(names, result["rows"])) == [("checksum", "fnv1a")]


def test_exe_name_pairs_every_function(perfq, fixed):
    result = perfq.json("diff", *fixed("exe-name"))
    assert names(result["rows"][0]) == ("lookup", "lookup")
    assert [row["match"] for row in hot(result)] == ["binary"] * 6
    assert [cell["dso"] for cell in result["rows"][0]["sides"]] == ["app", "app-new"]
    assert len(perfq.json("diff", *fixed("exe-name"), "-s", "comm")["rows"]) == 1


def test_statics_are_two_rows_of_opposite_sign(perfq, fixed):
    rows = perfq.json("diff", *fixed("statics"))["rows"][:2]
    assert {row["signature"]: ratio(row) for row in rows} == {
        "helper@app.c": pytest.approx(3, rel=0.2), "helper@other.c": pytest.approx(1 / 3, rel=0.2)}


def test_overloads_are_two_rows_of_opposite_sign(perfq, fixed):
    rows = significant(perfq.json("diff", *fixed("overloads")))
    assert {row["signature"]: ratio(row) for row in rows} == {
        "work(int)": pytest.approx(5, rel=0.2), "work(double)": pytest.approx(0.2, rel=0.2)}


def test_lambdas_pair_across_their_renumbering(perfq, fixed):
    result = perfq.json("diff", *fixed("lambdas"))
    numbers = {tuple(name and name.split("#")[1][0] for name in names(row))
               for row in result["rows"] if "lambda" in row["symbol"]}
    assert numbers == {("1", "2"), ("2", "3"), (None, "1")}
    assert [names(row)[0] for row in significant(result)] == [None]


def test_clang_lld_pairs_across_compilers(perfq, fixed):
    need("clang"), need("ld.lld")
    # clang unrolls the other loops, which saves instructions here, but no time in reality.
    result = perfq.json("diff", *fixed("clang-lld"), "-c", "delta")
    assert names(result["rows"][0]) == ("lookup", "lookup")
    assert len(hot(result)) == 6 and all(row["match"] for row in hot(result))
