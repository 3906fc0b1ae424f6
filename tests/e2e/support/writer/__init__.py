"""Writes perf.data files by hand, for what cannot be recorded here or must be exact.

    recording = Recording()                          # one event, cpu-clock
    app = recording.process(100, "app")
    code = app.map(workshop.compile("workload.c"))   # a real binary: code["heavy"] is an address
    app.sample(code["heavy"], period=30, count=5)
    app.sample(code["light"], callers=[code["work"] + 9, code["main"] + 9])
    app.sample(code["light"], branches=[Branch(code["work"] + 4, code["light"], cycles=7)])
    app.thread(101, "worker").sample(code["medium"], cpu=1)
    app.fork(200).sample(app.map_range("/opt/libgone.so", 0x7000_0000).start)
    path = recording.write(tmp_path / "perf.data")

One recording can be written in every form: see `Recording.write`. Records keep the order of the
calls. Each is a microsecond later than the one before, unless it is given a `time` in nanoseconds.
"""
from .events import Event, Field, BranchType, ReadFormat
from .notes import add_note
from .recording import Mapping, Recording, Task
from .samples import DEFERRED_CONTEXT, KERNEL_CONTEXT, USER_CONTEXT, Branch

__all__ = ["Branch", "BranchType", "DEFERRED_CONTEXT", "Event", "Field", "KERNEL_CONTEXT",
           "Mapping", "ReadFormat", "Recording", "Task", "USER_CONTEXT", "add_note"]
