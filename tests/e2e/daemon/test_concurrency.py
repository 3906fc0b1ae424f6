"""Many clients at once. Under a sanitizer these are the checks for races and for memory that is
used after it was freed: the fixture fails on a report."""
import os
import runpy
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import paths, specimens, wait_until
from support.edited import LINE_A, EditedProject, losses, stored_paths


def test_a_crowd_gets_the_answers_of_a_single_client(cold_perfq, tmp_path):
    soak = runpy.run_path(str(paths.SOURCE / "tests" / "soak" / "soak.py"))
    cold_perfq.start("--max-memory", "6M", "--threads", "2")
    soak["run"](cold_perfq, tmp_path, clients=8, requests=2000)


@pytest.mark.parametrize("binary_size", [None, 2 << 20], ids=["saved at once", "saved later"])
def test_concurrent_loads_share_one_binary_and_its_sources(cold_perfq, tmp_path, binary_size):
    """Each client loads and unloads a recording of its own, so the binary and its texts keep losing
    their last holder just as another load finds them."""
    project = EditedProject(tmp_path / "app")
    if binary_size:
        os.truncate(project.binary, binary_size)
    first = project.record("0.data")
    recordings = [first, *(shutil.copy(first, tmp_path / f"{n}.data") for n in range(1, 6))]
    cold_perfq.start("--threads", "2")

    def load_and_annotate(data):
        with cold_perfq.connect() as connection:
            for _ in range(25):
                result = connection.call("annotate", sides=[{"files": [data]}], symbol="work")
                hot = [line["text"].strip() for line in result["lines"]
                       if line["sides"][0]["samples"]]
                assert (hot, losses(result)) == ([LINE_A], set())
                connection.call("unload", files=[data])

    with ThreadPoolExecutor(len(recordings)) as threads:
        list(threads.map(load_and_annotate, recordings))
    assert cold_perfq.call("status")["loads"] == 25 * len(recordings)
    wait_until(lambda: not (status := cold_perfq.call("status"))["background"]
               and not status["memory"]["binaries"], "the binary to be freed")
    assert {"app", "app.c"} <= set(stored_paths(cold_perfq))


def test_concurrent_requests_share_the_parts_of_their_queries(perfq, tmp_path):
    """One client keeps making the kept parts out of date, and cancels what it asks."""
    queries = [query for query in specimens.queries(specimens.lay_out(tmp_path))
               if query[0] != "info"]
    pair = queries[2][1]
    queries += [("explain", pair), ("diff", {**pair, "time": "0%-60%"}),
                ("diff", {**pair, "focus": "find_entry"}), ("diff", {**pair, "own_code": True}),
                ("annotate", {**pair, "symbol": "main"})]
    alone = [perfq.call(*query) for query in queries]

    def ask(client):
        with perfq.connect() as connection:
            for turn in range(5 * len(queries)):
                number = (turn + client // 2) % len(queries)
                if client:
                    assert connection.call(*queries[number]) == alone[number]
                    continue
                if turn % len(queries) == 0:
                    (tmp_path / "new/wordcount.c").chmod(0o644)
                sent = connection.send(*queries[number])
                connection.call("cancel", id=sent)
                reply = connection.reply(sent)
                assert (reply.get("result") == alone[number]
                        or reply["error"]["data"]["kind"] == "cancelled")

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(ask, range(6)))
