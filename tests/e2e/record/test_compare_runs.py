"""The runs that `perfq compare` adds: in place of an odd one, and for a change of memory."""
import re
import sys

from support import schema
from support.project import BUILD, EDITED_LINE

KEEP_MEMORY = ("{ static char *volatile kept; kept = __builtin_malloc(4000000); "
               "__builtin_memset(kept, 1, 4000000); }")
# The child holds its memory until the keeper, which sleeps between looks, has slept often enough.
LAUNCHER = """\
import os, subprocess, sys, time

def sleeps():
    status = open(f"/proc/{sys.argv[1]}/status").read().split()
    return int(status[status.index("voluntary_ctxt_switches:") + 1])

held = b"x" * ((30 if sys.argv[1:] else 60) << 20)
if sys.argv[1:]:
    enough = sleeps() + 12
    while sleeps() < enough:
        time.sleep(0.01)
else:
    subprocess.run([sys.executable, __file__, str(os.getppid())])
"""


def test_memory_that_grew_trips_its_gate_and_names_its_edit(perfq, project, tmp_path):
    project.edit(KEEP_MEMORY)
    done = perfq.run("compare", "--json", "--max-runs", "1", "--before", "HEAD", "--build", BUILD,
                     "--no-prove", "--fail-memory-above", "50", "-o", tmp_path / "out", "--",
                     "./app", status=1)
    # The old side has few faults. Unless all are sampled, none may be in the program.
    assert perfq.json("info", tmp_path / "out/faults-old.data")["samples"] > 30
    memory = schema.validate("explain", schema.parse(done.stdout))["memory"]
    assert memory["causes"], done.stderr + done.stdout
    assert memory["causes"][0]["line"] == EDITED_LINE
    assert memory["causes"][0]["change"] > memory["change"] / 2 > 15e6


def test_an_odd_run_is_recorded_again(perfq, project):
    """The third start of the new side, which is its second run, takes two seconds more."""
    loop = "i=0; while [ $i -lt 4000 ]; do i=$((i+1)); done"
    odd = "echo >>starts; [ $(wc -l <starts) != 3 ] || sleep 2"
    done = perfq.run("compare", "--max-runs", "4", "-o", project.temp, loop, f"{odd}; {loop}")
    assert "of the new side was an outlier" in done.stderr
    assert (project.temp / "odd-new.data").exists() and len(list(project.temp.glob("new-*"))) == 4


def test_an_experiment_on_memory_speaks_of_memory(perfq, project):
    project.edit(KEEP_MEMORY)
    done = perfq.run("compare", "--max-runs", "2", "--before", "HEAD", "--build", BUILD,
                     "--", "./app")
    assert "of the added memory goes" in done.stderr


def test_the_peak_of_a_program_below_its_launcher_is_noted(perfq, tmp_path):
    (tmp_path / "launch.py").write_text(LAUNCHER)
    perfq.run("record", "-o", tmp_path / "run.data", "--", sys.executable, tmp_path / "launch.py")
    note = re.search(rb"(\d+) python.*\n(\d+) python.*\nprocess-peaks",
                     (tmp_path / "run.data").read_bytes()[-1000:])
    assert 30 << 20 < int(note[2]) < 60 << 20 < int(note[1])
