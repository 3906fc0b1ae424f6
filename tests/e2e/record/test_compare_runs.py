"""The runs that `perfq compare` adds: in place of an odd one, and for a change of memory."""
from support import schema
from support.project import BUILD, EDITED_LINE

KEEP_MEMORY = ("{ static char *volatile kept; kept = __builtin_malloc(4000000); "
               "__builtin_memset(kept, 1, 4000000); }")


def test_memory_that_grew_trips_its_gate_and_names_its_edit(perfq, project):
    project.edit(KEEP_MEMORY)
    done = perfq.run("compare", "--json", "--max-runs", "1", "--before", "HEAD", "--build", BUILD,
                     "--no-prove", "--fail-memory-above", "50", "--", "./app", status=1)
    memory = schema.validate("explain", schema.parse(done.stdout))["memory"]
    assert memory["causes"][0]["line"] == EDITED_LINE
    assert memory["causes"][0]["change"] > memory["change"] / 2 > 15e6


def test_an_odd_run_is_recorded_again(perfq, project):
    """The third start of the new side, which is its second run, takes two seconds more."""
    loop = "i=0; while [ $i -lt 4000 ]; do i=$((i+1)); done"
    odd = "echo >>starts; [ $(wc -l <starts) != 3 ] || sleep 2"
    done = perfq.run("compare", "--max-runs", "4", "-o", project.temp, loop, f"{odd}; {loop}")
    assert "of the new side was an outlier" in done.stderr
    assert (project.temp / "odd-new.data").exists() and len(list(project.temp.glob("new-*"))) == 4
