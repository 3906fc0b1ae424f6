"""pprof files are recordings."""
import gzip

import pytest

from support import paths
from support.elf import Elf
from support.foreign import CPU, PERIOD, Pprof, go, gperftools, message, pprof_top
from support.rows import codes, row_of

HEAP = [("alloc_objects", "count"), ("alloc_space", "bytes"), ("inuse_objects", "count"),
        ("inuse_space", "bytes")]
HEAP_PERIOD = (("space", "bytes"), 524288)


def costs(result, key="period"):
    return {row["symbol"]: row["sides"][0][key] for row in result["rows"]}


@pytest.fixture(scope="module")
def written_by_go(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    go("run", paths.SOURCE / "tests/programs/profiled.go", folder / "cpu", folder / "heap")
    return folder


@pytest.mark.parametrize("file, event, unit", [
    ("cpu", "cpu", "ns"), ("heap", "inuse_space", "B"), ("heap", "alloc_objects", "")])
def test_sums_equal_those_of_pprof(perfq, written_by_go, file, event, unit):
    path = written_by_go / file
    rows = perfq.json("report", path, "--event", event, "--children", "--inline",
                      "-s", "symbol")["rows"]
    ours = {row["symbol"]: (row["sides"][0]["period"], row["sides"][0]["children_period"])
            for row in rows}
    assert "main.serve" in ours and ours == pprof_top(path, event, unit)


@pytest.mark.parametrize("source", ["cpu", "heap", "perf"])
def test_exporting_and_importing_changes_no_row(perfq, written_by_go, tmp_path, source):
    examples = paths.SOURCE / "examples"
    places = ["--symfs", examples, "--after", examples if source == "perf" else paths.PROGRAMS]
    path = examples / "new.data" if source == "perf" else written_by_go / source
    perfq.run("export", path, "--symfs", examples, "-o", tmp_path / "again.pprof")
    for options in ["--children"], ["-s", "srcline"]:
        before, after = (perfq.json("report", file, *places, *options)
                         for file in (path, tmp_path / "again.pprof"))
        assert before["rows"][0]["file"] and before["rows"] == after["rows"]
        assert before["sides"][0]["unit"] == after["sides"][0]["unit"]


def shop(**options):
    return (Pprof(**options)
            .sample(["main main.go 3", "parse parse.go 10"], 30, route="/a", tid=7)
            .sample(["main main.go 4", ["hash hash.go 5", "store store.go 20"]], 20, route="/b")
            .sample([], 1))


@pytest.mark.parametrize("contents", [
    shop().bytes(), shop(packed=False).bytes(), shop(id_step=1000).bytes(),
    gzip.compress(shop().bytes()),
    gzip.compress(shop().bytes()[:50]) + gzip.compress(shop().bytes()[50:]),
    shop().bytes() + message((99, b"a field of a later version"))],
    ids=["plain", "unpacked", "sparse ids", "gzip", "two members", "unknown field"])
def test_all_encodings_read_alike(perfq, tmp_path, contents):
    (tmp_path / "perf.data").write_bytes(contents)
    assert costs(perfq.json("report"), "samples") == {"parse": 30, "store": 20, None: 1}
    assert costs(perfq.json("report", "--inline"))["hash"] == 20 * PERIOD


def test_labels_filter_and_define_sides(perfq, tmp_path):
    path = shop().write(tmp_path / "shop")
    assert perfq.json("info", path)["labels"] == ["route=/a", "tid=7", "route=/b"]
    assert set(costs(perfq.json("report", path, "--label", "route=/b"))) == {"store"}
    assert set(costs(perfq.json("report", path, "--tid", "7"))) == {"parse"}
    both = ["--label", "route=/a", "--label", "route=/b"]
    assert set(costs(perfq.json("report", path, *both))) == {"parse", "store"}
    assert set(costs(perfq.json("report", path, *both, "--label", "tid=7"))) == {"parse"}
    sides = perfq.json("diff", path, "--old-label", "route=/a", "--new-label", "route=/b")["sides"]
    assert [side["samples"] for side in sides] == [30, 20]
    assert "KEY=VALUE" in perfq.fails("report", path, "--label", "route")
    assert "no times" in perfq.fails("report", path, "--time", "10%/1")


def heap(path, *objects):
    profile = Pprof(HEAP, period=HEAP_PERIOD)
    for name, count in zip(("cache", "parse", "log"), objects):
        profile.add(["main", name], count * 2, count * 128, count, count * 64)
    return profile.write(path)


def test_a_heap_profile_has_the_sampling_error_of_its_interval(perfq, tmp_path):
    per_sample = 524288 // 64
    old = heap(tmp_path / "old", 200 * per_sample, 300 * per_sample, per_sample)
    new = heap(tmp_path / "new", 900 * per_sample, 300 * per_sample, 5 * per_sample)
    result = perfq.json("diff", old, new)
    assert result["sides"][0]["unit"] == "bytes" and result["other_events"] == ["alloc_space"]
    assert result["sides"][0]["samples"] == 501
    assert row_of(result, "cache", "cache")["sides"][1]["significant"]
    assert not row_of(result, "log", "log")["sides"][1]["significant"]
    assert "MiB inuse_space" in result["verdict"]["summary"]


def test_an_event_with_negative_values_is_left_out(perfq, tmp_path):
    path = Pprof(HEAP, period=HEAP_PERIOD).add(["main"], 1, 64, -1, -64).write(tmp_path / "delta")
    result = perfq.json("report", path)
    assert result["sides"][0]["event"] == "alloc_space" and "left-out" in codes(result)


def test_addresses_without_names_are_looked_up_in_the_binary(perfq, tmp_path):
    program = paths.SOURCE / "examples/new/wordcount"
    profile = Pprof()
    elf, start = Elf(program), 0x7000_0000
    offset = elf.symbols["find_entry"][0] - elf.code.address + elf.code.offset
    profile.fields += [
        (3, message((1, 2), (2, start), (3, start + (1 << 20)), (5, profile.string(str(program))))),
        (4, message((1, 9), (2, 2), (3, start + offset))),
        (2, message((1, 9), (2, 1), (2, PERIOD)))]
    assert costs(perfq.json("report", profile.write(tmp_path / "bare"))) == {"find_entry": PERIOD}


@pytest.mark.parametrize("layout", ["<Q", ">Q", "<I", ">I"])
def test_a_profile_of_gperftools_is_named_by_its_maps(perfq, tmp_path, layout):
    program = paths.SOURCE / "examples/new/wordcount"
    elf, start = Elf(program), 0x7000_0000
    find, count = (start + elf.symbols[name][0] - elf.code.address
                   for name in ("find_entry", "count_words"))
    maps = f"{start:x}-{start + elf.code.size:x} r-xp {elf.code.offset:08x} 00:00 0    {program}\n"
    stacks = {(find, count + 9): 5, (find, find, count + 9): 2, (count,): 3, (16,): 1}
    (tmp_path / "profile").write_bytes(gperftools(layout, stacks, maps))
    assert costs(perfq.json("report", "profile")) == {
        "find_entry": 7 * PERIOD, "count_words": 3 * PERIOD, None: PERIOD}
    assert "count_words;find_entry 7\n" in perfq.run("export", "profile").stdout


def test_trimmed_paths_of_go_tell_the_project_from_its_libraries(perfq, tmp_path):
    path = Pprof().sample(["runtime.main runtime/proc.go 250", "main.main shop/main.go 7",
                           "yaml.Load gopkg.in/yaml@v3.0.1/yaml.go 9", "sort.Ints sort/sort.go 4"],
                          5).write(tmp_path / "trimmed")
    row, = perfq.json("report", path, "--own-code", "-s", "srcline")["rows"]
    assert (row["file"], row["line"]) == ("shop/main.go", 7)
    result = perfq.json("annotate", path, "--symbol", "main.main")
    assert [line["line"] for line in result["lines"]] == [7] and not result["instructions"]


def service(path, seconds, scale, slow=1.0, **options):
    profile = Pprof(seconds=seconds, **options)
    for number, count in enumerate([900, 700, 600, 500, 400, 300]):
        count = round(count * scale * (slow if number == 2 else 1))
        values = [count, count * PERIOD] if options.get("types", CPU) == CPU else [count * PERIOD]
        profile.add(["main", f"step{number}"], *values)
    return profile.write(path)


def grown(result):
    return [row["symbol"] for row in result["rows"] if row["sides"][1]["significant"]]


def test_profiles_of_unlike_set_times_compare_by_the_second(perfq, tmp_path):
    old = service(tmp_path / "old", 30.1, 1)
    result = perfq.json("diff", old, service(tmp_path / "same", 90.3, 3))
    assert result["sides"][1]["per"] == "second" and "unlike-length" in codes(result)
    assert not grown(result) and "a second" in result["verdict"]["summary"]
    result = perfq.json("diff", old, service(tmp_path / "slower", 90.3, 3, slow=2.5))
    assert grown(result) == ["step2"] and result["verdict"]["outcome"] == "slower"


def test_a_whole_run_that_got_longer_by_one_function_is_slower(perfq, tmp_path):
    result = perfq.json("diff", service(tmp_path / "old", 34, 1),
                        service(tmp_path / "new", 58, 1, slow=5))
    assert "per" not in result["sides"][1] and grown(result) == ["step2"]
    assert result["verdict"]["percent"] == pytest.approx(70.6, abs=0.1)


@pytest.mark.parametrize("seconds, per", [(34, "second"), (0, "share")])
def test_a_longer_profile_cannot_be_told_from_a_slower_program(perfq, tmp_path, seconds, per):
    files = service(tmp_path / "old", seconds, 1), service(tmp_path / "new", seconds * 2, 2)
    result = perfq.json("diff", *files, "--fail-above", "5", status=3)
    assert result["sides"][1]["per"] == per and result["verdict"]["outcome"] == "inconclusive"
    assert not grown(result)
    assert perfq.json("diff", *files, "--work", "1")["verdict"]["outcome"] == "slower"


def test_the_period_gives_the_samples_of_a_profile_with_only_times(perfq, tmp_path):
    side, = perfq.json("report", service(tmp_path / "merged", 0, 1, types=CPU[1:]))["sides"]
    assert side["samples"] == 3400 and "samples_unknown" not in side


def test_a_period_that_does_not_divide_the_times_is_not_believed(perfq, tmp_path):
    profile = Pprof(CPU[1:], period=(CPU[1], 1_000_000_000))
    for count in range(1, 21):
        profile.add([f"step{count}"], count * PERIOD)
    assert perfq.json("report", profile.write(tmp_path / "merged"))["sides"][0]["samples"] == 210


def test_without_counts_of_samples_only_runs_show_a_small_change(perfq, tmp_path):
    def runs(side, slow):
        return [service(tmp_path / f"{side}{run}", 0, 1 + run / 200, slow, types=CPU[1:],
                        period=(CPU[1], 0)) for run in range(6)]
    old, new = runs("old", 1), runs("new", 1.3)
    lone = perfq.json("diff", old[0], new[0])
    assert lone["sides"][0]["samples_unknown"] and not grown(lone)
    assert "no sampling error" in " ".join(lone["verdict"]["details"])
    assert grown(perfq.json("diff", *old, "--vs", *new)) == ["step2"]


SOURCE = """package main

func parse() {
\twork(10)
}

func store() {
\twork(%d)
}
"""


def test_two_profiles_and_their_sources_give_the_edit(perfq, tmp_path):
    for side, shift, amount in ("old", 0, 10), ("new", 2, 40):
        (tmp_path / side).mkdir()
        (tmp_path / side / "main.go").write_text("// A shop.\n" * shift + SOURCE % amount)
        profile = Pprof()
        for name, line, count in ("parse", 4, 1000), ("store", 8, amount * 100):
            profile.sample([f"main.{name} /build/main.go {line + shift}",
                            "lib.work /usr/lib/go/lib.go 7"], count)
        profile.write(tmp_path / f"{side}.pprof")
    files = ["old.pprof", "new.pprof", "--after", "new"]
    cause = perfq.json("explain", *files, "--before", "old")["causes"][0]
    assert (cause["line"], cause["added"]) == (10, ["\twork(40)"])
    (tmp_path / "old/main.go").write_text("\n\n" + SOURCE % 10)
    assert "stale-source" in codes(perfq.json("explain", *files, "--before", "old"))
