"""Later queries reuse the parts of earlier ones, but only while all that those were made from is
as it was."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import need, specimens, wait_until
from support.client import Perfq
from support.edited_project import HEADER, MAIN, Project, shifted
from support.workshop import run
from support.writer import Recording

SLOWER = shifted(3).replace("* 3", "* 3 / 7")
QUESTIONS = [("diff", {}), ("diff", {"sort": ["srcline"], "with_text": True}), ("explain", {}),
             ("diff", {"symbols": ["work"]}), ("annotate", {"symbol": "work"}),
             ("lines", {"source": "app.c", "with_text": True})]


class Scene:
    """Two builds of a project, whose `params` each case sets before it yields to be asked."""

    def __init__(self, folder, store):
        self.folder, self.store, self.questions = folder, store, QUESTIONS
        self.project = Project(folder / "tree")
        self.old_commit = self.project.commit()
        self.old = self.project.build("old", samples=1000)
        self.project.commit(SLOWER)
        self.new = self.project.build("new", samples=5000)
        self.params = {"sides": [{"files": [self.old]}, {"files": [self.new]}],
                       "cwd": str(self.project.root)}

    def old_sources(self, text=MAIN, below="src"):
        self.params["before"] = str(self.folder / "before")
        (self.folder / "before" / below).mkdir(parents=True, exist_ok=True)
        if text:
            (self.folder / "before" / below / "app.c").write_text(text)
        return self.folder / "before" / below / "app.c"

    def answers(self, perfq):
        with perfq.connect() as connection:
            replies = [connection.reply(connection.send(method, self.params, **more))
                       for method, more in self.questions]
        return [reply.get("result") or reply["error"] for reply in replies]

    def answers_of_a_new_daemon(self):
        with Perfq() as other:
            other.start("--store", self.store)
            return self.answers(other)


def a_source_is_rewritten_with_its_size_and_time(scene):
    source = scene.old_sources()
    yield
    was = source.stat()
    source.write_text(MAIN.replace("* 3", "* 5"))
    os.utime(source, ns=(was.st_atime_ns, was.st_mtime_ns))


def a_source_appears_deep_in_a_folder(scene):
    source = scene.old_sources(None, "deep/down/src")
    yield
    source.write_text(MAIN)


def a_source_goes(scene):
    source = scene.old_sources()
    yield
    source.unlink()


def a_link_leads_to_other_sources(scene):
    scene.old_sources(MAIN, "first/src"), scene.old_sources(shifted(1), "second/src")
    link = scene.folder / "link"
    link.symlink_to("before/first")
    scene.params["before"] = str(link)
    yield
    link.unlink()
    link.symlink_to("before/second")


def a_source_that_postdates_its_build_is_edited(scene):
    shutil.rmtree(scene.project.root / ".git")
    scene.project.edit(SLOWER)
    yield
    scene.project.edit(shifted(20, SLOWER))


def a_file_without_code_is_edited_in_the_work_tree(scene):
    scene.project.edit("CFLAGS = -O1\n", "src/Makefile")
    scene.project.commit(MAIN)
    scene.old = scene.project.build("old", samples=1000)
    scene.new = scene.project.build("new", samples=5000, flags=["-O2"])
    scene.params["before"] = "HEAD"
    yield
    scene.project.edit("CFLAGS = -O2\n", "src/Makefile")


def a_named_branch_moves(scene):
    scene.project.git("update-ref", "refs/heads/topic/base", scene.old_commit)
    scene.params["before"] = "topic/base"
    yield
    scene.project.git("update-ref", "refs/heads/topic/base", "HEAD")


def head_moves(scene):
    scene.params["before"] = "HEAD~1"
    yield
    scene.project.commit()


def a_new_reference_leads_to_the_revision_that_was_built(scene):
    project = scene.project
    project.git("checkout", "--orphan", "topic/only")
    project.commit()
    project.git("branch", "-D", "main")
    project.git("reflog", "expire", "--expire=all", "--all")
    yield
    project.git("update-ref", "refs/heads/topic/found", scene.old_commit)


def a_repository_appears(scene):
    aside = (scene.project.root / ".git").rename(scene.folder / "aside")
    yield
    aside.rename(scene.project.root / ".git")


def a_binary_appears(scene):
    aside = (scene.folder / "old/app").rename(scene.folder / "aside")
    yield
    aside.rename(scene.folder / "old/app")


def a_debug_file_appears(scene):
    binary, debug = scene.folder / "old/app", scene.folder / "old/app.debug"
    run(need("objcopy"), "--only-keep-debug", binary, debug)
    run("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}", binary)
    os.utime(binary, (scene.project.clock - 200,) * 2)
    aside = debug.rename(scene.folder / "aside")
    yield
    aside.rename(debug)


def a_recording_is_replaced(scene):
    yield
    scene.project.edit(HEADER.replace("5", "6"), "src/limit.h")
    scene.project.build("new", samples=7000)


def filled_store(scene):
    """The store of a daemon that saw the old build while its sources were in the work tree."""
    scene.project.edit(MAIN)
    scene.project.build("old", samples=1000)
    shutil.rmtree(scene.project.root / ".git")
    with Perfq() as other:
        other.start("--store", scene.folder / "filled")
        other.call("load", files=[scene.old], wait=True)
    scene.project.edit(SLOWER)
    scene.project.build("new", samples=5000)
    return scene.folder / "filled"


def a_binary_appears_in_the_store(scene):
    store = filled_store(scene)
    (scene.folder / "old/app").unlink()
    yield
    shutil.copytree(store, scene.store, dirs_exist_ok=True)


def a_source_appears_in_the_store(scene):
    store = filled_store(scene)
    yield
    shutil.copytree(store, scene.store, dirs_exist_ok=True)


def a_jit_map_grows(scene):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        names, code = Path(f"/tmp/perf-{process.pid}.map"), 0x7f00_0000_1000
        recording = Recording(hostname=os.uname().nodename)
        recording.time = 1 << 62
        task = recording.process(process.pid, "runtime")
        task.map_range("//anon", code)
        task.sample(code + 1).sample(code + 0x101)
        scene.params = {"sides": [{"files": [recording.write(scene.folder / "jit.data")]}]}
        scene.questions = [("report", {})]
        try:
            names.write_text(f"{code:x} 10 first\n")
            yield
            with names.open("a") as more:
                more.write(f"{code + 0x100:x} 10 second\n")
            yield
        finally:
            names.unlink()


def counts(perfq):
    status = perfq.call("status")
    return status["pairings"], status["query_parts"]


def once_reused(perfq, ask):
    """What `ask` returns when it makes nothing anew. Files that are very new prevent that."""
    def attempt():
        before, answer = counts(perfq), ask()
        return counts(perfq) == before and [answer]

    wait_until(lambda: not perfq.call("status")["background"])
    return wait_until(attempt, "a query that reuses all its parts")[0]


def without_snapshots(answers):
    return [{**answer, "snapshot": None} for answer in answers]


@pytest.mark.parametrize("case", [
    a_source_is_rewritten_with_its_size_and_time, a_source_appears_deep_in_a_folder, a_source_goes,
    a_link_leads_to_other_sources, a_source_that_postdates_its_build_is_edited,
    a_file_without_code_is_edited_in_the_work_tree, a_named_branch_moves, head_moves,
    a_new_reference_leads_to_the_revision_that_was_built, a_repository_appears, a_binary_appears,
    a_debug_file_appears, a_recording_is_replaced, a_binary_appears_in_the_store,
    a_source_appears_in_the_store, a_jit_map_grows])
def test_a_changed_input_gives_the_answer_of_a_new_daemon(cold_perfq, tmp_path, case):
    scene = Scene(tmp_path, tmp_path / "store")
    steps = case(scene)
    next(steps)
    cold_perfq.start("--store", scene.store)
    first = scene.answers(cold_perfq)
    failing = [question for question, answer in zip(scene.questions, first) if "code" in answer]
    all_questions = scene.questions
    scene.questions = [question for question in all_questions if question not in failing]
    once_reused(cold_perfq, lambda: scene.answers(cold_perfq))
    scene.questions = all_questions
    assert scene.answers(cold_perfq) == first

    next(steps, None)
    changed = without_snapshots(scene.answers(cold_perfq))
    assert changed != without_snapshots(first)
    assert changed == without_snapshots(scene.answers_of_a_new_daemon())
    steps.close()


@pytest.fixture
def queries(tmp_path):
    return [(method, params) for method, params in specimens.queries(specimens.lay_out(tmp_path))
            if method != "info"]


def test_every_method_answers_alike_from_kept_parts_in_any_order(perfq, queries):
    pair = queries[2][1]
    queries += [("explain", pair), ("diff", {**pair, "own_code": True}),
                ("diff", {**pair, "ignore": "find_entry"}), ("diff", {**pair, "time": "0%-50%"}),
                ("diff", {**pair, "symbols": ["find_entry"]}), ("diff", {**pair, "limit": 1}),
                ("lines", {**pair, "source": "wordcount.c", "percent_limit": 5}),
                ("lines", {**pair, "source": "wordcount.c", "offset": 3}),
                ("lines", {**pair, "source": "wordcount.c", "text": "\n" * 300}),
                ("annotate", {**pair, "symbol": "main"})]
    alone = []
    for method, params in queries:
        perfq.call("unload")
        alone.append(perfq.call(method, params))
    assert once_reused(perfq, lambda: [perfq.call(*query) for query in queries]) == alone
    perfq.call("unload")
    assert [perfq.call(*query) for query in reversed(queries)] == alone[::-1]


@pytest.mark.parametrize("name, values", [
    ("time", ["0%-50%", "10%-90%"]), ("focus", ["main", "find_entry"]),
    ("ignore", ["main", "find_entry"]), ("context", ["main", "count_words"]),
    ("symbols", [["main"], ["find_entry"]]), ("comms", [["wordcount"], ["other"]]),
    ("dsos", [["wordcount"], ["other"]])])
def test_a_new_filter_reuses_the_pairing(perfq, queries, name, values):
    pair = queries[2][1]
    once_reused(perfq, lambda: perfq.call("diff", pair, **{name: values[0]}))
    pairings, parts = counts(perfq)
    perfq.call("diff", pair, **{name: values[1]})
    assert counts(perfq)[0] == pairings and counts(perfq)[1] > parts


def test_kept_parts_go_with_any_of_their_profiles(perfq, queries):
    pair = queries[2][1]
    once_reused(perfq, lambda: perfq.call("explain", pair))
    sizes = [perfq.call("status")["memory"]["queries"]]
    for side in pair["sides"]:
        perfq.call("unload", files=side["files"])
        sizes.append(perfq.call("status")["memory"]["queries"])
    assert sizes[0] / 10 > sizes[1] >= sizes[2] == 0


def test_filters_that_are_asked_for_once_do_not_push_out_the_others(cold_perfq, queries):
    cold_perfq.start("--max-memory", "64M", "--threads", "1")
    pair = queries[2][1]
    once_reused(cold_perfq, lambda: cold_perfq.call("diff", pair))
    with cold_perfq.connect() as connection:
        for number in range(600):
            connection.call("diff", pair, time=f"0%-{100 - number / 1000}%")
    assert cold_perfq.call("status")["memory"]["queries"] < 4 << 20
    made = counts(cold_perfq)
    cold_perfq.call("diff", pair)
    assert counts(cold_perfq) == made


def test_time_filters_that_share_sums_count_each_sample_once(perfq, tmp_path):
    """There are samples for several stretches, and a few are far out of the order of time."""
    recording, samples = Recording(), []
    task = recording.process(100, "app", time=1)
    code = [task.map_range(f"/absent/{n}", 0x40_0000 * (n + 1), time=1).start for n in range(3)]
    for number in range(30_000):
        late = 9000 if number in (5000, 13_000) else 0
        samples.append((10**9 + 1000 * (number + late), number % 3, 1 + number % 7))
        task.sample(code[number % 3], period=samples[-1][2], time=samples[-1][0])
    sides = [{"files": [recording.write(tmp_path / "perf.data")]}]
    for first, last in (0, 29_999), (4000, 13_000), (4096, 8191), (100, 25_000), (0, 29_999):
        start, end = 10**9 + 1000 * first, 10**9 + 1000 * last
        rows = perfq.call("report", sides=sides, sort=["dso"],
                          time=f"{start / 1e9:.9f},{end / 1e9:.9f}")["rows"]
        assert {row["dso"]: row["sides"][0]["period"] for row in rows} == {
            str(dso): sum(period for time, own, period in samples
                          if own == dso and start <= time <= end) for dso in range(3)}
