"""A headless Neovim with the plugin, driven a line of Lua at a time."""
import json
import os
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest

from . import TIMEOUT, need, paths, wait_until
from .workshop import run
from .writer import Recording

PLUGIN = paths.SOURCE / "client" / "nvim"
DRIVER = """
notices, drawn = {}, 0
vim.notify = function(text) table.insert(notices, text) end
vim.api.nvim_create_autocmd("User", {
  pattern = "PerfqDrawn", callback = function() drawn = drawn + 1 end })
local unread = ""
vim.fn.stdioopen({ on_stdin = function(channel, parts)
  unread = unread .. table.concat(parts, "\\n")
  if unread:sub(-1) == "\\n" then
    local request = vim.json.decode(unread)
    unread = ""
    local ok, value = pcall(function() return assert(loadstring(request[1]))(request[2]) end)
    vim.fn.chansend(channel, vim.fn.json_encode({ ok, value == nil and vim.NIL or value }) .. "\\n")
  end
end })
"""
MARKS = """
return vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace("perfq"), 0, -1,
                                     { details = true })
"""


def block_of(page, language):
    """The first block of code in that language on a page of the manual."""
    text = (paths.SOURCE / "docs" / page).read_text()
    return re.search(f"```{language}\n(.*?)```", text, re.S)[1]


def neovim(which):
    """The system's Neovim, or a current one: $PERFQ_NVIM, else conda-forge's in the cache."""
    if which == "system":
        return need("nvim")
    places = [os.environ.get("PERFQ_NVIM", ""), paths.PEERS / "bin/nvim",
              paths.PEERS.parent / "nvim/bin/nvim"]
    return next(filter(None, map(shutil.which, places)), None) or pytest.skip(
        f"needs a current Neovim at {places[1]} (or $PERFQ_NVIM)")


class Editor:
    """On leaving, fails if Neovim showed a Lua error."""

    def __init__(self, program, perfq, plugin=PLUGIN):
        driver = perfq.folder / "driver.lua"
        driver.write_text(DRIVER)
        self.log = perfq.folder / "nvim.log"
        path = ["--cmd", f"lua vim.opt.runtimepath:append([[{plugin}]])"] if plugin else []
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [program, "--headless", "-n", "-i", "NONE", "--cmd", "set columns=300", *path,
                 "-u", driver], cwd=perfq.cwd, env=perfq.env, text=True,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        assert "stack traceback" not in self.log.read_text(), self.log.read_text()

    def lua(self, code, argument=None):
        """What the code returns. It has the argument as `...`."""
        print(json.dumps([code, argument]), file=self.process.stdin, flush=True)
        assert select.select([self.process.stdout], [], [], TIMEOUT)[0], "Neovim is blocked"
        ok, value = json.loads(self.process.stdout.readline())
        assert ok, value
        return value

    def run(self, *commands):
        """Runs the commands with no pause between them."""
        self.lua("for _, command in ipairs(...) do vim.cmd(command) end", commands)

    def open(self, path):
        self.lua("vim.cmd('edit ' .. vim.fn.fnameescape(...))", str(path))

    def until(self, condition, what):
        def check():
            assert "stack traceback" not in self.log.read_text(), self.log.read_text()
            return condition()
        return wait_until(check, what)

    def redrawn_by(self, action):
        """The heat, once a reply that came after the action has been drawn."""
        before = self.lua("return drawn")
        action()
        self.until(lambda: self.lua("return drawn") > before, "the heat")
        return self.heat()

    def heat_of_new_recording(self, project, scale):
        """While the file is being replaced, a query can fail, and that draws no heat."""
        before = self.heat()
        project.record(scale)
        return self.until(lambda: (heat := self.heat()) != before and heat, "the new heat")

    def show(self, *commands):
        return self.redrawn_by(lambda: self.run(*commands))

    def marks(self):
        return {row + 1: details for _, row, _, details in self.lua(MARKS)}

    def heat(self):
        return {line: mark["virt_text"][0][0].strip() for line, mark in self.marks().items()}

    def notices(self):
        return list(self.lua("return notices"))

    def notice(self, part):
        return self.until(lambda: [text for text in self.notices() if part in text], part)[0]

    def quickfix(self):
        """[(file, line, text)]"""
        entries = self.lua("""return vim.tbl_map(function(item)
            return { item.bufnr > 0 and vim.api.nvim_buf_get_name(item.bufnr) or "",
                     item.lnum, item.text } end, vim.fn.getqflist())""")
        return [(Path(file), line, text) for file, line, text in entries]


class Project:
    """two_callers.c in a folder of its own, built as a user would."""

    def __init__(self, workshop, folder, name="app.c"):
        self.folder, self.source = folder, folder / name
        shutil.copyfile(paths.PROGRAMS / "two_callers.c", self.source)
        self.program = workshop.compile(self.source, flags=["-O0"], output=folder / "app")
        lines = self.source.read_text().splitlines()
        self.decode, self.encode = (
            next(number for number, line in enumerate(lines, 1) if f"/* {word} */" in line)
            for word in ("decode", "encode"))

    def record(self, scale=1):
        """Writes what perf would see of a run, so that no line's cost is left to chance."""
        recording, data = Recording("cpu-clock:u"), self.folder / "perf.data"
        task = recording.process(100, "app")
        code = task.map(self.program)
        listing = run(need("objdump"), "-d", "--no-show-raw-insn", self.program)
        # Each loop of `work` has one division, which is a multiplication by a large constant.
        loops = re.findall(r"(\w+):\t(?:mul|umulh)\s", listing)
        calls = re.findall(r"\t(?:call|bl)\s+\w+ <(work|reader|writer)>\n +(\w+):", listing)
        in_reader, in_writer, *in_main = (code.at(int(address, 16)) for _, address in calls)
        for loop, callers, count in zip(loops, zip((in_reader, in_writer), in_main),
                                        (100 * scale, 200), strict=True):
            task.sample(code.at(int(loop, 16)), period=250_000, count=count, callers=callers)
        if data.exists():
            data.replace(self.folder / "perf.data.old")
        return recording.write(data)
