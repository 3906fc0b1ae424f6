"""Plants slow edits in two releases of a library, at places that its profile picks.

Both releases get the same few statements, which call the small module `upkeep` and cost next to
nothing. An edit spoils one of them, or the module, or the build. So the cases of a library all
have the same old side. In a template, a line marked `+NAME ` is there only with the edit NAME, and
a line marked `-NAME ` only without it.
"""
import difflib
import math
import random
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from string import Template
from typing import NamedTuple

from causes_libraries import GO, Library
from places import WORKLOADS

# The statements that each kind of edit needs in the library's code.
KINDS: dict[str, list[str]] = {
    "call": ["call"], "loop": ["loop"], "fast-path": ["fast-path"], "cache": ["cache"],
    "constant": ["constant"], "layout": ["layout"], "hash": ["hash"], "data": ["data"],
    "setting": ["setting"], "two": ["loop", "call"], "flag": [], "none": [],
}
# Each library deals these slowdowns out to its kinds. The true ones are measured afterwards.
SLOWDOWNS = [0.03, 0.05, 0.08, 0.12, 0.18, 0.25, 0.4, 0.7, 1.2, 2.0]
# An edit adds this many steps to each visit of its place, where the profile has such a place.
FEWEST_STEPS, MOST_STEPS = 100, 3000
STEP_SECONDS = 1.5e-9
# How many of the things that a kind's number counts, such as bytes or keys, take one step.
UNITS_IN_A_STEP = {"cache": 1, "constant": 4, "layout": 50, "hash": 2, "data": 4, "setting": 1}

STATEMENT = re.compile(r"\s+(return\b|(if|for|switch)\b|let |[\w.>*-]+(, \w+)* :?= |[\w.:>-]+\()")
MARK = re.compile(r"([-+])([a-z-]+)(?: |$)")


class Place(NamedTuple):
    """A line that both releases have, with its index in each."""

    path: str
    old: int
    new: int


class Site(NamedTuple):
    place: Place
    text: str


class Text(NamedTuple):
    content: str
    edited: list[tuple[int, int]]
    """The first and last line of each planted edit. A removal is at the line after it."""


def _apply(lines: Iterable[tuple[str, bool]], edits: set[str]) -> Text:
    """Each line comes with whether it may be marked, which a library's own lines may not."""
    kept: list[str] = []
    edited: list[tuple[int, int]] = []
    for line, markable in lines:
        mark = MARK.match(line) if markable else None
        if mark and mark[2] in edits - {"release"} and (mark[1] == "-" or line[mark.end():]):
            number = len(kept) + 1
            first = edited.pop()[0] if edited and edited[-1][1] >= number - 1 else number
            edited.append((first, number))
        if not mark:
            kept.append(line)
        elif (mark[1] == "+") == (mark[2] in edits):
            kept.append(line[mark.end():])
    return Text("\n".join(kept), edited)


def _indented(text: str, like: str) -> list[str]:
    indent = like[:len(like) - len(like.lstrip())]
    ends = ((mark.end() if (mark := MARK.match(line)) else 0, line) for line in text.split("\n"))
    return [line[:end] + indent + line[end:] for end, line in ends]


@dataclass
class Planting:
    library: Library
    releases: dict[bool, dict[str, str]]
    sites: list[Site] = field(default_factory=list)
    numbers: dict[str, object] = field(default_factory=lambda: dict.fromkeys(UNITS_IN_A_STEP, 1))
    hottest: str = ""

    def paths(self) -> list[str]:
        return sorted({*self.releases[False], *self.releases[True], self.library.main,
                       *self.library.language.templates})

    def text(self, path: str, new: bool, edits: set[str]) -> Text | None:
        """The file as the old or the new release has it, with these edits."""
        library = self.library
        if path in self.releases[new]:
            return _apply(self._planted(path, new), edits)
        template = {**library.language.templates, library.main: library.name}.get(path)
        if not template:
            return None
        text = Template((WORKLOADS / "causes" / f"{template}.in").read_text()).substitute(
            self.numbers, module=library.module, options=library.options[new], hottest=self.hottest)
        return _apply(((line, True) for line in text.split("\n")),
                      edits | {"release"} if new else edits)

    def _planted(self, path: str, new: bool) -> list[tuple[str, bool]]:
        lines = [(line, False) for line in self.releases[new][path].split("\n")]
        sites = sorted((site for site in self.sites if site.place.path == path), reverse=True)
        for place, text in sites:
            at = place.new if new else place.old
            lines[at:at] = [(line, True) for line in _indented(text, lines[at][0])]
        language = self.library.language
        if sites and language is GO:
            at = next(at for at, (line, _) in enumerate(lines) if line.startswith("package "))
            lines.insert(at + 1, (language.prologue, False))
            lines.append(("var _ = upkeep.State\n", False))
        elif sites and language.prologue:
            lines.insert(0, (language.prologue, False))
        return lines

    def places_near(self, sampled: set[tuple[str, int]]) -> list[Place]:
        """Where a statement can go in both releases, at or just before the new one's hot lines."""
        places = []
        for path in sorted({path for path, _ in sampled} & set(self.releases[False])):
            old, new = (self.releases[side][path].split("\n") for side in (False, True))
            for block in difflib.SequenceMatcher(None, old, new).get_matching_blocks():
                for offset in range(1, block.size):
                    at = block.b + offset
                    if (any((path, at + ahead) in sampled for ahead in (1, 2, 3))
                            and STATEMENT.match(new[at]) and "=>" not in new[at]
                            and re.search(self.library.language.statement_end, new[at - 1])):
                        places.append(Place(path, block.a + offset, at))
        return places

    def count_visits_of(self, places: list[Place]) -> None:
        counter = Template(self.library.language.statements["count"])
        self.sites = [Site(place, counter.substitute(place=number))
                      for number, place in enumerate(places)]

    def plant(self, visits: dict[Place, int], seconds: float) -> dict[str, float]:
        """Gives each kind its places, and returns the slowdown that it is meant to make."""
        chance = random.Random(self.library.name)
        sized = [kind for kind, statements in KINDS.items() if statements]
        slowdowns = dict(zip(sized, chance.sample(SLOWDOWNS, len(sized))))
        # The order of two places does not depend on which others happened to be sampled.
        free = sorted((place for place in visits if visits[place]),
                      key=lambda place: random.Random(str(place)).random())
        self.sites = []
        for kind in sized:
            total = slowdowns[kind] / len(KINDS[kind]) * seconds / STEP_SECONDS
            for statement in KINDS[kind]:
                place = min(free, key=lambda place: _misfit(total / visits[place]))
                free.remove(place)
                steps = math.ceil(total / visits[place])
                text = Template(self.library.language.statements[statement])
                self.sites.append(Site(place, text.substitute(edit=kind, steps=steps)))
                if kind in UNITS_IN_A_STEP:
                    self.numbers[kind] = steps * UNITS_IN_A_STEP[kind]
        return slowdowns


def _misfit(steps: float) -> float:
    return max(FEWEST_STEPS / steps, steps / MOST_STEPS, 1)
