"""What holds for any two recordings, under every match mode and key."""
import random

import pytest
from support import exact, paths
from support.workshop import run

SHAPES = [
    ["--match", mode, "-s", keys, *more]
    for mode in ("auto", "name")
    for keys, more in (("dso,symbol", []), ("symbol", ["--inline"]), ("srcline", []),
                       ("comm,srcfile", []), ("symbol,srcline", []))]


@pytest.fixture(scope="module", params=range(3))
def recordings(request, workshop):
    """A seeded program, and a build of it with functions renamed, inlined, moved and dropped."""
    def source(draw, edited):
        shape, functions = random.Random(request.param), []
        for number in range(12):
            name = f"{'g' if edited and draw.random() < 0.3 else 'f'}{number}"
            keep = "__attribute__((noinline))" if draw.random() < 0.6 else "inline"
            text = (f"static {keep} long {name}(long x)\n{{\n"
                    f"    for (int i = 0; i < {shape.randrange(500, 5000)}; i++)\n"
                    f"        x = x * {shape.getrandbits(60)} + (x >> {number + 1});\n"
                    "    return x;\n}\n" + "\n" * draw.randrange(3))
            if not edited or draw.random() < 0.9:
                functions.append((name, text))
        if edited:
            functions.insert(0, functions.pop())
        calls = "".join(f"    x += {name}(x);\n" for name, _ in functions)
        return "".join(text for _, text in functions) + (
            f"int main(int argc, char **argv)\n{{\n    long x = argc;\n{calls}"
            "    return x == (long)argv;\n}\n")

    def make(folder):
        draw = random.Random(request.param)
        for side in ("old", "new"):
            (folder / side).mkdir()
            (folder / side / "app.c").write_text(source(draw, side == "new"))
            run("gcc", "-O2", "-g", "app.c", "-o", "app", cwd=folder / side)
        exact.write_pair(folder, folder / "old/app", folder / "new/app")

    folder = workshop.once((paths.PROGRAMS, "edited program", request.param), make)
    return folder / "old.data", folder / "new.data"


def test_a_file_against_itself_is_all_zeros(perfq, recordings):
    for shape in SHAPES:
        rows = perfq.json("diff", recordings[1], recordings[1], *shape)["rows"]
        assert rows and all(row["match"] for row in rows)
        assert {(cell["change"], cell["delta"], cell["ratio"], cell["significant"])
                for _, cell in (row["sides"] for row in rows)} == {(0, 0, 1, False)}


def test_swapping_the_sides_negates_the_result(perfq, recordings):
    def summary(result, sign):
        def identity(cell):
            return cell["present"] and list(map(cell.get, ("symbol", "file", "line", "period")))

        return sorted(repr((list(map(identity, row["sides"][::sign])), row["match"],
                            sign * row["sides"][1]["change"], row["sides"][1]["significant"]))
                      for row in result["rows"])

    for shape in SHAPES:
        assert summary(perfq.json("diff", *recordings, *shape), 1) == summary(
            perfq.json("diff", *recordings[::-1], *shape), -1), shape


def test_each_side_adds_up_to_its_total(perfq, recordings):
    totals = [perfq.json("info", path)["events"][0] for path in recordings]
    for shape in SHAPES:
        result = perfq.json("diff", *recordings, *shape)
        for side, total in enumerate(totals):
            for figure in ("samples", "period"):
                assert sum(row["sides"][side][figure] for row in result["rows"]) == (
                    result["sides"][side][figure]) == total[figure]


def test_rows_hold_still_under_a_filter(perfq, recordings):
    def pairs(*options):
        return {tuple(cell.get("symbol") for cell in row["sides"])
                for row in perfq.json("diff", *recordings, *options)["rows"]}

    assert set() < pairs("--time", "10%/1") < pairs()
