"""Makes and records the cases on which `explain` is scored. docs/explain.md has their format."""
import json
import os
import random
import re
import resource
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from statistics import median

import ours
from causes_edits import KINDS, Place, Planting
from causes_libraries import Library
from places import CACHE, ISOLATED, Failure, output, say

CASES = Path(os.environ.get("PERFQ_BENCH_CAUSES") or CACHE / "causes").resolve()
RUNS, MOST_RUNS = 4, 12
COMMITS = 8
FIRST_COMMIT_TIME = 1_700_000_000
MOST_PLACES = 200
BUILD = "make -s -j2"
# Toolchains are found through the user's own home. ccache saves most of the time, if it is there.
BUILDING = {**os.environ, "PATH": f"/usr/lib/ccache:{os.environ['PATH']}", "LC_ALL": "C"}

Tree = dict[str, str]


def _tree(planting: Planting, new: set[str], edits: set[str]) -> Tree:
    """`new` has the paths that are taken from the new release."""
    texts = ((path, planting.text(path, path in new, edits)) for path in planting.paths())
    return {".gitignore": "*.o\n*.rlib\n/app\n",
            **{path: text.content for path, text in texts if text}}


def _build(tree: Tree, work: Path) -> subprocess.CompletedProcess[str]:
    shutil.rmtree(work, ignore_errors=True)
    for path, content in tree.items():
        (work / path).parent.mkdir(parents=True, exist_ok=True)
        (work / path).write_text(content, "latin-1")
    return subprocess.run(BUILD, shell=True, cwd=work, env=BUILDING, text=True, errors="replace",
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def _program(tree: Tree, work: Path, folder: Path) -> Path:
    built = _build(tree, work)
    if built.returncode:
        raise Failure(f"the build in {work} failed: {built.stdout[-500:]}")
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(work / "app", folder))


def _record(daemon: ours.Daemon, commands: dict[Path, tuple[list[str], Path]], runs: int,
            done: int = 0) -> None:
    """Each stem has a command and its folder. They take turns, so that a drift of the machine's
    speed falls on all of them alike."""
    for run in range(done + 1, done + runs + 1):
        for stem, (command, cwd) in commands.items():
            output([ours.PERFQ, "record", "-o", f"{stem}-{run}.data", "--", *command], cwd,
                   daemon.env)


def recordings(case: Path, side: str) -> list[Path]:
    return sorted(case.glob(f"{side}-*.data"))


def _record_until_settled(daemon: ours.Daemon, case: Path,
                          commands: dict[Path, tuple[list[str], Path]]) -> None:
    """As `compare` does, it records more runs while the verdict is inconclusive."""
    while (done := len(recordings(case, "new"))) < MOST_RUNS and daemon.ask(
            "diff", *recordings(case, "old"), "--vs",
            *recordings(case, "new"))["verdict"]["outcome"] == "inconclusive":
        _record(daemon, commands, RUNS, done)


