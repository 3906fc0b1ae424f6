"""How the result of experiments, which is kept in the recordings, joins what the samples say."""
import json

import pytest
from support.writer import add_note

APP = {"app.c": """static int sink;

static void parse(void)
{
    sink++; /*@parse*/
}

static void print(void)
{
    sink--; /*@print*/
}

int main(void)
{
    parse(); /*@parses*/
    print(); /*@prints*/
    return 0;
}
"""}
EDITS = {"static int sink;\n": "static int sink;\n\nstatic void digest(void)\n{\n"
                               "    sink *= 31; /*@digest*/\n}\n",
         "    parse(); /*@parses*/": "    digest(); /*@digests*/\n    parse(); /*@parses*/",
         "sink--;": "sink -= 2;"}
OLD = {"parses;parse": 3000, "prints;print": 1000}
NEW = {**OLD, "digests;digest": 800, "prints;print": 1600}


@pytest.mark.parametrize("recovered, untested", [(0.3, ["digest", "print"]), (0.8, ["print"])])
def test_an_edit_on_the_stacks_of_the_main_proven_one_is_no_second_cause(perfq, pair, recovered,
                                                                         untested):
    builds = pair(APP, EDITS)
    arguments = builds.arguments(OLD, NEW)
    guesses = perfq.json(*arguments)["causes"]
    assert builds.is_at(guesses[0], "digest") and builds.is_at(guesses[1], "print")

    _, line = builds.new.place("digests")
    proven = {"status": "proven", "scope": "hunk", "recovered": recovered,
              "places": [{"file": "app.c", "line": line, "end_line": line}]}
    for path in arguments[arguments.index("--vs") + 1:]:
        add_note(path, "repository", str(builds.new.folder))
        add_note(path, "proof", json.dumps({"slowdowns": [{"measure": "cpu", "causes": [proven]}]}))
    call, *others = perfq.json(*arguments)["causes"]
    assert builds.is_at(call, "digests") and call["proof"]["status"] == "proven"
    assert [(cause["symbol"], cause["proof"]["status"]) for cause in others] == [
        (name, "untested") for name in untested]
