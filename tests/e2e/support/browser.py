"""Headless Chromium, driven through its DevTools pipe with real pointer and key events."""
import base64
import json
import os
import select
import shutil
import subprocess
from pathlib import Path

import pytest

from . import TIMEOUT

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--remote-debugging-pipe"]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38,
             "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    """One tab. `problems` has the page's exceptions and errors, `requests` what it fetched."""

    def __init__(self, folder):
        program = shutil.which("chromium") or pytest.skip("needs chromium")
        flags = [*FLAGS, f"--user-data-dir={folder}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # Chromium reads descriptor 3 and writes 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", program, *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0,
            env={**os.environ, "HOME": str(folder)})
        self._unread, self._number, self._session, self._events = b"", 0, {}, []
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.communicate(timeout=TIMEOUT)

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], TIMEOUT)[0], "Chromium hangs"
            more = self._process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self._events.append(message)
        return message

    def _heard(self, *methods):
        return [event["params"] for event in self._events if event["method"] in methods]

    @property
    def problems(self):
        errors = [log for log in self._heard("Log.entryAdded") if log["entry"]["level"] == "error"]
        return self._heard("Runtime.exceptionThrown") + errors

    @property
    def requests(self):
        return [event["request"]["url"] for event in self._heard("Network.requestWillBeSent")]

    def call(self, method, **params):
        self._number += 1
        request = {"id": self._number, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._number:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, path, width=1200, height=800, fragment="", theme="light"):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": theme}])
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        # Without the blank page, another fragment of the same file would load nothing.
        for url in ("about:blank", Path(path).as_uri() + fragment):
            self._events.clear()
            self.call("Page.navigate", url=url)
            while not self._heard("Page.loadEventFired"):
                self._receive()

    def evaluate(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def text(self, selector):
        """What a reader sees of an element: nothing if it is hidden."""
        return self.evaluate(f"(e => e.checkVisibility() ? e.innerText : '')"
                             f"(document.querySelector({selector!r}))")

    def box(self, selector):
        return self.evaluate(
            f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")

    def hover(self, x, y):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def click(self, x, y, count=1):
        self.hover(x, y)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left",
                      clickCount=count)

    def click_on(self, selector):
        self.evaluate(f"document.querySelector({selector!r}).scrollIntoView({{block: 'nearest'}})")
        box = self.box(selector)
        self.click(box["x"] + 5, box["y"] + box["height"] / 2)

    def drag(self, x, y, to_x):
        self.hover(x, y)
        for kind, at in (("mousePressed", x), ("mouseMoved", to_x), ("mouseReleased", to_x)):
            self.call("Input.dispatchMouseEvent", type=kind, x=at, y=y, button="left", clickCount=1)

    def settle(self, action=""):
        """Runs a script, and waits for a new frame, by when scroll events have been handled."""
        self.call("Runtime.evaluate", awaitPromise=True, expression=f"""{action};
            new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))""")

    def go_back(self):
        self.call("Runtime.evaluate", awaitPromise=True, expression="""new Promise((done) => {
            addEventListener("popstate", () => done(), {once: true}); history.back(); })""")

    def press(self, *keys):
        """Each is a character, or a name such as "Enter"."""
        for key in keys:
            what = {"windowsVirtualKeyCode": KEY_CODES[key]} if key in KEY_CODES else {"text": key}
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, **what)

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