def _cpu_seconds(program: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output([program])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _visits(planting: Planting, places: list[Place], work: Path) -> dict[Place, int]:
    """How often the workload comes to each place. One that the compiler refuses is left out."""
    while True:
        planting.count_visits_of(places)
        tree = _tree(planting, set(planting.paths()), {"count"})
        built = _build(tree, work)
        if not built.returncode:
            counts = re.findall(r"^visits (\d+)", output([work / "app"]), re.MULTILINE)
            return dict(zip(places, map(int, counts)))
        near = "".join("".join(tree[path].split("\n")[max(int(line) - 2, 0):int(line) + 1])
                       for path, line in re.findall(r"(lib/[\w/.-]+):(\d+)", built.stdout))
        refused = {int(number) for number in re.findall(r"[vV]isits?[(\[](\d+)", near)}
        if not refused:
            raise Failure(f"the build in {work} failed: {built.stdout[-500:]}")
        places = [place for number, place in enumerate(places) if number not in refused]


def _plant(daemon: ours.Daemon, planting: Planting, folder: Path) -> dict[str, float]:
    work = folder / "work"
    program = _program(_tree(planting, set(planting.paths()), set()), work, folder / "survey")
    _record(daemon, {folder / "survey" / "new": ([str(program)], work)}, 2)
    sampled = set()
    own_samples: Counter[str] = Counter()
    for recording in recordings(folder / "survey", "new"):
        for row in daemon.ask("report", "-i", recording, "-s", "srcline", "--children", "--inline",
                              "--all")["rows"]:
            path = os.path.relpath(work / (row["file"] or ""), work)
            if path in planting.releases[True]:
                sampled.add((path, row["line"]))
                own_samples[path] += 0 if ".h" in path else row["sides"][0]["samples"]
    planting.hottest = os.path.splitext(own_samples.most_common(1)[0][0])[0]
    places = sorted(planting.places_near(sampled), key=lambda at: random.Random(str(at)).random())
    seconds = min(_cpu_seconds(program) for _ in range(3))
    return planting.plant(_visits(planting, places[:MOST_PLACES], work), seconds)


def _commit(trees: list[Tree], repository: Path) -> list[str]:
    stream = b""
    for number, tree in enumerate(trees):
        subject = f"Change {number}".encode()
        stream += (b"commit refs/heads/main\ncommitter bench <bench@example.org> %d +0000\n"
                   b"data %d\n%s\ndeleteall\n"
                   % (FIRST_COMMIT_TIME + 3600 * number, len(subject), subject))
        for path, content in tree.items():
            stream += b"M 644 inline %s\ndata %d\n%s\n" % (path.encode(), len(content),
                                                           content.encode("latin-1"))
    output(["git", "init", "--quiet", "--initial-branch=main", repository], env=ISOLATED)
    subprocess.run(["git", "fast-import", "--quiet"], input=stream, cwd=repository, env=ISOLATED,
                   check=True)
    output(["git", "reset", "--quiet", "--hard"], repository, ISOLATED)
    return output(["git", "rev-list", "--reverse", "main"], repository, ISOLATED).split()


def _moved(path: str) -> str:
    return re.sub(r"upkeep/upkeep\.(c|rs|go)$", r"upkeep/routines.\1", path)


def _make_case(planting: Planting, kind: str) -> ours.Json:
    """The release comes in file by file, and the slow edit with one of those commits. In half of
    the cases a last commit renames the module that is planted."""
    library = planting.library
    folder = CASES / "libraries" / library.name
    case = CASES / f"{library.name}-{kind}"
    chance = random.Random(case.name)
    guilty, renames = chance.randint(1, COMMITS), chance.random() < 0.5
    arrival = {path: chance.randint(1, COMMITS) for path in planting.paths()}
    trees = [_tree(planting, {path for path in arrival if arrival[path] <= number},
                   {kind} if number >= guilty else set()) for number in range(COMMITS + 1)]
    if renames:
        trees.append({_moved(path): content for path, content in trees[-1].items()})
    shutil.rmtree(case, ignore_errors=True)
    commits = _commit(trees, case / "repo")
    _program(trees[-1], folder / "work", case / "new")
    causes = [{"file": _moved(path) if renames else path, "line": first, "end_line": last,
               "commit": commits[guilty], **({"kind": "build"} if kind == "flag" else {})}
              for path in planting.paths() if (text := planting.text(path, True, {kind}))
              for first, last in text.edited]
    return {"before": commits[0], "after": commits[-1], "build": BUILD, "command": ["./app"],
            "causes": causes, "kind": kind, "library": library.name, "held_out": library.held_out}


def _finish_case(daemon: ours.Daemon, case: Path, library: Path, facts: ours.Json) -> None:
    for recording in recordings(library, "old"):
        (case / recording.name).symlink_to(os.path.relpath(recording, case))
    _record_until_settled(daemon, case, {
        case / side: ([str(folder / "app")], folder)
        for side, folder in (("old", library / "old"), ("new", case / "new"))})
    old, new = (median(daemon.ask("info", run)["samples"] for run in recordings(case, side))
                for side in ("old", "new"))
    facts = {**facts, "slowdown": round(new / old - 1, 3)}
    (case / "case.json").write_text(json.dumps(facts, indent=1) + "\n")


def of_library(library: Library) -> list[Path]:
    cases = [CASES / f"{library.name}-{kind}" for kind in KINDS]
    if all((case / "case.json").exists() for case in cases):
        return cases
    folder = CASES / "libraries" / library.name
    for stale in (folder, *cases):
        shutil.rmtree(stale, ignore_errors=True)
    say(f"making and recording {len(cases)} cases of {library.name}")
    planting = Planting(library, {new: library.release(new) for new in (False, True)})
    with ours.new_daemon() as daemon:
        slowdowns = _plant(daemon, planting, folder)
        _program(_tree(planting, set(), set()), folder / "work", folder / "old")
        facts = [{**_make_case(planting, kind), "planned_slowdown": slowdowns.get(kind)}
                 for kind in KINDS]
        shutil.rmtree(folder / "work")
        stems = [folder / "old", *(case / "new" for case in cases)]
        _record(daemon, {stem: ([str(stem / "app")], stem) for stem in stems}, RUNS)
        for case, own in zip(cases, facts):
            _finish_case(daemon, case, folder, own)
    return cases


def of_folder(folder: Path) -> list[Path]:
    """Cases that were made elsewhere. One without recordings is built and recorded."""
    cases = sorted(path.parent for path in folder.resolve().glob("*/case.json"))
    if not cases:
        raise Failure(f"no folder in {folder} has a case.json")
    for case in cases:
        facts = json.loads((case / "case.json").read_text())
        if recordings(case, "old") and recordings(case, "new"):
            continue
        say(f"building and recording {case.name}")
        for side, revision in (("old", facts["before"]), ("new", facts["after"])):
            shutil.rmtree(case / side, ignore_errors=True)
            output(["git", "worktree", "add", "--force", "--detach", case / side, revision],
                   case / "repo")
            output(["sh", "-c", facts["build"]], case / side, BUILDING)
        commands = {case / side: (facts["command"], case / side) for side in ("old", "new")}
        with ours.new_daemon() as daemon:
            _record(daemon, commands, RUNS)
            _record_until_settled(daemon, case, commands)
    return cases
