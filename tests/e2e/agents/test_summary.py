"""--summary is JSON that stays small."""
import json

from support.foreign import Pprof


def test_a_summary_has_the_verdict_the_first_rows_and_their_units(perfq, tmp_path):
    for side, slow in ("old", 1), ("new", 9):
        profile = Pprof()
        for number in range(500):
            profile.sample([f"step{number}"], 100 * (slow if number == 77 else 1))
        profile.write(tmp_path / side)
    whole = perfq.json("diff", "old", "new")
    text = perfq.run("diff", "old", "new", "--summary").stdout
    short = json.loads(text)
    assert len(text) < 4000 and (len(short["rows"]), short["count"]) == (10, 500)
    assert short["verdict"]["summary"] == whole["verdict"]["summary"]
    assert short["rows"][0]["symbol"] == "step77"
    assert short["rows"][0]["sides"][1]["change"] == 8e9
    assert short["units"]["change"] == short["verdict"]["unit"] == "ns"
    longer = json.loads(perfq.run("diff", "old", "new", "--summary", "--limit=12").stdout)
    assert len(longer["rows"]) == 12
    assert len(perfq.json("diff", "old", "new", "--limit=10")["rows"]) == 10
    assert "error" in json.loads(perfq.run("diff", "old", "absent", "--summary", status=2).stdout)
