"""Scores `explain` on cases whose slow edit is known."""
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import causes_cases
import ours
from causes_libraries import LIBRARIES
from ours import Json
from places import output, say
from table import Row

# A removal has no line of its own, and a diff can place it on either side of its neighbour.
SLACK_IN_LINES = 1

further_folders: list[Path] = []


class Score(NamedTuple):
    """Counts, for one case or for many. Only causes of growth count."""

    has_edit: int
    first: int
    among_three: int
    commit: int
    misleads: int
    """The first cause is wrong, and is not marked weak."""
    strong: int
    strong_and_right: int


def is_right(cause: Json, truth: Json) -> bool:
    if truth.get("kind") == "build" == cause["kind"]:
        return True
    return any(f"/{cause['file']}".endswith(f"/{place['file']}") and cause["line"]
               and cause["line"] <= place["end_line"] + SLACK_IN_LINES
               and cause["end_line"] >= place["line"] - SLACK_IN_LINES
               for place in [truth, *truth.get("or", [])])


def score(causes: list[Json], truths: list[Json]) -> Score:
    causes = [cause for cause in causes if cause["change"] > 0]
    right = [[truth for truth in truths if is_right(cause, truth)] for cause in causes]
    strong = [bool(found) for cause, found in zip(causes, right) if cause["strength"] != "weak"]
    first = right[0] if right else []
    return Score(
        bool(truths), bool(first),
        bool(truths) and all(any(truth in found for found in right[:3]) for truth in truths),
        any((causes[0]["commit"] or "").startswith(truth["commit"]) for truth in first),
        bool(causes) and not first and causes[0]["strength"] != "weak", len(strong), sum(strong))


def explain(daemon: ours.Daemon, case: Path, *options: str) -> Json:
    facts = json.loads((case / "case.json").read_text())
    return json.loads(output(
        [ours.PERFQ, "explain", *causes_cases.recordings(case, "old"), "--vs",
         *causes_cases.recordings(case, "new"), "--before", facts["before"], "--after",
         facts["after"], "--json", *options], case / "repo", daemon.env))


def _score_case(daemon: ours.Daemon, case: Path) -> Score:
    facts = json.loads((case / "case.json").read_text())
    result = score(explain(daemon, case)["causes"], facts["causes"])
    # Whoever tunes the rules must not learn which of the held-out cases fail.
    if not facts.get("held_out") and (result.misleads or result.has_edit and not result.first):
        say(f"{case}: {'a wrong cause is first' if result.misleads else 'missed'}")
    return result


def share(what: str, count: int, whole: int, least: int = 0, most: int = 100) -> Row:
    percent = 100 * count / max(whole, 1)
    target = f"at least {least}%" if least else f"at most {most}%" if most < 100 else ""
    return Row(what, ours=f"{count} of {whole}", ratio=f"{percent:.0f}%", target=target,
               met=least <= percent <= most if target else None)


def _rows(title: str, cases: list[Path]) -> Iterator[Row]:
    with ours.new_daemon() as daemon:
        total = Score(*map(sum, zip(*(_score_case(daemon, case) for case in cases))))
    title = f"`explain`, {title}:"
    yield share(f"{title} the slow edit is first", total.first, total.has_edit, least=75)
    yield share(f"{title} it is among the first three", total.among_three, total.has_edit,
                least=90)
    yield share(f"{title} it is first, with its commit", total.commit, total.has_edit)
    yield share(f"{title} a wrong cause is first, and not marked weak", total.misleads,
                len(cases), most=5)
    yield share(f"{title} causes not marked weak that are the slow edit", total.strong_and_right,
                total.strong, least=95)


def generated(held_out: bool, _repeats: int) -> Iterator[Row]:
    cases = [case for library in LIBRARIES if library.held_out == held_out
             for case in causes_cases.of_library(library)]
    yield from _rows("held-out libraries" if held_out else "libraries for tuning", cases)


def further(_repeats: int) -> Iterator[Row]:
    for folder in further_folders:
        yield from _rows(f"cases in {folder.name}", causes_cases.of_folder(folder))
