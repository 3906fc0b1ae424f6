"""A small project that is edited, committed and built in place, at times that the test sets."""
import os

from . import need
from .workshop import run
from .writer import Recording

MAIN = """#include "limit.h"

volatile int sink;

/* Adds up. */
__attribute__((noinline)) void work(int count)
{
    for (int i = 0; i < count; i++)
        sink = sink * 3 + LIMIT; /* hot */
}

int main(int count, char **arguments)
{
    struct range range = {count, count};

    work(range.high);
    return !arguments;
}
"""
HEADER = "#define LIMIT 5\n\nstruct range {\n\tint low;\n\tint high;\n};\n"
HOT_LINE = 9


def shifted(lines, text=MAIN):
    return "/* More. */\n" * lines + text


class Project:
    """`root` has src/app.c and src/limit.h. Each step takes a minute by the project's own clock."""

    def __init__(self, root, git=True, init=()):
        self.root, self.source, self.clock = root, root / "src/app.c", 1_600_000_000
        self.source.parent.mkdir(parents=True)
        self.edit(HEADER, "src/limit.h")
        self.edit(MAIN)
        if git:
            self.git("init", "-b", "main", *init)

    def touch(self, path):
        self.clock += 60
        os.utime(path, (self.clock, self.clock))

    def edit(self, text, name="src/app.c"):
        (self.root / name).write_text(text)
        self.touch(self.root / name)

    def git(self, *args, cwd=None):
        """Files that git writes get the project's time too."""
        self.clock += 60
        date = f"{self.clock} +0000"
        output = run(need("git"), "-c", "user.name=a", "-c", "user.email=a@example.org", *args,
                     cwd=cwd or self.root,
                     env={**os.environ, "GIT_COMMITTER_DATE": date, "GIT_AUTHOR_DATE": date,
                          "GIT_CONFIG_GLOBAL": os.devnull})
        for path in self.root.glob("src/*"):
            if path.stat().st_mtime > self.clock:
                self.touch(path)
        return output.strip()

    def commit(self, text=None, subject="work"):
        if text:
            self.edit(text)
        self.git("add", "-A", "src")
        self.git("commit", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def build(self, name, cc="gcc", flags=(), samples=10):
        """Builds beside the work tree, and gives a recording with samples on the hot line."""
        binary = self.root.parent / name / "app"
        binary.parent.mkdir(exist_ok=True)
        run(need(cc), "-g", "-O1", *flags, "src/app.c", "-o", binary, cwd=self.root)
        self.touch(binary)
        text = self.source.read_text()
        hot = text[:text.index("/* hot */")].count("\n") + 1
        rows = map(str.split, run("objdump", "--dwarf=decodedline", binary).splitlines())
        address = next(int(row[2], 16) for row in rows if row[1:2] == [str(hot)])
        recording = Recording()
        task = recording.process(10, "app")
        task.sample(task.map(binary).at(address), period=1000, count=samples)
        return recording.write(self.root.parent / f"{name}.data")

    def clone(self, name, *options):
        """Leaves only a fresh clone, as CI has it: its reflog and its files' times are new."""
        origin = self.root.rename(self.root.with_name(name))
        run("git", "config", "uploadpack.allowFilter", "true", cwd=origin)
        run("git", "clone", "-q", *options, f"file://{origin}", self.root)
