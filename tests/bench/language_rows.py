"""How much of two runs of one program fails to pair, for programs of other languages."""
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import ours
import programs
import recordings
from places import WORKLOADS, Command, need, output
from table import Row

RATE = 4000
LIMIT = 3.0


def _java() -> Command:
    modules = ["java.desktop", "java.xml", "jdk.compiler"]
    return ["jdeps", "-J-XX:+UnlockDiagnosticVMOptions", "-J-XX:+DumpPerfMapAtExit",
            "-J-XX:+PreserveFramePointer", "-s", "--add-modules", ",".join(modules)]


def _go() -> Command:
    root = Path(output(["go", "env", "GOROOT"]).strip())
    return [root / "bin" / "gofmt", "-l", f"{root}/src/net/", f"{root}/src/runtime/pprof/"]


def _node() -> Command:
    compiler = programs.npm_package("typescript", recordings.TYPESCRIPT[recordings.NEW])
    return ["node", "--perf-prof", WORKLOADS / "compile.js", compiler,
            compiler / "lib" / "_tsc.js", "3"]


def _rust() -> Command:
    root = Path(output(["rustc", "--print", "sysroot"]).strip())
    return [root / "bin" / "rustc", "-O", "--emit=obj",
            WORKLOADS.parents[1] / "programs" / "naming" / "generics.rs"]


PROGRAMS: dict[str, tuple[str, Callable[[], Command]]] = {
    "java": ("jdeps", _java), "go": ("gofmt", _go), "node": ("TypeScript on node", _node),
    "rust": ("rustc", _rust),
}


def _unpaired_share(result: ours.Json) -> float:
    """In significant rows, on the side where that is more."""
    rows = [row["sides"] for row in result["rows"]
            if not row["match"] and row["sides"][1]["significant"]]
    return float(max(sum(cells[side]["share"] for cells in rows) for side in (0, 1)))


def unpaired(language: str, _: int) -> Iterator[Row]:
    title, make_command = PROGRAMS[language]
    command = make_command()
    need(str(command[0]))
    with tempfile.TemporaryDirectory() as scratch, ours.new_daemon() as daemon:
        files = [Path(scratch, f"{side}.data") for side in ("old", "new")]
        for file in files:
            recordings.record(file, RATE, ["-k", "mono"], command, Path(scratch))
        name, auto = (_unpaired_share(daemon.ask("diff", "--match", rule, *files))
                      for rule in ("name", "auto"))
    yield Row(f"Samples in significant unpaired rows, two runs of {title}", "`--match name`",
              f"{name:.1f}%", f"{auto:.1f}%", target=f"under {LIMIT:.0f}%", met=auto < LIMIT)
