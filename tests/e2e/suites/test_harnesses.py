"""`compare` reads each harness with no option, and any other program with --cost or --rate."""
import os
import shlex
import sys
from pathlib import Path

import pytest

from support import need, schema
from support.workshop import run

# In each suite, one benchmark sleeps for 2 ms, which no machine does faster.
NAP = 2e6

GOOGLE = """
#include <benchmark/benchmark.h>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>
static void BM_nap(benchmark::State &s) { for (auto _ : s) usleep(2000); }
static void BM_add(benchmark::State &s)
{
    fclose(fopen("added", "a"));
    for (auto _ : s) benchmark::DoNotOptimize(s.range(0) + 1);
}
BENCHMARK(BM_nap)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(BM_add)->Arg(8);
static void BM_odd(benchmark::State &s)
{
    if (!getenv("CAPABLE"))
        s.SkipWithError("not capable");
    for (auto _ : s) usleep(1000);
}
BENCHMARK(BM_odd)->Iterations(1);
BENCHMARK_MAIN();
"""
GO = """package m
import ("fmt"; "testing"; "time")
func BenchmarkNap(b *testing.B) { for i := 0; i < b.N; i++ { time.Sleep(2 * time.Millisecond) } }
func BenchmarkPrint(b *testing.B) {
    b.Run("a b", func(b *testing.B) { for i := 0; i < b.N; i++ { _ = fmt.Sprint(i) } })
}
"""
RUST = """#![feature(test)]
extern crate test;
#[bench] fn add(b: &mut test::Bencher) { b.iter(|| (0..test::black_box(9)).sum::<u32>()) }
"""
PYTEST = """import time
def test_nap(benchmark): benchmark(time.sleep, 0.002)
def test_add(benchmark): benchmark(sum, [1, 2])
"""


def costs(result):
    assert all(benchmark["unit"] == "ns" for benchmark in result["benchmarks"])
    return {benchmark["name"]: benchmark["new"] for benchmark in result["benchmarks"]}


def check_costs(result, nap, quick):
    """A busy machine adds time, of which perfq takes off some, so the bounds are wide."""
    found = costs(result)
    assert set(found) == {nap, quick} and 0 < found[quick] < NAP / 20 < found[nap] < 500 * NAP


@pytest.fixture
def google_suite(workshop):
    if not Path("/usr/include/benchmark/benchmark.h").exists():
        pytest.skip("needs Google Benchmark")

    def build(folder):
        (folder / "suite.cc").write_text(GOOGLE)
        run(need("g++"), "-O1", "-g", "suite.cc", "-lbenchmark", "-o", "suite", cwd=folder)
    return f"{workshop.once('google suite', build) / 'suite'} --benchmark_min_time=0.02"


@pytest.mark.parametrize("options", [
    "", "--benchmark_format=console --benchmark_color=true --benchmark_repetitions=2",
    "--benchmark_repetitions=2 --benchmark_report_aggregates_only=true"])
def test_google_benchmark(compare, google_suite, options):
    check_costs(compare(f"{google_suite} {options}"), "BM_nap/real_time", "BM_add/8")


def test_runs_leave_out_the_benchmarks_that_are_not_asked_about(compare, google_suite, tmp_path):
    result = compare(f"rm -f added; {google_suite}", "--benchmark", "BM_nap/real_time")
    assert list(costs(result)) == ["BM_nap/real_time"] and not (tmp_path / "added").exists()


def test_a_benchmark_that_no_longer_works_stops_the_comparison(perfq, workshop, google_suite):
    workshop.need_recording()
    message = perfq.fails("compare", "-o", "out", f"CAPABLE=1 {google_suite}", google_suite)
    assert "on the new side, the benchmark BM_odd/iterations:1 reports an error" in message


