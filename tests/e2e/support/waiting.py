"""Hand-written recordings with switch records. Times are milliseconds from the program's start.

    run = Run(workshop.compile("workload.c"))
    run.compute(run.main, 0, 100, "heavy")
    run.wait(run.main, 100, 150, "light")
    path = run.write(tmp_path / "perf.data", end=200)
"""
from .writer import KERNEL_CONTEXT, USER_CONTEXT, Event, Field, Recording

MS = 10**6
SCHEDULER = 0xffff_ffff_8100_0000


class Run:
    def __init__(self, binary, start=1000, stacks=True, cpu_wide=False):
        self.start, self.stacks, self.cpu_wide = start, stacks, cpu_wide
        switches = Event("context-switches", Event.fields | Field.CALLCHAIN, period=1)
        self.recording = Recording(Event("cpu-clock", period=MS), *[switches] * stacks)
        self.main = self.recording.process(100, "app", time=self.at(0))
        self.code = self.main.map(binary, time=self.at(0))
        self.main.switch(time=self.at(0), cpu_wide=cpu_wide)

    def at(self, ms):
        return round((self.start + ms) * MS)

    def thread(self, tid, comm, ms=0):
        thread = self.main.thread(tid, comm, time=self.at(ms))
        return thread.switch(time=self.at(ms), cpu_wide=self.cpu_wide)

    def stack(self, functions):
        return [self.code[name] + 1 for name in (*functions, "main")]

    def compute(self, task, start, end, *functions):
        """A sample in each millisecond. `functions` are the stack, innermost first."""
        ip, *callers = self.stack(functions)
        for ms in range(round(end - start)):
            task.sample(ip, callers=callers, time=self.at(start + ms + 0.5))

    def wait(self, task, start, end, *functions, preempted=False):
        """With `end` None, the thread never runs again."""
        if self.stacks:
            task.sample(SCHEDULER, kernel=True, event=1, time=self.at(start) - 1,
                        chain=[KERNEL_CONTEXT, SCHEDULER, USER_CONTEXT, *self.stack(functions)])
        task.switch(True, preempted, self.cpu_wide, time=self.at(start))
        if end is not None:
            task.switch(cpu_wide=self.cpu_wide, time=self.at(end))

    def write(self, path, end, **form):
        self.main.exit(time=self.at(end))
        return self.recording.write(path, **form)
