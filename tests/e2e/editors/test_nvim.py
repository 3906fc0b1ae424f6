"""The Neovim plugin against the real daemon, in the system's Neovim and in a current one."""
import shutil
import signal

import pytest

from support import paths, row_of
from support.annotated import line_named, record_extra_call
from support.editor import PLUGIN, Editor, Project, neovim

READER_CALLS = 16  # the line of two_callers.c where reader calls work


@pytest.fixture(params=["system", "current"])
def editor(request, cold_perfq):
    with Editor(neovim(request.param), cold_perfq) as instance:
        yield instance


@pytest.fixture
def project(workshop, tmp_path, editor):
    made = Project(workshop, tmp_path)
    made.record()
    editor.open(made.source)
    return made


def share_of(text):
    return float(text.split("%")[0])


def choose_caller(editor, line, name):
    editor.lua("""local name = ...
        vim.ui.select = function(items, options, chosen)
          offered = vim.tbl_map(options.format_item, items)
          for i, text in ipairs(offered) do
            if vim.endswith(text, name) then chosen(items[i]) end
          end
        end""", name)
    return editor.show(str(line), "Perfq callers")


def test_it_starts_the_daemon_and_shows_its_figures(editor, project, cold_perfq):
    heat = editor.show("Perfq")
    report = cold_perfq.json("report", "-s", "srcline")
    for line in (project.decode, project.encode):
        cell = row_of(report, file=str(project.source), line=line)["sides"][0]
        assert share_of(heat[line]) == pytest.approx(cell["share"], abs=0.051)
    assert "with calls" in heat[READER_CALLS]
    assert editor.marks()[project.encode]["virt_text"][0][1] == "PerfqHot"
    assert "cpu-clock" in editor.lua("return require('perfq').status()")
    editor.run("Perfq off")
    assert not editor.heat()
    editor.until(lambda: cold_perfq.json("status")["clients"] == 1, "the plugin to disconnect")


def test_explain_lists_the_cause_where_it_is_now(editor, workshop, tmp_path):
    build = record_extra_call(workshop, tmp_path)
    editor.open(build.source)
    editor.run("call append(0, ['// one', '// two'])",
               "Perfq explain new/perf.data.old new/perf.data")
    cause, landed = editor.until(editor.quickfix, "the causes")
    assert cause[:2] == (build.source, line_named("extra-call", build.text) + 2)
    assert cause[2].startswith("+600 us: ") and landed[2] == "-> +600 us in leaf"
    assert editor.lua("return require('perfq').status()").startswith("slower: ")
    editor.run("Perfq quickfix")
    editor.until(lambda: editor.quickfix()[0][1] == line_named("leaf") + 2, "the lines")
    editor.run("Perfq explain")
    editor.until(lambda: editor.quickfix() == [cause, landed], "the causes again")


def test_heat_stays_with_its_lines_through_edits(editor, project):
    before = editor.show("Perfq report")
    moved = editor.show("call append(0, ['// one', '// two'])")
    assert moved == {line + 2: text for line, text in before.items()}
    edited = editor.show(f"{project.decode + 2}s/\\* 3/* 7/")
    assert edited[project.decode + 2] == before[project.decode] + ", before your edit"
    deleted = editor.show(f"{project.decode + 2}delete")
    assert deleted[project.encode + 1] == before[project.encode]
    assert not any("edit" in text for text in deleted.values())
    assert editor.show("write", "Perfq refresh") == deleted
    assert editor.show("undo 0") == before
    assert editor.show("edit!") == deleted


def test_heat_is_right_before_the_daemon_answers(editor, project, cold_perfq):
    cold_perfq.start()
    before = editor.show("Perfq report")
    cold_perfq.daemon.send_signal(signal.SIGSTOP)
    try:
        editor.run(f"{project.decode}delete", "Perfq quickfix")
        expected = {line - (line > project.decode): text for line, text in before.items()
                    if line != project.decode}
        editor.until(lambda: editor.heat() == expected, "the deleted line's heat to go")
    finally:
        cold_perfq.daemon.send_signal(signal.SIGCONT)
    editor.until(editor.quickfix, "the list")


def test_a_diff_and_its_regressions(editor, project):
    project.record(scale=8)
    heat = editor.show("Perfq")
    assert heat[project.decode].startswith("+") and heat[project.decode].endswith("x)")
    assert heat[READER_CALLS].startswith("+") and heat[READER_CALLS].endswith("x) with calls")
    editor.run("call append(0, ['// one', '// two'])", "Perfq quickfix")
    entries = editor.until(editor.quickfix, "the list")
    assert entries[0][:2] == (project.source, project.decode + 2)
    assert all(text.startswith("+") for _, _, text in entries)
    editor.show("Perfq diff perf.data --vs perf.data.old")
    assert editor.marks()[project.decode + 2]["virt_text"][0][1] == "PerfqFaster"


def test_edit_save_build_and_record_again(editor, project, workshop):
    editor.show("Perfq report")
    editor.show("call append(0, ['// one', '// two'])", "%s/i < reads/i < reads * 8/", "write")
    workshop.compile(project.source, flags=["-O0"], output=project.program)
    editor.heat_of_new_recording(project, scale=8)
    heat = editor.show("Perfq diff")
    assert heat[project.decode + 2].startswith("+") and heat[project.decode + 2].endswith("x)")
    assert not any("your edit" in text for text in heat.values())


