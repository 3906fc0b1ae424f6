"""A git repository with one small program, built as users build: -O2 -g, with no frame pointers."""
from . import need
from .workshop import run

BUILD = "cc -O2 -g app.c -o app"
SOURCE = """\
#include <unistd.h>

static volatile unsigned result;

__attribute__((noinline)) static void churn(unsigned steps)
{
    for (unsigned i = 0; i < steps; i++)
        result = result * 33 + i;
}

__attribute__((noinline)) static void serve(void)
{
    volatile char buffer[20000];

    for (unsigned i = 0; i < sizeof(buffer); i += 1000)
        buffer[i] = 1;
    churn(2000000);
    /* room for an edit */
    result += buffer[0];
}

int main(void)
{
    for (int i = 0; i < 10; i++)
        serve();
    return 0;
}
"""
EDITED_LINE = SOURCE.splitlines().index("    /* room for an edit */") + 1
# Each makes the program several times slower, which no noise can hide.
MORE_WORK, SLEEP = "churn(12000000);", "usleep(30000);"


class Project:
    def __init__(self, parent, name="my project"):
        need("git"), need("cc")
        self.folder, self.temp = parent / name, parent / "temp"
        self.folder.mkdir()
        self.temp.mkdir(exist_ok=True)
        self.git("init", "-b", "main")
        (self.folder / "app.c").write_text(SOURCE)
        self.commit("Start")

    def git(self, *words):
        return run("git", "-c", "user.name=Test", "-c", "user.email=test@example.org",
                   "-c", "protocol.file.allow=always", *words, cwd=self.folder)

    def edit(self, statement):
        (self.folder / "app.c").write_text(SOURCE.replace("/* room for an edit */", statement))

    def commit(self, subject):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD").strip()

    def build(self):
        run(*BUILD.split(), cwd=self.folder)

    def state(self):
        """All that a comparison must leave as it was."""
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) if path.is_file() else None
                for path in self.folder.rglob("*")}
