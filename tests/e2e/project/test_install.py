"""Man pages, and installation from a tarball and from a clone."""
import os
import re
import shutil
import subprocess

import pytest

from support import need, paths
from support.editor import Editor
from support.skips import only_with_all
from support.workshop import run

BUILD_SECONDS = 1800
INSTALLED = [
    "bin/perfq", "bin/perfqd", "lib/systemd/user/perfqd.service", "lib/systemd/user/perfqd.socket",
    "share/bash-completion/completions/perfq", "share/bash-completion/completions/perfqd",
    "share/zsh/site-functions/_perfq", "share/man/man1/perfq.1", "share/man/man1/perfqd.1",
    "share/doc/perfq/protocol.md", "lib/perfq/libperfq-jvm.so",
    *(f"share/perfq/schema/{schema.name}" for schema in paths.SCHEMAS.glob("*.json")),
    *(f"share/nvim/site/pack/perfq/start/perfq/{file.relative_to(paths.SOURCE / 'client/nvim')}"
      for file in paths.SOURCE.glob("client/nvim/*/**/*") if file.is_file()),
]


def options_in(text):
    return set(re.findall(r"(?<![\w-])(?:--[a-z][\w-]*|-[A-Za-z]\b)", text))


def rendered(program):
    done = subprocess.run([need("man"), "--warnings", "-l", paths.BUILD / f"share/{program}.1"],
                          env={**os.environ, "MANWIDTH": "2000", "LC_ALL": "C"},
                          capture_output=True, text=True, check=True)
    assert not done.stderr and not re.search("@[A-Za-z]+@", done.stdout)
    return done.stdout


def test_the_man_page_has_every_option_under_its_command(cold_perfq):
    page = rendered("perfq")
    commands = re.findall(r"^  ([a-z]+)  ", cold_perfq.run("--help").stdout, re.M)
    sections = dict(re.findall(r"^   perfq (\w+) (.*?)(?=^ {0,3}\S)", page, re.M | re.S))
    assert "diff" in commands and list(sections) == commands
    for command in commands:
        terms = re.findall(r"^  (?:-., |    )--[\w-]+", cold_perfq.run(command, "-h").stdout, re.M)
        assert terms and options_in(" ".join(terms)) <= options_in(sections[command])


def test_the_man_page_of_the_daemon_has_every_option_and_variable():
    page, usage = rendered("perfqd"), run(paths.DAEMON, "--help")
    assert "--socket" in options_in(usage) and options_in(usage) <= options_in(page)
    assert all(name in page.split("ENVIRONMENT")[1] for name in re.findall(r"PERFQ_\w+", usage))


def test_a_cross_build_still_gets_a_man_page(tmp_path):
    foreign = tmp_path / "perfq"
    foreign.touch()
    folder = paths.SOURCE / "share/man"
    page = run("sh", folder / "make-page.sh", foreign, folder / "perfq.1.in")
    assert "lists them" in page and "EXIT STATUS" in page and "@REFERENCE@" not in page


@pytest.fixture
def checkout(tmp_path):
    """A clone of a repository that has the working tree's files, ready to configure."""
    if not (paths.SOURCE / ".git").exists():
        pytest.skip("needs a git checkout")
    origin, clone = tmp_path / "origin", tmp_path / "checkout"
    git = [need("git"), "-c", "user.name=test", "-c", "user.email=test@example.org",
           "-c", "commit.gpgsign=false", f"--git-dir={origin}", f"--work-tree={paths.SOURCE}"]
    run("git", "init", "--bare", origin)
    files = run("git", "-C", paths.SOURCE, "ls-files", "-z", "-co", "--exclude-standard")
    run(*git, "update-index", "--add", "--remove", "-z", "--stdin", input=files, cwd=paths.SOURCE)
    run(*git, "commit", "--no-verify", "-m", "The working tree")
    run("git", "clone", f"file://{origin}", clone)
    shutil.rmtree(origin)
    run(need("autoreconf"), "-i", cwd=clone, timeout=BUILD_SECONDS)
    return clone


def make(folder, *arguments):
    run("make", f"-j{os.cpu_count()}", *arguments, cwd=folder, timeout=BUILD_SECONDS)


def configure(folder, prefix):
    run("./configure", f"--prefix={prefix}", "--disable-dependency-tracking", "CFLAGS=-O0",
        cwd=folder, timeout=BUILD_SECONDS)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def check_diff(perfq, client, daemon):
    """With no daemon running, and none on PATH."""
    examples = paths.SOURCE / "examples"
    output = run(client, "diff", "--symfs", examples, examples / "old.data", examples / "new.data",
                 env={**perfq.env, "PATH": "/absent"})
    assert "find_entry" in output
    assert os.readlink(f"/proc/{perfq.call('status')['pid']}/exe") == str(daemon)
    perfq.stop()


@only_with_all
def test_from_a_clone(checkout, cold_perfq, tmp_path):
    prefix = cold_perfq.home / ".local"
    configure(checkout, prefix)
    make(checkout, "install")
    shutil.rmtree(checkout)
    assert set(INSTALLED) <= files_under(prefix)
    check_diff(cold_perfq, prefix / "bin/perfq", prefix / "bin/perfqd")

    cold_perfq.env["PATH"] = os.defpath
    with Editor(need("nvim"), cold_perfq, plugin=None) as editor:
        editor.run("help perfq", f"Perfq report {paths.SOURCE}/examples/new.data")
        editor.notice("cpu-clock")
    assert os.readlink(f"/proc/{cold_perfq.call('status')['pid']}/exe") == f"{prefix}/bin/perfqd"


@only_with_all
def test_from_the_tarball_with_destdir_and_through_a_link(checkout, cold_perfq, tmp_path):
    prefix, stage = tmp_path / "never-made", tmp_path / "stage"
    configure(checkout, prefix)
    make(checkout, "dist")
    run("tar", "-xf", *checkout.glob("perfq-*.tar.gz"), cwd=tmp_path)
    shutil.rmtree(checkout)
    (unpacked,) = tmp_path.glob("perfq-*")
    configure(unpacked, prefix)
    make(unpacked, "install", f"DESTDIR={stage}")
    moved = shutil.copytree(f"{stage}{prefix}", tmp_path / "moved here")
    make(unpacked, "uninstall", f"DESTDIR={stage}")
    shutil.rmtree(unpacked)
    assert set(INSTALLED) <= files_under(moved)
    assert not files_under(stage) and not prefix.exists()
    (tmp_path / "link").symlink_to(moved / "bin/perfq")
    check_diff(cold_perfq, tmp_path / "link", moved / "bin/perfqd")