def test_go_test_has_names_though_it_deletes_its_program(compare, perfq, workshop, tmp_path):
    (tmp_path / "go.mod").write_text("module m\ngo 1.18\n")
    (tmp_path / "m_test.go").write_text(GO)
    perfq.env["GOCACHE"] = str(workshop.folder / "go-cache")
    result = compare(f"{need('go')} test -vet=off -cpu 1 -bench . -benchtime 100ms",
                     old=replay(""))
    check_costs(result, "BenchmarkNap", "BenchmarkPrint/a_b")
    report = perfq.json("report", "out/new-1.data", "--children")
    assert any(row["symbol"] == "fmt.Sprint" and row.get("file") for row in report["rows"])
    assert not [warning for warning in report["warnings"] if "m.test" in warning["message"]
                and warning["code"].endswith("-binary")]


def test_rusts_own_harness(compare, tmp_path):
    (tmp_path / "suite.rs").write_text(RUST)
    run(need("rustc"), "-O", "--test", "suite.rs", cwd=tmp_path,
        env={**os.environ, "RUSTC_BOOTSTRAP": "1"})
    assert 0 < costs(compare("./suite --bench", old=replay("")))["add"] < NAP


def test_pytest_benchmark(compare, tmp_path):
    """pytest-benchmark 5 measures nothing if it takes itself for one of xdist's workers."""
    pytest.importorskip("pytest_benchmark", reason="needs pytest-benchmark")
    (tmp_path / "test_m.py").write_text(PYTEST)
    result = compare("env -u PYTEST_XDIST_WORKER PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "
                     f"{sys.executable} -m pytest -q "
                     "-p pytest_benchmark.plugin --benchmark-max-time=0.02 test_m.py",
                     old=replay(""))
    check_costs(result, "test_nap", "test_add")


def replay(text):
    return f"printf %s {shlex.quote(text)}; i=0; while [ $i -lt 9000 ]; do i=$((i+1)); done"


def test_criterion_by_what_it_printed(compare, tmp_path):
    """criterion takes minutes to build, so this replays the output of its version 0.3.6."""
    result = compare(replay((Path(__file__).parent / "criterion.txt").read_text()))
    assert list(costs(result)) == ["mix", "a group with a long name/stir (x)"]
    recording = (tmp_path / "out" / "new-1.data").read_bytes()
    assert b" 9936.3 mix\n" in recording and b" 1638.3 a group" in recording


@pytest.mark.parametrize("option, pattern, text, expected", [
    ("--cost", "took ([0-9.,]+)", "took 1,250.5 ms\n", {"work": 1250.5e6}),
    ("--cost", "in (.*)", "\033[1mdone in 1,5µs\033[0m\r\n", {"work": 1500}),
    ("--rate", "([0-9.e]+) ops/s", "2e6 ops/s", {"work": 500}),
    ("--cost", r"(?<name>\w+): (\d+)", "get: 4 ns\nput: 3 s\n", {"get": 4, "put": 3e9})])
def test_a_programs_own_figure(compare, option, pattern, text, expected):
    assert costs(compare(replay(text), option, pattern)) == pytest.approx(expected)


@pytest.mark.parametrize("line, advice", [
    ("round 3: mean latency {} ms", "--cost"),
    ("Requests per second:   {} [#/sec] (mean)", "--rate")])
def test_the_option_that_is_advised_reads_the_line(perfq, workshop, line, advice):
    workshop.need_recording()
    figures = (100, 9000) if advice == "--cost" else (9000, 100)
    commands = ["-o", "out", "--max-runs", "1", "--fail-above", "1000",
                *(replay(line.format(figure)) for figure in figures)]
    gate = schema.parse(perfq.run("compare", "--json", *commands, status=3).stdout)["gate"]
    option = shlex.split(gate["reason"][gate["reason"].index(advice):])
    assert "+8900%" in perfq.run("compare", *option, *commands, status=1).stdout


@pytest.mark.parametrize("options, message", [
    (["--cost", "("], "missing closing parenthesis"),
    (["--cost", "a", "--rate", "b"], "only one of"),
    (["--benchmark", "BM_x"], "printed no benchmark called `BM_x`"),
    (["--ready", "true"], "--ready needs"),
    (["--cost", "took ([0-9]+)"], "no line that the command printed matches")])
def test_options_that_cannot_work(perfq, workshop, options, message):
    workshop.need_recording()
    assert message in perfq.fails("compare", "-o", "out", *options, "echo took 0", "true")
