"""A project that is edited and rebuilt in place, with hand-made recordings.

    project = EditedProject(tmp_path / "app")
    old = project.record("old.data")
    project.rebuild(SHIFT)
    assert hot_line(perfq, old) == (LINE_A, set())
"""
import os
import time

from . import need, schema, wait_until, warning_codes
from .branches import Build, edited
from .workshop import run
from .writer import Recording

LINE_A = "sink += 10; /* a */"
LOSSES = {"missing-binary", "stale-binary", "unverified-binary", "stale-source", "missing-source",
          "missing-debug-file", "store-failed"}


class EditedProject(Build):
    def __init__(self, folder, *edits, flags=("-g",)):
        super().__init__(folder, *edits, flags=flags)
        self.flags = flags

    def record(self, name, samples=5):
        """Beside the folder, as if on this machine. All samples are on the line `a`."""
        recording = Recording(hostname=os.uname().nodename)
        recording.time = (1 << 62) + time.monotonic_ns()
        task = recording.process(100, "app")
        task.sample(task.map(self.binary).at(self.address("a")), count=samples)
        return recording.write(self.folder.parent / name)

    def rebuild(self, *edits):
        """Writes only the sources that change, and gives the binary a new inode.

        The edits must leave the address of `a` as it is.
        """
        built = self.binary.stat().st_mtime_ns
        for source in self.folder / "app.c", self.folder / "bump.h":
            text = edited(source.read_text(), edits)
            if text != source.read_text():
                wait_until(lambda: source.write_text(text) and source.stat().st_mtime_ns > built)
        run(need("gcc"), "-O0", *self.flags, "app.c", "-o", "next", cwd=self.folder)
        (self.folder / "next").rename(self.binary)


def losses(result):
    return warning_codes(result) & LOSSES


def hot_line(perfq, data, *options, **run_options):
    """The text of the line with the samples, or None; and the warnings of what was lost."""
    table = perfq.json("report", data, *options, **run_options)
    if table["rows"][0]["symbol"] != "work":
        return None, losses(table)
    result = schema.parse(perfq.run("annotate", "--json", data, "--symbol", "work", *options,
                                    **run_options).stdout)
    (text,) = [line.get("text") for line in result["lines"] if line["sides"][0]["samples"]]
    return text and text.strip(), losses(table) | losses(result)


def stored_paths(perfq, in_git=False):
    """The names of the files that the store has a copy of, or only a reference to."""
    return sorted(os.path.basename(file["path"]) for entry in perfq.json("store")["entries"]
                  for file in entry["files"] if file["in_git"] == in_git)