def test_the_list_follows_a_file_that_changed_on_disk(editor, project):
    editor.show("Perfq report")
    editor.run("bwipeout")
    project.source.write_text("// one\n" + project.source.read_text())
    editor.run("Perfq quickfix")
    assert editor.until(editor.quickfix, "the list")[0][:2] == (project.source, project.encode + 1)


def test_the_example_pair_which_was_built_elsewhere(editor):
    source = paths.SOURCE / "examples/new/wordcount.c"
    editor.open(source)
    editor.lua("vim.api.nvim_set_current_dir(...)", str(source.parent.parent))
    heat = editor.show("Perfq diff old.data new.data --symfs . --before old --after=new")
    loop = next(line for line, text in heat.items() if "x)" in text and "->hash != hash" in
                source.read_text().splitlines()[line - 1])
    editor.run("Perfq quickfix")
    assert editor.until(editor.quickfix, "the list")[0] == (
        source, loop, f"{heat[loop]}  find_entry")


def test_callers_narrow_the_heat(editor, project):
    whole = editor.show("Perfq report")
    narrowed = choose_caller(editor, project.decode, "reader")
    assert [text.split()[-1] for text in editor.lua("return offered")] == ["reader", "callers"]
    assert project.decode in narrowed and project.encode not in narrowed
    narrowed = choose_caller(editor, project.encode, "writer")
    assert project.encode in narrowed and project.decode not in narrowed
    assert choose_caller(editor, project.encode, "all callers") == whole
    assert editor.show("Perfq report --context 'main;writer'") == narrowed
    editor.run("1", "Perfq callers")
    editor.notice("line 1 has no samples")


def test_a_new_recording_refreshes_heat_and_list(editor, project):
    editor.show("Perfq report", "Perfq quickfix")
    assert editor.until(editor.quickfix, "the list")[0][1] == project.encode
    heat = editor.heat_of_new_recording(project, scale=12)
    assert share_of(heat[project.decode]) > share_of(heat[project.encode])
    editor.until(lambda: editor.quickfix()[0][1] == project.decode, "the new list")


def test_it_waits_for_a_recording_that_is_not_there_yet(editor, project):
    editor.run("Perfq diff")
    editor.notice("perf.data.old: No such file")
    assert project.decode in editor.heat_of_new_recording(project, scale=8)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_it_outlives_the_daemon(editor, project, cold_perfq, end):
    cold_perfq.start()
    before = editor.show("Perfq report")
    getattr(cold_perfq, end)()
    assert editor.show("call append(0, '')")[project.encode + 1] == before[project.encode]
    cold_perfq.stop()
    heat = editor.heat_of_new_recording(project, scale=12)
    assert share_of(heat[project.decode + 1]) > share_of(heat[project.encode + 1])


def test_odd_names_stay_text(editor, workshop, tmp_path):
    project = Project(workshop, tmp_path, "a `touch ran` %#|$HOME.c")
    project.record().rename(tmp_path / "my `touch ran`.data")
    editor.open(project.source)
    editor.show("Perfq report my\\ `touch\\ ran`.data", "Perfq quickfix")
    assert editor.until(editor.quickfix, "the list")[0][0] == project.source
    editor.show("Perfq context re\x1b[2J%ader")
    assert editor.lua("return require('perfq').status()").endswith("under re^[[2J%ader")
    assert not (tmp_path / "ran").exists()


def test_a_warning_is_announced_once(editor, project):
    project.program.unlink()
    editor.show("Perfq report")
    editor.show("Perfq refresh")
    assert sum(str(project.program) in text for text in editor.notices()) == 1


@pytest.mark.parametrize("command, message", [
    ("Perfq quickfix", "begin with :Perfq report"),
    ("Perfq hot", "unknown action 'hot'"),
    ("Perfq diff a b c", "two sides"),
    ("Perfq report --evnt x", "unknown option '--evnt'"),
    ("Perfq report --event", "needs a value"),
    ("Perfq report absent.data", "absent.data: No such file"),
    ("lua require('perfq').setup({ daemon = '/absent' }) require('perfq').report()", "cannot find"),
])
def test_mistakes_are_named(editor, command, message):
    editor.run(command)
    editor.notice(message)


def test_help_health_and_completion(editor, cold_perfq, tmp_path):
    def health():
        editor.run("checkhealth perfq")
        return editor.until(lambda: "daemon" in (text := editor.lua(
            "return table.concat(vim.fn.getline(1, '$'), '\\n')")) and text, "the report")

    assert "no daemon listens" in health() and not cold_perfq.listening()
    cold_perfq.start()
    editor.run("bwipeout!")
    assert f"answers (pid {cold_perfq.daemon.pid})" in health()

    def complete(line):
        return editor.lua("return vim.fn.getcompletion(..., 'cmdline')", line)

    assert complete("Perfq diff --sy") == ["--symfs"]
    manual = (PLUGIN / "doc/perfq.txt").read_text()
    assert all(option in manual for option in complete("Perfq diff --"))
    assert len(complete("Perfq ")) == 9
    editor.run(*(f"help :Perfq-{action}" for action in complete("Perfq ")))
    shutil.copytree(PLUGIN / "doc", tmp_path / "doc", copy_function=shutil.copyfile)
    (tmp_path / "doc").chmod(0o700)
    editor.run("helptags doc")
    assert (tmp_path / "doc/tags").read_text() == (PLUGIN / "doc/tags").read_text()
