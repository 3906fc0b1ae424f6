"""Scores the experiments of `compare` on cases whose slow edit is known, beside `git bisect`."""
import json
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import causes_cases
import causes_rows
import ours
from causes_libraries import LIBRARIES
from ours import Json
from places import need, output, say
from table import Row, duration

SMALL_PERCENT = 10
# `git bisect` takes long, so it gets only every so many of the cases that it can be given.
CASES_FOR_ONE_BISECTION = 5


class Outcome(NamedTuple):
    percent: float
    """Of the slowdown, as this comparison measured it."""
    has_edit: bool
    is_proven: bool
    """Each slow edit is proven, down to its hunks."""
    blames_innocent: bool
    builds: int
    seconds: float


def _facts(case: Path) -> Json:
    return json.loads((case / "case.json").read_text())


def _is_right(cause: Json, truth: Json) -> bool:
    return any(causes_rows.is_right({**place, "kind": cause["kind"]}, truth)
               for place in [cause, *cause["also"]])


def _compare(case: Path) -> Outcome:
    facts = _facts(case)
    start = time.monotonic()
    # Toolchains are found through the user's own home, so only the daemon is kept apart.
    with ours.new_daemon() as daemon:
        result = json.loads(output(
            [ours.PERFQ, "compare", "--json", "--before", facts["before"], "--after",
             facts["after"], "--build", facts["build"], "--", *facts["command"]],
            case / "repo",
            {**os.environ, **{name: daemon.env[name] for name in ("PERFQ_SOCKET", "PERFQ_STORE")}}))
    proven = [cause for cause in result["causes"]
              if cause.get("proof", {}).get("status") == "proven" and cause["kind"] != "layout"]
    narrow = [cause for cause in proven if cause["proof"]["scope"] in ("hunk", "hunks")]
    outcome = Outcome(
        result["verdict"]["percent"], bool(facts["causes"]),
        all(any(_is_right(cause, truth) for cause in narrow) for truth in facts["causes"]),
        any(not any(_is_right(cause, truth) for truth in facts["causes"]) for cause in proven),
        result.get("builds", 0), time.monotonic() - start)
    # Whoever tunes the search must not learn which of the held-out cases fail.
    if not facts.get("held_out"):
        say(f"{case}: {outcome}")
    return outcome


def _bisect(case: Path) -> tuple[float, bool]:
    """How long a bisection by total time takes, and whether it ends at the guilty commit."""
    facts = _facts(case)
    with tempfile.TemporaryDirectory(prefix="perfq-bench.") as folder:
        tree, times = Path(folder, "tree"), Path(folder, "times.csv")
        output(["git", "clone", "--quiet", case / "repo", tree])
        measure = (f"git clean -fdxq && ({facts['build']}) && {need('hyperfine')} -N --warmup 1 "
                   f"--runs 10 --export-csv {times} {shlex.quote(shlex.join(facts['command']))}")
        mean = f"tail -1 {times} | awk -F, '{{ print $(NF - 6) }}'"
        start, ends = time.monotonic(), []
        for end in facts["before"], facts["after"]:
            output(["sh", "-c", f"git checkout -qf {end} && {measure}"], tree, dict(os.environ))
            ends.append(float(output(["sh", "-c", mean])))
        output(["git", "bisect", "start", facts["after"], facts["before"]], tree)
        said = subprocess.run(
            ["git", "bisect", "run", "sh", "-c",
             f"{measure} || exit 125; {mean} | awk '{{ exit $1 > {sum(ends) / 2} }}'"],
            cwd=tree, capture_output=True, text=True, errors="replace").stdout
    return time.monotonic() - start, f"{facts['causes'][0]['commit']} is the first bad" in said


def _can_be_bisected(case: Path) -> bool:
    facts = _facts(case)
    return len(facts["causes"]) == 1 and not subprocess.run(
        ["git", "merge-base", "--is-ancestor", facts["before"], facts["after"]],
        cwd=case / "repo").returncode


def _beside_bisection(title: str, outcomes: dict[Path, Outcome]) -> Iterator[Row]:
    cases = [case for case in outcomes if _can_be_bisected(case)][::CASES_FOR_ONE_BISECTION]
    if not cases:
        return
    seconds, right = map(sum, zip(*map(_bisect, cases)))
    own = sum(outcomes[case].seconds for case in cases)
    yield Row(f"{title} the time for {len(cases)} cases", "`git bisect run` with hyperfine",
              f"{duration(seconds)}, {right} right",
              f"{duration(own)}, {sum(outcomes[case].is_proven for case in cases)} right",
              f"{seconds / own:.1f}x", "3x", seconds >= 3 * own)


def _rows(title: str, cases: list[Path]) -> Iterator[Row]:
    outcomes = {case: _compare(case) for case in cases}
    slowed = [outcome for outcome in outcomes.values() if outcome.has_edit]
    title = f"`compare`, {title}:"
    for is_large, least in (True, 90), (False, 70):
        some = [one for one in slowed if (one.percent > SMALL_PERCENT) == is_large]
        yield causes_rows.share(
            f"{title} the edit is proven, {'over' if is_large else 'up to'} {SMALL_PERCENT}%",
            sum(one.is_proven for one in some), len(some), least=least)
    yield causes_rows.share(f"{title} something innocent is proven",
                            sum(one.blames_innocent for one in outcomes.values()), len(cases),
                            most=1)
    builds = median([one.builds for one in slowed if one.builds] or [0])
    yield Row(f"{title} median of the builds beyond the two sides", ours=f"{builds:g}",
              target="at most 4", met=builds <= 4)
    yield from _beside_bisection(title, outcomes)


def generated(held_out: bool, _repeats: int) -> Iterator[Row]:
    cases = [case for library in LIBRARIES if library.held_out == held_out
             for case in causes_cases.of_library(library)]
    yield from _rows("held-out libraries" if held_out else "libraries for tuning", cases)


def further(_repeats: int) -> Iterator[Row]:
    for folder in causes_rows.further_folders:
        yield from _rows(f"cases in {folder.name}", causes_cases.of_folder(folder))
