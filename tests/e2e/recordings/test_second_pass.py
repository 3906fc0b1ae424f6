"""A large recording that a flat query loads gets its stacks later, and the same ones."""
import random

import pytest

from support.writer import Event, Field, Recording


def test_stacks_that_were_put_off_give_the_same_answers(perfq, workshop, tmp_path):
    recording, draw = Recording(), random.Random(1)
    app = recording.process(100, "app")
    code = app.map(workshop.compile("workload.c"))
    places = [code[name] + 9 for name in ("heavy", "light", "work", "main")]
    for _ in range(100):
        app.sample(draw.choice(places), callers=draw.choices(places, k=100), count=110)
    path = recording.write(tmp_path / "perf.data")
    assert path.stat().st_size > 8 << 20
    asked = [["report"], ["report", "--children"], ["report", "--context", "work"],
             ["callchains", "--max-stack", "3"], ["export", "--format", "folded"]]

    def answers(queries):
        perfq.run("unload")
        return [(perfq.json(*query), perfq.json("status")["profiles"][0]["bytes"])
                for query in queries]

    flat_first, flat_last = answers(asked), answers(asked[::-1])[::-1]
    assert [answer for answer, _ in flat_first] == [answer for answer, _ in flat_last]
    assert flat_first[0][1] < flat_last[-1][1]
    assert perfq.json("status")["loads"] == 2


@pytest.mark.parametrize("optional", [0, Field.IDENTIFIER | Field.CPU | Field.PERIOD])
def test_the_short_way_through_known_samples_gives_the_same_answers(perfq, workshop, tmp_path,
                                                                    optional):
    """From its second batch on, the scan takes that way, but never in the other byte order."""
    recording = Recording(Event(fields=Field.IP | Field.TID | Field.TIME | optional))
    app, draw = recording.process(100, "app"), random.Random(2)
    code = app.map(workshop.compile("workload.c"))
    places = [code[name] + 9 for name in ("heavy", "light", "work", "main")]
    tasks = [app, app.thread(101, "worker")]
    for number in range(400):
        more = {"cpu": number % 3, "period": draw.choice([7, 1000, 1 << 33])} if optional else {}
        draw.choice(tasks).sample(draw.choice(places), callers=draw.choices(places, k=100),
                                  count=30, kernel=number % 50 == 0, **more)
        if number % 100 == 99:
            app.rename(f"app{number}")
            recording.add_record(9, bytes(16))  # a sample that is cut short
    asked = [["report", "-s", "comm,symbol", "--all"], ["report", "--time", "60%-80%"],
             ["report", "--children"], ["callchains", "--max-stack", "3"]]

    def answers(big_endian):
        path = recording.write(tmp_path / "perf.data", big_endian=big_endian)
        assert path.stat().st_size > 8 << 20
        perfq.run("unload")
        return [{**perfq.json(*query), "snapshot": None} for query in asked]

    assert answers(big_endian=False) == answers(big_endian=True)
