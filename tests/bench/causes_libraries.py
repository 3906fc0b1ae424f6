"""The libraries in which slow edits are hidden, and what is planted in each language."""
import re
from dataclasses import dataclass, field
from pathlib import Path

import programs


@dataclass
class Language:
    """Templates are in workloads/causes. causes_edits.py describes their marked lines."""

    templates: dict[str, str]
    """The template of each path that is the same for all libraries."""
    statements: dict[str, str]
    """What is put in the library's code for each kind of edit, and `count` to count visits."""
    statement_end: str
    """How a line ends if a statement can follow it."""
    prologue: str = ""
    """What a file of the library needs before it can use `upkeep`."""


C_STATEMENTS = {
    "count": "upkeep_visits[$place]++;",
    "call": "+$edit upkeep_checksum($steps);",
    "loop": "-$edit for (unsigned turn = 0; turn < 1; turn++)\n"
            "+$edit for (unsigned turn = 0; turn < $steps; turn++)\n"
            "    upkeep_state = upkeep_state * 31 + turn;",
    "fast-path": "{\n    unsigned stale_rows = $steps;\n-$edit     if (upkeep_is_clean)\n"
                 "-$edit         stale_rows = 0;\n    upkeep_rebuild(stale_rows);\n}",
    "cache": "upkeep_summary();", "constant": "upkeep_tick();", "layout": "upkeep_push_mark();",
    "hash": "upkeep_look_up();", "data": "upkeep_rank();", "setting": "upkeep_polish();",
}
C = Language({"Makefile": "c.mk", "upkeep/upkeep.c": "upkeep.c", "upkeep/upkeep.h": "upkeep.h",
              "upkeep/upkeep_windows.h": "upkeep_windows.h"},
             C_STATEMENTS, r"[;{}]$", '#include "upkeep.h"')
RUST = Language({"Makefile": "rs.mk", "upkeep/upkeep.rs": "upkeep.rs"}, {
    "count": "upkeep::visit($place);",
    "call": "+$edit upkeep::checksum($steps);",
    "loop": "-$edit for turn in 0..1 {\n+$edit for turn in 0..$steps {\n"
            "    upkeep::stir(31, turn);\n}",
    "fast-path": "let mut stale_rows = $steps;\n-$edit if upkeep::is_clean() {\n"
                 "-$edit     stale_rows = 0;\n-$edit }\nupkeep::rebuild(stale_rows);",
    "cache": "upkeep::summary();", "constant": "upkeep::tick();", "layout": "upkeep::push_mark();",
    "hash": "upkeep::look_up();", "data": "upkeep::rank();", "setting": "upkeep::polish();",
}, r"[;{}]$")
GO = Language({"Makefile": "go.mk", "go.mod": "go.mod", "upkeep/upkeep.go": "upkeep.go",
               "upkeep/go.mod": "upkeep.mod"}, {
    "count": "upkeep.Visits[$place]++",
    "call": "+$edit upkeep.Checksum($steps)",
    "loop": "-$edit for turn := uint32(0); turn < 1; turn++ {\n"
            "+$edit for turn := uint32(0); turn < $steps; turn++ {\n"
            "\tupkeep.State = upkeep.State*31 + turn\n}",
    "fast-path": "{\n\tstaleRows := uint32($steps)\n-$edit \tif upkeep.IsClean {\n"
                 "-$edit \t\tstaleRows = 0\n-$edit \t}\n\tupkeep.Rebuild(staleRows)\n}",
    "cache": "upkeep.Summary()", "constant": "upkeep.Tick()", "layout": "upkeep.PushMark()",
    "hash": "upkeep.LookUp()", "data": "upkeep.Rank()", "setting": "upkeep.Polish()",
}, r"[\w)\]{}:\"]$", 'import "upkeep"')


@dataclass
class Library:
    """The old release is Debian 12's, and the new one Debian 13's."""

    name: str
    held_out: bool
    language: Language
    main: str
    package: str
    folder: str
    files: str
    """A pattern for the paths below `folder` that make up the library."""
    module: str = ""
    options: dict[bool, str] = field(default_factory=lambda: {False: "", True: ""})
    """For the compiler, by whether the release is the new one."""

    def release(self, new: bool) -> dict[str, str]:
        root = self._root("trixie" if new else "bookworm") / self.folder
        paths = (str(path.relative_to(root)) for path in sorted(root.rglob("*")))
        return {f"lib/{path}": (root / path).read_text("latin-1")
                for path in paths if re.fullmatch(self.files, path)}

    def _root(self, suite: str) -> Path:
        # Debian 12 has the sources of crates in binary packages too, which more mirrors carry.
        if self.language is RUST and suite == "bookworm":
            root = programs.debian_files(f"lib{self.package}-dev", suite)
            return next(root.glob("usr/share/cargo/registry/*"))
        return programs.debian_source(self.package, suite)


def _always(options: str) -> dict[bool, str]:
    return {False: options, True: options}


LIBRARIES = [
    Library("md4c", False, C, "main.c", "md4c", "src", r".*\.[ch]"),
    Library("tinyxml2", False, C, "main.cpp", "tinyxml2", "", r"tinyxml2\.(cpp|h)"),
    Library("semver", False, RUST, "main.rs", "rust-semver", "src", r".*\.rs", "semver",
            _always("--edition 2018 --cfg 'feature=\"std\"'")),
    Library("toml", False, GO, "main.go", "golang-toml", "",
            r"go\.mod|(internal/)?\w+(?<!_test)\.go", "github.com/BurntSushi/toml"),
    Library("mujs", True, C, "main.c", "mujs", "", r"(?!main\.c|one\.c|pp\.c)\w+\.[ch]"),
    Library("pugixml", True, C, "main.cpp", "pugixml", "src", r".*\.[ch]pp",
            options=_always("-DPUGIXML_NO_XPATH -DPUGIXML_NO_STL")),
    Library("xml-rs", True, RUST, "main.rs", "rust-xml-rs", "src", r".*\.rs", "xml",
            {False: "--edition 2015", True: "--edition 2021"}),
    Library("goldmark", True, GO, "main.go", "golang-github-yuin-goldmark", "",
            r"go\.mod|((ast|parser|renderer|renderer/html|text|util)/)?\w+(?<!_test)\.go",
            "github.com/yuin/goldmark"),
]
