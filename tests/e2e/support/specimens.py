"""Fixed inputs on which every method has something to say: the examples, and their branches."""
import shutil

from . import paths
from .elf import Elf
from .writer import Branch, Event, Recording


def _branches(folder, build, cycles):
    binary = folder / build / "wordcount"
    recording = Recording(Event("cycles:u", period=100))
    task = recording.process(100, "wordcount")
    code = task.map(binary, name=f"/{build}/wordcount", device=0, inode=0)
    start, size = Elf(binary).symbols["find_entry"][:2]
    loop = Branch(code.at(start + size - 1), code.at(start), cycles)
    task.sample(code.at(start), count=20, branches=[loop] * 4)
    recording.write(folder / f"{build}-branches.data")


def repeated(path, times, form=None, **sample):
    """A pipe-mode recording with one sample that many times."""
    recording = Recording()
    app = recording.process(100, "app")
    app.sample(app.map_range("/absent/app", 0x40_0000).start, **sample)
    part, encode = recording.records.pop()
    recording.records.append((part, lambda pack: encode(pack) * times))
    return recording.write(path, pipe=True, **(form or {}))


def lay_out(folder):
    """Fills `folder`, which is the `symfs` of all its recordings."""
    examples = paths.SOURCE / "examples"
    for build, cycles in ("old", 5), ("new", 9):
        (folder / build).mkdir()
        for name in f"{build}.data", f"{build}/wordcount", f"{build}/wordcount.c":
            shutil.copyfile(examples / name, folder / name)
        _branches(folder, build, cycles)
    return folder


def queries(folder, new="new.data", new_branches="new-branches.data"):
    """[(method, params)], with every method that reads recordings."""
    def over(*names, **more):
        sources = {"before": f"{folder}/old", "after": f"{folder}/new"} if names[1:] else {
            "source_map": [f"/={folder}/"]}
        return {"sides": [{"files": [f"{folder}/{name}"]} for name in names],
                "symfs": str(folder), **sources, **more}

    pair, flows = ("old.data", new), ("old-branches.data", new_branches)
    return [
        ("report", over(new)),
        ("report", over(new, sort=["srcline"], children=True, limit=5)),
        ("diff", over(*pair)),
        ("diff", over(*pair, sort=["srcline"], limit=5)),
        ("match", over(*pair)),
        ("callchains", over(new, focus="find_entry")),
        ("callchains", over(*pair)),
        ("annotate", over(*pair, symbol="find_entry", limit=8)),
        ("lines", over(*pair, source=f"{folder}/new/wordcount.c", limit=5)),
        ("export", over(*pair, format="folded")),
        ("streams", over(*flows)),
        ("blocks", over(*flows)),
        ("info", {"files": [f"{folder}/{new}"], "symfs": str(folder)}),
    ]
