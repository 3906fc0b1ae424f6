"""A large recording that a flat query loads gets its stacks later, and the same ones."""
import random

from support.writer import Recording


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
