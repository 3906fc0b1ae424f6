"""The language server in VS Code, Helix and Emacs, set up as docs/editors.md says."""
import pytest

from support import need, wait_until
from support.annotated import Build, line_named, two_callers
from support.editor import block_of
from support.real_editors import TerminalEditor, VsCode, conda_editor
from support.skips import only_with_all

LEAF = line_named("leaf")
GROWTH = "+600.0 us (+300.0%)"

pytestmark = only_with_all


@pytest.fixture
def build(workshop, tmp_path):
    made = Build(workshop, tmp_path / "my app")
    made.record(two_callers(), name="perf.data.old")
    made.record(two_callers(700))
    return made


def test_vs_code(perfq, build):
    with VsCode(perfq, build.folder) as code:
        code.click(*code.middle_of(".statusbar-item", "perfq: slower"))
        code.click(*code.middle_of(".monaco-list-row", "+600.0 us in leaf"))
        code.see(".view-line", f"/* leaf */ {GROWTH}")
        code.see(".codelens-decoration", "self 200.0 us -> 800.0 us")
        wait_until(lambda: code.texts(".squiggly-warning"), "the diagnostic")
        wait_until(lambda: code.texts(".glyph-margin-widgets > [class*=TextEditorDecorationType]"),
                   "heat in the gutter")
        code.click(*code.middle_of(".view-line", "/* leaf */"))
        code.key("Home", 36)
        code.type("sink = 0; ")
        code.see(".view-line", "before your edit")
        code.command("perfq: Choose Recordings")
        code.pick("perf.data.old")
        code.click(*code.middle_of(".quick-input-action", "OK"))
        code.see(".statusbar-item", "perfq: 1,000.0 us of")
        code.command("perfq: Open Flame Graph")
        code.see(".tab", "Flame Graph")


def test_helix_beside_clangd(perfq, build):
    need("clangd")
    settings = perfq.home / ".config/helix"
    settings.mkdir(parents=True)
    (settings / "languages.toml").write_text(block_of("editors.md", "toml"))
    (settings / "config.toml").write_text("editor.lsp.display-inlay-hints = true\n")
    with TerminalEditor(perfq, build.folder, conda_editor("hx"), f"annotated.c:{LEAF}") as helix:
        helix.see(r"/\* leaf \*/ \+600\.0 us \(\+300\.0%\)")
        helix.press("Space", "a")
        helix.see("perfq: count only calls from middle")
        helix.press("Enter")
        helix.see("perfq: The figures count only calls from middle")
        helix.press("O", "nonsense;")
        helix.see(r"/\* leaf \*/ \+600\.0 us \(\+600\.0%\)")
        helix.press("Escape")
        helix.see(" NOR ")
        helix.press("Space", "d")
        helix.see("leaf is slower")
        helix.see("undeclared identifier")


def test_emacs(perfq, build):
    init = perfq.home / "perfq.el"
    init.write_text(block_of("editors.md", "elisp"))
    with TerminalEditor(perfq, build.folder, conda_editor("emacs"), "-nw", "-Q", "-l", init,
                        f"+{LEAF}", "annotated.c") as emacs:
        emacs.see(r"/\* leaf \*/")
        emacs.press("M-x", "perfq", "Enter")
        emacs.see(r"/\* leaf \*/ \+600\.0 us \(\+300\.0%\)")
        emacs.press("C-f", "C-f")
        emacs.see(r"\nperfq: \+600\.0 us")
        emacs.press("M-x", "flymake-show-buffer-diagnostics", "Enter")
        emacs.see(r"leaf is slower: \+600\.0 us")
