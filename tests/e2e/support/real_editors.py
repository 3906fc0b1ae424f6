"""VS Code (as code-server, in Chromium) and terminal editors (in tmux), used through their screens.

They come from conda-forge, which `./dev test` installs if micromamba is on PATH.
"""
import contextlib
import json
import os
import re
import signal
import subprocess

import pytest

from . import TIMEOUT, need, paths, wait_until
from .browser import Browser
from .workshop import run

QUIET_SETTINGS = {
    "workbench.startupEditor": "none", "workbench.tips.enabled": False,
    "workbench.secondarySideBar.defaultVisibility": "hidden", "chat.disableAIFeatures": True,
    "security.workspace.trust.enabled": False, "telemetry.telemetryLevel": "off",
    "extensions.autoCheckUpdates": False, "extensions.ignoreRecommendations": True,
    "git.enabled": False, "files.autoSave": "off", "editor.minimap.enabled": False,
}


def conda_editor(name):
    program = paths.EDITORS / "bin" / name
    return program if program.exists() else pytest.skip(f"needs conda-forge's {name} at {program}")


class TerminalEditor:
    """A program in a tmux server of its own."""

    def __init__(self, perfq, folder, *command):
        self._tmux = [need("tmux"), "-u", "-f", os.devnull, "-S", perfq.folder / "tmux"]
        run(*self._tmux, "new-session", "-d", "-x", "130", "-y", "60", "-c", folder, *command,
            env=perfq.env)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            print(self.screen())
        run(*self._tmux, "kill-server")

    def screen(self):
        return run(*self._tmux, "capture-pane", "-p")

    def press(self, *keys):
        run(*self._tmux, "send-keys", *keys)

    def see(self, pattern):
        return wait_until(lambda: re.search(pattern, self.screen()), f"{pattern} on the screen")


def build_extension():
    env = {**os.environ, "PATH": f"{conda_editor('node').parent}:{os.environ['PATH']}"}
    # The first time, npm fetches several hundred packages.
    run(paths.SOURCE / "scripts/vscode", "package", env={**env, "PERFQ_BUILD": str(paths.BUILD)},
        timeout=10 * TIMEOUT)
    return paths.BUILD / "perfq.vsix"


class VsCode(Browser):
    """code-server with the packaged extension, showing a folder."""

    def __init__(self, perfq, folder, settings=None, size=(1400, 1100)):
        # conda-forge's script in bin/ joins the arguments into one.
        entry = conda_editor("code-server").parents[1] / "share/code-server/out/node/entry.js"
        data, log = perfq.folder / "vscode", perfq.folder / "code-server.log"
        command = [conda_editor("node"), entry, "--user-data-dir", data,
                   "--extensions-dir", data / "extensions"]
        self._last_screen = folder.parent / "vscode.png"
        env = {**perfq.env, "EXTENSIONS_GALLERY": "{}"}
        need("chromium")
        run(*command, "--install-extension", build_extension(), env=env)
        # Extensions get the PATH of a login shell, which lacks the build folder.
        for scope, values in [("User", {**QUIET_SETTINGS, **(settings or {})}),
                              ("Machine", {"perfq.path": str(paths.CLIENT)})]:
            (data / scope).mkdir(exist_ok=True)
            (data / scope / "settings.json").write_text(json.dumps(values))
        # Other users of this machine can reach the port, and VS Code has a terminal.
        password = os.urandom(16).hex()
        with log.open("w") as output:
            self._server = subprocess.Popen(
                [*command, "--bind-addr", "127.0.0.1:0", "--disable-telemetry",
                 "--disable-update-check", "--disable-workspace-trust", folder],
                env={**env, "PASSWORD": password}, stdin=subprocess.DEVNULL, stdout=output,
                stderr=output, start_new_session=True)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self._stop_server)
            address = wait_until(lambda: re.search(r"listening on (http\S+)", log.read_text()))[1]
            super().__init__(perfq.folder / "chromium")
            on_failure.callback(super().__exit__)
            self.call("Emulation.setDeviceMetricsOverride", width=size[0], height=size[1],
                      deviceScaleFactor=1, mobile=False)
            self.call("Emulation.setFocusEmulationEnabled", enabled=True)
            self.call("Page.navigate", url=address)
            wait_until(lambda: self.evaluate("document.activeElement?.type == 'password'"))
            self.type(password)
            self.key("Enter", 13, text="\r")
            self.see(".statusbar", "")
            on_failure.pop_all()

    def _stop_server(self):
        os.killpg(self._server.pid, signal.SIGKILL)
        self._server.wait(TIMEOUT)

    def __exit__(self, *failure):
        try:
            try:
                if failure[0]:
                    self.screenshot(self._last_screen)
                    print(f"the last screen is in {self._last_screen}")
            finally:
                super().__exit__(*failure)
        finally:
            self._stop_server()

    def texts(self, selector):
        return [re.sub(r"\s", " ", text) for text in self.evaluate(
            f"[...document.querySelectorAll({selector!r})].map(e => e.innerText)")]

    def see(self, selector, part):
        """Waits for an element with this in its text, and returns the text."""
        return wait_until(lambda: [text for text in self.texts(selector) if part in text],
                          f"'{part}' in {selector}")[0]

    def middle_of(self, selector, part):
        self.see(selector, part)
        box = self.evaluate(f"""[...document.querySelectorAll({selector!r})].findLast(
            e => e.innerText.replace(/\\s/g, ' ').includes({part!r})
        ).getBoundingClientRect().toJSON()""")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def type(self, text):
        self.call("Input.insertText", text=text)

    def key(self, name, number, **more):
        for kind in ("keyDown" if more else "rawKeyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=name, code=name,
                      windowsVirtualKeyCode=number, **more)

    def pick(self, part):
        self.click(*self.middle_of(".quick-input-list .label-name", part))

    def command(self, title):
        self.key("F1", 112)
        wait_until(lambda: self.evaluate("document.activeElement.value == '>'"), "the palette")
        self.type(title)
        self.pick(title)
