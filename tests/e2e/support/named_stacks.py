"""Recordings whose stacks are given by name, and a reader of folded stacks."""
import hashlib

from .workshop import run
from .writer import Recording

PERIOD = 250_000


def program_with(workshop, names):
    """A program with functions of these names. `plain`, beside it, calls them f0, f1..."""
    def make(folder):
        (folder / "app.c").write_text("int main(void) { return 0; }\n" + "".join(
            f"int f{i}(int x) {{ return x * {i + 2}; }}\n" for i in range(len(names))))
        build_id = hashlib.sha1(repr(names).encode()).hexdigest()
        workshop.compile(folder / "app.c", flags=["-O0", "-g0", f"-Wl,--build-id=0x{build_id}"],
                         output=folder / "plain")
        renames = [f"--redefine-sym=f{i}={name}" for i, name in enumerate(names)]
        run("objcopy", *renames, folder / "plain", folder / "app")

    return workshop.once(("program with", names), make) / "app"


def write_stacks(workshop, path, stacks):
    """`stacks` is {(outermost, ..., sampled): samples}; each sample has a period of PERIOD."""
    names = sorted({name for stack in stacks for name in stack} - {"main"})
    recording = Recording()
    app = recording.process(100, "app")
    program = program_with(workshop, names)
    code = app.map(program.with_name("plain"), name=program)
    inside = {name: code[f"f{i}"] + 8 for i, name in enumerate(names)} | {"main": code["main"] + 8}
    for stack, count in stacks.items():
        sampled, *callers = (inside[name] for name in reversed(stack))
        app.sample(sampled, callers=callers, count=count, period=PERIOD)
    return recording.write(path)


def read_folded(text, sides=1):
    """{(outermost, ..., sampled): [a number for each side]}"""
    lines = [line.rsplit(" ", sides) for line in text.split("\n")[:-1]]
    stacks = {tuple(stack.split(";")): list(map(int, counts)) for stack, *counts in lines}
    assert len(stacks) == len(lines), "two lines have the same stack"
    return stacks
